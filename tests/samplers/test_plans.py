"""One contract for every sampler, traced and in NumPy, and then what is particular to each."""

from dataclasses import replace
from functools import cache

import jax
import numpy as np
import pytest
import scipy.sparse
from scipy import stats
from scipy.spatial.distance import cdist

from jaxfd import samplers
from jaxfd.errors import InputError
from jaxfd.samplers import SAMPLERS, Pool

COUNTS, WANTED = np.array([40, 12, 3, 1]), np.array([40, 40, 20, 5])
REAL, TOTAL, CAPACITY, LENGTH, HOP = 56, 105, 128, 8, 4
GROWING = ["duplicate", "crops", "smote", "borderline1", "borderline2", "adasyn", "kde_adasyn"]
CASES = [(name, backend) for name in GROWING for backend in ("jax", "numpy")]
CASES += [("begsmote", "jax")]


def signal_pool(padding):
    """Half-overlapping windows of one two-channel signal for each class, and those signals."""
    signals = np.random.default_rng(0).standard_normal((4, 2, 200), np.float32)
    labels = np.repeat(np.arange(4), COUNTS)
    starts = np.concatenate([HOP * np.arange(count) for count in COUNTS])
    rows = np.stack([signals[c, :, s : s + LENGTH] for c, s in zip(labels, starts, strict=True)])
    successors = np.where(labels == np.roll(labels, -1), np.arange(REAL) + 1, -1)
    rows = np.pad(rows, ((0, padding), (0, 0), (0, 0)))
    labels, successors = (np.r_[part, [-1] * padding].astype(int) for part in (labels, successors))
    return Pool(rows, labels, successors, HOP), signals


POOL, SIGNALS = signal_pool(padding=8)
FLAT = POOL.rows[:REAL].reshape(REAL, -1)
DISTANCES = cdist(FLAT, FLAT) + np.diag(np.full(REAL, np.inf))


def key_for(backend, seed=0):
    return jax.random.key(seed) if backend == "jax" else np.random.default_rng(seed)


@cache
def planned(name, backend, seed=0):
    plan = SAMPLERS[name].plan(key_for(backend, seed), POOL, WANTED, capacity=CAPACITY)
    return jax.tree.map(np.asarray, plan), np.asarray(plan.rows(POOL))


def foreign_neighbors(k):
    return (POOL.labels[DISTANCES.argsort()[:, :k]] != POOL.labels[:REAL, None]).sum(axis=1)


@pytest.mark.parametrize(("name", "backend"), CASES)
def test_real_rows_come_first_then_exactly_the_wanted_rows_then_padding(name, backend):
    plan, rows = planned(name, backend)
    np.testing.assert_array_equal(rows[:REAL], POOL.rows[:REAL])
    np.testing.assert_array_equal(np.bincount(plan.labels[:TOTAL]), WANTED)
    np.testing.assert_array_equal(plan.labels[:TOTAL], POOL.labels[plan.parents[:TOTAL]])
    np.testing.assert_array_equal(plan.weights, np.arange(CAPACITY) < TOTAL)
    np.testing.assert_array_equal(np.flatnonzero(plan.synthetic), np.arange(REAL, TOTAL))
    assert (plan.labels[TOTAL:] == -1).all()
    assert np.isfinite(rows).all()
    assert plan.diagnostics.single.tolist() == [False, False, False, True]


@pytest.mark.parametrize(("name", "backend"), CASES)
def test_the_key_alone_decides(name, backend):
    rows = planned(name, backend)[1]
    np.testing.assert_array_equal(planned.__wrapped__(name, backend)[1], rows)
    assert not np.array_equal(planned(name, backend, seed=1)[1], rows)


@pytest.mark.parametrize(
    ("name", "backend"),
    [("kde_adasyn", "jax"), ("smote", "jax"), *[(n, "numpy") for n in [*GROWING, "begsmote"]]],
)
def test_rows_do_not_depend_on_capacity_or_padding(name, backend):
    tight = signal_pool(padding=0)[0]
    rows = SAMPLERS[name].plan(key_for(backend), tight, WANTED, capacity=TOTAL).rows(tight)
    np.testing.assert_allclose(rows, planned(name, backend)[1][:TOTAL], atol=1e-6)


