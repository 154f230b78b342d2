"""The tuned networks against the same functions written plainly with `lax.conv`."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from jax import lax

from jaxfd import compilation
from jaxfd.compilation import tuned_jit
from jaxfd.errors import InputError
from jaxfd.models.batching import batch_gradient, batch_logits, initial_params
from jaxfd.models.cnn2d import CNN2D
from jaxfd.models.competitors import CNN1D, CNN1DG, InceptionV2, ResNet1D, ShuffleNet1D
from jaxfd.models.mobilenet import MobileNetSE

relu = jax.nn.relu


def conv(x, layer, groups=1):
    width = len(layer["weight"])
    kernel = layer["weight"].reshape(width, -1, x.shape[1] // groups)
    layout = "NCH", "OHI", "NCH"
    y = lax.conv_general_dilated(x, kernel, [1], "SAME", None, None, layout, groups)
    return y + layer["bias"][:, None]


def pool(x):
    return nn.max_pool(x.mT, (2,), (2,)).mT


def dense(x, layer):
    return x @ layer["weight"].T + layer["bias"]


def plain_mobilenet(module, p, x):
    def excite(x, place):
        if place != module.se:
            return x
        gate = jax.nn.sigmoid(dense(relu(dense(x.mean(2), p["squeeze"])), p["excite"]))
        return x * gate[..., None]

    for block in range(1, len(module.widths) + 1):
        x = excite(conv(x, p[f"depthwise{block}"], x.shape[1]), f"depthwise{block}")
        x = pool(excite(relu(conv(x, p[f"pointwise{block}"])), f"pointwise{block}"))
    return dense(x.mean(2), p["output"])


def plain_cnn1d(module, p, x):
    for layer in range(3):
        x = pool(relu(conv(x, p[f"Conv_{layer}"])))
    return dense(x.reshape(len(x), -1), p["output"])


def plain_cnn1d_g(module, p, x):
    x = pool(relu(conv(pool(relu(conv(x, p["Conv_0"]))), p["Conv_1"])))
    return dense(relu(conv(x, p["Conv_2"])).mean(2), p["output"])


def plain_resnet(module, p, x):
    x = pool(relu(conv(x, p["Conv_0"])))
    x = pool(relu(x + conv(relu(conv(x, p["Conv_1"])), p["Conv_2"])))
    x = relu(conv(x, p["Conv_5"]) + conv(relu(conv(x, p["Conv_3"])), p["Conv_4"]))
    return dense(x.mean(2), p["output"])


def plain_shufflenet(module, p, x):
    def branch(x, unit):
        # The package stores the first convolution's rows in their shuffled order.
        first = jax.tree.map(
            lambda a: jnp.concatenate([a[::2], a[1::2]]), p[f"_Grouped_{2 * unit}"]
        )
        x = relu(conv(x, first, 2))
        x = x.reshape(len(x), 2, -1, x.shape[2]).swapaxes(1, 2).reshape(x.shape)
        return conv(conv(x, p[f"Depthwise_{unit}"], x.shape[1]), p[f"_Grouped_{2 * unit + 1}"], 2)

    x = pool(relu(conv(x, p["Conv_0"])))
    x = pool(jnp.concatenate([x, relu(branch(x, 0))], 1))
    x = jnp.concatenate([x, relu(branch(x, 1))], 1)
    return dense(relu(x + branch(x, 2)).mean(2), p["output"])


def plain_inception(module, p, x):
    layers = (p[f"Conv_{number}"] for number in range(15))

    def chain(x, depth):
        return chain(relu(conv(x, next(layers))), depth - 1) if depth else x

    def mixed(x):
        averaged = nn.avg_pool(x.mT, (3,), padding="SAME").mT
        return jnp.concatenate([chain(x, 1), chain(x, 2), chain(x, 3), chain(averaged, 1)], 1)

    return dense(mixed(pool(mixed(pool(chain(x, 1))))).mean(2), p["output"])


def plain_cnn2d_layers(p, x):
    x, outputs = x.transpose(0, 2, 3, 1), []
    for layer, size in (p["conv1"], 4), (p["conv2"], 2):
        kernel = layer["weight"].reshape(-1, size, size, x.shape[3])
        layout = "NHWC", "OHWI", "NHWC"
        x = lax.conv_general_dilated(x, kernel, (size, size), "VALID", dimension_numbers=layout)
        outputs.append(relu(x + layer["bias"]))
        outputs.append(x := nn.max_pool(outputs[-1], (2, 2), (2, 2)))
    hidden = jax.nn.sigmoid(dense(x.reshape(len(x), -1), p["hidden"]))
    return [*outputs, hidden, dense(hidden, p["output"])]


PLAIN = {
    MobileNetSE: plain_mobilenet,
    CNN1D: plain_cnn1d,
    CNN1DG: plain_cnn1d_g,
    ResNet1D: plain_resnet,
    ShuffleNet1D: plain_shufflenet,
    InceptionV2: plain_inception,
    CNN2D: lambda module, p, x: plain_cnn2d_layers(p, x)[-1],
}
KEY = jax.random.key(0)
LABELS, WEIGHTS = np.array([2, 0, 1]), np.array([1.0, 0.25, 2.0], np.float32)
INDICES = np.array([3, 0, 2])


def shapes_of(module, shape):
    return jax.eval_shape(lambda: initial_params(module, KEY, shape))


def drawn(module, shape, seed=0):
    """Parameters and four examples, from NumPy so that nothing is compiled."""
    rng = np.random.default_rng(seed)

    def leaf(like):
        return rng.standard_normal(like.shape, np.float32) * (2 / like.shape[-1]) ** 0.5

    return jax.tree.map(leaf, shapes_of(module, shape)), rng.standard_normal((4, *shape), "f4")


def tuned(module, params, rows, sequential):
    example = rows.__getitem__
    return (
        batch_logits(module, params, example, INDICES, sequential=sequential),
        batch_gradient(
            module, params, KEY, example, INDICES, LABELS, WEIGHTS, sequential=sequential
        ),
    )


def plain(module, params, rows):
    def loss(params):
        logits = PLAIN[type(module)](module, params, rows[INDICES])
        losses = optax.softmax_cross_entropy_with_integer_labels(logits, LABELS)
        return jnp.mean(WEIGHTS * losses), logits

    (value, logits), gradient = jax.value_and_grad(loss, has_aux=True)(params)
    return logits, (value, gradient)


def assert_close(actual, expected):
    def check(a, b):
        np.testing.assert_allclose(a, b, atol=1e-4 * np.abs(b).max() + 1e-7)

    jax.tree.map(check, actual, expected)


@pytest.mark.parametrize(
    ("module", "shape", "sequential"),
    [
        (MobileNetSE(6), (1, 1024), True),
        (MobileNetSE(3, kernel_size=4, se="depthwise2", reduction=4), (3, 37), True),
        (MobileNetSE(3, kernel_size=15, widths=(8,), se="none"), (2, 5), True),
        (MobileNetSE(3, kernel_size=1, widths=(4, 6, 8), se="pointwise3"), (1, 47), False),
        (MobileNetSE(3, kernel_size=3, se="depthwise1"), (3, 6), False),
        (CNN1D(3), (2, 43), True),
        (CNN1DG(3), (1, 32), False),
        (ResNet1D(3), (1, 35), True),
        (ShuffleNet1D(3), (3, 32), True),
        (InceptionV2(3), (1, 34), True),
        (CNN2D(3, dropout=0), (2, 70, 101), True),
    ],
    ids=lambda value: type(value).__name__ if isinstance(value, nn.Module) else str(value),
)
def test_outputs_and_gradients_match_the_plain_network(module, shape, sequential):
    params, rows = drawn(module, shape)
    actual = tuned_jit(tuned, static_argnums=(0, 3))(module, params, rows, sequential)
    assert_close(actual, jax.jit(plain, static_argnums=0)(module, params, rows))


@pytest.mark.parametrize(
    ("module", "shape"), [(MobileNetSE(3), (1, 33)), (CNN2D(3, dropout=0), (1, 32, 64))]
)
def test_runs_under_vmap_match_the_plain_network(module, shape):
    runs = [drawn(module, shape, seed) for seed in range(2)]
    stacked = jax.tree.map(lambda *leaves: np.stack(leaves), *runs)
    actual = jax.jit(jax.vmap(lambda *run: tuned(module, *run, sequential=False)))(*stacked)
    expected = [jax.jit(plain, static_argnums=0)(module, *run) for run in runs]
    assert_close(actual, jax.tree.map(lambda *leaves: np.stack(leaves), *expected))


def test_the_gradient_of_the_input_matches_too():
    module = MobileNetSE(3)
    params, rows = drawn(module, (1, 30))
    actual = jax.jit(jax.grad(lambda x: module.apply({"params": params}, x)[0]))(rows[0])
    expected = jax.jit(jax.grad(lambda x: plain_mobilenet(module, params, x[None])[0, 0]))(rows[0])
    assert_close(actual, expected)


def size_of(module, shape):
    return sum(leaf.size for leaf in jax.tree.leaves(shapes_of(module, shape)))


def test_sizes_are_the_papers():
    assert size_of(MobileNetSE(6), (1, 1024)) == 2992
    assert size_of(CNN2D(8), (1, 98, 2400)) == 3_721_544
    table_8 = {
        ResNet1D: 36_913,
        CNN1DG: 32_156,
        CNN1D: 16_983,
        InceptionV2: 28_038,
        ShuffleNet1D: 14_829,
    }
    for network, published in table_8.items():
        assert size_of(network(6), (1, 1024)) == pytest.approx(published, rel=0.1)


def test_the_cnn_has_the_layers_of_table_2():
    params = shapes_of(CNN2D(8), (1, 98, 2400))
    sizes = {name: layer["weight"].size + layer["bias"].size for name, layer in params.items()}
    assert sizes == {"conv1": 1088, "conv2": 32_896, "hidden": 3_686_528, "output": 1032}
    layers = jax.eval_shape(plain_cnn2d_layers, params, np.zeros((1, 1, 98, 2400), "f4"))
    table = [(24, 600, 64), (12, 300, 64), (6, 150, 128), (3, 75, 128), (128,), (8,)]
    assert [layer.shape[1:] for layer in layers] == table


@pytest.mark.parametrize("network", PLAIN)
def test_every_block_leaves_a_short_vector(network):
    module, shape = network(3), (1, 64, 64) if network is CNN2D else (1, 64)

    def sown(params):
        return module.apply({"params": params}, jnp.zeros(shape), mutable="intermediates")[1]

    vectors = jax.tree.leaves(jax.eval_shape(sown, shapes_of(module, shape)))
    assert len(vectors) >= 2
    assert all(vector.ndim == 1 and vector.size <= 256 for vector in vectors)


def test_first_weights_have_he_variance_however_they_are_drawn():
    module = MobileNetSE(6, widths=(64, 128), se="none")
    shared = jax.jit(lambda key: initial_params(module, key, (1, 8)))
    direct = jax.jit(module.init)(KEY, np.zeros((1, 8), "f4"))["params"]
    for params in shared(KEY), direct:
        weight = np.asarray(params["pointwise2"]["weight"])
        assert weight.var() == pytest.approx(2 / 64, rel=0.05)
        assert abs(weight.mean()) < 0.01
    assert not np.allclose(*(shared(key)["output"]["bias"] for key in (KEY, jax.random.key(1))))


def test_the_first_step_of_adam_cannot_saturate_the_cnn_at_full_size():
    module, image = CNN2D(8), np.random.default_rng(0).standard_normal((1, 98, 2400), "f4")

    @jax.jit
    def features(image):
        params = initial_params(module, KEY, image.shape)
        return module.apply({"params": params}, image, method="trunk")

    # Every weight moves by the learning rate, so a sigmoid's input moves by this much at most.
    assert 0.001 * np.abs(features(image)).sum() < 6


@pytest.mark.parametrize("rate", [0.2, 0.5])
def test_dropout_drops_its_share_and_keeps_the_mean(rate):
    module, seen = CNN2D(2, dropout=rate), []
    params, _ = drawn(module, (1, 320, 320))

    def watch(method, arguments, options, context):
        if context.module.name == "hidden":
            seen.append(arguments[0])
        return method(*arguments, **options)

    @jax.jit
    def dense_inputs(params, key):
        with nn.intercept_methods(watch):
            for train in True, False:
                ones, rngs = jnp.ones(12_800), {"dropout": key}
                module.apply({"params": params}, ones, train, rngs=rngs, method="head")
        return seen

    training, evaluation = map(np.asarray, dense_inputs(params, KEY))
    assert np.mean(training == 0) == pytest.approx(rate, abs=0.02)
    assert training.mean() == pytest.approx(1, abs=0.03)
    assert np.all(evaluation == 1)


class OwnNetwork(nn.Module):
    classes: int

    @nn.compact
    def __call__(self, x, train=False):
        hidden = nn.Dropout(0.5, deterministic=not train)(nn.Dense(16)(x.ravel()))
        return nn.Dense(self.classes)(hidden)


def test_a_plain_flax_module_gets_the_same_dropout_and_logits_either_way():
    module, rows = OwnNetwork(3), np.random.default_rng(0).standard_normal((131, 1, 5), "f4")

    @jax.jit
    def both(rows):
        params = initial_params(module, KEY, (1, 5))
        return [
            (
                tuned(module, params, rows, way),
                batch_logits(module, params, rows.__getitem__, np.arange(131), sequential=way),
            )
            for way in (True, False)
        ]

    assert_close(*both(rows))


@pytest.mark.parametrize(
    ("module", "shape", "message"),
    [
        (MobileNetSE(3), (1, 98, 64), "'cnn2d' for images"),
        (ResNet1D(3), (1, 98, 64), "ResNet1D takes"),
        (CNN1D(3), (1, 7), "at least 8 values"),
        (CNN2D(3), (1, 1024), "'scalogram'"),
        (CNN2D(3), (1, 31, 2400), "at least 32 x 32 but got 31 x 2400"),
        (CNN2D(3, dropout=1.0), (1, 32, 32), "dropout"),
        (MobileNetSE(3, se="pointwise3"), (1, 64), "Choose from: none, depthwise1"),
        (MobileNetSE(3, kernel_size=0), (1, 64), "kernel_size"),
        (MobileNetSE(3, widths=32), (1, 64), "widths"),
    ],
)
def test_a_mismatch_is_refused_with_its_remedy(module, shape, message):
    with pytest.raises(InputError, match=message):
        shapes_of(module, shape)


def test_an_option_that_xla_has_dropped_is_left_out(monkeypatch):
    monkeypatch.setitem(compilation.CPU_OPTIONS, "xla_cpu_retired_option", True)
    assert compilation.tuned_jit(lambda x: x + 1)(1.0) == 2
    kept = compilation._accepted(*compilation.CPU_OPTIONS.items())
    assert ("xla_cpu_enable_fast_math" in kept) == compilation.on_cpu()
