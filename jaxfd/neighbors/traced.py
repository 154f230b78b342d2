"""The search as a JAX program: fixed shapes, and loops that stop when the work does."""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax.lax import dynamic_slice_in_dim

from jaxfd.arrays import Array, matmul
from jaxfd.neighbors.shortlist import (
    SPARE,
    is_certain,
    pack_size,
    pick,
    rounding,
    smallest,
    squared_distances,
)

SMALL = 2**24  # up to this many differences, subtraction alone is quick, and quicker to compile
PARTS = 8  # of a pool, one of which is copied at a time
BLOCK = 2**24  # numbers in a block's largest temporary

Allowed = Callable[[Array, Array], Array]  # (query indices, point indices) -> may they pair?
Found = tuple[jax.Array, jax.Array]  # squared distances and indices


@partial(jax.jit, static_argnames="k")
def search(queries: jax.Array, points: jax.Array, k: int) -> Found:
    """Squared distances and indices of each query's `k` nearest points."""
    return _search(queries, points, jnp.ones(len(queries), bool), lambda i, j: True, k)


def within_groups(rows: Array, groups: Array, asking: Array, k: int) -> jax.Array:
    """See `jaxfd.neighbors.within_groups`."""
    n, groups = len(rows), jnp.asarray(groups)
    rows = jnp.asarray(jax.lax.stop_gradient(rows)).reshape(n, -1)
    # Only groups that ask need searching, and they are often a small part of the rows. So their
    # rows are put first, and searched a part at a time until they run out.
    buckets = groups % (n + 1)  # two groups in one bucket would only cost time
    needed = jnp.zeros(n + 1, bool).at[buckets].max(asking)[buckets]
    size = max(-(-n // PARTS), k)
    members = jnp.nonzero(needed, size=PARTS * size, fill_value=n)[0]

    def search_part(part: Array, best: Found) -> Found:
        own = dynamic_slice_in_dim(members, part * size, size)

        def allowed(i: Array, j: Array) -> Array:
            return (groups[i] == groups[own[j]]) & (i != own[j]) & (own[j] < n)

        squares, places = _search(rows, rows[own], asking, allowed, k)
        squares, order = smallest(jnp.hstack([best[0], squares]), k)
        return squares, pick(jnp.hstack([best[1], own[places]]), order)

    none = jnp.full((n, k), jnp.inf, jnp.result_type(rows, jnp.float32)), jnp.zeros((n, k), int)
    squares, indices = jax.lax.fori_loop(0, -(-needed.sum() // size), search_part, none)
    return jnp.where(squares < jnp.inf, indices, -1)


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
        found = squares.at[i].set(nearest[0]), indices.at[i].set(places[0])
        return found, asking.at[i].set(False)

    return jax.lax.while_loop(lambda state: state[1].any(), by_subtraction, (found, asking))[0]


def _by_product(
    queries: Array, points: Array, asking: Array, allowed: Allowed, found: Found
) -> tuple[Found, Array]:
    """Answer the asking queries a block at a time, and say which of them remain in doubt."""
    (n, d), k = points.shape, found[0].shape[1]
    # The points are cut into slabs, and those at the same place in each slab form a pack.
    slabs = pack_size(n // d, k + SPARE)
    width = -(-n // slabs)
    starts = np.minimum(np.arange(slabs) * width, n - width)  # the last slab may overlap
    most = min(512, 1 + BLOCK // max(width, d * slabs * (k + SPARE) // 2))
    block = -(-len(queries) // -(-len(queries) // most))
    askers = jnp.nonzero(asking, size=len(queries) + block, fill_value=len(queries))[0]
    # Only the queries are centred, as the points may be too large to copy.
    centre = matmul(asking / jnp.maximum(asking.sum(), 1).astype(points.dtype), queries)
    norms = squared_distances(centre[None], points[None])[0]

    def answer(step: Array, state: tuple[Found, Array]) -> tuple[Found, Array]:
        (squares, indices), doubtful = state
        i = dynamic_slice_in_dim(askers, step * block, block)
        centred = queries[i] - centre
        factors = -2 * centred

        def lower(minima: Array, start: Array) -> tuple[Array, None]:
            slab, lengths = (dynamic_slice_in_dim(x, start, width) for x in (points, norms))
            scores = lengths + matmul(factors, slab.T)
            scores = jnp.where(allowed(i[:, None], start + jnp.arange(width)), scores, jnp.inf)
            return jnp.minimum(minima, scores), None

        minima, _ = jax.lax.scan(lower, jnp.full((block, width), jnp.inf, norms.dtype), starts)
        # Slicing either result would make XLA sort whole rows, fifty times as slowly.
        lowest, packs = smallest(minima, k + SPARE)
        listed = packs[:, :, None] + starts
        usable = (listed >= np.arange(slabs) * width) & allowed(i[:, None, None], listed)
        listed, usable = listed.reshape(block, -1), usable.reshape(block, -1)
        measured = squared_distances(queries[i], points[listed])
        nearest, places = smallest(jnp.where(usable, measured, jnp.inf), k)
        kth, lengths = nearest.max(axis=1), (centred**2).sum(axis=1)
        left_out = lowest.max(axis=1) + 2 * matmul(centred, centre) + lengths
        error = rounding(kth, lengths, factors, jnp.linalg.norm(centre))
        certain = is_certain(kth, left_out, error)
        found = squares.at[i].set(nearest), indices.at[i].set(pick(listed, places))
        return found, doubtful.at[i].set(~certain & (left_out != jnp.inf))

    return jax.lax.fori_loop(0, -(-asking.sum() // block), answer, (found, asking))
