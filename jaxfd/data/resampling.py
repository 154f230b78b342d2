"""Changing a recording's rate, a stretch at a time."""

from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

import numpy as np

from jaxfd.data.limits import checked_rate
from jaxfd.data.recording import Recording
from jaxfd.errors import InputError

_MAX_RATIO = 1000
_ZERO_CROSSINGS = 10
_KAISER_BETA = 5.0
_BLOCK = 2**18  # filter taps applied at once


def resample(recording: Recording, rate: float) -> Recording:
    """The recording at another rate. Nothing is read until it is asked for.

    The filter is that of `scipy.signal.resample_poly(..., padtype="edge")`. Each output sample is
    computed on its own, so the result does not depend on how it is read.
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
    taps, delay = bank.shape[1], _ZERO_CROSSINGS * max(up, down)

    def block(start: int, stop: int) -> np.ndarray:
        newest, phase = np.divmod(np.arange(start, stop) * down + delay, up)
        first, last = int(newest[0]) - taps + 1, int(newest[-1]) + 1
        signal = recording.read(max(first, 0), min(last, recording.samples))
        beyond = (max(-first, 0), max(last - recording.samples, 0))
        padded = np.pad(signal, ((0, 0), beyond), mode="edge")
        windows = np.lib.stride_tricks.sliding_window_view(padded, taps, axis=1)
        return np.einsum("cnt,nt->cn", windows[:, newest - newest[0]], bank[phase])

    def read(start: int, stop: int) -> np.ndarray:
        result = np.empty((len(recording.channels), stop - start), np.float32)
        step = max(1, _BLOCK // taps)
        for at in range(start, stop, step):
            result[:, at - start : at - start + step] = block(at, min(at + step, stop))
        return result

    return replace(recording, rate=rate, samples=-(-recording.samples * up // down), read=read)


@lru_cache(maxsize=16)
def _filter_bank(up: int, down: int) -> np.ndarray:
    """A Kaiser-windowed low-pass as `[phase, tap]`, each phase's oldest sample first."""
    half = _ZERO_CROSSINGS * max(up, down)
    lags = np.arange(-half, half + 1)
    lowpass = np.sinc(lags / max(up, down)) * np.kaiser(len(lags), _KAISER_BETA)
    lowpass = np.pad(lowpass * up / lowpass.sum(), (0, -len(lags) % up))
    return np.ascontiguousarray(lowpass.reshape(-1, up).T[:, ::-1], np.float32)
