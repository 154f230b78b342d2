"""The Flax layers that the networks share."""

import math

import flax.linen as nn
import jax
from jaxtyping import Array, Float

from jaxfd.errors import InputError
from jaxfd.models import phases
from jaxfd.models.phases import Signal


def weight_and_bias(
    layer: nn.Module, shape: tuple[int, ...], gain: float = 1.0
) -> tuple[Array, Float[Array, " out"]]:
    """A layer's weight [out, ...] with variance gain / fan-in, and a bias that is not zero.

    Random biases matter after a single input channel, where they are all that sets units apart.
    """
    fan_in = math.prod(shape[1:])

    def uniform(key: Array, shape: tuple[int, ...], bound: float) -> Array:
        return jax.random.uniform(key, shape, minval=-bound, maxval=bound)

    weight = layer.param("weight", uniform, shape, math.sqrt(3 * gain / fan_in))
    return weight, layer.param("bias", uniform, shape[:1], math.sqrt(1 / fan_in))


def as_phases(network: nn.Module, x: Array, count: int) -> Signal:
    """Split a 1D network's input into the `count` phases that its pooling will merge."""
    name = type(network).__name__
    if x.ndim != 2:
        raise InputError(
            f"{name} takes [channel, length] but the features have shape {x.shape}. "
            "Use 1D features such as 'fft', or the model 'cnn2d' for images."
        )
    if x.shape[1] < count:
        raise InputError(
            f"{name} needs at least {count} values a channel but got {x.shape[1]}. "
            "Use a longer window."
        )
    return phases.split(x, count)


class Dense(nn.Module):
    """weight @ x + bias, for one vector."""

    width: int

    @nn.compact
    def __call__(self, x: Float[Array, " features"]) -> Float[Array, " width"]:
        weight, bias = weight_and_bias(self, (self.width, len(x)))
        return weight @ x + bias


class Depthwise(nn.Module):
    """One filter of `size` taps for each channel."""

    size: int

    @nn.compact
    def __call__(self, signal: Signal) -> Signal:
        kernel, bias = weight_and_bias(self, (len(signal[0]), self.size))
        return [x + bias[:, None] for x in phases.depthwise(signal, kernel)]


class Conv(nn.Module):
    """A convolution that keeps the length. `gain` scales the variance of its first weights."""

    width: int
    size: int = 1
    gain: float = 2.0

    @nn.compact
    def __call__(self, signal: Signal) -> Signal:
        kernel, bias = weight_and_bias(self, (self.width, self.size, len(signal[0])), self.gain)
        if self.size == 1:
            return [phases.pointwise(x, kernel[:, 0]) + bias[:, None] for x in signal]
        return [x + bias[:, None] for x in phases.convolve(signal, kernel)]
