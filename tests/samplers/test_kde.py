import jax
import numpy as np
import pytest
from scipy import stats
from sklearn.neighbors import KernelDensity

from jaxfd import kde

RNG = np.random.default_rng(0)
CENTRES = np.array([[-2.0, 0.0], [0.5, 1.0], [3.0, -1.0]], np.float32)
WEIGHTS = np.array([5.0, 2.0, 3.0], np.float32)


def mixture_cdf(direction, bandwidth, weights=WEIGHTS):
    return lambda x: (
        stats.norm.cdf(x[:, None], CENTRES @ direction, bandwidth) @ weights / weights.sum()
    )


def test_samples_follow_the_analytic_mixture():
    keys = jax.random.split(jax.random.key(0), 20_000)
    draws = np.asarray(jax.jit(jax.vmap(lambda key: kde.sample(key, CENTRES, 0.5, WEIGHTS)))(keys))
    for direction in np.array([[1, 0], [0, 1], [0.6, 0.8]]):
        assert stats.kstest(draws @ direction, mixture_cdf(direction, 0.5)).pvalue > 0.01
    # The test has the power to see h taken as a variance, and weights that are ignored.
    along = np.array([1, 0])
    for wrong in (mixture_cdf(along, 0.5**0.5), mixture_cdf(along, 0.5, np.ones(3))):
        assert stats.kstest(draws @ along, wrong).pvalue < 1e-6


@pytest.mark.parametrize("dimensions", [2, 1024])
def test_density_matches_scipy_and_does_not_underflow(dimensions):
    centres, x = RNG.standard_normal((3, dimensions)), RNG.standard_normal((4, dimensions))
    kernels = [stats.norm.logpdf(x, centre, 0.7).sum(axis=1) for centre in centres]
    expected = np.logaddexp.reduce(kernels + np.log(WEIGHTS / 10)[:, None])
    found = jax.jit(jax.vmap(lambda point: kde.log_density(point, centres, 0.7, WEIGHTS)))(x)
    np.testing.assert_allclose(found, expected, rtol=1e-5)


@pytest.mark.parametrize("rule", ["scott", "silverman"])
def test_rules_match_scipy(rule):
    rows, used = RNG.standard_normal((80, 3)), np.arange(80) < 50
    expected = stats.gaussian_kde(rows[used].T, rule).factor
    assert kde.BANDWIDTHS[rule](rows, used) == pytest.approx(expected)


def test_cross_validation_finds_scikit_learns_best_bandwidth():
    rows = 0.2 * RNG.standard_normal((40, 2)) + np.repeat([[-1], [1]], 20, axis=0)

    def held_out(h):
        models = (KernelDensity(bandwidth=h).fit(np.delete(rows, i, 0)) for i in range(40))
        return sum(model.score(row[None]) for model, row in zip(models, rows, strict=True))

    padded, used = np.pad(rows, ((5, 5), (0, 1))), np.pad(np.ones(40, bool), 5)
    best = kde.cross_validated(padded, used)
    assert held_out(best) > max(held_out(best * 1.13), held_out(best / 1.13))
    assert jax.jit(kde.cross_validated)(padded, used) == pytest.approx(best, rel=1e-4)
