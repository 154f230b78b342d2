import jax
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors

import jaxfd
from jaxfd.errors import InputError
from jaxfd.neighbors import host, traced, within_groups

RNG = np.random.default_rng(0)
NOISE = RNG.standard_normal((1501, 20))
SIDES = np.arange(len(NOISE))[:, None] % 2
HARD = {
    "plain": NOISE,
    "far from the origin": NOISE + 1e5,
    "tight clusters far apart": NOISE + 1e5 * SIDES,
    "duplicates": NOISE[RNG.integers(60, size=len(NOISE))],
    "ties": (NOISE > 1).astype(float),
    "all equal": np.ones_like(NOISE),
    "unequal units": NOISE * np.r_[1e6, np.ones(19)],
    "tiny": NOISE * 1e-12,
}


@pytest.fixture(scope="module")
def jitted_knn():
    """`knn` under jit, made to take the matrix product's path although the input is small."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(traced, "SMALL", 0)
        yield jax.jit(jaxfd.knn, static_argnums=2)


def assert_exact(found, queries, points, k):
    distances, indices = map(np.asarray, found)
    truth = cdist(queries, points)
    np.testing.assert_allclose(distances, np.sort(truth)[:, :k], rtol=1e-4)
    np.testing.assert_allclose(np.take_along_axis(truth, indices, 1), distances, rtol=1e-4)
    assert (np.diff(np.sort(indices)) > 0).all()


@pytest.mark.parametrize("case", HARD)
def test_exact_on_hard_data(case, jitted_knn):
    points = HARD[case].astype(np.float32)
    assert_exact(jaxfd.knn(points[:300], points, 7), points[:300], points, 7)
    assert_exact(jitted_knn(points[:300], points, 7), points[:300], points, 7)


@pytest.mark.parametrize(
    "points", [NOISE + 1e12, NOISE + 1e10 * SIDES, NOISE * 1e30, NOISE * 1e-30]
)
def test_float64_keeps_its_precision(points):
    assert_exact(jaxfd.knn(points[:100], points, 5), points[:100], points, 5)


@pytest.mark.parametrize("shape", [(9, 2), (300, 700), (5003, 33), (20_011, 2), (20_011, 14)])
def test_neighbours_match_scikit_learn(shape):
    points, queries = RNG.standard_normal(shape), RNG.standard_normal((1200, shape[1]))
    expected = NearestNeighbors(n_neighbors=6, algorithm="brute").fit(points).kneighbors(queries)
    found = jaxfd.knn(queries, points, 6)
    np.testing.assert_array_equal(found.indices, expected[1])
    np.testing.assert_allclose(found.distances, expected[0], rtol=1e-6)


def test_the_tree_agrees_with_the_product():
    points = RNG.standard_normal((30_000, 2))
    assert host._tree_is_faster(len(points), points)
    assert not host._tree_is_faster(50, points)
    every, few = jaxfd.knn(points, points, 4), jaxfd.knn(points[:50], points, 4)
    np.testing.assert_array_equal(every.indices[:50], few.indices)


def test_random_shapes():
    rng = np.random.default_rng(1)
    for _ in range(40):
        n, d = int(2 ** rng.uniform(0, 12)), int(2 ** rng.uniform(0, 7))
        points = rng.integers(0, 255, (n, d), np.uint8)
        queries, k = (
            points[rng.integers(n, size=rng.integers(1, 200))],
            rng.integers(min(n, 40)) + 1,
        )
        assert_exact(jaxfd.knn(queries, points, k), queries, points, k)


def test_under_vmap_with_rows_of_any_shape():
    sets = RNG.standard_normal((3, 40, 2, 5)).astype(np.float32)
    distances, indices = jax.vmap(lambda rows: jaxfd.knn(rows[:4], rows, 3))(sets)
    for rows, *found in zip(sets.reshape(3, 40, 10), distances, indices, strict=True):
        assert_exact(found, rows[:4], rows, 3)


def test_groups_are_searched_apart_and_a_row_never_finds_itself(jitted_knn):
    rows = HARD["duplicates"].astype(np.float32)
    groups = np.r_[[0] * 1000, [1] * 497, 2, 2, 2, 3]
    asking = np.arange(len(rows)) >= 900
    truth = np.where(groups[:, None] == groups, cdist(rows, rows), np.inf)
    np.fill_diagonal(truth, np.inf)
    for search in (within_groups, jax.jit(within_groups, static_argnums=3)):
        found = np.asarray(search(rows, groups, asking, 30))
        measured = np.where(found >= 0, np.take_along_axis(truth, found, 1), np.inf)
        np.testing.assert_allclose(measured[asking], np.sort(truth)[asking, :30], rtol=1e-4)
        assert (found[~asking] == -1).all()
        assert (found[-4:] >= 0).sum(axis=1).tolist() == [2, 2, 2, 0]


def test_under_jit_memory_is_bounded_and_nothing_is_sorted():
    shapes = [jax.ShapeDtypeStruct((n, 32), "float32") for n in (100_000, 1_000_000)]
    program = jax.jit(jaxfd.knn, static_argnums=2).lower(*shapes, 5).compile()
    assert program.memory_analysis().temp_size_in_bytes < 400e6
    assert " sort(" not in program.as_text()


@pytest.mark.parametrize(
    ("queries", "k", "cause"),
    [([[np.nan, 0]], 1, "NaN"), ([[0.0, 0]], 3, "k must"), ([[0.0]], 1, "same shape")],
)
def test_bad_input_is_named(queries, k, cause):
    with pytest.raises(InputError, match=cause):
        jaxfd.knn(queries, np.eye(2), k)
