"""Convolution and pooling of one signal held as its phases.

A signal is a list of P arrays [channel, about length / P], of which array q holds positions
q, q + P, q + 2P, ... Pooling by two is then an elementwise choice between neighbours in the list,
and every shift is a contiguous slice, so a CPU vectorises all of it. `keep` stores an array that
XLA would otherwise recompute inside each of its consumers.

Convolutions are correlations padded with zeros to keep the length, as with `padding="SAME"`.
"""

import operator
from collections.abc import Iterable
from functools import reduce

import jax
import jax.numpy as jnp
from jax import lax
from jax.lax import optimization_barrier as keep
from jaxtyping import Array, Float

Phase = Float[Array, "channel position"]
Signal = list[Phase]
PerChannel = Float[Array, " channel"]


def split(x: Float[Array, "channel length"], phases: int) -> Signal:
    """Deal the positions of `x` out to `phases` arrays. The later ones may be one shorter."""
    return keep([lax.slice_in_dim(x, q, None, phases, axis=1) for q in range(phases)])


def relu(x: Array) -> Array:
    """max(x, 0), with a gradient that is a single select."""
    return lax.select(x <= 0, lax.full_like(x, 0), x)


def mean(signal: Signal) -> PerChannel:
    """The average of each channel over all positions."""
    return _totals(signal)[0] / _length(signal)


def max_pool(signal: Signal) -> Signal:
    """The larger of each pair of positions, which halves the number of phases."""
    return [lax.select(a >= b, a, b) for a, b in _pairs(signal)]


@jax.custom_vjp
def relu_pool(signal: Signal, bias: PerChannel) -> tuple[Signal, PerChannel]:
    """`max_pool` and `mean` of relu(signal + bias), which itself is never stored."""
    column = bias[:, None]
    pooled = [jnp.maximum(lax.max(a, b) + column, 0) for a, b in _pairs(signal)]
    return pooled, mean([jnp.maximum(x + column, 0) for x in signal])


def _relu_pool_backward(
    saved: tuple[Signal, Array], grads: tuple[Signal, Array]
) -> tuple[Signal, Array]:
    (signal, bias), (d_pooled, d_mean) = saved, grads
    column, spread = keep(bias)[:, None], d_mean[:, None] / _length(signal)
    d_signal = []
    for q, ((a, b), grad) in enumerate(zip(_pairs(signal), d_pooled, strict=True)):
        for x, won in (signal[2 * q], a >= b), (b, b > a):
            routed = jnp.pad(jnp.where(won, grad, 0), ((0, 0), (0, x.shape[1] - b.shape[1])))
            d_signal.append(jnp.where(x + column > 0, routed + spread, 0))
    d_signal = keep(d_signal)
    return d_signal, _totals(d_signal)[0]


@jax.custom_vjp
def depthwise(signal: Signal, kernel: Float[Array, "channel tap"], bias: PerChannel) -> Signal:
    """Filter each channel with its own kernel."""
    taps = _neighbours(signal, kernel.shape[1])
    return keep([x + bias[:, None] for x in _stencil(taps, keep(kernel))])


def _depthwise_backward(
    saved: tuple[Signal, Array, Array], grad: Signal
) -> tuple[Signal, Array, Array]:
    signal, kernel, _ = saved
    taps = _neighbours(grad, kernel.shape[1], mirrored=True)
    products = [list(map(lax.mul, signal, shifted)) for shifted in zip(*taps, strict=True)]
    d_bias, *d_kernel = _totals(grad, *products)
    return keep(_stencil(taps, kernel)), jnp.stack(d_kernel, 1), d_bias


@jax.custom_vjp
def pointwise(signal: Signal, weight: Float[Array, "out channel"]) -> Signal:
    """Mix the channels at each position."""
    return [weight * x if len(x) == 1 else weight @ x for x in signal]


def _pointwise_backward(saved: tuple[Signal, Array], grad: Signal) -> tuple[Signal, Array]:
    (signal, weight), grad = saved, keep(grad)
    if weight.shape[1] == 1:
        [d_weight] = _totals(list(map(operator.mul, grad, signal)))
        return [(weight[:, 0] @ g)[None] for g in grad], d_weight[:, None]
    # Transposes the small weight, where autodiff would transpose the activations.
    transposed = keep(weight.T)
    return [transposed @ g for g in grad], _outer_total(grad, signal)


