"""Share each class's new rows among its real rows: the step that every sampler has in common."""

from jaxtyping import Bool, Float, Int

from jaxfd.arrays import Array, Key, covering, namespace, per_class, repeat, uniform
from jaxfd.samplers.plan import Diagnostics, Plan, Pool


def class_counts(pool: Pool, classes: int) -> Int[Array, " classes"]:
    """The number of real rows in each class."""
    return per_class(pool.labels >= 0, pool.labels, classes)


def growing(pool: Pool, wanted: Int[Array, " classes"]) -> Bool[Array, " n"]:
    """Which rows belong to a class that gets new rows."""
    return (pool.labels >= 0) & (wanted > class_counts(pool, len(wanted)))[pool.labels]


def allocate(
    key: Key,
    pool: Pool,
    wanted: Int[Array, " classes"],
    capacity: int,
    scores: Int[Array, " n"] | None = None,
) -> tuple[Plan, Float[Array, "capacity 3"]]:
    """Plan copies of each row in proportion to its score, and three uniform draws for each slot.

    quota_i = (wanted - n) * score_i / (sum of the class's scores)

    A row gets the whole part of its quota, and the largest remainders get one more, with ties
    drawn by lot. So totals are exact and equal scores give even use. A class whose scores are all
    zero is treated as if they were equal. Scores are small integers, which keeps this exact.
    """
    xp = namespace(key)
    classes, n = len(wanted), len(pool.labels)
    counts = class_counts(pool, classes)
    extra = xp.where(counts > 0, xp.maximum(wanted - counts, 0), 0)
    grows = (pool.labels >= 0) & (extra > 0)[pool.labels]
    scores = (grows if scores is None else grows * scores).astype(int)
    flat = (extra > 0) & (per_class(scores, pool.labels, classes) == 0)
    scores = scores + (grows & flat[pool.labels])
    totals = xp.maximum(per_class(scores, pool.labels, classes), 1)[pool.labels]
    draws = uniform(key, (max(n, capacity), 3))

    rows = covering(grows)
    labels = xp.where(grows[rows], pool.labels[rows], -1)
    whole, remainder = xp.divmod(scores[rows] * extra[labels], totals[rows])
    order = xp.lexsort((draws[rows, 2], -remainder, xp.where(labels < 0, classes, labels)))
    sizes = xp.where(extra > 0, counts, 0)
    cutoffs = xp.cumsum(sizes) - sizes + extra - per_class(whole, labels, classes)
    rounded_up = (xp.arange(len(rows)) < cutoffs[labels[order]]) & (labels[order] >= 0)

    real, total = counts.sum(), counts.sum() + extra.sum()
    slots = xp.arange(capacity)
    used = slots < total
    parents = repeat(rows[order], whole[order] + rounded_up, real, capacity)
    parents = xp.where(used, xp.where(slots < real, slots, parents), -1)
    diagnostics = Diagnostics(
        shares=scores / totals,
        uniform=flat,
        single=(extra > 0) & (counts == 1),
        few_neighbors=xp.zeros(classes, bool),
        dropped=xp.maximum(total - capacity, 0),
    )
    plan = Plan(
        labels=xp.where(used, pool.labels[parents], -1),
        weights=used.astype("float32"),
        parents=parents,
        partners=parents,
        synthetic=used & (slots >= real),
        diagnostics=diagnostics,
    )
    return plan, draws[:capacity]
