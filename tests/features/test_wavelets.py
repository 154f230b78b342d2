import jax
import jax.numpy as jnp
import numpy as np
import pytest
import pywt
from scipy import stats

from jaxfd.errors import InputError
from jaxfd.features.wavelets import cwt, scalogram

RATE = 12_000
NOISE = np.random.default_rng(0).standard_normal((2, 3, 700)).astype(np.float32)


def scales(frequencies, omega0=6):
    return omega0 * RATE / (2 * np.pi * np.asarray(frequencies, float)[:, None])


def morlet(times, frequencies, omega0=6):
    """TFFO-CNN's Eq. 7, with a row for each frequency."""
    a = scales(frequencies, omega0)
    return np.exp(-((times / a) ** 2) / 2 + 1j * omega0 * times / a) / np.sqrt(a)


@pytest.mark.parametrize("tone", [20, 440, 3000])
def test_a_tone_has_its_closed_form_even_at_large_scales(tone):
    """Where the wavelet is integrated numerically, a scale of 570 samples shows bands."""
    phase = 2 * np.pi * tone * np.arange(12_000) / RATE + 0.3
    frequencies = tone * np.array([0.8, 1, 1.2])
    gains = np.exp(-((6 * (tone / frequencies[:, None] - 1)) ** 2) / 2)
    actual = np.asarray(cwt(2 * np.cos(phase), frequencies, RATE))
    np.testing.assert_allclose(
        actual[:, 4000:8000], (2 * gains * np.exp(1j * phase))[:, 4000:8000], atol=2e-4, rtol=0
    )


def test_an_impulse_draws_the_wavelet():
    frequencies, times = np.geomspace(40, 6000, 30), np.arange(2400)
    expected = morlet(times - 1000, frequencies)
    actual = np.asarray(cwt(times == 1000, frequencies, RATE, norm="energy"))
    assert np.all(np.abs(actual - expected).max(1) < 1e-4 * np.abs(expected).max(1))


@pytest.mark.parametrize("seed", range(6))
def test_any_length_hop_and_order_of_rows_gives_the_defining_sum(seed):
    rng = np.random.default_rng(seed)
    length, hop = [(1, 1), (37, 50), (700, 1), (641, 3), (512, 8), (999, 75)][seed]
    omega0 = rng.uniform(2, 12)
    frequencies = np.exp(rng.uniform(np.log(RATE / max(length, 4) / 2), np.log(RATE / 2), 9))
    signal = rng.standard_normal(length) + 1
    rows = [morlet(np.arange(length) - b, frequencies, omega0) for b in range(0, length, hop)]
    expected = (np.conj(rows) @ signal).T
    actual = cwt(signal, frequencies, RATE, hop=hop, omega0=omega0, norm="energy")
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, atol=1e-4 * np.abs(expected).max(), rtol=0)


@pytest.mark.parametrize("name", ["cmor1.5-1.0", "mexh", "gaus1", "cgau2", "fbsp2-1.0-1.5"])
def test_a_wavelet_by_name_agrees_with_pywavelets(name):
    frequencies = np.array([150.0, 200, 300])
    times = np.arange(2000)
    chirp = np.sin(2 * np.pi * (100 + times / 15) * times / RATE) * np.hanning(2000)
    scale = pywt.frequency2scale(name, frequencies / RATE)
    expected = pywt.cwt(chirp, scale, name, precision=16)[0]
    actual = np.asarray(cwt(chirp, frequencies, RATE, wavelet=name, norm="energy"))
    # PyWavelets' rows are late by up to half a sample, depending on the scale.
    between = (actual[:, 1:] + actual[:, :-1]) / 2
    errors = [np.abs(rows - expected[:, 1:]).max(1) for rows in (actual[:, 1:], between)]
    assert np.all(np.minimum(*errors) < 0.02 * np.abs(expected).max())


@pytest.mark.parametrize("name", ["morl", "shan1.0-1.0"])
def test_every_wavelet_reads_a_tones_amplitude(name):
    tone = 3 * np.cos(2 * np.pi * 97 * np.arange(8000) / RATE)
    row = np.asarray(cwt(tone, [97], RATE, wavelet=name))[0, 3000:5000]
    assert np.abs(row).max() == pytest.approx(3, rel=2e-3)


def test_batches_jit_vmap_and_grad_agree():
    def transform(signals):
        return cwt(signals, [100, 1000], RATE, hop=2)

    def power(signal):
        return jnp.sum(jnp.abs(transform(signal)) ** 2)

    mapped = jax.jit(jax.vmap(transform))(
        NOISE[1]
    )  # first, so that the filters are made in a trace
    np.testing.assert_allclose(np.asarray(transform(NOISE))[1], mapped, atol=1e-5)
    x, direction = NOISE[0, :2]
    difference = (jax.jit(power)(x + direction) - jax.jit(power)(x - direction)) / 2
    np.testing.assert_allclose(jax.jit(jax.grad(power))(x) @ direction, difference, rtol=1e-3)


def test_a_scalogram_shows_a_tone_in_its_row_whatever_the_gain_and_offset():
    window = np.sin(2 * np.pi * np.array([[3000], [4000]]) * np.arange(600) / RATE)
    image = jax.jit(lambda x: scalogram(x, RATE, height=7, hop=4, low=2000, high=5000))
    plain = np.asarray(image(window))
    assert plain.shape == (2, 7, 150)
    assert plain[:, :, 75].argmax(1).tolist() == [4, 2]
    np.testing.assert_allclose(image(window * [[1e-6], [1e4]] + [[2e-6], [-1e4]]), plain, atol=1e-3)
    np.testing.assert_allclose(image(np.zeros_like(window)), 0, atol=1e-3)


@pytest.mark.parametrize("log", [False, True])
def test_a_scalogram_is_the_standardised_magnitude_of_the_defining_sum(log):
    signal, frequencies = stats.zscore(NOISE[0, 0]), np.linspace(6000, 1500, 4)
    rows = [morlet(np.arange(700) - b, frequencies, omega0=128) for b in range(0, 700, 16)]
    magnitude = np.abs(np.conj(rows) @ signal).T
    expected = stats.zscore(np.log(magnitude + 0.1) if log else magnitude, None)
    actual = jax.jit(lambda x: scalogram(x, RATE, height=4, hop=16, log=log))(NOISE[0, :1])
    np.testing.assert_allclose(actual[0], expected, atol=2e-3)


def test_the_default_scalogram_has_the_papers_size():
    window = jax.ShapeDtypeStruct((1, 2400), np.float32)
    assert jax.eval_shape(lambda x: scalogram(x, 25_600), window).shape == (1, 98, 2400)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"frequencies": [7000]}, "half the rate"),
        ({"frequencies": [0.1]}, "must be in Hz"),
        ({"frequencies": [np.nan]}, "frequencies"),
        ({"frequencies": []}, "frequencies"),
        ({"rate": 0}, "rate must"),
        ({"hop": 0}, "hop"),
        ({"hop": 1.5}, "hop"),
        ({"omega0": -1}, "omega0"),
        ({"wavelet": "db4"}, "Choose from: morlet"),
        ({"norm": "l2"}, "amplitude, energy"),
        ({"signals": np.ones(8, complex)}, "real"),
    ],
)
def test_bad_arguments_are_named(changes, message):
    with pytest.raises(InputError, match=message):
        cwt(**{"signals": NOISE, "frequencies": [100], "rate": RATE} | changes)
