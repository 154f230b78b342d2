"""What a sampler takes, a pool of real rows, and what it returns, a plan of the training set."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
from jaxtyping import Bool, Float, Int, Shaped

from jaxfd.arrays import Array, namespace

P = TypeVar("P", bound="Plan")


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Pool:
    """Real rows of any shape, with labels from 0. Padding has the label -1 and comes last.

    Samplers of waveforms, whose rows are [channel, length], also need `successors`: the row that
    starts `hop` samples after each row in the same signal, or -1.
    """

    rows: Shaped[Array, "n ..."]
    labels: Int[Array, " n"]
    successors: Int[Array, " n"] | None = None
    hop: int = field(default=0, metadata={"static": True})


class Diagnostics(NamedTuple):
    """How a plan came about, and where it had to make do."""

    shares: Float[Array, " n"]  # each row's part in its class's new rows; ADASYN's r̂
    uniform: Bool[Array, " classes"]  # no row stood out as a parent, so all were used alike
    single: Bool[Array, " classes"]  # the class grew from one row, repeated or perturbed
    few_neighbors: Bool[Array, " classes"]  # fewer than k partners existed; those were used
    dropped: Int[Array, ""]  # rows that did not fit in `capacity`, which `jit` cannot refuse


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Plan:
    """A training set that is not built yet: the real rows in order, the new ones, then padding.

    `parents` and `partners` index the pool. A real row is its own parent, and a row made from one
    row has its parent as partner. Both are -1 for padding and for rows that no one row made.
    In this base class a new row is a copy of its parent.
    """

    labels: Int[Array, " capacity"]  # -1 for padding
    weights: Float[Array, " capacity"]  # in the loss; zero for padding
    parents: Int[Array, " capacity"]
    partners: Int[Array, " capacity"]
    synthetic: Bool[Array, " capacity"]
    diagnostics: Diagnostics

    def row(self, pool: Pool, i: Array) -> Array:
        """Build row `i`. Padding gives finite values that mean nothing."""
        return take(pool, self.parents[i])

    def rows(self, pool: Pool) -> Shaped[Array, "capacity ..."]:
        """Build every row at once, padding included."""
        return _every_row(self, pool)

    def extended(self, kind: type[P], **fields: Any) -> P:
        """This plan as a subclass, with `fields` added or replaced."""
        return kind(**{**vars(self), **fields})


def take(pool: Pool, indices: Array) -> Array:
    """The pool's rows at `indices`, which may be traced even if the rows are NumPy's."""
    if namespace(pool.rows, indices) is jnp:
        return jnp.asarray(pool.rows)[indices]
    return pool.rows.take(indices, axis=0)


@jax.jit
def _every_row(plan: Plan, pool: Pool) -> jax.Array:
    return jax.vmap(lambda i: plan.row(pool, i))(jnp.arange(len(plan.labels)))
