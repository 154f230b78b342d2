"""The Flax layers that the networks share."""

import math

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxfd.errors import InputError
from jaxfd.models import phases
from jaxfd.models.phases import PerChannel, Signal

# Below this many weights, a product that XLA can fuse with its neighbours beats a library call.
_SMALL = 4096
# An optional collection shaped like the parameters, of uniform draws from -1 to 1 to start from.
DRAWS = "draws"


def weight_and_bias(
    layer: nn.Module,
    shape: tuple[int, ...],
    gain: float = 1.0,
    bias_gain: float = 1.0,
    mean: float = 0.0,
) -> tuple[Array, Float[Array, " out"]]:
    """A layer's weight [out, ...] and bias, with variances gain / fan-in and bias_gain / 3 fan-in.

    The weights are drawn about `mean`. Random biases matter after a single input, where they are
    all that sets units apart.
    """
    fan_in = math.prod(shape[1:])

    def parameter(name: str, shape: tuple[int, ...], bound: float, mean: float = 0.0) -> Array:
        def initial(key: Array) -> Array:
            if layer.has_variable(DRAWS, name):
                return mean + jnp.multiply(bound, layer.get_variable(DRAWS, name))
            return mean + jax.random.uniform(key, shape, minval=-bound, maxval=bound)

        return layer.param(name, initial)

    weight = parameter("weight", shape, math.sqrt(3 * gain / fan_in), mean)
    return weight, parameter("bias", shape[:1], math.sqrt(bias_gain / fan_in))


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
    """weight @ x + bias, for one vector. `gain` scales the variance of its first weights."""

    width: int
    gain: float = 1.0

    @nn.compact
    def __call__(self, x: Float[Array, " features"]) -> Float[Array, " width"]:
        weight, bias = weight_and_bias(self, (self.width, len(x)), self.gain)
        return (weight * x).sum(1) + bias if weight.size < _SMALL else weight @ x + bias


class Depthwise(nn.Module):
    """One filter of `size` taps for each channel, after scaling the channels by `gate`.

    One that `smooths` starts near a moving average, and any other at random.
    """

    size: int
    smooths: bool = False

    @nn.compact
    def __call__(self, signal: Signal, gate: PerChannel | None = None) -> Signal:
        gain, mean = (0.1, 1.75 / self.size) if self.smooths else (1.0, 0.0)
        kernel, bias = weight_and_bias(self, (len(signal[0]), self.size), gain, mean=mean)
        return phases.depthwise(signal, kernel if gate is None else kernel * gate[:, None], bias)


class Conv(nn.Module):
    """A convolution that keeps the length. `gain` scales the variance of its first weights."""

    width: int
    size: int = 1
    gain: float = 2.0

    def __call__(self, signal: Signal) -> Signal:
        mixed, bias = self._mix(signal, None)
        return [x + bias[:, None] for x in mixed]

    def pooled(self, signal: Signal, gate: PerChannel | None = None) -> tuple[Signal, PerChannel]:
        """Scale the channels by `gate`, convolve and rectify; then pool, and also average."""
        return phases.relu_pool(*self._mix(signal, gate))

    @nn.compact
    def _mix(self, signal: Signal, gate: PerChannel | None) -> tuple[Signal, PerChannel]:
        shape = self.width, self.size * len(signal[0])
        weight, bias = weight_and_bias(self, shape, self.gain)
        if gate is not None:
            weight *= jnp.tile(gate, self.size)
        if self.size == 1:
            return phases.pointwise(signal, weight), bias
        return phases.convolve(signal, weight.reshape(self.width, self.size, -1)), bias
