"""An LSTM for each class that learns its signal sample by sample, and then continues it."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.scipy.linalg import toeplitz
from jax.scipy.stats import norm
from jaxtyping import Array, Float, Int

from jaxfd.errors import InputError
from jaxfd.samplers.allocation import allocate
from jaxfd.samplers.checks import compiled, positive
from jaxfd.samplers.fitting import Dense, among, dense_layers, minimise
from jaxfd.samplers.moments import moments
from jaxfd.samplers.plan import Pool
from jaxfd.samplers.wrappers import StoredPlan

UNITS = 32
BATCH = 16
DROPOUT = 0.2
LAGS = 32  # past samples that each step reads
BLOCK = 32  # rows generated together
LIMIT = 20.0  # standard deviations that a generated sample may reach

State = tuple[Array, Array]  # a layer's cell and output


class Linear(NamedTuple):
    """A linear predictor of the next sample, which the LSTM corrects."""

    taps: Float[Array, "channel lag"]
    error: Float[Array, " channel"]  # its standard deviation


@compiled
def lstm(
    key: Array,
    pool: Pool,
    wanted: Int[Array, " classes"],
    *,
    capacity: int,
    steps: int = 600,
    context: int = 64,
    learning_rate: float = 5e-3,
) -> StoredPlan:
    """Train an LSTM on each class that grows, and plan continuations of its rows (TFFO-CNN, §4).

    x_t ~ N(mean_t, std_t²),  (mean_t - a·x_<t, log std_t) = LSTM(x_<t)

    Two layers of 32 units train for `steps` batches of 16 stretches, `context` samples long, by
    maximum likelihood. A new row is the `length` samples that follow its parent's last stretch.
    Samples are drawn, because feeding back the mean alone dies away to a constant or a tone. The
    network corrects a linear predictor, without which it needs far longer to learn the spectrum.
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
    scaled = scaled.astype(float)  # as the weights are, also with 64 bits enabled
    plan = allocate(plan_key, pool, wanted, capacity)
    shapes = [(channels * LAGS, 4 * UNITS), *[(UNITS, 4 * UNITS)] * 3, (UNITS, 2 * channels)]

    def fill_class(label: Array, stored: Array) -> Array:
        linear = _yule_walker(scaled, pool.labels == label)

        def stretch(draws: Array) -> Array:
            row, start = among(pool.labels == label, draws[0]), draws[1] * (length - span + 1)
            return jax.lax.dynamic_slice_in_dim(scaled[row], start.astype(int), span, axis=1)

        def loss(layers: list[Dense], key: Array) -> Array:
            draws = jax.random.uniform(key, (BATCH, 2 + UNITS))
            kept = (draws[:, 2:] >= DROPOUT) / (1 - DROPOUT)
            return _surprise(layers, linear, jax.vmap(stretch)(draws), kept)

        new = plan.synthetic & (plan.labels == label)  # consecutive slots
        layers = dense_layers(weight_key, *shapes)
        layers = minimise(loss, train_key, layers, steps * new.any(), learning_rate)

        def fill_block(block: Array, stored: Array) -> Array:
            turns = block * BLOCK + jnp.arange(BLOCK)
            slots = jnp.where(turns < new.sum(), new.argmax() + turns, capacity)
            block_key = jax.random.fold_in(noise_key, slots[0])
            noise = jax.random.normal(block_key, (length, BLOCK, channels))
            rows = _continue(layers, linear, scaled[plan.parents[slots], :, -span:], noise)
            return stored.at[slots].set(centres[label] + spreads[label] * rows, mode="drop")

        return jax.lax.fori_loop(0, -(-new.sum() // BLOCK), fill_block, stored)

    stored = jnp.zeros((capacity, channels, length), scaled.dtype)
    stored = jax.lax.fori_loop(0, len(wanted), fill_class, stored)
    return plan.extended(StoredPlan, stored=stored)


def _cell(recurrent: Dense, state: State, drive: Array) -> tuple[State, Array]:
    """One step of an LSTM layer, given its input's part of the gates."""
    keep, admit, emit, news = jnp.split(drive + recurrent(state[1]), 4, axis=-1)
    cell = jax.nn.sigmoid(keep) * state[0] + jax.nn.sigmoid(admit) * jnp.tanh(news)
    output = jax.nn.sigmoid(emit) * jnp.tanh(cell)
    return (cell, output), output


def _read(layers: list[Dense], pasts: Array, kept: Array | float = 1) -> tuple[list[State], Array]:
    """Run both layers over known signals, and return their last states and every output."""
    x, states = pasts.reshape(*pasts.shape[:2], -1), []
    rest = (jnp.zeros((x.shape[1], UNITS), x.dtype),) * 2
    for (inward, recurrent), mask in zip((layers[:2], layers[2:4]), (kept, 1), strict=True):
        state, x = jax.lax.scan(partial(_cell, recurrent), rest, inward(x))
        x *= mask
        states.append(state)
    return states, x


def _pasts(signals: Float[Array, "batch channel time"]) -> Float[Array, "step batch channel lag"]:
    """The samples that come before each one from number LAGS on."""
    lags = jnp.arange(signals.shape[2] - LAGS)[:, None] + jnp.arange(LAGS)
    return signals[:, :, lags].transpose(2, 0, 1, 3)


def _predict(head: Dense, linear: Linear, output: Array, past: Array) -> tuple[Array, Array]:
    """The mean and standard deviation of the next sample."""
    correction, log_spread = jnp.split(head(output), 2, axis=-1)
    mean = (past * linear.taps).sum(axis=-1) + linear.error * correction
    return mean, linear.error * jnp.exp(log_spread)


def _surprise(layers: list[Dense], linear: Linear, signals: Array, kept: Array) -> Array:
    """The negative log-likelihood of each sample given those before it."""
    pasts = _pasts(signals)
    mean, spread = _predict(layers[4], linear, _read(layers, pasts, kept)[1], pasts)
    return -norm.logpdf(signals[:, :, LAGS:].transpose(2, 0, 1), mean, spread).mean()


def _continue(layers: list[Dense], linear: Linear, signals: Array, noise: Array) -> Array:
    """Draw a further sample of each signal for each step of `noise`, [time, batch, channel]."""

    def advance(carry: tuple[list[State], Array], draw: Array) -> tuple[tuple, Array]:
        (first, second), past = carry
        first, x = _cell(layers[1], first, layers[0](past.reshape(len(past), -1)))
        second, x = _cell(layers[3], second, layers[2](x))
        mean, spread = _predict(layers[4], linear, x, past)
        sample = jnp.clip(mean + spread * draw, -LIMIT, LIMIT)
        return ([first, second], jnp.dstack([past[:, :, 1:], sample])), sample

    start = _read(layers, _pasts(signals))[0], signals[:, :, -LAGS:]
    return jax.lax.scan(advance, start, noise)[1].transpose(1, 2, 0)


def _yule_walker(signals: Float[Array, "n channel time"], used: Array) -> Linear:
    """The best linear predictor of each channel of the `used` signals, which is always stable."""
    length = signals.shape[2]
    power = jnp.abs(jnp.fft.rfft(signals, 2 * length)) ** 2
    mean_power = jnp.average(power, axis=0, weights=used + 1e-30)

    def solve(covariance: Array) -> Linear:
        floor = 1e-4 * jnp.eye(LAGS)  # keeps a pure tone, or silence, solvable
        taps = jnp.linalg.solve(toeplitz(covariance[:LAGS]) + floor, covariance[LAGS:0:-1])
        return Linear(
            taps, jnp.sqrt(jnp.maximum(covariance[0] - taps @ covariance[LAGS:0:-1], 1e-6))
        )

    return jax.vmap(solve)(jnp.fft.irfft(mean_power) / length)
