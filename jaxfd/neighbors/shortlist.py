"""The steps of the search that NumPy and JAX share."""

import math

import jax
import numpy as np
from jaxtyping import Bool, Float, Int

from jaxfd.arrays import Array, namespace

SPARE = 2  # candidates beyond k, which make a second search rare
TIE = 1e-4  # squared distances this close, relatively, may count as equal


def bundle_size(points: int, k: int) -> int:
    """How many points `shortlist` looks at as one. Their number must be a multiple of it."""
    return 2 ** max(0, int(math.log2(points / (k + SPARE + 1)) / 2))


def shortlist(scores: Float[Array, "n q"], k: int, bundle: int) -> tuple[Array, Array]:
    """The indices of the k + SPARE + 1 lowest scores in each column, and those scores, in order.

    Selection costs many times what a minimum does. The m lowest scores lie in the m bundles with
    the lowest minima, so it is enough to select among the minima and then within those bundles.
    """
    xp, count, queries = namespace(scores), k + SPARE + 1, scores.shape[1]
    minima = scores.reshape(bundle, -1, queries).min(axis=0)
    members = smallest(minima.T.copy(), count)[1][:, :, None] + len(minima) * xp.arange(bundle)
    members = members.reshape(queries, -1)
    lowest, places = smallest(
        scores.ravel()[members * queries + xp.arange(queries)[:, None]], count
    )
    return pick(members, places), lowest


def smallest(values: Float[Array, "q n"], k: int) -> tuple[Array, Int[Array, "q k"]]:
    """The `k` smallest values in each row, in order, and their places."""
    if namespace(values) is not np:
        negated, places = jax.lax.top_k(-values, k)
        return -negated, places.astype(int)
    if values.shape[1] <= 256:
        places = values.argsort(axis=1)[:, :k]
    else:
        places = values.argpartition(k - 1, axis=1)[:, :k]
        places = pick(places, pick(values, places).argsort(axis=1))
    return pick(values, places), places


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


def is_certain(
    kth: Float[Array, " q"], left_out: Float[Array, " q"], queries: Array, offset: Array = 0.0
) -> Bool[Array, " q"]:
    """Whether rounding can have kept no point nearer than the `kth` off the shortlist.

    A score estimates |p|² - 2 q·p for centred q and p, which is |q - p|² - |q|². A rival has
    |p| <= |q| + sqrt(kth), and the error of a sum of d terms grows as sqrt(d). `offset` is the
    length of the centre, if the product was taken with the points uncentred.
    """
    xp = namespace(queries)
    squares = (queries**2).sum(axis=1)
    size = (2 * xp.sqrt(squares) + xp.sqrt(kth)) ** 2 + 4 * xp.sqrt(squares) * offset
    error = (2 + math.sqrt(queries.shape[1]) / 2) * xp.finfo(queries.dtype).eps * size
    return (kth == 0) | (kth * (1 - TIE) <= left_out + squares - error)
