"""Changing a recording's rate, a stretch at a time."""

from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

import numpy as np

from jaxfd.data.limits import checked_rate
from jaxfd.data.recording import Recording
from jaxfd.errors import InputError

_MAX_RATIO = 1000
_REACH = 32  # of the filter to each side, in samples at the lower rate
_CUTOFF = 0.94  # of the lower Nyquist frequency
_KAISER_BETA = 6.0


def resample(recording: Recording, rate: float) -> Recording:
    """The recording at another rate. Nothing is read until it is asked for.

    Like a logger's anti-alias filter, the polyphase filter is flat to 0.44 of the lower rate and
    60 dB down at half of it. Each output sample is computed on its own, so the result does not
    depend on how it is read.
    """
    rate = checked_rate(rate, "The new rate")
    if not 1 / _MAX_RATIO <= rate / recording.rate <= _MAX_RATIO:
        raise InputError(
            f"{recording.file}: its rate of {recording.rate:g} Hz is over {_MAX_RATIO} times from "
            f"the {rate:g} Hz that is needed. Check both rates."
        )
    up, down = Fraction(rate / recording.rate).limit_denominator(4096).as_integer_ratio()
    if up == down:
        return replace(recording, rate=rate)
    bank = _filter_bank(up, down)
    taps, delay = bank.shape[1], _REACH * max(up, down)

    def read(start: int, stop: int) -> np.ndarray:
        result = np.empty((len(recording.channels), stop - start), np.float32)
        if start == stop:
            return result
        first = (start * down + delay) // up - taps + 1
        last = ((stop - 1) * down + delay) // up + 1
        signal = recording.read(max(first, 0), min(last, recording.samples))
        beyond = (max(-first, 0), max(last - recording.samples, 0))
        padded = np.pad(np.ascontiguousarray(signal), ((0, 0), beyond), mode="edge")
        windows = np.lib.stride_tricks.sliding_window_view(padded, taps, axis=1)
        for offset in range(min(up, stop - start)):  # every `up`-th output shares a phase
            newest, phase = divmod((start + offset) * down + delay, up)
            inputs = windows[:, newest - taps + 1 - first :: down]
            outputs = result[:, offset::up]
            outputs[:] = np.vecdot(inputs[:, : outputs.shape[1]], bank[phase])
        return result

    return replace(recording, rate=rate, samples=-(-recording.samples * up // down), read=read)


@lru_cache(maxsize=16)
def _filter_bank(up: int, down: int) -> np.ndarray:
    """A Kaiser-windowed low-pass as `[phase, tap]`, each phase's oldest sample first."""
    half = _REACH * max(up, down)
    lags = np.arange(-half, half + 1)
    lowpass = np.sinc(_CUTOFF * lags / max(up, down)) * np.kaiser(len(lags), _KAISER_BETA)
    bank = np.pad(lowpass, (0, -len(lags) % up)).reshape(-1, up).T[:, ::-1]
    # Each phase passes an offset unchanged; otherwise gravity would come out as a tone.
    return np.ascontiguousarray(bank / bank.sum(axis=1, keepdims=True), np.float32)
