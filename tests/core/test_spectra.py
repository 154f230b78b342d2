import jax
import numpy as np
import pytest
from scipy import signal, stats

from jaxfd.features import add_noise, fft, log_spectrum, waveform

WINDOW = np.random.default_rng(0).standard_normal((2, 1024)).astype(np.float32)


@pytest.mark.parametrize("length", [1024, 101])
def test_fft_is_the_standardised_magnitude(length):
    window = WINDOW[:, :length]
    expected = stats.zscore(np.abs(np.fft.fft(signal.detrend(window, type="constant"))), axis=1)
    np.testing.assert_allclose(fft(window, 1.0), expected, atol=1e-4)


def test_log_spectrum_is_welchs():
    centred = signal.detrend(WINDOW, type="constant")
    _, power = signal.welch(centred, nperseg=256, detrend=False, return_onesided=False)
    expected = np.log(power[:, :129] / power[:, :129].sum(1, keepdims=True))
    np.testing.assert_allclose(log_spectrum(WINDOW, 1.0), expected, atol=1e-3)


@pytest.mark.parametrize("feature", [fft, log_spectrum, waveform])
def test_gain_and_offset_change_nothing_and_silence_is_finite(feature):
    windows = np.stack([WINDOW, 1e-6 * WINDOW, 3e4 * WINDOW + 1e5, 0 * WINDOW])
    plain, quiet, loud, silent = jax.jit(jax.vmap(lambda window: feature(window, 1.0)))(windows)
    np.testing.assert_allclose(quiet, plain, atol=2e-3)
    np.testing.assert_allclose(loud, plain, atol=2e-3)
    assert np.isfinite(silent).all()


def test_noise_has_the_asked_power_in_each_channel():
    clean = (np.sin(np.arange(50_000)) * [[1], [30]]).astype(np.float32)
    snrs = np.array([-4.0, 0, 10])
    noisy = jax.vmap(lambda snr: add_noise(jax.random.key(0), clean, snr))(snrs)
    measured = 10 * np.log10(clean.var(-1) / np.var(noisy - clean, -1))
    np.testing.assert_allclose(measured, np.stack([snrs, snrs], 1), atol=0.1)


def test_overlapping_windows_share_their_noise():
    first, second = (
        add_noise(jax.random.key(0), np.zeros((1, 64)), 0, start=start, power=np.ones(1))
        for start in (50, 82)
    )
    np.testing.assert_array_equal(first[:, 32:], second[:, :32])
    assert not np.allclose(first, second)
