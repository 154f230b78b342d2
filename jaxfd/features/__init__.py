"""Features as pure functions of one window: `feature(window, rate, **options) -> array`."""

from collections.abc import Callable

from jaxfd.features.envelope import envelope_spectrum
from jaxfd.features.loudness import loudness
from jaxfd.features.noise import add_noise
from jaxfd.features.signature import signature
from jaxfd.features.spectra import fft, log_spectrum, waveform
from jaxfd.features.stft import stft
from jaxfd.features.wavelets import cwt, scalogram

FEATURES: dict[str, Callable] = {
    "fft": fft,
    "log_spectrum": log_spectrum,
    "waveform": waveform,
    "envelope_spectrum": envelope_spectrum,
    "scalogram": scalogram,
    "stft": stft,
    "signature": signature,
    "loudness": loudness,
}

__all__ = [
    "FEATURES",
    "add_noise",
    "cwt",
    "envelope_spectrum",
    "fft",
    "log_spectrum",
    "loudness",
    "scalogram",
    "signature",
    "stft",
    "waveform",
]
