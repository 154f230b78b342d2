import threading

import flax.linen as nn
import jax
import numpy as np
import optax
import pytest

from jaxfd.errors import InputError
from jaxfd.training import devices
from jaxfd.training.checkpoints import Checkpoints
from jaxfd.training.learners import Schedule, TrainingSet
from jaxfd.training.network import Network, train


class Softmax(nn.Module):
    classes: int

    @nn.compact
    def __call__(self, x, train=False):
        return nn.Dense(self.classes)(x.ravel())


def test_steps_are_optax_adam_on_a_cosine_and_skip_rows_of_weight_zero():
    rows = jax.numpy.array([[np.nan, 0], [1.0, -2.0], [np.nan, 0]])
    data = TrainingSet.of(rows, jax.numpy.array([0, 1, -1]), jax.numpy.array([0, 1.0, 0]))
    network, key = Network(Softmax(2), batch_size=3), jax.random.key(0)
    got = train(key, network, data, Schedule(10, 0.05, warmup=0.3, label_smoothing=0.2))

    params = network.init(jax.random.split(key)[0], (2,)).params
    rise, fall = optax.linear_schedule(0.25, 1, 3), optax.cosine_decay_schedule(0.05, 10)
    adam = optax.adam(lambda step: rise(step) * fall(step), b2=0.99)
    target = optax.smooth_labels(jax.numpy.array([0.0, 1.0]), 0.2)
    state = adam.init(params)
    loss = jax.jit(
        jax.grad(
            lambda p: optax.softmax_cross_entropy(Softmax(2).apply({"params": p}, rows[1]), target)
        )
    )
    for _ in range(10):
        updates, state = adam.update(loss(params), state)
        params = optax.apply_updates(params, updates)
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-5), got, params)


@pytest.mark.parametrize("damage", ["truncate", "flip", "delete"])
def test_a_damaged_checkpoint_gives_way_to_the_one_before(tmp_path, damage):
    store = Checkpoints(tmp_path / "run")
    trees = [{"w": np.random.default_rng(i).random(5000)} for i in range(4)]
    assert store.restore(trees[0]) is trees[0]
    for step in 1, 2, 3:
        store.save(step, trees[step])
    assert sorted(path.name for path in store.folder.iterdir()) == ["2", "3"]
    np.testing.assert_array_equal(store.restore(trees[0])["w"], trees[3]["w"])

    files = [path for path in (store.folder / "3").rglob("*") if path.is_file()]
    largest = max(files, key=lambda path: path.stat().st_size)
    content = bytearray(largest.read_bytes())
    content[len(content) // 2] ^= 1
    largest.unlink()
    if damage != "delete":
        largest.write_bytes(content if damage == "flip" else content[:100])
    np.testing.assert_array_equal(store.restore(trees[0])["w"], trees[2]["w"])
    store.save(3, trees[1])
    np.testing.assert_array_equal(store.restore(trees[0])["w"], trees[1]["w"])


def test_waves_follow_from_memory(monkeypatch):
    monkeypatch.setattr(devices, "_memory", lambda device: 1000)
    one = jax.local_devices()[:1]
    assert devices.wave_size(run_bytes=10, runs=40, devices=one) == 40
    assert devices.wave_size(run_bytes=10, runs=120, devices=one) == 40
    assert devices.wave_size(run_bytes=900, runs=120, devices=one) == 1
    with pytest.raises(InputError, match="One run needs"):
        devices.workers(1001)


def test_an_error_in_one_worker_stops_the_others():
    done, both = [], threading.Barrier(2)

    def work(wave, stop):
        both.wait(60)
        if wave == 0:
            raise KeyError("broken")
        done.append((wave, stop.wait(60)))

    with pytest.raises(KeyError, match="broken"):
        devices.spread(work, range(10), jax.local_devices()[:1] * 2)
    assert done == [(1, True)]