@jax.custom_vjp
def convolve(signal: Signal, kernel: Float[Array, "out tap channel"]) -> Signal:
    """Filter across all channels, as one matrix product with the stacked shifts of each phase."""
    return _convolve_forward(signal, kernel)[0]


def _convolve_forward(signal: Signal, kernel: Array) -> tuple[Signal, tuple[Signal, Array]]:
    stacks = [jnp.concatenate(row) for row in _neighbours(signal, kernel.shape[1])]
    return [kernel.reshape(len(kernel), -1) @ x for x in stacks], (stacks, kernel)


def _convolve_backward(saved: tuple[Signal, Array], grad: Signal) -> tuple[Signal, Array]:
    (stacks, kernel), grad = saved, keep(grad)
    transposed = keep(kernel.T.reshape(kernel.shape[2], -1))
    taps = _neighbours(grad, kernel.shape[1], mirrored=True)
    d_signal = [transposed @ jnp.concatenate(row) for row in taps]
    return d_signal, _outer_total(grad, stacks).reshape(kernel.shape)


relu_pool.defvjp(lambda *inputs: (relu_pool.fun(*inputs), inputs), _relu_pool_backward)
depthwise.defvjp(lambda *inputs: (depthwise.fun(*inputs), inputs), _depthwise_backward)
pointwise.defvjp(lambda *inputs: (pointwise.fun(*inputs), inputs), _pointwise_backward)
convolve.defvjp(_convolve_forward, _convolve_backward)


def _length(signal: Signal) -> int:
    return sum(x.shape[1] for x in signal)


def _pairs(signal: Signal) -> list[tuple[Phase, Phase]]:
    """What pooling compares. The last position of an odd length has no partner."""
    return [(a[:, : b.shape[1]], b) for a, b in zip(signal[::2], signal[1::2], strict=True)]


def _neighbours(signal: Signal, size: int, mirrored: bool = False) -> list[list[Phase]]:
    """For each phase, what each of `size` taps sees; or, `mirrored`, what each tap was seen by."""
    phases = len(signal)
    offsets = [(tap - (size - 1) // 2) * (-1 if mirrored else 1) for tap in range(size)]
    margin = -(-(size // 2) // phases)
    # XLA copies whole rows to concatenate, but tests every position to pad.
    zeros = jnp.zeros((len(signal[0]), margin), signal[0].dtype)
    padded = keep([lax.concatenate([zeros, x, zeros], 1) for x in signal])

    def shifted(position: int, length: int) -> Phase:
        step, phase = divmod(position, phases)
        return lax.slice_in_dim(padded[phase], margin + step, margin + step + length, axis=1)

    return [[shifted(q + offset, x.shape[1]) for offset in offsets] for q, x in enumerate(signal)]


def _stencil(taps: list[list[Phase]], kernel: Array) -> Signal:
    columns = [lax.slice_in_dim(kernel, tap, tap + 1, axis=1) for tap in range(kernel.shape[1])]
    return [_add(map(lax.mul, row, columns)) for row in taps]


def _totals(*signals: Signal) -> list[PerChannel]:
    """The sum over all positions of each signal, in one pass."""
    shortest = signals[0][-1].shape[1]
    stacked = [_add(x[:, :shortest] for x in signal) for signal in signals]
    zeros = [stacked[0].dtype.type(0)] * len(stacked)
    if len(stacked) == 1:  # Only this form can be differentiated cheaply.
        sums = [stacked[0].sum(1)]
    else:
        sums = lax.reduce(stacked, zeros, lambda a, b: list(map(lax.add, a, b)), (1,))
    ends = [[x[:, -1] for x in signal if x.shape[1] > shortest] for signal in signals]
    return [_add([total, *end]) for total, end in zip(sums, ends, strict=True)]


def _outer_total(left: Signal, right: Signal) -> Array:
    """The sum over all positions of the outer product of the two signals' channels."""
    along_positions = (((1,), (1,)), ((), ()))
    return _add(lax.dot_general(a, b, along_positions) for a, b in zip(left, right, strict=True))


def _add(terms: Iterable[Array]) -> Array:
    return reduce(lax.add, terms)
