"""The controls that a synthetic sampler has to beat. None of them invents a value."""

from dataclasses import dataclass, replace

import jax
import jax.numpy as jnp
from jaxtyping import Int

from jaxfd.errors import InputError
from jaxfd.samplers.allocation import allocate, class_counts
from jaxfd.arrays import Array, Key, namespace
from jaxfd.samplers.checks import portable
from jaxfd.samplers.plan import Diagnostics, Plan, Pool, take


@portable
def none(key: Key, pool: Pool, wanted: Int[Array, " classes"], *, capacity: int) -> Plan:
    """Plan the real rows alone, whatever is wanted."""
    xp = namespace(key)
    slots, real = xp.arange(capacity), xp.sum(pool.labels >= 0)
    parents = xp.where(slots < real, slots, -1)
    no = xp.zeros(len(wanted), bool)
    return Plan(
        labels=xp.where(slots < real, pool.labels[parents], -1),
        weights=(slots < real).astype("float32"),
        parents=parents,
        partners=parents,
        synthetic=xp.zeros(capacity, bool),
        diagnostics=Diagnostics(
            xp.zeros(len(pool.labels)), no, no, no, xp.maximum(real - capacity, 0)
        ),
    )


@portable
def class_weights(key: Key, pool: Pool, wanted: Int[Array, " classes"], *, capacity: int) -> Plan:
    """Plan the real rows, weighted so that each class counts as if it had `wanted` rows.

    weight_c = (wanted_c / n_c) * (sum of n / sum of wanted), so the mean weight is one.
    """
    plan = none(key, pool, wanted, capacity=capacity)
    counts = class_counts(pool, len(wanted))
    weights = wanted / namespace(key).maximum(counts, 1) * (counts.sum() / wanted.sum())
    return replace(plan, weights=plan.weights * weights[plan.labels])


@portable
def duplicate(key: Key, pool: Pool, wanted: Int[Array, " classes"], *, capacity: int) -> Plan:
    """Plan random oversampling: copies of real rows, each row used equally often, to within one."""
    return allocate(key, pool, wanted, capacity)[0]


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class CropPlan(Plan):
    """Row i starts `offsets[i]` samples into its parent, and runs on into its partner."""

    offsets: Int[Array, " capacity"]

    def row(self, pool: Pool, i: Array) -> Array:
        length = pool.rows.shape[-1]
        tail = take(pool, self.partners[i])[..., length - pool.hop :]
        signal = jnp.concatenate([take(pool, self.parents[i]), tail], axis=-1)
        return jax.lax.dynamic_slice_in_dim(signal, self.offsets[i], length, axis=-1)


@portable
def crops(key: Key, pool: Pool, wanted: Int[Array, " classes"], *, capacity: int) -> CropPlan:
    """Plan windows of the real signal at fresh offsets, between a row and its successor.

    x_new = signal[start + offset : start + offset + length],  offset ~ U{1, ..., hop - 1}

    No sample outside the pool's rows is used. A class with no successor at all is repeated.
    """
    if pool.successors is None or not 0 < pool.hop <= pool.rows.shape[-1]:
        raise InputError(
            "The crops sampler needs windows that overlap or touch: a pool with successors, and "
            f"a hop from 1 to the window's {pool.rows.shape[-1]} samples, not {pool.hop}."
        )
    xp = namespace(key)
    plan, draws = allocate(key, pool, wanted, capacity, pool.successors >= 0)
    successors = pool.successors[plan.parents]
    moved = plan.synthetic & (successors >= 0)
    return plan.extended(
        CropPlan,
        partners=xp.where(moved, successors, plan.parents),
        offsets=moved * (1 + (draws[:, 0] * (pool.hop - 1)).astype(int)),
    )
