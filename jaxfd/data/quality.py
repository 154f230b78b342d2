"""Signs of a poor measurement, and of a task that loudness alone would solve."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from jaxfd.data.checks import blocks
from jaxfd.data.recording import Recording

DROPOUT = 32  # equal samples in a row
_CLIPPED = 5  # samples at the extreme value
_LOUDNESS_WINDOW = 2048
_LOUDNESS_WINDOWS = 200  # kept for each recording
_FEWEST_WINDOWS = 8  # of a class, for its loudness to be judged


class Quality(NamedTuple):
    rms: float  # of the first channel
    clipped: float  # the share of samples at a rail, in the worst channel
    dropout: int | None  # the sample at which a channel first stands still
    loudness: np.ndarray  # [window, channel]: log standard deviations


def measure(recording: Recording) -> Quality:
    """Read the recording once."""
    energy, dropout, loudness = 0.0, None, []
    rails: dict[tuple[int, int], tuple[float, int, int]] = {}
    window = min(_LOUDNESS_WINDOW, recording.samples)
    stride = 1 + recording.samples // window // _LOUDNESS_WINDOWS
    tail = np.empty((len(recording.channels), 0), np.float32)
    for start, block in blocks(recording):
        energy += np.einsum("t,t", block[0], block[0], dtype=np.float64)
        windows = block[:, : block.shape[1] // window * window].reshape(len(block), -1, window)
        loudness.append(windows[:, -(start // window) % stride :: stride].std(axis=2).T)
        for channel, signal in enumerate(block):
            for sign in 1, -1:
                rails[channel, sign] = _pile_up(sign * signal, rails.get((channel, sign)))
        if dropout is None and (at := _standstill(np.hstack([tail, block]))) is not None:
            dropout = start - tail.shape[1] + at
        tail = block[:, -DROPOUT:]
    clipped = np.zeros(len(recording.channels))
    for (channel, _), (_, at_peak, below) in rails.items():
        # An unclipped signal reaches its extreme no more often than the value next to it.
        clipped[channel] += at_peak if at_peak >= _CLIPPED and at_peak > 3 * below else 0
    rms = float(np.sqrt(energy / recording.samples))
    levels = np.log(np.concatenate(loudness) + np.finfo(np.float32).tiny)
    return Quality(rms, float(clipped.max() / recording.samples), dropout, levels)


def _pile_up(signal: np.ndarray, so_far: tuple[float, int, int] | None) -> tuple[float, int, int]:
    """The highest value, how often it occurs, and how often the next highest does."""
    peak = float(signal.max())
    if so_far and peak < so_far[0]:
        return so_far
    rest = signal[signal < peak]
    at_peak, below = len(signal) - len(rest), int(np.sum(rest == rest.max(initial=-np.inf)))
    if so_far and peak == so_far[0]:
        return peak, at_peak + so_far[1], below + so_far[2]
    return peak, at_peak, below


def _standstill(block: np.ndarray) -> int | None:
    """Where a channel first holds one value for `DROPOUT` samples."""
    still = block[:, 1:] == block[:, :-1]
    if np.count_nonzero(still) < DROPOUT - 1:
        return None
    span = 1
    while span < DROPOUT - 1:  # each pass doubles the run that a True stands for
        shift = min(span, DROPOUT - 1 - span)
        still, span = still[:, shift:] & still[:, :-shift], span + shift
    return int(still.any(axis=0).argmax()) if still.any() else None


def told_by_loudness(loudness: Mapping[str, np.ndarray]) -> tuple[float, list[str]] | None:
    """The balanced accuracy of a Gaussian classifier on loudness, and the classes it singles out.

    None where there are too few classes or windows to tell.
    """
    if len(loudness) < 2 or min(map(len, loudness.values())) < _FEWEST_WINDOWS:
        return None
    means = np.array([levels.mean(axis=0) for levels in loudness.values()])
    spreads = np.array([levels.std(axis=0) for levels in loudness.values()]) + 0.01

    def shares(levels: np.ndarray) -> np.ndarray:
        sample = levels[:: 1 + len(levels) // 1000, None]
        cost = (((sample - means) / spreads) ** 2 / 2 + np.log(spreads)).sum(axis=2)
        return np.bincount(cost.argmin(axis=1), minlength=len(means)) / len(sample)

    confusion = np.array([shares(levels) for levels in loudness.values()])
    recall = confusion.diagonal()
    distinct = (recall >= 0.9) & (recall >= 0.9 * confusion.sum(axis=0))
    return float(recall.mean()), [name for name, yes in zip(loudness, distinct, strict=True) if yes]
