"""The steps of the search that NumPy and JAX share."""

import math

import jax
import numpy as np
from jaxtyping import Bool, Float, Int

from jaxfd.arrays import Array, namespace

SPARE = 2  # candidates beyond k, which make a second search rare
TIE = 1e-4  # squared distances this close, relatively, may count as equal


def pack_size(points: int, count: int) -> int:
    """How many of so many points to treat as one, a power of two near the square root.

    Selection costs many times what a minimum does. The `count` lowest scores lie in the `count`
    packs with the lowest minima, so it is enough to select among minima and then in those packs.
    """
    return 2 ** (math.floor(math.log2(max(points / count, 1))) // 2)


def smallest(values: Float[Array, "q n"], k: int) -> tuple[Array, Int[Array, "q k"]]:
    """The `k` smallest values in each row, in order, and their places."""
    if namespace(values) is not np:
        negated, places = jax.lax.top_k(-values, k)
        return -negated, places.astype(int)
    if values.dtype != np.float32:
        places = values.argsort(axis=1)[:, :k]
        return pick(values, places), places
    # Widening frees 29 low bits to carry each value's place, and sorting values is several times
    # as fast as sorting places. Infinity and zero are first moved to numbers that have such bits.
    keys = np.fmin(values, np.finfo(np.float32).max, order="C") + np.float64(2.0**-1000)
    keys.view(np.int64)[:] |= np.arange(values.shape[1])
    if values.shape[1] > 128:
        keys = np.partition(keys, k - 1, axis=1)[:, :k]
    keys.sort(axis=1)
    bits = keys[:, :k].view(np.int64)
    places = bits & (2**29 - 1)
    return (bits - places).view(np.float64).astype(np.float32), places


def pick(values: Array, places: Array) -> Array:
    """values[i, places[i, j]] for every i and j."""
    if namespace(values, places) is np:  # three times as fast as take_along_axis
        return values.take(places + np.arange(0, values.size, values.shape[1])[:, None])
    return jax.numpy.take_along_axis(values, places, axis=1)


def squared_distances(queries: Float[Array, "q d"], points: Float[Array, "#q n d"]) -> Array:
    """Distances by subtraction, which loses nothing to cancellation."""
    differences = points - queries[:, None]
    if namespace(differences) is np:
        return np.einsum("qnd,qnd->qn", differences, differences)
    return (differences**2).sum(axis=2)


def rounding(kth: Array, squares: Array, factors: Array, offset: Array = 0.0) -> Array:
    """A bound on the error in the score of any point within sqrt(kth) of its query.

    A score estimates |p|² - 2 q·p for centred q and p, which is |q - p|² - |q|²; `squares` is |q|².
    Such a point has |p| <= |q| + sqrt(kth), and the error of a sum of d terms grows as sqrt(d).
    `offset` is the length of the centre, if the product was taken with the points uncentred.
    """
    size = (2 * squares**0.5 + abs(kth) ** 0.5) ** 2 + 4 * squares**0.5 * offset
    limits = np.finfo(factors.dtype)
    return (2 + math.sqrt(factors.shape[1]) / 2) * (limits.eps * size + limits.tiny)


def is_certain(kth: Array, left_out: Array, error: Array) -> Bool[Array, " q"]:
    """Whether no point can be nearer than the `kth`, given the best estimate not shortlisted."""
    return (kth == 0) | (kth * (1 - TIE) <= left_out - error)
