import numpy as np
import pytest
from scipy import stats

from jaxfd.report.intervals import critical_t, interval, paired


@pytest.mark.parametrize("freedom", [1, 2, 4, 9, 29, 499, 10_000])
@pytest.mark.parametrize("level", [0.95, 1 - 0.05 / 99])
def test_critical_t_matches_scipy(freedom, level):
    assert critical_t(freedom, level) == pytest.approx(stats.t.isf((1 - level) / 2, freedom), 1e-3)


@pytest.mark.parametrize("seeds", [2, 3, 10, 200])
def test_intervals_match_scipys_t_tests(seeds):
    ours, theirs = np.random.default_rng(seeds).normal(0.5, 0.01, (2, seeds))
    alone = stats.ttest_1samp(ours, 0).confidence_interval()
    together = stats.ttest_rel(ours, theirs).confidence_interval()
    assert interval(ours)[1:3] == pytest.approx(alone, abs=1e-6)
    difference = paired(dict(enumerate(ours)), dict(enumerate(theirs)))
    assert difference[1:3] == pytest.approx(together, abs=1e-6)


def test_pairs_are_made_by_seed_and_not_by_position():
    difference = paired({0: 0.1, 2: 0.6, 3: 0.9}, {1: 0.0, 2: 0.5, 3: 0.8})
    assert difference == pytest.approx((0.1, 0.1, 0.1, 2))


def test_an_interval_stays_within_what_is_possible():
    assert interval([1.0, 1.0, 0.9]).high == 1
    assert interval([0.0, 0.0, 0.1]).low == 0


def test_one_seed_gives_no_bounds_and_no_verdict():
    alone = paired({0: 0.9}, {0: 0.1})
    assert (alone.mean, alone.sign) == (0.8, 0)
    assert np.isnan([alone.low, alone.high]).all()
