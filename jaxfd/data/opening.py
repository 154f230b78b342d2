"""From a file to a recording: its chosen channels, and its rate."""

import math
import os
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jaxfd.data.channels import (
    Channels,
    choose_channels,
    is_time,
    is_unnamed,
    seconds_per_unit,
    sort_columns,
)
from jaxfd.data.limits import SMALL, checked_rate
from jaxfd.data.readers import read_file, reading
from jaxfd.data.readers.contents import Column, Contents, Lazy
from jaxfd.data.readers.rates import rates_in, rates_of_steps, read_clock, tidy
from jaxfd.data.recording import Recording
from jaxfd.data.store import Store
from jaxfd.errors import InputError

# No vibration is sampled this slowly: a time column that says so is not in seconds.
_SLOWEST_PLAUSIBLE_RATE = 200


class Opened(NamedTuple):
    recording: Recording
    gaps: int = 0  # jumps in the file's time column
    left_out: tuple[str, ...] = ()  # columns such as speed that were not taken for vibration


def open_recording(
    path: str | os.PathLike, *, rate: float | None = None, channel: Channels = None
) -> Recording:
    """Open one file, without a label and without checking its samples.

    Args:
        path: a file in any supported format. WAV, FLAC and large NumPy and HDF5 files stream.
        rate: samples a second, for a file that does not say. A file's own rate is kept.
        channel: names, or numbers from 0; by default, every signal in the file.
    """
    path, absolute = Path(path), Path(path).absolute()
    rate = None if rate is None else checked_rate(rate, "--rate")
    with reading(path):
        recording = assemble(read_file(path), str(path), rate, channel, Store()).recording

    def read(start: int, stop: int) -> np.ndarray:
        with reading(absolute):  # damage in a file that streams shows only now
            return recording.read(start, stop)

    return replace(recording, read=read)


def assemble(
    contents: Contents, file: str, rate: float | None, channel: Channels, store: Store
) -> Opened:
    """Make a recording of the chosen channels, keeping parsed samples in `store`."""
    found = sort_columns(contents)
    chosen = choose_channels(found, channel)
    samples = len(chosen[0].values)
    axes = [axis for axis in found.axes if len(axis.values) == samples]
    timed, gaps = _time_axis(axes, rate)
    settings = {c.name: float(c.values[:1][0]) for c in found.others} | contents.settings
    rate = _settle_rate(chosen[0].rate, settings, timed, rate)
    kept, frames = store.keep([column.values for column in chosen]), contents.frames
    everything = [column.values for column in contents.columns] if frames else []
    rows = [everything.index(values) for values in kept] if frames else []

    def read(start: int, stop: int) -> np.ndarray:
        if not 0 <= start <= stop <= samples:
            raise InputError(f"{start}:{stop} is outside the recording's {samples:,} samples.")
        if frames:
            return frames(start, stop)[rows]
        return np.array([values[start:stop] for values in kept], np.float32)

    recording = Recording(file, "", rate, samples, tuple(c.name for c in chosen), read)
    left_out = (c.name for c in found.others if len(c.values) == samples)
    return Opened(recording, gaps, () if channel else tuple(left_out))


def _time_axis(axes: list[Column], given: float | None) -> tuple[float | None, int]:
    """The rate that a time column gives, if it is beyond doubt, and the gaps in any axis."""
    gaps = 0
    for axis in sorted(axes, key=is_time, reverse=True):
        clock = read_clock(axis.values[: SMALL if isinstance(axis.values, Lazy) else None])
        if clock is None:
            continue
        gaps = gaps or clock.gaps
        if unit := seconds_per_unit(axis):
            return tidy(clock.rate / unit, 1e-9), gaps
        in_seconds = is_time(axis) or (is_unnamed(axis) and given is None)
        if in_seconds and clock.rate >= _SLOWEST_PLAUSIBLE_RATE:
            return clock.rate, gaps
    return None, gaps


def _settle_rate(
    own: float | None, settings: dict[str, float], timed: float | None, given: float | None
) -> float:
    if own:
        return checked_rate(own, "its rate")
    # A rate of a few Hz is a setting in kHz, or the rate of something else.
    named = [rate for rate in rates_in(settings) if rate >= _SLOWEST_PLAUSIBLE_RATE]
    stepped = [rate for rate in rates_of_steps(settings) if rate >= _SLOWEST_PLAUSIBLE_RATE]
    stated = [*sorted(named), *([timed] if timed else [])] or sorted(stepped)
    if stated and math.isclose(min(stated), max(stated), rel_tol=0.01):
        return checked_rate(stated[0], "its rate")
    if given is not None:
        return given
    if stated:
        rates = " and ".join(f"{rate:g} Hz" for rate in stated)
        raise InputError(
            f"gives different sampling rates: {rates}. Give the right one with --rate."
        )
    raise InputError(
        "gives no sure sampling rate, in a header or as a time column with its unit. "
        "Give --rate in Hz."
    )
