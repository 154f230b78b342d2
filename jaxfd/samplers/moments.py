"""Each class's mean and spread, which give noise and generators their scale."""

import math

from jaxtyping import Float

from jaxfd.arrays import Array, each, matmul, namespace
from jaxfd.samplers.plan import Pool


def moments(pool: Pool, classes: int, kept: int) -> tuple[Float[Array, "classes ..."], Array]:
    """Means and standard deviations, by class and by a row's first `kept` axes.

    A row's later axes are pooled, and stay in the result with length one.
    """
    xp, shape = namespace(pool.rows, pool.labels), pool.rows.shape[1:]
    rows = pool.rows.reshape(len(pool.rows), math.prod(shape[:kept]), -1)

    def of_row(i: Array) -> Array:
        row = pool.rows[i].reshape(rows.shape[1:])
        return xp.stack([row.mean(axis=1), row.var(axis=1)])

    if rows.shape[2] == 1:
        means, variances = rows[:, :, 0], 0
    else:  # a row at a time, as the pool may be too large to copy
        pairs = each(of_row, xp.arange(len(rows)))
        means, variances = pairs[:, 0], pairs[:, 1]
    members = pool.labels == xp.arange(classes)[:, None]
    dtype = xp.result_type(means, "float32")
    average = (members / members.sum(axis=1, keepdims=True).clip(min=1)).astype(dtype)
    # Measured from one of the class's own rows, a constant column has exactly no spread.
    origins = means[members.argmax(axis=1)].astype(dtype)
    centres = origins + matmul(average, means - origins[pool.labels])
    spreads = xp.sqrt(matmul(average, variances + (means - centres[pool.labels]) ** 2))
    result = (classes, *shape[:kept], *(1 for _ in shape[kept:]))
    return centres.reshape(result), spreads.reshape(result)
