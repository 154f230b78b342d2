"""Training as pure functions. A learner is `init`, `advance` and `predict`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Int, PRNGKeyArray

from jaxfd.compilation import light_jit

Params = Any
Row = Callable[[Int[Array, ""]], Array]


class TrainingSet(NamedTuple):
    """Examples that are built when asked for. Rows of weight zero are never used.

    `row` is a `jax.tree_util.Partial`, so that the arrays it reads can pass through `jit`.
    `support` is the real signal behind each class, in windows that do not overlap.
    """

    row: Row
    labels: Int[Array, " capacity"]
    weights: Float[Array, " capacity"]
    support: Float[ArrayLike, " classes"] | None = None

    @classmethod
    def of(cls, rows: Array, labels: Array, weights: Array) -> "TrainingSet":
        """A training set whose rows already exist."""
        return cls(jax.tree_util.Partial(take, rows), labels, weights)


class Schedule(NamedTuple):
    """Traced values, so that changing them compiles nothing."""

    steps: Int[ArrayLike, ""]
    learning_rate: Float[ArrayLike, ""]
    decay: Float[ArrayLike, ""] = 1.0  # the share of the rate that a cosine takes off by the end
    warmup: Float[ArrayLike, ""] = 0.0  # the share of the steps over which the rate rises
    label_smoothing: Float[ArrayLike, ""] = 0.0  # the share of each target spread over all classes


class State(NamedTuple):
    params: Params
    optimiser: Any
    step: Int[Array, ""]
    total_loss: Float[Array, ""]  # summed over the steps since it was last set to zero


def take(rows: Array, index: Array) -> Array:
    return rows[index]


@jax.jit
def build_row(row: Row, index: ArrayLike) -> Array:
    return row(jnp.asarray(index))


@dataclass(frozen=True)
class ClosedForm:
    """A model with `fit` and `logits`, which advances once."""

    model: Any

    jit = staticmethod(light_jit)

    def init(self, key: PRNGKeyArray, shape: tuple[int, ...]) -> State:
        return State(None, None, jnp.int32(0), jnp.float32(0))

    def advance(
        self, key: PRNGKeyArray, state: State, data: TrainingSet, schedule: Schedule, stop: Any
    ) -> State:
        rows = jax.vmap(data.row)(jnp.arange(len(data.labels)))
        params = self.model.fit(rows, jnp.maximum(data.labels, 0), data.weights, data.support)
        return state._replace(params=params, step=jnp.int32(stop))

    def predict(self, params: Params, row: Row, indices: Array) -> Float[Array, "n classes"]:
        return jax.vmap(lambda index: self.model.logits(params, row(index)))(indices)
