"""Many complex filters applied to one real signal, as a few matrix products.

A long filter that passes only low frequencies needs only every `step`-th sample of the signal,
once the signal's higher frequencies are removed. Filters are therefore grouped by octave, and each
group runs at its own step, so every output costs a few dozen multiplications whatever the length
of its filter. A group cuts its signal into overlapping frames, and one product with a matrix of
shifted filters gives a run of consecutive outputs for each frame.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Complex, Float

# Consecutive outputs of a frame. Fewer waste vector lanes, and more multiply zeros.
_RUN = 16


class Filter(NamedTuple):
    """output[t] = Σ_k taps(k) signal[t + k], with zeros outside the signal."""

    taps: Callable[[np.ndarray], np.ndarray]
    reach: float  # the taps are negligible beyond ±reach samples
    band: float  # the response is negligible above this many cycles a sample


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Octave:
    """The filters that share a step.

    Frames are `advance` apart, and begin `lead` before their first output, both counted in steps.
    """

    weights: Float[Array, "tap filter 2 run"]
    step: int = field(metadata={"static": True})
    lead: int = field(metadata={"static": True})
    advance: int = field(metadata={"static": True})


def design(filters: Sequence[Filter], hop: int) -> list[Octave]:
    """Group consecutive filters by the step they allow, and lay out their weights."""
    groups = itertools.groupby(filters, lambda one: math.floor(math.log2(0.5 / one.band)))
    return [_octave(list(group), 2 ** max(0, octave), hop) for octave, group in groups]


def apply(
    octaves: Sequence[Octave], signal: Float[Array, " length"], hop: int
) -> Complex[Array, "filter time"]:
    """The output of every filter at samples 0, hop, 2 hop, ..."""
    outputs = -(-len(signal) // hop)
    coarsest = max(octave.step for octave in octaves)
    # Enough zeros that no filter reaches around the circle that the FFT closes.
    needed = len(signal) + max((octave.lead + 1) * octave.step for octave in octaves)
    period = 2 * coarsest * _smooth(-(-needed // (2 * coarsest)))
    spectrum = jnp.fft.rfft(signal, period)

    def filtered(octave: Octave) -> Array:
        size, filters, _, run = octave.weights.shape
        starts = octave.advance * np.arange(-(-outputs // run))
        circle = period // octave.step
        if octave.step == 1:
            coarse = jnp.pad(signal, (0, period - len(signal)))
        else:
            # This comes out `step` times too large, which makes up for the samples skipped.
            coarse = jnp.fft.irfft(spectrum[: circle // 2 + 1], circle)
        after = max(0, int(starts[-1]) + size - octave.lead - circle)
        coarse = jnp.pad(coarse, (octave.lead, after), mode="wrap")
        frames = jax.vmap(lambda start: lax.dynamic_slice(coarse, [start], [size]))(starts)
        parts = jnp.tensordot(frames, octave.weights, 1, precision="highest")
        runs = lax.complex(parts[:, :, 0], parts[:, :, 1])
        return runs.swapaxes(0, 1).reshape(filters, -1)[:, :outputs]

    return jnp.concatenate([filtered(octave) for octave in octaves])


def _octave(filters: list[Filter], step: int, hop: int) -> Octave:
    run = max(step // math.gcd(step, hop), 2 ** math.ceil(math.log2(_RUN / hop)), 1)
    lead = math.floor(max(one.reach for one in filters) / step)
    size = 2 * lead + 2 + (run - 1) * hop // step
    offsets = step * (np.arange(size)[:, None] - lead) - hop * np.arange(run)
    taps = np.stack([one.taps(offsets) for one in filters], 1)
    weights = np.stack([taps.real, taps.imag], 2).astype(np.float32)
    return Octave(jnp.asarray(weights), step, lead, run * hop // step)


def _smooth(size: int) -> int:
    """A size, at most a quarter larger, that the FFT is quick at."""
    return min(odd << max(0, math.ceil(math.log2(size / odd))) for odd in (1, 3, 5, 9, 15))
