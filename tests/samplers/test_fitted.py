"""The samplers that fit a model first learn what they should."""

import jax
import numpy as np
import pytest
from scipy import signal

from jaxfd.errors import InputError
from jaxfd.samplers import Pool, begsmote, gan, lstm

KEY = jax.random.key(0)


def new_rows(plan, pool):
    rows, labels = np.asarray(plan.rows(pool)), np.asarray(plan.labels)
    real = np.count_nonzero(pool.labels >= 0)
    np.testing.assert_array_equal(rows[:real], pool.rows[:real])
    return [rows[np.asarray(plan.synthetic) & (labels == c)] for c in range(labels.max() + 1)]


def test_the_gan_learns_both_modes_of_each_class():
    rng = np.random.default_rng(0)
    labels, patterns = np.repeat([0, 1, 2, -1], [60, 12, 12, 4]), rng.standard_normal((4, 2, 1, 24))
    rows = patterns[labels, np.arange(88) % 2] + 0.1 * rng.standard_normal((88, 1, 24))
    pool = Pool(rows.astype(np.float32), labels)
    plan = gan(KEY, pool, np.array([60, 212, 212]), capacity=500, steps=1500, width=48)
    for label, made in list(enumerate(new_rows(plan, pool)))[1:]:
        errors = np.sqrt(((made[:, None] - patterns[label]) ** 2).mean(axis=(2, 3)))
        assert len(made) == 200
        assert np.median(errors.min(axis=1)) < 0.3  # the class's mean is 0.7 from either mode
        assert 0.25 < errors.argmin(axis=1).mean() < 0.75


def test_the_gan_makes_images_longer_than_its_tiles_with_the_right_texture():
    rng = np.random.default_rng(0)
    slow = signal.lfilter([0.19**0.5], [1, -0.9], rng.standard_normal((24, 1, 1, 150)))
    rows = np.arange(3)[:, None] + np.array([[1], [-1], [1]]) * slow
    pool = Pool(rows.astype(np.float32), np.arange(24) // 16)
    plan = gan(KEY, pool, np.array([16, 48]), capacity=64, steps=1500, width=48, tile=16)
    made = new_rows(plan, pool)[1][:, 0]
    assert made.shape == (40, 3, 150)
    np.testing.assert_allclose(made.mean(axis=(0, 2)), rows[16:, 0].mean(axis=(0, 2)), atol=0.3)
    np.testing.assert_allclose(made.std(axis=(0, 2)), 1, atol=0.35)
    assert np.corrcoef(made[:, 0].ravel(), made[:, 1].ravel())[0, 1] < -0.9
    assert np.corrcoef(made[:, 0, 1:].ravel(), made[:, 0, :-1].ravel())[0, 1] > 0.75


def test_the_lstm_learns_each_resonance_and_bursts_that_no_linear_model_has():
    rng = np.random.default_rng(0)
    drive = rng.standard_normal((3, 8 * 512))
    drive[2] *= np.where(np.arange(8 * 512) % 128 < 16, 6, 0.5)
    poles = [[1, -1.6 * np.cos(2 * np.pi * f), 0.64] for f in (0.1, 0.2, 0.35)]
    rows = np.concatenate([signal.lfilter([50], a, x) for a, x in zip(poles, drive, strict=True)])
    pool = Pool(rows.reshape(24, 1, 512).astype(np.float32), np.arange(24) // 8)
    plan = lstm(KEY, pool, np.array([8, 48, 48]), capacity=110, steps=200, context=32)
    made = new_rows(plan, pool)

    def decibels(windows):
        return 10 * np.log10(signal.welch(windows, nperseg=32)[1].mean(axis=(0, 1))[1:])

    def kurtosis(windows):
        return np.mean(windows**4) / np.mean(windows**2) ** 2

    for label in (1, 2):
        gap = decibels(made[label]) - decibels(pool.rows[pool.labels == label])
        assert len(np.unique(made[label], axis=0)) == 40
        assert gap.std() < 1.5
        assert abs(gap.mean()) < 5
    assert kurtosis(made[1]) < 4 < 6 < kurtosis(made[2])


def test_the_lstm_refuses_rows_that_are_not_waveforms():
    with pytest.raises(InputError, match="waveforms"):
        lstm(KEY, Pool(np.eye(4), np.array([0, 0, 0, 1])), np.array([3, 3]), capacity=6)


def test_begsmote_keeps_to_clusters_and_favours_sparse_ones_and_the_boundary():
    rng = np.random.default_rng(0)
    parts = [(0, 1, 300), (2, 1, 40), (30, 0.1, 40)]  # centre, spread, rows
    rows = np.concatenate([rng.normal(centre, spread, (n, 2)) for centre, spread, n in parts])
    pool = Pool(rows, np.repeat([0, 1], [300, 80]))

    def plan(**options):
        return begsmote(KEY, pool, np.array([300, 1080]), capacity=1380, k=60, **options)

    plain, boosted = plan(boost=1.0, clusters=2), plan(boost=4.0, clusters=2)
    np.testing.assert_array_equal(plain.parents < 340, plain.partners < 340)
    shares = plain.diagnostics.shares
    assert shares[300:340].sum() / shares[340:].sum() == pytest.approx(10, rel=0.3)
    favoured = (boosted.diagnostics.shares > shares)[300:340]
    assert rows[300:340][favoured].mean() < rows[300:340][~favoured].mean() - 0.5
