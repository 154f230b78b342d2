"""Convolution and pooling of one signal held as its phases.

A signal is a list of P arrays [channel, about length / P], of which array q holds positions
q, q + P, q + 2P, ... Pooling by two is then an elementwise choice between neighbours in the list,
and every shift is a contiguous slice, so a CPU vectorises all of it. The barriers stop XLA from
recomputing an array inside each of its consumers.
"""

import jax
import jax.numpy as jnp
from jax import lax
from jax.lax import optimization_barrier as keep
from jaxtyping import Array, Float

Phase = Float[Array, "channel position"]
Signal = list[Phase]


def split(x: Float[Array, "channel length"], phases: int) -> Signal:
    """Deal the positions of `x` out to `phases` arrays. The later ones may be one shorter."""
    return keep([lax.slice_in_dim(x, q, None, phases, axis=1) for q in range(phases)])


def relu(x: Array) -> Array:
    """max(x, 0), with a gradient that is a single select."""
    return lax.select(x > 0, x, lax.full_like(x, 0))


def mean(signal: Signal) -> Float[Array, " channel"]:
    """The average of each channel over all positions."""
    return _total(signal) / sum(x.shape[1] for x in signal)


def max_pool(signal: Signal) -> Signal:
    """The larger of each pair of positions, which halves the number of phases."""
    pairs = [(a[:, : b.shape[1]], b) for a, b in zip(signal[::2], signal[1::2], strict=True)]
    return [lax.select(a >= b, a, b) for a, b in pairs]


@jax.custom_vjp
def depthwise(signal: Signal, kernel: Float[Array, "channel tap"]) -> Signal:
    """Correlate each channel with its own kernel, padded with zeros to keep the length."""
    size = kernel.shape[1]
    return _stencil(_neighbours(signal, (size - 1) // 2, size), kernel)


def _depthwise_backward(saved: tuple[Signal, Array], grad: Signal) -> tuple[Signal, Array]:
    signal, kernel = saved
    size = kernel.shape[1]
    taps = _neighbours(grad, size // 2, size)
    parts = [_row_sums([x * g for g in row[::-1]]) for x, row in zip(signal, taps, strict=True)]
    return _stencil(taps, kernel[:, ::-1]), sum(jnp.stack(part, 1) for part in parts)


@jax.custom_vjp
def pointwise(x: Phase, weight: Float[Array, "out channel"]) -> Phase:
    """Mix the channels at each position."""
    return weight * x if len(x) == 1 else weight @ x


def _pointwise_backward(saved: tuple[Phase, Array], grad: Phase) -> tuple[Phase, Array]:
    # Transposes the small weight, where autodiff would transpose the activations.
    (x, weight), grad = saved, keep(grad)
    if len(x) == 1:
        return (weight[:, 0] @ grad)[None], (grad @ x[0])[:, None]
    return keep(weight.T) @ grad, _times_transpose(grad, x)


@jax.custom_vjp
def convolve(signal: Signal, kernel: Float[Array, "out tap channel"]) -> Signal:
    """Correlate across all channels, padded with zeros to keep the length."""
    size = kernel.shape[1]
    return [_flat(kernel) @ x for x in _stacked_neighbours(signal, (size - 1) // 2, size)]


def _convolve_backward(saved: tuple[Signal, Array], grad: Signal) -> tuple[Signal, Array]:
    (signal, kernel), grad = saved, keep(grad)
    size = kernel.shape[1]
    inputs = _stacked_neighbours(signal, (size - 1) // 2, size)
    d_kernel = sum(map(_times_transpose, grad, inputs)).reshape(kernel.shape)
    mirrored = keep(_flat(kernel[:, ::-1].T))
    return [mirrored @ g for g in _stacked_neighbours(grad, size // 2, size)], d_kernel


convolve.defvjp(lambda *inputs: (convolve(*inputs), inputs), _convolve_backward)
depthwise.defvjp(lambda *inputs: (depthwise(*inputs), inputs), _depthwise_backward)
pointwise.defvjp(lambda *inputs: (pointwise(*inputs), inputs), _pointwise_backward)


def _neighbours(signal: Signal, before: int, size: int) -> list[list[Phase]]:
    """For each phase, the `size` shifted copies that start `before` positions earlier."""
    phases = len(signal)
    margin = size // 2 // phases + 2
    padded = keep([lax.pad(x, x.dtype.type(0), [(0, 0, 0), (margin, margin, 0)]) for x in signal])

    def shifted(position: int, length: int) -> Phase:
        step, phase = divmod(position, phases)
        return lax.slice_in_dim(padded[phase], margin + step, margin + step + length, axis=1)

    return [
        [shifted(q + tap - before, x.shape[1]) for tap in range(size)] for q, x in enumerate(signal)
    ]


def _stacked_neighbours(signal: Signal, before: int, size: int) -> Signal:
    return [jnp.concatenate(row) for row in _neighbours(signal, before, size)]


def _flat(kernel: Array) -> Array:
    return kernel.reshape(len(kernel), -1)


def _times_transpose(a: Array, b: Array) -> Array:
    return lax.dot_general(a, b, (((1,), (1,)), ((), ())))


def _stencil(taps: list[list[Phase]], kernel: Array) -> Signal:
    columns = jnp.split(kernel, kernel.shape[1], axis=1)
    return keep([sum(x * w for x, w in zip(row, columns, strict=True)) for row in taps])


def _row_sums(arrays: list[Phase]) -> list[Array]:
    """The row sums of several arrays in one pass."""
    zeros = [arrays[0].dtype.type(0)] * len(arrays)
    return lax.reduce(arrays, zeros, lambda a, b: list(map(lax.add, a, b)), (1,))


def _total(signal: Signal) -> Array:
    shortest = signal[-1].shape[1]
    ends = [x[:, -1] for x in signal if x.shape[1] > shortest]
    return sum(ends, jnp.sum(sum(x[:, :shortest] for x in signal), axis=1))
