"""The network of TFFO-CNN: two strided convolutions with pooling, and two dense layers.

Every stride equals its kernel, so each 32 x 32 tile of the image becomes one vector on its own,
and each convolution is a matrix product. The pixels are sorted once, by their place in each layer's
window, so that everything after that is a product or an elementwise choice.
"""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.lax import optimization_barrier as keep
from jaxtyping import Array, Float

from jaxfd.errors import InputError
from jaxfd.models.layers import Dense, weight_and_bias

Image = Float[Array, "channel height width"]
Logits = Float[Array, " classes"]
# The inputs of a convolution at each of the four places that pooling will compare.
Patches = list[Float[Array, "position inputs"]]
Pooled = Float[Array, "position width"]

TILE = 32
_INACTIVE = np.int8(4)


class CNN2D(nn.Module):
    """The CNN of TFFO-CNN's Table 2, for one image [channel, height, width] from 32 x 32 up.

    | layer | kernel and stride | output for 1 x 98 x 2400 |
    | --- | --- | --- |
    | convolution, ReLU | 4 x 4 | 64 x 24 x 600 |
    | max pooling | 2 x 2 | 64 x 12 x 300 |
    | convolution, ReLU | 2 x 2 | 128 x 6 x 150 |
    | max pooling | 2 x 2 | 128 x 3 x 75 |
    | dropout, dense, sigmoid | | 128 |
    | dense | | classes |

    No layer pads, so rows and columns past the last multiple of 32 go unused.

    Attributes:
        classes: The number of logits.
        dropout: The share of the dense layer's inputs that training drops, to the nearest 1/256.

    >>> params = jax.eval_shape(CNN2D(8).init, jax.random.key(0), jnp.zeros((1, 98, 2400)))
    >>> sum(leaf.size for leaf in jax.tree.leaves(params))
    3721544
    """

    classes: int
    dropout: float = 0.5

    def setup(self) -> None:
        self.conv1, self.conv2 = _PooledConv(64, taps=16), _PooledConv(128, taps=4)
        self.hidden, self.output = Dense(128), Dense(self.classes)

    def __call__(self, x: Image, train: bool = False) -> Logits:
        return self.head(self.trunk(x), train)

    def trunk(self, x: Image) -> Float[Array, " features"]:
        """The convolutions and their pooling, flattened from [row, column, channel]."""
        if x.ndim != 3:
            raise InputError(
                f"CNN2D takes [channel, height, width] but the features have shape {x.shape}. "
                "Use the features 'scalogram' or 'stft', or a 1D model such as 'mobilenet_se'."
            )
        if min(x.shape[1:]) < TILE:
            raise InputError(
                f"CNN2D needs an image of at least {TILE} x {TILE} but got {x.shape[1]} x "
                f"{x.shape[2]}. Use more rows, a longer window or a smaller hop."
            )
        first = [self.conv1(patches) for patches in _patches(x)]
        self.sow("intermediates", "block1", jnp.stack(first).mean((0, 1)))
        second = self.conv2([part.reshape(-1, 4 * 64) for part in first])
        self.sow("intermediates", "block2", second.mean(0))
        return second.ravel()

    def head(self, features: Float[Array, " features"], train: bool = False) -> Logits:
        """Dropout and the dense layers."""
        if not 0 <= self.dropout <= 0.99:
            raise InputError(f"dropout must be from 0 to 0.99, not {self.dropout}.")
        if train and self.dropout:
            features = _dropout(self.make_rng("dropout"), features, self.dropout)
        hidden = jax.nn.sigmoid(self.hidden(features))
        self.sow("intermediates", "dense", hidden)
        return self.output(hidden)


class _PooledConv(nn.Module):
    """Convolution, ReLU and pooling. The weight is [width, (row, column, channel)]."""

    width: int
    taps: int

    @nn.compact
    def __call__(self, patches: Patches) -> Pooled:
        # Glorot's variance, as in the paper's TensorFlow. From He's, the features are so large
        # that Adam's first step saturates the sigmoid that sums 28,800 of them.
        inputs = patches[0].shape[1]
        gain = 2 * inputs / (inputs + self.width * self.taps)
        return _pooled_conv(
            patches, *weight_and_bias(self, (self.width, inputs), gain, bias_gain=0)
        )


def _patches(x: Image) -> list[Patches]:
    """For each place of the second pooling, the first convolution's patches."""
    channels, rows, columns = len(x), x.shape[1] // TILE, x.shape[2] // TILE
    x = x[:, : rows * TILE, : columns * TILE]
    # Down and across alike, a tile is pool2 (2) x conv2 (2) x pool1 (2) x conv1 (4).
    x = x.reshape(channels, rows, 2, 2, 2, 4, columns, 2, 2, 2, 4)
    x = keep(x.transpose(2, 7, 4, 9, 1, 6, 3, 8, 5, 10, 0))  # pool2, pool1, tile, conv2, conv1
    return [list(group) for group in keep(x.reshape(4, 4, -1, 16 * channels))]


@jax.custom_vjp
def _pooled_conv(patches: Patches, weight: Array, bias: Array) -> Pooled:
    return _forward(patches, weight, bias)[0]


def _forward(patches: Patches, weight: Array, bias: Array) -> tuple[Pooled, tuple]:
    """Of the convolution's outputs it remembers only which won, in a byte."""
    transposed, place = keep(weight.T), np.int8
    a, b, c, d = (x @ transposed for x in patches)
    upper, lower = lax.max(a, b), lax.max(c, d)
    pooled = keep(jnp.maximum(lax.max(upper, lower) + bias, 0))
    winner = jnp.where(
        upper >= lower, jnp.where(a >= b, place(0), place(1)), jnp.where(c >= d, place(2), place(3))
    )
    return pooled, (patches, weight, jnp.where(pooled > 0, winner, _INACTIVE))


def _backward(saved: tuple, grad: Pooled) -> tuple[Patches, Array, Array]:
    (patches, weight, winner), grad = saved, keep(grad)

    def route(winner: Array, grad: Array) -> list[Array]:
        return keep([jnp.where(winner == place, grad, 0) for place in range(4)])

    # A CPU has no fast product that sums over the first axis of both sides: turn the smaller.
    routed = route(winner, grad)
    if weight.shape[1] < len(weight):
        d_weight = jnp.transpose(sum(map(jnp.dot, [keep(x.T) for x in patches], routed)))
    else:
        turned = route(*keep((winner.T, grad.T)))
        d_weight = jnp.asarray(sum(map(jnp.dot, turned, patches)))
    d_bias = jnp.ones(len(grad)) @ keep(jnp.where(winner == _INACTIVE, 0, grad))
    return [g @ weight for g in routed], d_weight, d_bias


_pooled_conv.defvjp(_forward, _backward)


def _dropout(key: Array, x: Float[Array, " features"], rate: float) -> Float[Array, " features"]:
    """Spends a random byte on each feature. `nn.Dropout` spends four, and a tenth of a step."""
    words = jax.random.bits(key, (len(x) // 4,), jnp.uint32)
    draws = jnp.concatenate([words >> shift & 255 for shift in (0, 8, 16, 24)])
    dropped = round(256 * rate)
    return jnp.where(draws >= dropped, x * (256 / (256 - dropped)), 0)
