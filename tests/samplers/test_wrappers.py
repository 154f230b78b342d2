import inspect

import jax
import numpy as np
import pytest
from imblearn.combine import SMOTEENN
from imblearn.over_sampling import SMOTE
from imblearn.under_sampling import RandomUnderSampler

from jaxfd.errors import InputError
from jaxfd.samplers import Pool, as_sampler, duplicate

LABELS = np.repeat([0, 1, -1], [30, 10, 8])
POOL = Pool(np.random.default_rng(0).standard_normal((48, 2, 3), np.float32), LABELS)


def run(thing, seed=0, **options):
    plan = as_sampler(thing).plan(
        jax.random.key(seed), POOL, np.array([30, 25]), capacity=64, **options
    )
    return plan, np.asarray(plan.rows(POOL))


def louder(rng, rows, labels, wanted, gain=2.0):
    chosen = rng.choice(np.flatnonzero(labels == 1), wanted[1] - 10)
    return gain * rows[chosen], labels[chosen]


def test_a_numpy_function_becomes_a_plan_and_keeps_its_options():
    plan, rows = run(louder, gain=4.0)
    assert plan.labels.tolist() == [0] * 30 + [1] * 25 + [-1] * 9
    assert plan.weights.tolist() == [1] * 55 + [0] * 9
    np.testing.assert_array_equal(rows[:40], POOL.rows[:40])
    assert np.isin(rows[40:55], 4 * POOL.rows[30:40]).all()
    assert inspect.signature(as_sampler(louder).plan).parameters["gain"].default == 2.0


def test_a_plan_function_is_taken_as_it_is():
    assert as_sampler(duplicate)[:2] == (duplicate, True)


def test_an_oversampler_follows_the_key_and_the_target_and_is_not_changed():
    estimator = SMOTE()
    plan, rows = run(estimator)
    assert np.bincount(plan.labels[plan.weights > 0]).tolist() == [30, 25]
    np.testing.assert_array_equal(run(estimator)[1], rows)
    assert not np.array_equal(run(estimator, seed=1)[1], rows)
    assert estimator.get_params() == SMOTE().get_params()


def test_rows_that_an_estimator_removes_get_no_weight():
    plan, _ = run(RandomUnderSampler())
    assert np.bincount(plan.labels[plan.weights > 0]).tolist() == [10, 10]
    assert not plan.synthetic.any()
    plan, _ = run(SMOTEENN())
    assert plan.synthetic.any()
    assert not plan.weights[:40].all()


@pytest.mark.parametrize(
    ("thing", "cause"),
    [
        (SMOTE, "instance"),
        (lambda rng, rows, labels, wanted: rows, "pair"),
        (lambda rng, rows, labels, wanted: (rows, labels), "new rows only"),
        (lambda rng, rows, labels, wanted: (rows[:2, 0], labels[:2]), "shape"),
        (lambda rng, rows, labels, wanted: (rows[:2] * np.nan, labels[:2]), "NaN"),
        (lambda rng, rows, labels, wanted: (rows[:2], [5, 5]), "labels other than"),
    ],
)
def test_mistakes_are_named(thing, cause):
    with pytest.raises(InputError, match=cause):
        run(thing)
