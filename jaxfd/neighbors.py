"""Exact nearest neighbours in bounded memory."""

import jax
import jax.numpy as jnp


def knn(queries: jax.Array, points: jax.Array, k: int) -> tuple[jax.Array, jax.Array]:
    """Distances and indices of each query's `k` nearest points."""
    points = points.reshape(len(points), -1)

    def one(query: jax.Array) -> tuple[jax.Array, jax.Array]:
        negated, indices = jax.lax.top_k(-jnp.sum((points - query.ravel()) ** 2, axis=1), k)
        return jnp.sqrt(-negated), indices

    return jax.lax.map(one, queries)


def within_groups(rows: jax.Array, groups: jax.Array, asking: jax.Array, k: int) -> jax.Array:
    """For each asking row, its `k` nearest other rows of the same group, or -1."""
    n = len(rows)
    askers = jnp.nonzero(asking, size=n)[0]

    def one(step: jax.Array, found: jax.Array) -> jax.Array:
        i = askers[step]
        squares = jnp.sum((rows - rows[i]).reshape(n, -1) ** 2, axis=1)
        allowed = (groups == groups[i]) & (jnp.arange(n) != i)
        negated, indices = jax.lax.top_k(jnp.where(allowed, -squares, -jnp.inf), min(k, n))
        return found.at[i, : min(k, n)].set(jnp.where(negated > -jnp.inf, indices, -1))

    return jax.lax.fori_loop(0, asking.sum(), one, jnp.full((n, k), -1))
