"""SMOTE and its relatives. They differ in which rows become parents, and which partners."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import jax
from jaxtyping import Bool, Float, Int

from jaxfd.arrays import (
    Array,
    Key,
    along_rows,
    compress,
    expand,
    namespace,
    per_class,
    split,
    uniform,
)
from jaxfd.neighbors import within_groups
from jaxfd.samplers.allocation import allocate, growing
from jaxfd.samplers.checks import portable, positive
from jaxfd.samplers.plan import Plan, Pool, take

# A number of Euclidean neighbours, or a function (rows, groups, asking) -> neighbours that stands
# in for `jaxfd.neighbors.within_groups`.
Search: TypeAlias = int | Callable[[Array, Array, Array], Array]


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
    key: Key, pool: Pool, wanted: Int[Array, " classes"], *, capacity: int, k: Search = 5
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
    partners = nearest(pool, growing(pool, wanted), k, pool.labels)
    return interpolate(key, pool, wanted, capacity, None, partners)


@portable
def adasyn(
    key: Key, pool: Pool, wanted: Int[Array, " classes"], *, capacity: int, k: Search = 5
) -> SegmentPlan:
    """Plan SMOTE's points, more of them where other classes are near (He et al., 2008).

    r_i = (rows of other classes among the k nearest to row i) / k

    Row i parents the share r_i / sum(r) of its class's new rows. Where no row of a class has such
    a neighbour, the shares are equal and `diagnostics.uniform` says so.
    """
    positive(k=k)
    asking = growing(pool, wanted)
    scores = foreigners(pool, nearest(pool, asking, k))
    partners = nearest(pool, asking, k, pool.labels)
    return interpolate(key, pool, wanted, capacity, scores, partners)


@portable
def borderline1(
    key: Key,
    pool: Pool,
    wanted: Int[Array, " classes"],
    *,
    capacity: int,
    k: Search = 5,
    m: Search = 10,
) -> SegmentPlan:
    """Plan SMOTE's points from the rows in danger alone (Han et al., 2005).

    A row is in danger if at least half, but not all, of its `m` nearest rows are of other classes.
    A class with no row in danger uses all its rows, and `diagnostics.uniform` says so.
    """
    positive(k=k, m=m)
    asking = growing(pool, wanted)
    danger = in_danger(pool, nearest(pool, asking, m))
    partners = nearest(pool, asking, k, pool.labels)
    return interpolate(key, pool, wanted, capacity, danger, partners)


@portable
def borderline2(
    key: Key,
    pool: Pool,
    wanted: Int[Array, " classes"],
    *,
    capacity: int,
    k: Search = 5,
    m: Search = 10,
) -> SegmentPlan:
    """Plan as `borderline1` does, with partners from the `k` nearest rows of any class.

    Toward a partner of another class the new row stays nearer to its parent (Han et al., 2005):
    w is multiplied by a draw from U(0, 0.5), as it is in imbalanced-learn.
    """
    positive(k=k, m=m)
    asking = growing(pool, wanted)
    if callable(k) or callable(m):
        partners, judges = nearest(pool, asking, k), nearest(pool, asking, m)
    else:
        neighbors = nearest(pool, asking, max(k, m))
        partners, judges = neighbors[:, :k], neighbors[:, :m]
    return interpolate(key, pool, wanted, capacity, in_danger(pool, judges), partners)


def nearest(
    pool: Pool, asking: Bool[Array, " n"], k: Search, groups: Int[Array, " n"] | None = None
) -> Int[Array, "n k"]:
    """Each asking row's nearest rows in its group, or among all real rows; -1 where none is."""
    groups = pool.labels.clip(max=0) if groups is None else groups
    if callable(k):
        return k(pool.rows, groups, asking)
    return within_groups(pool.rows, groups, asking, k)


def foreigners(pool: Pool, neighbors: Int[Array, "n k"]) -> Int[Array, " n"]:
    """How many of each row's neighbours are of another class."""
    return _count(pool, neighbors)[0]


def in_danger(pool: Pool, neighbors: Int[Array, "n m"]) -> Bool[Array, " n"]:
    """Whether at least half, but not all, of each row's neighbours are of another class."""
    others, found = _count(pool, neighbors)
    return (2 * others >= found) & (others < found)


def _count(pool: Pool, neighbors: Int[Array, "n k"]) -> tuple[Array, Array]:
    asked = neighbors[:, 0] >= 0
    neighbors, own = compress(asked, neighbors), compress(asked, pool.labels)
    others = (neighbors >= 0) & (pool.labels[neighbors] != own[:, None])
    return expand(asked, others.sum(axis=1), 0), expand(asked, (neighbors >= 0).sum(axis=1), 0)


def interpolate(
    key: Key,
    pool: Pool,
    wanted: Int[Array, " classes"],
    capacity: int,
    scores: Int[Array, " n"] | None,
    neighbors: Int[Array, "n k"],
) -> SegmentPlan:
    """Choose parents by their scores, and for each new row a partner among the neighbours."""
    xp, (parent_key, segment_key) = namespace(key), split(key)
    plan = allocate(parent_key, pool, wanted, capacity, scores)
    used, k = plan.diagnostics.shares > 0, neighbors.shape[1]
    found = expand(used, (compress(used, neighbors) >= 0).sum(axis=1), k)
    parents = compress(plan.synthetic, plan.parents)
    choices, fractions = uniform(segment_key, plan.synthetic, 2).T
    choices = choices * found[parents]
    partners = neighbors.ravel()[parents * k + choices.astype(int)]
    partners = xp.where(partners < 0, parents, partners)
    # What is left of a choice after its whole part is itself uniform, and independent of it.
    foreign = pool.labels[partners] != pool.labels[parents]
    fractions = xp.where(foreign, fractions * (choices - xp.floor(choices)) / 2, fractions)
    short = per_class(compress(used, pool.labels), len(wanted), compress(used, found < k)) > 0
    return plan.extended(
        SegmentPlan,
        partners=expand(plan.synthetic, partners, plan.parents),
        fractions=expand(plan.synthetic, fractions.astype("float32"), 0),
        diagnostics=plan.diagnostics._replace(few_neighbors=short),
    )
