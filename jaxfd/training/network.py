"""The learner for Flax networks, and a whole training run as a pure function of a key."""

from dataclasses import dataclass

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, ArrayLike, Float, Int, PRNGKeyArray

from jaxfd.compilation import tuned_jit
from jaxfd.models.batching import batch_gradient, batch_logits, initial_params
from jaxfd.training.learners import Params, Row, Schedule, State, TrainingSet

_ADAM = optax.scale_by_adam(b2=0.99)  # the usual 0.999 would remember all of a short run


@dataclass(frozen=True)
class Network:
    """A Flax module trained by Adam on cross-entropy.

    `sequential` takes the examples of a batch one at a time, which is fastest on a CPU.
    """

    model: nn.Module
    batch_size: int = 32
    sequential: bool = True

    jit = staticmethod(tuned_jit)

    def init(self, key: PRNGKeyArray, shape: tuple[int, ...]) -> State:
        params = initial_params(self.model, key, shape)
        return State(params, _ADAM.init(params), jnp.int32(0), jnp.float32(0))

    def advance(
        self,
        key: PRNGKeyArray,
        state: State,
        data: TrainingSet,
        schedule: Schedule,
        stop: Int[ArrayLike, ""],
    ) -> State:
        """Train up to step `stop`. A step depends on its number alone, so pauses are harmless."""
        size = jnp.count_nonzero(data.weights)
        usable = jnp.argsort(data.weights == 0)

        def step(state: State) -> State:
            batch_key, dropout_key = jax.random.split(jax.random.fold_in(key, state.step))
            draw = jax.random.uniform(batch_key, (self.batch_size,))
            batch = usable[jnp.minimum((draw * size).astype(jnp.int32), size - 1)]
            loss, gradient = batch_gradient(
                self.model,
                state.params,
                dropout_key,
                data.row,
                batch,
                data.labels[batch],
                data.weights[batch],
                sequential=self.sequential,
                smoothing=schedule.label_smoothing,
            )
            direction, optimiser = _ADAM.update(gradient, state.optimiser)
            decayed = schedule.decay * jnp.sin(jnp.pi / 2 * state.step / schedule.steps) ** 2
            risen = jnp.minimum(1, (state.step + 1) / (schedule.warmup * schedule.steps + 1))
            rate = schedule.learning_rate * risen * (1 - decayed)
            params = jax.tree.map(lambda p, d: p - rate * d, state.params, direction)
            return State(params, optimiser, state.step + 1, state.total_loss + loss)

        return jax.lax.while_loop(lambda state: state.step < stop, step, state)

    def predict(self, params: Params, row: Row, indices: Array) -> Float[Array, "n classes"]:
        return batch_logits(self.model, params, row, indices, sequential=self.sequential)


def train(key: PRNGKeyArray, network: Network, data: TrainingSet, schedule: Schedule) -> Params:
    """Train a network from scratch. `vmap` it over keys for seeds, or over data or schedules.

    >>> from jaxfd.models import MobileNetSE
    >>> rows = jax.random.normal(jax.random.key(0), (8, 1, 32))
    >>> data = TrainingSet.of(rows, jnp.arange(8) % 2, jnp.ones(8))
    >>> network = Network(MobileNetSE(classes=2), batch_size=4)
    >>> run = jax.vmap(lambda key: train(key, network, data, Schedule(5, 0.01)))
    >>> params = jax.jit(run)(jax.random.split(jax.random.key(1), 3))
    >>> {len(leaf) for leaf in jax.tree.leaves(params)}
    {3}
    """
    weights_key, batch_key = jax.random.split(key)
    state = network.init(weights_key, jax.eval_shape(data.row, 0).shape)
    return network.advance(batch_key, state, data, schedule, schedule.steps).params
