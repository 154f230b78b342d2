"""An LSTM for each class that learns its signal sample by sample, and then continues it."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from jaxfd.arrays import Key
from jaxfd.errors import InputError
from jaxfd.samplers.allocation import allocate
from jaxfd.samplers.checks import compiled, positive
from jaxfd.samplers.fitting import Dense, among, dense_layers, minimise
from jaxfd.samplers.moments import moments
from jaxfd.samplers.plan import Pool
from jaxfd.samplers.wrappers import StoredPlan

UNITS = 32
BATCH = 16
LAGS = 32  # past samples that each step reads
BLOCK = 32  # rows generated together
LIMIT = 20.0  # standard deviations that a generated sample may reach

State = tuple[Array, Array]  # a layer's cell and output


@compiled
def lstm(
    key: Key,
    pool: Pool,
    wanted: Int[Array, " classes"],
    *,
    capacity: int,
    steps: int = 600,
    context: int = 64,
    dropout: float = 0.2,
    learning_rate: float = 1e-2,
) -> StoredPlan:
    """Train an LSTM on each class that grows, and plan continuations of its rows (TFFO-CNN, §4).

    x_t ~ N(mean_t, std_t²),  (mean_t, log std_t) = LSTM(x_<t)

    Two layers of 32 units train for `steps` batches of 16 stretches, `context` samples long, by
    maximum likelihood. A new row is the `length` samples that follow its parent's last stretch.
    Samples are drawn, because feeding back the mean alone dies away to a constant or a tone.
    """
    positive(steps=steps, context=context)
    if pool.rows.ndim != 3 or pool.rows.shape[2] <= 2 * LAGS:
        raise InputError(
            f"The lstm sampler needs waveforms, [channel, more than {2 * LAGS} samples], "
            f"not rows of shape {list(pool.rows.shape[1:])}."
        )
    plan_key, weight_key, train_key, noise_key = jax.random.split(key, 4)
    _, channels, length = pool.rows.shape
    span = min(LAGS + context, length)
    centres, spreads = moments(pool, len(wanted), kept=1)
    scaled = (pool.rows - centres[pool.labels]) / jnp.where(spreads > 0, spreads, 1)[pool.labels]
    plan, _ = allocate(plan_key, pool, wanted, capacity)
    shapes = [(channels * LAGS, 4 * UNITS), *[(UNITS, 4 * UNITS)] * 3, (UNITS, 2 * channels)]

    def fill_class(label: Array, stored: Array) -> Array:
        def stretch(draws: Array) -> Array:
            row, start = among(pool.labels == label, draws[0]), draws[1] * (length - span + 1)
            return jax.lax.dynamic_slice_in_dim(scaled[row], start.astype(int), span, axis=1)

        def loss(layers: list[Dense], key: Array) -> Array:
            draws = jax.random.uniform(key, (BATCH, 2 + UNITS))
            kept = (draws[:, 2:] >= dropout) / (1 - dropout)
            return _surprise(layers, jax.vmap(stretch)(draws), kept)

        new = plan.synthetic & (plan.labels == label)  # consecutive slots
        layers = dense_layers(weight_key, *shapes)
        layers = minimise(loss, train_key, layers, steps * new.any(), learning_rate)

        def fill_block(block: Array, stored: Array) -> Array:
            turns = block * BLOCK + jnp.arange(BLOCK)
            slots = jnp.where(turns < new.sum(), new.argmax() + turns, capacity)
            block_key = jax.random.fold_in(noise_key, slots[0])
            noise = jax.random.normal(block_key, (length, BLOCK, channels))
            rows = _continue(layers, scaled[plan.parents[slots], :, -span:], noise)
            return stored.at[slots].set(centres[label] + spreads[label] * rows, mode="drop")

        return jax.lax.fori_loop(0, -(-new.sum() // BLOCK), fill_block, stored)

    stored = jnp.zeros((capacity, channels, length), scaled.dtype)
    stored = jax.lax.fori_loop(0, len(wanted), fill_class, stored)
    return plan.extended(StoredPlan, stored=stored, places=jnp.arange(capacity))


def _cell(recurrent: Dense, state: State, drive: Array) -> tuple[State, Array]:
    """One step of an LSTM layer, given its input's part of the gates."""
    keep, admit, emit, news = jnp.split(drive + recurrent(state[1]), 4, axis=-1)
    cell = jax.nn.sigmoid(keep) * state[0] + jax.nn.sigmoid(admit) * jnp.tanh(news)
    output = jax.nn.sigmoid(emit) * jnp.tanh(cell)
    return (cell, output), output


def _read(
    layers: list[Dense], signals: Float[Array, "batch channel time"], kept: Array | float = 1.0
) -> tuple[list[State], Float[Array, "step batch units"]]:
    """Run both layers over known signals, up to the step that predicts their last sample."""
    lags = jnp.arange(signals.shape[2] - LAGS)[:, None] + jnp.arange(LAGS)
    x = signals[:, :, lags].transpose(2, 0, 1, 3).reshape(len(lags), len(signals), -1)
    states, rest = [], (jnp.zeros((len(signals), UNITS), x.dtype),) * 2
    for (inward, recurrent), mask in zip((layers[:2], layers[2:4]), (kept, 1.0), strict=True):
        state, x = jax.lax.scan(jax.tree_util.Partial(_cell, recurrent), rest, inward(x))
        x *= mask
        states.append(state)
    return states, x


def _surprise(layers: list[Dense], signals: Array, kept: Array) -> Array:
    """The negative log-likelihood of each sample given those before it, less a constant."""
    mean, log_spread = jnp.split(layers[4](_read(layers, signals, kept)[1]), 2, axis=-1)
    errors = signals[:, :, LAGS:].transpose(2, 0, 1) - mean
    return jnp.mean(log_spread + (errors * jnp.exp(-log_spread)) ** 2 / 2)


def _continue(layers: list[Dense], signals: Array, noise: Array) -> Array:
    """Draw a further sample of each signal for each step of `noise`, [time, batch, channel]."""

    def advance(carry: tuple[list[State], Array], draw: Array) -> tuple[tuple, Array]:
        (first, second), past = carry
        first, x = _cell(layers[1], first, layers[0](past.reshape(len(past), -1)))
        second, x = _cell(layers[3], second, layers[2](x))
        mean, log_spread = jnp.split(layers[4](x), 2, axis=-1)
        sample = jnp.clip(mean + jnp.exp(log_spread) * draw, -LIMIT, LIMIT)
        return ([first, second], jnp.dstack([past[:, :, 1:], sample])), sample

    start = _read(layers, signals)[0], signals[:, :, -LAGS:]
    return jax.lax.scan(advance, start, noise)[1].transpose(1, 2, 0)
