import numpy as np
import pytest

from jaxfd.data import Recording, resample

RATES = [(48_000, 12_000), (44_100, 25_600), (12_000, 12_800), (25_601, 25_600), (8000, 32_000)]


def recording_of(signal, rate):
    signal = np.atleast_2d(signal).astype(np.float32)
    names = tuple(map(str, range(len(signal))))
    return Recording(
        "a", "", rate, signal.shape[1], names, lambda start, stop: signal[:, start:stop]
    )


def tone(frequency, rate, samples):
    return np.cos(2 * np.pi * frequency * np.arange(samples) / rate)


@pytest.mark.parametrize(("old", "new"), [pair for pair in RATES if pair[0] != 25_601])
@pytest.mark.parametrize("share", [0, 0.05, 0.43])
def test_a_tone_keeps_its_frequency_phase_and_size(old, new, share):
    frequency = share * min(old, new)
    result = resample(recording_of(tone(frequency, old, old // 4), old), new)
    assert (result.rate, result.samples) == (new, new // 4)
    expected = tone(frequency, new, result.samples)
    np.testing.assert_allclose(result.read(0, new // 4)[0, 200:-200], expected[200:-200], atol=2e-3)


@pytest.mark.parametrize("frequency", [6020, 7000, 20_000])
def test_nothing_above_the_new_nyquist_frequency_folds_back(frequency):
    result = resample(recording_of(tone(frequency, 48_000, 8000), 48_000), 12_000)
    assert np.abs(result.read(100, 1900)).max() < 1e-3


def test_an_offset_leaves_no_step_at_the_ends():
    result = resample(recording_of(np.full(1000, 9.81), 44_100), 25_600)
    np.testing.assert_allclose(result.read(0, result.samples), 9.81, rtol=1e-6)


@pytest.mark.parametrize(("old", "new"), RATES)
def test_the_result_does_not_depend_on_how_it_is_read(old, new):
    rng = np.random.default_rng(0)
    result = resample(recording_of(rng.normal(size=(2, 3000)), old), new)
    cuts = [0, 0, 1, *np.sort(rng.integers(1, result.samples, 20)), result.samples]
    pieces = np.hstack(list(map(result.read, cuts[:-1], cuts[1:])))
    np.testing.assert_array_equal(pieces, result.read(0, result.samples))
