"""Weighted Gaussian kernel density estimates: the density, samples from it, and bandwidths.

p(x) = sum_i w_i N(x; c_i, h² I)

The bandwidth h is a standard deviation: a number, or an array that broadcasts against one centre.
"""

import math
from collections.abc import Callable

import jax
import jax.numpy as jnp
from jaxtyping import Bool, Float

from jaxfd.arrays import Array, Key, each, matmul, namespace, normal

HELD_OUT = 256  # rows that cross-validation scores; every row serves as a centre


def log_density(
    x: Float[Array, "..."],
    centres: Float[Array, "n ..."],
    bandwidth: Array,
    weights: Float[Array, " n"] | None = None,
) -> Float[Array, ""]:
    """log p(x) at one point (KAMS, Eq. 6). Weights need not sum to one.

    It stays in log space, as p itself underflows float32 from about 114 dimensions.

    >>> round(float(log_density(jnp.zeros(1), jnp.zeros((1, 1)), bandwidth=1.0)), 4)
    -0.9189
    """
    weights = jnp.ones(len(centres)) if weights is None else jnp.asarray(weights)
    kernels = jax.scipy.stats.norm.logpdf(x, centres, bandwidth).reshape(len(centres), -1)
    return jax.nn.logsumexp(kernels.sum(axis=1) + jnp.log(weights / weights.sum()))


def sample(
    key: jax.Array,
    centres: Float[Array, "n ..."],
    bandwidth: Array,
    weights: Float[Array, " n"] | None = None,
) -> Float[Array, "..."]:
    """One exact draw from p: a centre, chosen by weight, plus the kernel's noise."""
    choice_key, noise_key = jax.random.split(key)
    chances = None if weights is None else jnp.asarray(weights) / jnp.sum(weights)
    centre = jax.random.choice(choice_key, jnp.asarray(centres), p=chances)
    return perturb(noise_key, centre, bandwidth)


def perturb(key: Key, centre: Float[Array, "..."], bandwidth: Array) -> Float[Array, "..."]:
    """A draw from the kernel around `centre`."""
    return centre + bandwidth * normal(key, centre.shape)


def scott(rows: Float[Array, "n d"], used: Bool[Array, " n"]) -> Float[Array, ""]:
    """Scott's rule for the `used` rows, whose columns have unit variance: h = n^(-1 / (d + 4))."""
    return used.sum().clip(min=1) ** (-1 / (rows.shape[1] + 4))


def silverman(rows: Float[Array, "n d"], used: Bool[Array, " n"]) -> Float[Array, ""]:
    """Silverman's rule, for rows as in `scott`: h = (n (d + 2) / 4)^(-1 / (d + 4))."""
    return scott(rows, used) * ((rows.shape[1] + 2) / 4) ** (-1 / (rows.shape[1] + 4))


def cross_validated(rows: Float[Array, "n d"], used: Bool[Array, " n"]) -> Float[Array, ""]:
    """The h from 0.01 to 2 with the highest leave-one-out likelihood, for rows as in `scott`.

    The rows must be centred too. Columns that are all zero do not count as dimensions.
    """
    xp = namespace(rows, used)
    rows, count, turns = rows * used[:, None], used.sum(), xp.arange(min(HELD_OUT, len(rows)))
    held = xp.argsort(~used, stable=True)[turns * xp.maximum(count, len(turns)) // len(turns)]
    norms = (rows**2).sum(axis=1)
    squares = norms[held, None] + norms - 2 * matmul(rows[held], rows.T)
    squares = xp.where(used & (held[:, None] != xp.arange(len(rows))), squares, 1e30)
    nearest, dimensions = squares.min(axis=1), (rows != 0).any(axis=0).sum()

    def likelihood(h: Array) -> Array:
        others = xp.exp((nearest[:, None] - squares) / (2 * h**2)).sum(axis=1)
        each_row = xp.log(others) - nearest / (2 * h**2) - dimensions * xp.log(h)
        return xp.where((turns < count) & (count > 1), each_row, 0).sum()

    grid = xp.logspace(-2, math.log10(2), 48, dtype=rows.dtype)
    return grid[each(likelihood, grid).argmax()]


BANDWIDTHS: dict[str, Callable] = {"scott": scott, "silverman": silverman, "cv": cross_validated}
