"""The network of TFFO-CNN: two strided convolutions with pooling, and two dense layers."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import lax
from jax.lax import optimization_barrier as keep
from jaxtyping import Array, Float

from jaxfd.errors import InputError
from jaxfd.models.layers import Dense, weight_and_bias

# Every stride equals its kernel, so each 32 x 32 tile of the image becomes one vector on its own.
TILE = 32


class CNN2D(nn.Module):
    """x"""

    classes: int
    dropout: float = 0.5

    def __call__(
        self, x: Float[Array, "channel height width"], train: bool = False
    ) -> Float[Array, " classes"]:
        return self.head(self.trunk(x), train)

    @nn.compact
    def trunk(self, x: Float[Array, "channel height width"]) -> Float[Array, " features"]:
        """The convolutions and their pooling, flattened as [row, column, channel]."""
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
        first = _PooledConv(64, name="conv1")(_patches(x))
        self.sow("intermediates", "block1", first.mean(0))
        second = _PooledConv(128, name="conv2")(first.reshape(4, -1, 4 * 64))
        self.sow("intermediates", "block2", second.mean(0))
        return second.ravel()

    @nn.compact
    def head(
        self, features: Float[Array, " features"], train: bool = False
    ) -> Float[Array, " classes"]:
        """Dropout and the dense layers."""
        if not 0 <= self.dropout < 1:
            raise InputError(f"dropout must be at least 0 and below 1, not {self.dropout}.")
        features = nn.Dropout(self.dropout, deterministic=not train)(features)
        hidden = jax.nn.sigmoid(Dense(128, name="hidden")(features))
        self.sow("intermediates", "dense", hidden)
        return Dense(self.classes, name="output")(hidden)


class _PooledConv(nn.Module):
    width: int

    @nn.compact
    def __call__(self, patches: Array) -> Array:
        return _pooled_conv(patches, *weight_and_bias(self, (self.width, patches.shape[-1]), 2))


def _patches(x: Array) -> Array:
    channels, rows, columns = len(x), x.shape[1] // TILE, x.shape[2] // TILE
    x = x[:, : rows * TILE, : columns * TILE]
    x = x.reshape(channels, rows, 2, 2, 2, 4, columns, 2, 2, 2, 4)
    return x.transpose(4, 9, 2, 7, 1, 6, 3, 8, 0, 5, 10).reshape(4, -1, channels * 16)


@jax.custom_vjp
def _pooled_conv(patches: Array, weight: Array, bias: Array) -> Array:
    return _forward(patches, weight, bias)[0]


def _forward(patches: Array, weight: Array, bias: Array) -> tuple[Array, tuple]:
    a, b, c, d = (patches.reshape(-1, weight.shape[1]) @ keep(weight.T)).reshape(4, -1, len(weight))
    best = jnp.maximum(jnp.maximum(a, b), jnp.maximum(c, d))
    choice = jnp.where(a == best, 0, jnp.where(b == best, 1, jnp.where(c == best, 2, 3)))
    choice = jnp.where(best + bias > 0, choice, 4).astype(jnp.int8)
    return jnp.maximum(best + bias, 0), (patches, weight, choice)


def _backward(saved: tuple, grad: Array) -> tuple[Array, Array, Array]:
    patches, weight, choice = saved
    routed = jnp.where(choice == jnp.arange(4, dtype=jnp.int8)[:, None, None], grad, 0)
    routed = keep(routed.reshape(-1, len(weight)))
    d_weight = lax.dot_general(routed, patches.reshape(len(routed), -1), (((0,), (0,)), ((), ())))
    return (routed @ weight).reshape(patches.shape), d_weight, jnp.where(choice < 4, grad, 0).sum(0)


_pooled_conv.defvjp(_forward, _backward)
