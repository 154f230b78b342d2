"""The controls that a synthetic sampler has to beat. None of them invents a value."""

from dataclasses import dataclass, replace

import jax
import jax.numpy as jnp
from jaxtyping import Int

from jaxfd.arrays import Array, Key, expand, namespace, per_class, split, uniform
from jaxfd.errors import InputError
from jaxfd.samplers.allocation import allocate, real_rows
from jaxfd.samplers.checks import portable
from jaxfd.samplers.plan import Plan, Pool, take


@portable
def none(key: Key, pool: Pool, wanted: Int[Array, " classes"], *, capacity: int) -> Plan:
    """Plan the real rows alone, whatever is wanted."""
    return real_rows(pool, len(wanted), capacity)


@portable
def class_weights(key: Key, pool: Pool, wanted: Int[Array, " classes"], *, capacity: int) -> Plan:
    """Plan the real rows, weighted so that each class counts as if it had `wanted` rows.

    weight_c = (wanted_c / n_c) * (sum of n / sum of wanted), so the mean weight is one.
    """
    plan = real_rows(pool, len(wanted), capacity)
    counts = per_class(pool.labels, len(wanted))
    weights = wanted / namespace(key).maximum(counts, 1) * (counts.sum() / wanted.sum())
    return replace(plan, weights=plan.weights * weights[plan.labels])


@portable
def duplicate(key: Key, pool: Pool, wanted: Int[Array, " classes"], *, capacity: int) -> Plan:
    """Plan random oversampling: copies of real rows, each row used equally often, to within one."""
    return allocate(key, pool, wanted, capacity)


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
    parent_key, offset_key = split(key)
    plan = allocate(parent_key, pool, wanted, capacity, pool.successors >= 0)
    successors = pool.successors[plan.parents]
    moved = plan.synthetic & (successors >= 0)
    offsets = 1 + (uniform(offset_key, moved, 1)[:, 0] * (pool.hop - 1)).astype(int)
    return plan.extended(
        CropPlan,
        partners=namespace(key).where(moved, successors, plan.parents),
        offsets=expand(moved, offsets, 0),
    )