@pytest.mark.parametrize("backend", ["jax", "numpy"])
@pytest.mark.parametrize("name", ["smote", "adasyn", "borderline1"])
def test_new_rows_lie_between_a_parent_and_one_of_its_k_nearest_classmates(name, backend):
    plan, rows = planned(name, backend)
    for i in range(REAL, TOTAL - 4):
        parent, partner = plan.parents[i], plan.partners[i]
        classmates = np.flatnonzero(POOL.labels == plan.labels[i])
        nearest = classmates[DISTANCES[parent, classmates].argsort()][: min(5, len(classmates) - 1)]
        assert partner in nearest
        legs = cdist(rows[i].reshape(1, -1), FLAT[[parent, partner]])
        assert legs.sum() == pytest.approx(DISTANCES[parent, partner], rel=1e-5)
    assert (rows[TOTAL - 4 : TOTAL] == POOL.rows[REAL - 1]).all()  # the single row is repeated
    assert plan.diagnostics.few_neighbors.tolist() == [False, False, True, True]


@pytest.mark.parametrize("backend", ["jax", "numpy"])
@pytest.mark.parametrize("name", ["duplicate", "smote", "adasyn", "kde_adasyn", "borderline1"])
def test_parents_get_their_share_to_within_one_row(name, backend):
    plan, own = planned(name, backend)[0], POOL.labels[:REAL] == 1
    scores = {
        "adasyn": foreign_neighbors(5),
        "kde_adasyn": foreign_neighbors(5),
        "borderline1": (foreign_neighbors(10) >= 5) & (foreign_neighbors(10) < 10),
    }.get(name, np.ones(REAL))[own]
    shares = scores / scores.sum()
    np.testing.assert_allclose(plan.diagnostics.shares[:REAL][own], shares, rtol=1e-6)
    children = np.bincount(plan.parents[REAL:TOTAL], minlength=REAL)[own]
    assert (abs(children - 28 * shares) < 1).all()


@pytest.mark.parametrize("backend", ["jax", "numpy"])
def test_borderline2_goes_under_half_way_to_other_classes(backend):
    plan = planned("borderline2", backend)[0]
    foreign = plan.synthetic & (POOL.labels[plan.partners] != plan.labels)
    assert foreign.sum() > 10
    assert 0 < plan.fractions[foreign].max() < 0.5


@pytest.mark.parametrize("backend", ["jax", "numpy"])
def test_crops_are_fresh_windows_of_the_signal_that_the_pool_covers(backend):
    plan, rows = planned("crops", backend)
    for label, row in zip(plan.labels[REAL : TOTAL - 4], rows[REAL:], strict=False):
        covered = SIGNALS[label, :, : LENGTH + HOP * (COUNTS[label] - 1)]
        windows = np.lib.stride_tricks.sliding_window_view(covered, LENGTH, axis=1)
        (start,) = np.flatnonzero((windows == row[:, None]).all(axis=(0, 2)))
        assert start % HOP
    assert plan.diagnostics.uniform.tolist() == [False, False, False, True]


@pytest.mark.parametrize("backend", ["jax", "numpy"])
def test_controls_add_no_rows_and_weights_stand_in_for_them(backend):
    plain, weighted = planned("none", backend)[0], planned("class_weights", backend)[0]
    np.testing.assert_array_equal(plain.weights, np.arange(CAPACITY) < REAL)
    np.testing.assert_array_equal(weighted.labels, plain.labels)
    totals = np.bincount(weighted.labels[:REAL], weighted.weights[:REAL])
    np.testing.assert_allclose(totals, WANTED * REAL / TOTAL, rtol=1e-6)


def test_kde_noise_is_gaussian_and_scales_with_each_class_and_channel():
    gains = np.array([[1e-3], [1e3]], np.float32) * (1 + POOL.labels[:, None, None])
    pool = replace(POOL, rows=(gains * POOL.rows).astype(np.float32))
    plan = samplers.kde_adasyn(key_for("numpy"), pool, [40, 900, 900, 1], capacity=1841)
    noise = np.asarray(plan.rows(pool)) - pool.rows[plan.parents]
    for label in (1, 2):
        expected = 0.1 * pool.rows[pool.labels == label].std(axis=(0, 2))[:, None]
        draws = noise[plan.synthetic & (plan.labels == label)] / expected
        assert stats.kstest(draws.ravel(), "norm").pvalue > 0.01


