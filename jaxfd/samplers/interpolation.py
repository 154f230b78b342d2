"""SMOTE and its relatives. They differ in which rows become parents, and which partners."""

from dataclasses import dataclass, replace

import jax
from jaxtyping import Bool, Float, Int

from jaxfd.neighbors import within_groups
from jaxfd.samplers.allocation import allocate, growing
from jaxfd.arrays import Array, Key, along_rows, namespace, per_class
from jaxfd.samplers.checks import portable, positive
from jaxfd.samplers.plan import Plan, Pool, take


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class SegmentPlan(Plan):
    """Row i lies `fractions[i]` of the way from its parent to its partner."""

    fractions: Float[Array, " capacity"]

    def row(self, pool: Pool, i: Array) -> Array:
        parent = take(pool, self.parents[i])
        parent = parent.astype(namespace(parent).result_type(parent, "float32"), copy=False)
        row = take(pool, self.partners[i]) - parent
        row *= along_rows(self.fractions[i], row)
        row += parent
        return row


@portable
def smote(
    key: Key, pool: Pool, wanted: Int[Array, " classes"], *, capacity: int, k: int = 5
) -> SegmentPlan:
    """Plan points on the segments between same-class neighbours (Chawla et al., 2002).

    x_new = x_parent + w * (x_partner - x_parent),  w ~ U(0, 1)

    The partner is one of the parent's `k` nearest rows in its class. A class with k rows or fewer
    uses the neighbours it has, and a single row is repeated.

    >>> import numpy as np
    >>> pool = Pool(np.array([[0.0], [1], [2], [3], [10], [12]]), np.array([0, 0, 0, 0, 1, 1]))
    >>> plan = smote(jax.random.key(0), pool, np.array([4, 4]), capacity=8)
    >>> plan.labels.tolist()
    [0, 0, 0, 0, 1, 1, 1, 1]
    >>> [bool(10 <= x <= 12) for x in plan.rows(pool)[6:, 0]]
    [True, True]
    """
    positive(k=k)
    partners = within_groups(pool.rows, pool.labels, growing(pool, wanted), k)
    return interpolate(key, pool, wanted, capacity, None, partners)


@portable
def adasyn(
    key: Key, pool: Pool, wanted: Int[Array, " classes"], *, capacity: int, k: int = 5
) -> SegmentPlan:
    """Plan SMOTE's points, more of them where other classes are near (He et al., 2008).

    r_i = (rows of other classes among the k nearest to row i) / k

    Row i parents the share r_i / sum(r) of its class's new rows. Where no row of a class has such
    a neighbour, the shares are equal and `diagnostics.uniform` says so.
    """
    positive(k=k)
    asking = growing(pool, wanted)
    scores = foreigners(pool, nearest(pool, asking, k))
    partners = within_groups(pool.rows, pool.labels, asking, k)
    return interpolate(key, pool, wanted, capacity, scores, partners)


@portable
def borderline1(
    key: Key, pool: Pool, wanted: Int[Array, " classes"], *, capacity: int, k: int = 5, m: int = 10
) -> SegmentPlan:
    """Plan SMOTE's points from the rows in danger alone (Han et al., 2005).

    A row is in danger if at least half, but not all, of its `m` nearest rows are of other classes.
    A class with no row in danger uses all its rows, and `diagnostics.uniform` says so.
    """
    positive(k=k, m=m)
    asking = growing(pool, wanted)
    danger = in_danger(pool, nearest(pool, asking, m))
    partners = within_groups(pool.rows, pool.labels, asking, k)
    return interpolate(key, pool, wanted, capacity, danger, partners)


@portable
def borderline2(
    key: Key, pool: Pool, wanted: Int[Array, " classes"], *, capacity: int, k: int = 5, m: int = 10
) -> SegmentPlan:
    """Plan as `borderline1` does, with partners from the `k` nearest rows of any class.

    Toward a partner of another class, w ~ U(0, 0.5), so the new row stays nearer to its parent
    (Han et al., 2005).
    """
    positive(k=k, m=m)
    neighbors = nearest(pool, growing(pool, wanted), max(k, m))
    danger = in_danger(pool, neighbors[:, :m])
    plan = interpolate(key, pool, wanted, capacity, danger, neighbors[:, :k])
    foreign = pool.labels[plan.partners] != plan.labels
    fractions = namespace(key).where(foreign, plan.fractions / 2, plan.fractions)
    return replace(plan, fractions=fractions)


def nearest(pool: Pool, asking: Bool[Array, " n"], k: int) -> Int[Array, "n k"]:
    """The `k` nearest real rows, of any class, to each asking row; -1 where there is none."""
    return within_groups(pool.rows, pool.labels.clip(max=0), asking, k)


def foreigners(pool: Pool, neighbors: Int[Array, "n k"]) -> Int[Array, " n"]:
    """How many of each row's neighbours are of another class."""
    return ((neighbors >= 0) & (pool.labels[neighbors] != pool.labels[:, None])).sum(axis=1)


def in_danger(pool: Pool, neighbors: Int[Array, "n m"]) -> Bool[Array, " n"]:
    """Whether at least half, but not all, of each row's neighbours are of another class."""
    others, found = foreigners(pool, neighbors), (neighbors >= 0).sum(axis=1)
    return (2 * others >= found) & (others < found)


def interpolate(
    key: Key,
    pool: Pool,
    wanted: Int[Array, " classes"],
    capacity: int,
    scores: Int[Array, " n"] | None,
    neighbors: Int[Array, "n k"],
) -> SegmentPlan:
    """Choose parents by their scores, and for each new row a partner among the neighbours."""
    xp = namespace(key)
    plan, draws = allocate(key, pool, wanted, capacity, scores)
    found = (neighbors >= 0).sum(axis=1)
    partners = neighbors[plan.parents, (draws[:, 0] * found[plan.parents]).astype(int)]
    moved = plan.synthetic & (partners >= 0)
    short = (plan.diagnostics.shares > 0) & (neighbors[:, -1] < 0)
    return plan.extended(
        SegmentPlan,
        partners=xp.where(moved, partners, plan.parents),
        fractions=moved * draws[:, 1],
        diagnostics=plan.diagnostics._replace(
            few_neighbors=per_class(short, pool.labels, len(wanted)) > 0
        ),
    )
