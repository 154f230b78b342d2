"""Each class's mean and spread, which give noise and generators their scale."""

import math

from jaxtyping import Float

from jaxfd.arrays import Array, compress, each, namespace
from jaxfd.samplers.plan import Pool


def moments(pool: Pool, classes: int, kept: int) -> tuple[Float[Array, "classes ..."], Array]:
    """Means and standard deviations, by class and by a row's first `kept` axes.

    A row's later axes are pooled, and stay in the result with length one.
    """
    xp, shape = namespace(pool.rows, pool.labels), pool.rows.shape[1:]
    size, dtype = math.prod(shape[:kept]), xp.result_type(pool.rows, "float32")

    def of_row(i: Array) -> Array:
        row = pool.rows[i].reshape(size, -1)
        return xp.stack([row.mean(axis=1), row.var(axis=1)])

    if size == math.prod(shape):
        means, variances = pool.rows.reshape(-1, size), xp.zeros((len(pool.rows), 1), dtype)
    else:  # a row at a time, as the pool may be too large to copy
        means, variances = xp.moveaxis(each(of_row, xp.arange(len(pool.rows))), 1, 0)

    def of_class(label: Array) -> Array:
        used = pool.labels == label
        weights = (compress(used, used) / used.sum().clip(min=1)).astype(dtype)[:, None]
        # Measured from one of the class's own rows, a constant column has exactly no spread.
        origin = means[used.argmax()].astype(dtype)
        own = compress(used, means) - origin
        mean = (weights * own).sum(axis=0)
        variance = (weights * (compress(used, variances) + (own - mean) ** 2)).sum(axis=0)
        return xp.stack([origin + mean, xp.sqrt(variance)])

    pairs = each(of_class, xp.arange(classes))
    pairs = pairs.reshape(classes, 2, *shape[:kept], *(1 for _ in shape[kept:]))
    return pairs[:, 0], pairs[:, 1]
