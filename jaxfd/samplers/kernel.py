"""KDE-ADASYN: real rows plus Gaussian noise that scales with each class's spread."""

from dataclasses import dataclass

import jax
from jaxtyping import Float, Int

from jaxfd.samplers.allocation import allocate, growing
from jaxfd.samplers.arrays import Array, Key, along_rows, namespace
from jaxfd.samplers.checks import compiled, positive
from jaxfd.samplers.interpolation import foreigners, nearest
from jaxfd.samplers.plan import Plan, Pool, take


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class KernelPlan(Plan):
    """A new row is its parent plus noise keyed by its index, of its class's `bandwidths`."""

    bandwidths: Float[Array, "classes channels"]
    key: jax.Array

    def row(self, pool: Pool, i: Array) -> Array:
        parent = take(pool, self.parents[i])
        noise = jax.random.normal(jax.random.fold_in(self.key, i), parent.shape)
        bandwidth = self.synthetic[i] * self.bandwidths[self.labels[i]]
        return parent + along_rows(bandwidth, parent) * noise


@compiled
def kde_adasyn(
    key: Key,
    pool: Pool,
    wanted: Int[Array, " classes"],
    *,
    capacity: int,
    k: int = 5,
    bandwidth: float = 0.1,
) -> KernelPlan:
    """Plan draws from each class's kernel density, weighted as in ADASYN (KAMS, Eqs. 1 to 6)."""
    positive(k=k)
    scores = foreigners(pool, nearest(pool, growing(pool, wanted), k))
    plan, _ = allocate(key, pool, wanted, capacity, scores)
    return plan.extended(KernelPlan, bandwidths=bandwidth * spreads(pool, len(wanted)), key=key)


def spreads(pool: Pool, classes: int) -> Float[Array, "classes channels"]:
    """Each class's standard deviation, for each entry of a row's first axis."""
    xp = namespace(pool.rows, pool.labels)
    rows = pool.rows.reshape(*pool.rows.shape[:2], -1)
    members = pool.labels == xp.arange(classes)[:, None]
    average = members / xp.maximum(members.sum(axis=1, keepdims=True), 1)
    means = rows.mean(axis=2)
    between = (means - (average @ means)[pool.labels]) ** 2
    return xp.sqrt(average @ (rows.var(axis=2) + between))
