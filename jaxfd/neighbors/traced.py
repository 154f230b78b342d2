"""The search as a JAX program: fixed shapes, and loops that stop when the work does."""

import math
from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp

from jaxfd.arrays import Array, matmul
from jaxfd.neighbors.shortlist import (
    SPARE,
    bundle_size,
    is_certain,
    pick,
    shortlist,
    smallest,
    squared_distances,
)

# Up to this many rows x numbers, subtraction alone takes less time than compiling the shortlist.
SMALL = 2**30
BLOCK = 2**24  # numbers in a block's largest temporary

Allowed = Callable[[Array, Array], Array]  # (query indices, point indices) -> may they pair?
Found = tuple[jax.Array, jax.Array]  # squared distances and indices


@partial(jax.jit, static_argnames="k")
def search(queries: jax.Array, points: jax.Array, k: int) -> Found:
    """Squared distances and indices of each query's `k` nearest points."""
    return _search(queries, points, jnp.ones(len(queries), bool), lambda i, j: True, k)


def within_groups(rows: Array, groups: Array, asking: Array, k: int) -> jax.Array:
    """See `jaxfd.neighbors.within_groups`."""
    rows, groups = jax.lax.stop_gradient(rows), jnp.asarray(groups)
    squares, indices = _search(
        rows, rows, asking, lambda i, j: (groups[i] == groups[j]) & (i != j), min(k, len(rows))
    )
    found = jnp.where(squares < jnp.inf, indices, -1)
    return jnp.pad(found, ((0, 0), (0, k - found.shape[1])), constant_values=-1)


def _search(queries: Array, points: Array, asking: Array, allowed: Allowed, k: int) -> Found:
    dtype = jnp.result_type(queries, points, jnp.float32)
    queries, points = (jnp.asarray(x, dtype).reshape(len(x), -1) for x in (queries, points))
    found = jnp.full((len(queries), k), jnp.inf, dtype), jnp.zeros((len(queries), k), int)
    if len(queries) * points.size > SMALL and len(points) > k + SPARE:
        found, asking = _by_product(queries, points, asking, allowed, found)
    everyone = jnp.arange(len(points))

    def by_subtraction(state: tuple[Found, Array]) -> tuple[Found, Array]:
        (squares, indices), asking = state
        i = asking.argmax()
        measured = squared_distances(queries[i][None], points[None])
        nearest, places = smallest(jnp.where(allowed(i, everyone), measured, jnp.inf), k)
        return (squares.at[i].set(nearest[0]), indices.at[i].set(places[0])), asking.at[i].set(
            False
        )

    return jax.lax.while_loop(lambda state: state[1].any(), by_subtraction, (found, asking))[0]


def _by_product(
    queries: Array, points: Array, asking: Array, allowed: Allowed, found: Found
) -> tuple[Found, Array]:
    """Answer the asking queries a block at a time, and say which of them remain in doubt."""
    (n, d), k = points.shape, found[0].shape[1]
    block = min(len(queries), 512, max(1, BLOCK // max(n, d * (k + SPARE) // 4)))
    bundle = bundle_size(n, k)
    askers = jnp.nonzero(asking, size=len(queries) + block, fill_value=len(queries))[0]
    # Only the queries are centred, as the points may be too large to copy.
    centre = matmul(asking / jnp.maximum(asking.sum(), 1).astype(points.dtype), queries)
    norms = squared_distances(centre[None], points[None]).T

    def answer(step: Array, state: tuple[Found, Array]) -> tuple[Found, Array]:
        (squares, indices), doubtful = state
        i = jax.lax.dynamic_slice_in_dim(askers, step * block, block)
        centred = queries[i] - centre
        scores = norms + matmul(points, -2 * centred.T)
        scores = jnp.where(allowed(i, jnp.arange(n)[:, None]), scores, jnp.inf)
        scores = jnp.pad(scores, ((0, -n % bundle), (0, 0)), constant_values=jnp.inf)
        listed, lowest = shortlist(scores, k, bundle)
        measured = squared_distances(queries[i], points[listed[:, :-1]])
        nearest, places = smallest(jnp.where(lowest[:, :-1] < jnp.inf, measured, jnp.inf), k)
        left_out = lowest[:, -1] + 2 * matmul(centred, centre)
        certain = is_certain(nearest[:, -1], left_out, centred, jnp.linalg.norm(centre))
        found = squares.at[i].set(nearest), indices.at[i].set(pick(listed, places))
        return found, doubtful.at[i].set(~certain & (left_out != math.inf))

    return jax.lax.fori_loop(0, -(-asking.sum() // block), answer, (found, asking))
