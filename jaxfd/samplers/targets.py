"""How many rows each class should have afterwards. Any sampler takes any policy.

A policy maps class counts to class totals, on NumPy arrays or under `jit`. It never shrinks a
class, and an empty class stays empty.
"""

from collections.abc import Callable

from jaxfd.arrays import Array, namespace


def balance(counts: Array, beta: float = 1.0) -> Array:
    """Close the share `beta` of each class's gap to the largest (KAMS, Eq. 7).

    wanted = n + round(beta * (n_max - n))

    >>> balance([500, 20, 100], beta=0.5).tolist()
    [500, 260, 300]
    """
    counts = namespace(counts).asarray(counts)
    return _whole(counts, counts + beta * (counts.max() - counts))


def multiply(counts: Array, factor: float = 7) -> Array:
    """Grow each class `factor`-fold, up to the largest, as in Tables 5 and 9 of KAMS.

    wanted = min(factor * n, n_max)

    >>> multiply([500, 75, 61, 25]).tolist()
    [500, 500, 427, 175]
    """
    counts = namespace(counts).asarray(counts)
    return _whole(counts, namespace(counts, factor).minimum(factor * counts, counts.max()))


def at_least(counts: Array, rows: int = 200) -> Array:
    """Bring every class that has fewer than `rows` rows up to that number.

    >>> at_least([500, 15, 5]).tolist()
    [500, 200, 200]
    """
    return _whole(namespace(counts).asarray(counts), rows)


def _whole(counts: Array, wanted: Array) -> Array:
    xp = namespace(counts, wanted)
    return xp.where(counts > 0, xp.maximum(xp.round(wanted), counts), 0).astype("int32")


TARGETS: dict[str, Callable] = {"balance": balance, "multiply": multiply, "at_least": at_least}
