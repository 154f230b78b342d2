from functools import partial

import jax
import numpy as np
import pytest
from scipy import signal, stats

from jaxfd.errors import InputError
from jaxfd.features.envelope import envelope_spectrum
from jaxfd.features.stft import stft
from jaxfd.features.wavelets import scalogram

RATE = 8000


def noise(length):
    window = np.random.default_rng(0).standard_normal((2, length))
    return window - window.mean(1, keepdims=True)


def test_stft_matches_scipy_whatever_the_gain_and_offset():
    window = noise(500)
    options = {"nperseg": 64, "noverlap": 54, "detrend": False, "mode": "magnitude"}
    expected = signal.spectrogram(window, window="hann", **options)[2]
    actual = jax.jit(partial(stft, rate=RATE, segment=64, hop=10))(1e-3 * (window + 2))
    np.testing.assert_allclose(actual, [stats.zscore(x, None) for x in expected], atol=1e-4)


@pytest.mark.parametrize("length", [256, 301])
def test_the_envelope_spectrum_matches_scipy_whatever_the_gain_and_offset(length):
    envelope = np.abs(signal.hilbert(noise(length)))
    expected = np.abs(np.fft.rfft(envelope - envelope.mean(1, keepdims=True)))
    actual = jax.jit(partial(envelope_spectrum, rate=RATE))(1e3 * (noise(length) + 2))
    np.testing.assert_allclose(actual, stats.zscore(expected, 1), atol=1e-4)


def test_the_band_picks_which_carrier_is_demodulated():
    turns = 2 * np.pi * np.arange(RATE) / RATE
    window = sum((2 + np.cos(m * turns)) * np.cos(c * turns) for m, c in [(37, 900), (105, 3000)])
    for low, high, line in (500, 1500, 37), (2000, None, 105):
        spectrum = jax.jit(partial(envelope_spectrum, rate=RATE, low=low, high=high))(window[None])
        assert np.argmax(np.asarray(spectrum)) == line


@pytest.mark.parametrize(
    ("feature", "options", "message"),
    [
        (stft, {"segment": 128}, "longer than the window"),
        (stft, {"hop": -1}, "hop"),
        (envelope_spectrum, {"high": 5000}, "half the rate"),
        (envelope_spectrum, {"low": 1000, "high": 1010}, "Widen the band"),
        (scalogram, {"low": 3000, "high": 2000}, "low < high"),
        (scalogram, {"height": 0}, "height"),
    ],
)
def test_bad_options_are_named(feature, options, message):
    with pytest.raises(InputError, match=message):
        feature(noise(100), RATE, **options)
