"""Check a GPU: its agreement with the CPU, then many runs of KAMS at once beside PyTorch.

    python -m benchmarks.accelerator          # needs jaxfd[cuda], and PyTorch with CUDA
    python -m benchmarks.accelerator --tiny   # the same code on any device; stores no figures

Agreement is the relative difference between the vmapped path on the device and the sequential path
on the CPU, for the gradients of both papers' networks and for the CWT. The command fails if one
exceeds 0.1%.

Then 1, 10 and 100 seeds x 4 imbalance settings are trained through the code that `compare` uses.
PyTorch trains the same network with `Conv1d` and fused Adam, in a loop over runs and under
`torch.func.vmap`. The loop's rate does not depend on the number of runs, so it is measured once, on
four. PyTorch's `vmap` takes at most 100 runs at a time, to fit in memory beside JAX.
"""

import argparse
import os
import sys

# JAX would otherwise reserve three quarters of the memory that it shares with PyTorch.
os.environ.setdefault("XLA_PYTHON_CLIENT_MEM_FRACTION", "0.5")

import jax
import numpy as np

from benchmarks import torch_peers
from benchmarks.harness import Row, main, seconds, table
from benchmarks.networks import RATE, training_set
from jaxfd import cwt
from jaxfd.compilation import on_cpu
from jaxfd.models import CNN2D, MobileNetSE
from jaxfd.models.batching import batch_gradient, initial_params
from jaxfd.study.costs import ACTIVATIONS_AN_INPUT
from jaxfd.study.settings import make_setting
from jaxfd.training import devices
from jaxfd.training.fitting import Job, fit
from jaxfd.training.learners import Schedule

TOLERANCE = 1e-3
IMBALANCES = [[250, *(share * n for n in (15, 12, 9, 7, 5))] for share in (1, 2, 3, 4)]
TORCH_NETWORK, TORCH_WAVE = "mobilenet_se_conv1d", 100


def disagreements():
    """For each computation, |device - CPU| / |CPU|."""

    def noise(*shape):
        return np.random.default_rng(0).standard_normal(shape, np.float32)

    def gradient(module, *shape):
        def compute(rows, sequential):
            key, batch = jax.random.key(0), np.arange(len(rows))
            params = initial_params(module, key, shape)
            examples = rows.__getitem__, batch, batch, np.ones(len(rows), np.float32)
            return batch_gradient(module, params, key, *examples, sequential=sequential)[1]

        return compute, noise(4, *shape)

    def values(compute, inputs, device, sequential):
        # A GPU trains with TF32 products, whose rounding would hide a small mistake.
        with jax.default_matmul_precision("highest"):
            result = jax.jit(compute, static_argnums=1)(jax.device_put(inputs, device), sequential)
        return np.concatenate([np.ravel(leaf) for leaf in jax.device_get(jax.tree.leaves(result))])

    checks = {
        "mobilenet_se": gradient(MobileNetSE(6), 1, 1024),
        "cnn2d": gradient(CNN2D(8), 1, 98, 256),
        "cwt": (lambda x, _: cwt(x, np.geomspace(60, 6000, 98), RATE), noise(2400)),
    }
    for name, check in checks.items():
        actual = values(*check, jax.devices()[0], sequential=False)
        expected = values(*check, jax.devices("cpu")[0], sequential=True)
        yield name, np.linalg.norm(actual - expected) / np.linalg.norm(expected)


def jaxfd_seconds(seeds, steps, batch_size):
    """The time of one step with compilation, and then of whole runs."""
    setting = make_setting({"recipe": "kams", "batch_size": batch_size})
    pipeline = setting.pipeline(RATE, 6, sequential=False)
    sets = [training_set(setting, pipeline, counts) for counts in IMBALANCES]
    run_bytes = sum(np.asarray(leaf).nbytes for leaf in jax.tree.leaves(sets[0]))
    run_bytes += 4 * batch_size * setting.window * ACTIVATIONS_AN_INPUT
    workers = devices.workers(run_bytes)[:1]  # PyTorch gets one device too

    def train(steps):
        schedule = Schedule(steps, setting.learning_rate)
        jobs = [Job(seed, pipeline, data, schedule, 1) for seed in range(seeds) for data in sets]
        size = devices.wave_size(run_bytes, len(jobs), workers)
        for start in range(0, len(jobs), size):
            fit(jobs[start : start + size])

    return seconds(lambda: train(1)), seconds(lambda: train(steps))


def torch_rate(train, runs, steps, batch_size):
    """Samples a second of `train(runs, rows, labels, steps, batch_size)`, after a warm-up."""
    import torch

    device = "cpu" if on_cpu() else "cuda"
    torch.backends.cudnn.benchmark = True
    torch.set_float32_matmul_precision("high")
    rows = torch.randn(torch_peers.ROWS, 1, 1, 1024, device=device)
    labels = torch.randint(6, (len(rows),), device=device)

    def finished(steps):
        train(runs, rows, labels, steps, batch_size)
        getattr(torch, device).synchronize()

    finished(2)
    return runs * steps * batch_size / seconds(lambda: finished(steps))


def looped(runs, rows, labels, steps, batch_size):
    for _ in range(runs):
        torch_peers.train(TORCH_NETWORK, rows, labels, steps, batch_size)


def vmapped(runs, rows, labels, steps, batch_size):
    import torch

    models = [torch_peers.network(TORCH_NETWORK)[0].to(rows.device) for _ in range(runs)]
    params = torch.func.stack_module_state(models)[0]
    optimiser = torch.optim.Adam(params.values(), fused=True)
    forward = torch.func.vmap(lambda own, x: torch.func.functional_call(models[0], own, x))
    for batch in torch.randint(len(rows), (steps, runs, batch_size), device=rows.device):
        optimiser.zero_grad()
        logits = forward(params, rows[batch]).flatten(0, 1)
        (runs * torch.nn.functional.cross_entropy(logits, labels[batch].flatten())).backward()
        optimiser.step()


def measure(seed_counts=(1, 10, 100), steps=200, batch_size=32):
    for name, difference in disagreements():
        print(f"{name} differs from the CPU by {difference:.1e}", file=sys.stderr)
        if not difference <= TOLERANCE:
            sys.exit(f"That is more than {TOLERANCE}: do not trust this device's results.")

    rows, kind = [], jax.devices()[0].device_kind
    loop = torch_rate(looped, len(IMBALANCES), steps, batch_size)
    for seeds in seed_counts:
        runs = seeds * len(IMBALANCES)
        first, ours = jaxfd_seconds(seeds, steps, batch_size)
        together = torch_rate(vmapped, min(runs, TORCH_WAVE), steps, batch_size)
        task, rate = f"train `kams` on {kind}, {seeds} x 4 runs", runs * steps * batch_size / ours
        rows.append(Row(task, "samples/s", rate, "PyTorch, looped", loop, first))
        rows.append(Row(task, "samples/s", rate, "PyTorch, `torch.func.vmap`", together, first))
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Check a GPU against the CPU and PyTorch.")
    parser.add_argument("--tiny", action="store_true", help="try the check itself, on any device")
    if parser.parse_args().tiny:
        print(table(measure(seed_counts=(1, 2), steps=3, batch_size=4)))
    elif on_cpu():
        sys.exit("JAX sees no GPU. Install jaxfd[cuda], or pass --tiny to try this on the CPU.")
    else:
        main(measure)
