import jax
import numpy as np
import pytest
from scipy import signal

from jaxfd.features.loudness import loudness
from jaxfd.features.signature import signature

of = jax.jit(lambda window: signature(window, 12_000))
NOISE = np.random.default_rng(0).standard_normal((2, 1024))


def test_the_finest_lines_are_a_periodogram():
    """The lowest 25 lines are closer than a band's 4%, so each stands alone."""
    taper = signal.windows.tukey(2049, 0.25)[1::2]
    density = signal.periodogram(NOISE / NOISE.std(1, keepdims=True), window=taper)[1]
    np.testing.assert_allclose(np.exp(of(NOISE))[:, 1:25], density[:, 1:25] / 2, atol=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_each_channels_gain_and_offset_change_nothing(seed):
    rng = np.random.default_rng(seed)
    gains = 10 ** rng.uniform(-6, 6, (2, 1))
    np.testing.assert_allclose(of(gains * (NOISE + rng.normal(size=(2, 1)))), of(NOISE), atol=5e-3)


def test_silence_is_finite():
    assert np.isfinite(of(0 * NOISE)).all()


def test_ten_times_the_gain_is_twenty_decibels_on_its_own_channel():
    step = np.ravel(loudness(NOISE * [[10], [1]], 1) - loudness(NOISE, 1))
    assert step == pytest.approx([20, 0], abs=1e-4)
