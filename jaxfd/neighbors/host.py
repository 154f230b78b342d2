"""The search in NumPy, where a new shape costs no compilation and float64 stays float64."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np

from jaxfd.neighbors.shortlist import (
    SPARE,
    is_certain,
    pick,
    rounding,
    smallest,
    squared_distances,
)
from jaxfd.neighbors.table import CACHE, CHUNK, Table
from jaxfd.threads import cores, in_blocks

Found = tuple[np.ndarray, np.ndarray]  # squared distances and indices


def search(queries: np.ndarray, points: np.ndarray, k: int, measure: bool = True) -> Found:
    """Squared distances and indices of each query's `k` nearest points.

    Without `measure` the indices are as exact, but the distances may be estimates.
    """
    dtype = np.result_type(queries, points, np.float32)
    queries, points = (np.asarray(x, dtype).reshape(len(x), -1) for x in (queries, points))
    if _tree_is_faster(len(queries), points):
        return _by_tree(queries, points, k)
    squares, indices = np.empty((len(queries), k), dtype), np.empty((len(queries), k), int)
    doubtful = np.arange(len(queries))
    for precision in (np.float32, np.float64):
        if len(doubtful) * points.size > CACHE and len(points) > k + SPARE:
            doubtful = _by_product(
                queries, points, doubtful, precision, (squares, indices), measure
            )

    def by_subtraction(part: slice) -> None:
        i = doubtful[part]
        chunks = np.array_split(points, 1 + points.size // 2**20)
        measured = np.hstack([squared_distances(queries[i], chunk) for chunk in chunks])
        squares[i], indices[i] = smallest(measured, k)

    in_blocks(by_subtraction, len(doubtful), 1 + CACHE // points.size)
    return squares, indices


_unmeasured = partial(search, measure=False)


def within_groups(
    rows: np.ndarray, groups: np.ndarray, asking: np.ndarray, k: int, find: Callable = _unmeasured
) -> np.ndarray:
    """See `jaxfd.neighbors.within_groups`. Another `find` can bring another metric."""
    found = np.full((len(rows), k), -1, np.int32)
    for group in np.unique(groups[asking]):
        members = np.flatnonzero(groups == group)
        askers = members[asking[members]]
        count = min(k + 1, len(members))
        points = _subset(rows, members)
        queries = points if len(askers) == len(members) else _subset(rows, askers)
        nearest = members[find(queries, points, count)[1]]
        # Among duplicates a row need not be its own first neighbour, or be listed at all.
        others = nearest != askers[:, None]
        others[others.all(axis=1), -1] = False
        found[askers, : count - 1] = nearest[others].reshape(len(askers), count - 1)
    return found


def _subset(rows: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """rows[indices] for rising indices, with no copy where they are consecutive."""
    first, last = indices[0], indices[-1]
    return rows[first : last + 1] if last - first < len(indices) else rows.take(indices, axis=0)


def _by_product(
    queries: np.ndarray,
    points: np.ndarray,
    asking: np.ndarray,
    precision: type,
    found: Found,
    measure: bool,
) -> np.ndarray:
    """Fill in `found` for the asking queries, and return those that remain in doubt."""
    (n, d), k = points.shape, found[0].shape[1]
    centre = points[:: 1 + n // 32].mean(axis=0)
    certain = np.ones(len(asking), bool)

    @np.errstate(over="ignore", invalid="ignore")  # what overflows is left in doubt
    def answer(part: slice) -> None:
        i = asking[part]
        factors = np.ones((len(i), d + 1), precision)
        centred = np.subtract(_subset(queries, i), centre, out=factors[:, :d], casting="same_kind")
        squares = np.einsum("qd,qd->q", centred, centred)
        centred *= -2
        scores, listed = _shortlist(factors, points, centre, k + SPARE + 1)
        estimates = scores + squares[:, None]
        found[0][i], found[1][i] = estimates[:, :k], listed[:, :k]
        # Estimates further apart than their errors are in the right order already.
        error = rounding(estimates[:, k], squares, factors)
        ordered = (estimates[:, 1 : k + 1] - estimates[:, :k]).min(axis=1) > 2 * error
        unsure = np.flatnonzero(measure | ~ordered | ~np.isfinite(estimates[:, k]))
        step = 1 + CACHE // (d * (k + SPARE))
        for j in (unsure[start : start + step] for start in range(0, len(unsure), step)):
            measured = squared_distances(queries[i[j]], points.take(listed[j, :-1], axis=0))
            nearest, places = smallest(measured, k)
            found[0][i[j]], found[1][i[j]] = nearest, pick(listed[j], places)
            certain[part.start + j] = is_certain(nearest[:, -1], estimates[j, -1], error[j])

    # Each task centres the points for itself, so tasks are few and large.
    quick = len(asking) * (points.size + 2**16) < 2**27
    tasks = 1 if quick else cores() * -(-len(asking) // (2048 * cores()))
    in_blocks(answer, len(asking), -(-len(asking) // tasks), blas=len(asking) * points.size > 2**19)
    return asking[~certain]


def _shortlist(factors: np.ndarray, points: np.ndarray, centre: np.ndarray, count: int) -> Found:
    """The lowest scores and their points, found a chunk of points at a time."""
    chunks = 1 + len(points) // max(CHUNK // points.shape[1], 256, 2 * count)
    bounds = np.arange(chunks + 1) * len(points) // chunks
    scores, listed = np.empty((len(factors), 0), factors.dtype), np.empty((len(factors), 0), int)
    for start, stop in pairwise(bounds):
        table = Table(points[start:stop], centre, count, factors.dtype.type)
        lowest, places = table.shortlist(factors)
        if chunks == 1:
            return lowest, places
        scores, best = smallest(np.hstack([scores, lowest]), count)
        listed = pick(np.hstack([listed, start + places]), best)
    return scores, listed


def _tree_is_faster(queries: int, points: np.ndarray) -> bool:
    """Compare rough costs, in nanoseconds. A tree's depends on the data's effective dimension."""
    n, d = points.shape
    product, building = queries * (n * (0.08 + 0.003 * d) + 800), n * (80 + 8 * d)
    if d > 15 or n < 256 or product < building + queries * 300:
        return False
    covariance = np.atleast_2d(np.cov(points[:: 1 + n // 256].T))
    with np.errstate(all="ignore"):
        dimension = np.trace(covariance) ** 2 / (covariance**2).sum()
    return bool(building + queries * 110 * 1.8**dimension < product)


def _by_tree(queries: np.ndarray, points: np.ndarray, k: int) -> Found:
    from scipy.spatial import KDTree

    careful = points.shape[1] > 3 and 2 * len(queries) > len(points)  # repays a slower build
    tree = KDTree(points, leafsize=32, balanced_tree=careful, compact_nodes=careful)
    squares, indices = np.empty((len(queries), k), points.dtype), np.empty((len(queries), k), int)

    def answer(part: slice) -> None:
        distances, indices[part] = tree.query(queries[part], range(1, k + 1))
        squares[part] = distances**2

    in_blocks(answer, len(queries), 512)
    return squares, indices
