"""Exact nearest neighbours in bounded memory, for JAX arrays and for NumPy arrays.

A matrix product estimates the distances from a block of queries to every point, and the best few
are measured again by subtraction. Where rounding could have hidden a nearer point, as in tight
clusters far apart, that query is searched again more carefully.
"""

from numbers import Integral
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Bool, Float, Int, Shaped

from jaxfd.arrays import Array, namespace
from jaxfd.errors import InputError
from jaxfd.neighbors import host, traced
from jaxfd.neighbors.inputs import refuse_non_finite, refuse_sparse


class Neighbors(NamedTuple):
    """Each query's neighbours, nearest first."""

    distances: Float[Array, "queries k"]
    indices: Int[Array, "queries k"]


def knn(queries: Shaped[Array, "queries ..."], points: Shaped[Array, "n ..."], k: int) -> Neighbors:
    """Find each query's `k` nearest points by Euclidean distance. Rows may have any shape.

    It works under `jit` (with `k` static) and `vmap`, and on accelerators. Arrays at hand in the
    CPU's memory are searched by NumPy, at their own precision and with no compilation.
    A query that is one of the points finds itself. Which of several equally near points is
    returned is unspecified, but the same every time.

    >>> distances, indices = knn([[0.0, 0.0]], [[3.0, 4.0], [9.0, 9.0], [0.0, 1.0]], k=2)
    >>> distances.tolist(), indices.tolist()
    ([[1.0, 5.0]], [[2, 0]])
    """
    refuse_sparse(queries)
    refuse_sparse(points)
    xp = namespace(queries, points)
    queries, points = xp.asarray(queries), xp.asarray(points)
    if points.ndim < 2 or queries.shape[1:] != points.shape[1:]:
        raise InputError(
            f"queries {queries.shape} and points {points.shape} must be rows of the same shape."
        )
    if not isinstance(k, Integral) or not 1 <= k <= len(points):
        raise InputError(f"k must be a whole number from 1 to the {len(points)} points, not {k}.")
    refuse_non_finite(queries)
    refuse_non_finite(points)
    if not len(queries):
        return Neighbors(xp.zeros((0, k)), xp.zeros((0, k), int))
    if not (_in_host_memory(queries) and _in_host_memory(points)):
        squares, indices = traced.search(queries, points, int(k))
        return Neighbors(xp.sqrt(squares), indices)
    squares, indices = host.search(np.asarray(queries), np.asarray(points), int(k))
    return Neighbors(xp.asarray(np.sqrt(squares)), xp.asarray(indices))


def within_groups(
    rows: Shaped[Array, "n ..."], groups: Int[Array, " n"], asking: Bool[Array, " n"], k: int
) -> Int[Array, "n k"]:
    """For each asking row, the `k` nearest other rows of its group; -1 where there is none."""
    backend = host if namespace(rows, groups, asking) is np else traced
    return backend.within_groups(rows, groups, asking, k)


def _in_host_memory(array: Array) -> bool:
    if isinstance(array, jax.core.Tracer):
        return False
    return isinstance(array, np.ndarray) or all(d.platform == "cpu" for d in array.devices())