def test_bandwidth_by_cross_validation_is_the_same_traced_and_in_numpy():
    plans = [
        samplers.kde_adasyn(key_for(backend), POOL, WANTED, capacity=CAPACITY, bandwidth="cv")
        for backend in ("jax", "numpy")
    ]
    np.testing.assert_allclose(plans[0].bandwidths, plans[1].bandwidths, rtol=1e-4)
    assert (plans[1].bandwidths[:3] > 0.5).all()


def test_one_trace_serves_every_key_class_count_and_bandwidth():
    traces = []

    @jax.jit
    @jax.vmap
    def run(key, labels, wanted, bandwidth):
        traces.append(None)
        pool = replace(POOL, labels=labels)
        plan = samplers.kde_adasyn(key, pool, wanted, capacity=CAPACITY, bandwidth=bandwidth)
        return plan, plan.rows(pool)

    keys = jax.vmap(jax.random.key)(np.array([0, 1]))
    labels = np.stack([POOL.labels, np.where(np.arange(64) < 48, np.arange(64) % 4, -1)])
    for other in ([12, 30, 13, 12], [50, 50, 50, 12]):
        plans, rows = run(keys, labels, np.array([WANTED, other]), np.array([0.1, 0.3]))
        np.testing.assert_allclose(rows[0], planned("kde_adasyn", "jax")[1], atol=1e-6)
        assert plans.weights[1].sum() + plans.diagnostics.dropped[1] == sum(other)
    assert plans.diagnostics.dropped.tolist() == [0, 162 - CAPACITY]
    assert len(traces) == 1


@pytest.mark.parametrize("name", ["duplicate", "smote", "adasyn", "borderline2", "kde_adasyn"])
def test_totals_are_exact_for_random_class_counts(name):
    rng = np.random.default_rng(0)
    for _ in range(60):
        counts = rng.integers(1, 25, rng.integers(2, 12))
        wanted = counts + rng.integers(0, 60, len(counts)) * rng.integers(2, size=len(counts))
        labels = rng.permutation(np.repeat(np.arange(len(counts)), counts))
        pool = Pool(rng.integers(3, size=(len(labels), 3)), labels)
        plan = SAMPLERS[name].plan(rng, pool, wanted, capacity=wanted.sum())
        np.testing.assert_array_equal(np.bincount(labels[plan.parents]), wanted)


def test_planning_does_not_copy_a_pool_of_scalograms():
    pool = Pool(jax.ShapeDtypeStruct((1024, 1, 98, 2400), "float32"), np.zeros(1024, int))
    plan = jax.jit(lambda *task: samplers.kde_adasyn(*task, capacity=4000))
    program = plan.lower(jax.random.key(0), pool, np.zeros(8, int)).compile()
    assert program.memory_analysis().temp_size_in_bytes < 0.4 * 4 * pool.rows.size


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"rows": POOL.rows * np.nan}, "NaN"),
        ({"rows": POOL.rows + np.inf}, "infinity"),
        ({"rows": POOL.rows[1:]}, "lengths"),
        ({"rows": scipy.sparse.eye(64)}, "Sparse"),
        ({"labels": POOL.labels * 0}, "one class"),
        ({"labels": POOL.labels[::-1]}, "last"),
        ({"wanted": WANTED - 1}, "40 rows and a target of 39"),
        ({"wanted": WANTED[:3]}, "3 totals"),
        ({"capacity": 100}, "capacity=100"),
        ({"k": 0}, "k must"),
        ({"bandwidth": "scot"}, "scott"),
        ({"bandwidth": -1.0}, "bandwidth"),
    ],
)
@pytest.mark.parametrize("backend", ["jax", "numpy"])
def test_bad_input_is_named(changes, cause, backend):
    task = {"rows": POOL.rows, "labels": POOL.labels, "wanted": WANTED, "capacity": 128, **changes}
    pool = Pool(task.pop("rows"), task.pop("labels"))
    with pytest.raises(InputError, match=cause):
        samplers.kde_adasyn(key_for(backend), pool, **task)
