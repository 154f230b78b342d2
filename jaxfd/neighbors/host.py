"""The search in NumPy, where a new shape costs no compilation and float64 stays float64."""

from collections.abc import Callable

import numpy as np

from jaxfd.neighbors.shortlist import (
    SPARE,
    bundle_size,
    is_certain,
    pick,
    shortlist,
    smallest,
    squared_distances,
)
from jaxfd.threads import in_blocks

CACHE = 2**17  # numbers that stay in one core's cache
Found = tuple[np.ndarray, np.ndarray]  # squared distances and indices


def search(queries: np.ndarray, points: np.ndarray, k: int) -> Found:
    """Squared distances and indices of each query's `k` nearest points."""
    dtype = np.result_type(queries, points, np.float32)
    queries, points = (np.asarray(x, dtype).reshape(len(x), -1) for x in (queries, points))
    if _tree_is_faster(len(queries), points):
        return _by_tree(queries, points, k)
    squares, indices = np.empty((len(queries), k), dtype), np.empty((len(queries), k), int)
    doubtful = np.arange(len(queries))
    for precision in (np.float32, np.float64):
        if len(doubtful) * points.size > CACHE and len(points) > k + SPARE:
            doubtful = _by_product(queries, points, doubtful, precision, (squares, indices))

    def by_subtraction(part: slice) -> None:
        i = doubtful[part]
        chunks = np.array_split(points, 1 + points.size // 2**20)
        measured = np.hstack([squared_distances(queries[i], chunk) for chunk in chunks])
        squares[i], indices[i] = smallest(measured, k)

    in_blocks(by_subtraction, len(doubtful), 1 + CACHE // points.size)
    return squares, indices


def within_groups(
    rows: np.ndarray, groups: np.ndarray, asking: np.ndarray, k: int, search: Callable = search
) -> np.ndarray:
    """See `jaxfd.neighbors.within_groups`. Another `search` can bring another metric."""
    found = np.full((len(rows), k), -1, np.int32)
    for group in np.unique(groups[asking]):
        members = np.flatnonzero(groups == group)
        askers = members[asking[members]]
        count = min(k + 1, len(members))
        nearest = members[search(_subset(rows, askers), _subset(rows, members), count)[1]]
        # Among duplicates a row need not be its own first neighbour, or be listed at all.
        others = nearest != askers[:, None]
        others[others.all(axis=1), -1] = False
        found[askers, : count - 1] = nearest[others].reshape(len(askers), count - 1)
    return found


def _subset(rows: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """rows[indices] for rising indices, with no copy where they are consecutive."""
    first, last = indices[0], indices[-1]
    return rows[first : last + 1] if last - first < len(indices) else rows[indices]


def _by_product(
    queries: np.ndarray, points: np.ndarray, asking: np.ndarray, precision: type, found: Found
) -> np.ndarray:
    """Fill in `found` for the asking queries, and return those that remain in doubt."""
    (n, d), k = points.shape, found[0].shape[1]
    bundle = bundle_size(n, k)
    centre = points[:: 1 + n // 32].mean(axis=0)
    # With each point's squared length as a last column, one product gives the scores.
    table = np.empty((n + -n % bundle, d + 1), precision)
    table[n:, :d], table[n:, d] = 0, np.finfo(precision).max
    certain = np.empty(len(asking), bool)

    @np.errstate(over="ignore", invalid="ignore")  # what overflows is left in doubt
    def tabulate(part: slice) -> None:
        centred = np.subtract(points[part], centre, out=table[part, :d], casting="same_kind")
        np.einsum("nd,nd->n", centred, centred, out=table[part, d])

    @np.errstate(over="ignore", invalid="ignore")
    def answer(part: slice) -> None:
        i = asking[part]
        own = queries[i]
        centred = (own - centre).astype(precision, copy=False)
        factors = np.ones((len(i), d + 1), precision)
        np.multiply(centred, -2, out=factors[:, :d])
        listed, left_out = shortlist(factors @ table.T, k, bundle)
        listed = listed.clip(max=n - 1)
        step = 1 + CACHE // (d * listed.shape[1])
        measured = [
            squared_distances(own[j : j + step], points.take(listed[j : j + step], axis=0))
            for j in range(0, len(i), step)
        ]
        nearest, places = smallest(np.concatenate(measured), k)
        found[0][i], found[1][i] = nearest, pick(listed, places)
        certain[part] = is_certain(nearest[:, -1], left_out, centred)

    in_blocks(tabulate, n, 1 + 4 * CACHE // d)
    in_blocks(answer, len(asking), _block(len(asking), n, d))
    return asking[~certain]


def _block(queries: int, n: int, d: int) -> int:
    """Queries in a block: enough to repay reading the points, and then few enough for the cache."""
    most = min(max(d, 64, 2**20 // n), 1024, 1 + 2**25 // n)
    blocks = -(-queries // most)
    return -(-queries // (blocks + blocks % 2 if blocks > 1 else 1))


def _tree_is_faster(queries: int, points: np.ndarray) -> bool:
    n, d = points.shape
    return d <= 15 and queries > 256 and n > 2**d * 32


def _by_tree(queries: np.ndarray, points: np.ndarray, k: int) -> Found:
    from scipy.spatial import KDTree

    tree = KDTree(points, leafsize=16, balanced_tree=False, compact_nodes=False)
    squares, indices = np.empty((len(queries), k), points.dtype), np.empty((len(queries), k), int)

    def answer(part: slice) -> None:
        distances, indices[part] = tree.query(queries[part], range(1, k + 1))
        squares[part] = distances**2

    in_blocks(answer, len(queries), 512)
    return squares, indices
