"""Share each class's new rows among its real rows: the step that every sampler has in common."""

from jaxtyping import Bool, Int

from jaxfd.arrays import Array, Key, compress, expand, namespace, per_class, repeat, uniform
from jaxfd.samplers.plan import Diagnostics, Plan, Pool


def growing(pool: Pool, wanted: Int[Array, " classes"]) -> Bool[Array, " n"]:
    """Which rows belong to a class that gets new rows."""
    return (pool.labels >= 0) & (wanted > per_class(pool.labels, len(wanted)))[pool.labels]


def allocate(
    key: Key,
    pool: Pool,
    wanted: Int[Array, " classes"],
    capacity: int,
    scores: Int[Array, " n"] | None = None,
) -> Plan:
    """Plan copies of each row in proportion to its score.

    quota_i = (wanted - n) * score_i / (sum of the class's scores)

    A row gets the whole part of its quota, and the largest remainders get one more, with ties
    drawn by lot. So totals are exact and equal scores give even use. A class whose scores are all
    zero is treated as if they were equal. Scores are small integers, which keeps this exact.
    """
    xp, classes = namespace(key), len(wanted)
    counts = per_class(pool.labels, classes)
    extra = xp.where(counts > 0, xp.maximum(wanted - counts, 0), 0)
    grows = growing(pool, wanted)
    rows, taken = compress(grows, xp.arange(len(grows))), compress(grows, grows)
    labels = xp.where(taken, pool.labels[rows], -1)
    scores = (taken if scores is None else taken * scores[rows]).astype(int)
    flat = (extra > 0) & (per_class(labels, classes, scores) == 0)
    scores += taken & flat[labels]
    totals = xp.maximum(per_class(labels, classes, scores), 1)[labels]

    whole, remainder = xp.divmod(scores * extra[labels], totals)
    lots = uniform(key, grows, 1)[:, 0]
    order = xp.lexsort((lots, -remainder, xp.where(taken, labels, classes)))
    sizes = counts * (extra > 0)
    cutoffs = sizes.cumsum() - sizes + extra - per_class(labels, classes, whole)
    rounded_up = taken[order] & (xp.arange(len(rows)) < cutoffs[labels[order]])

    plan = real_rows(pool, classes, capacity)
    slots, total = xp.arange(capacity), counts.sum() + extra.sum()
    synthetic = (slots >= counts.sum()) & (slots < total)
    chosen = repeat(rows[order], whole[order] + rounded_up, synthetic)
    parents = expand(synthetic, chosen, plan.parents)
    return Plan(
        labels=expand(synthetic, pool.labels[chosen], plan.labels),
        weights=plan.weights + synthetic,
        parents=parents,
        partners=parents,
        synthetic=synthetic,
        diagnostics=plan.diagnostics._replace(
            shares=expand(grows, scores / totals, 0),
            uniform=flat,
            single=(extra > 0) & (counts == 1),
            dropped=xp.maximum(total - capacity, 0),
        ),
    )


def real_rows(pool: Pool, classes: int, capacity: int) -> Plan:
    """Plan the pool's real rows and nothing else."""
    xp = namespace(pool.labels)
    labels = xp.concatenate([pool.labels, xp.full(max(capacity - len(pool.labels), 0), -1)])
    labels = labels[:capacity]
    parents = xp.where(labels >= 0, xp.arange(capacity), -1)
    dropped, no = xp.count_nonzero(pool.labels[capacity:] >= 0), xp.zeros(classes, bool)
    return Plan(
        labels=labels,
        weights=(labels >= 0).astype("float32"),
        parents=parents,
        partners=parents,
        synthetic=xp.zeros(capacity, bool),
        diagnostics=Diagnostics(xp.zeros(len(pool.labels)), no, no, no, xp.asarray(dropped)),
    )
