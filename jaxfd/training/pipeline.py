"""The path from windows to a training set, and from windows to logits.

Every size that reaches the compiler is rounded up from the run's own numbers. Seeds and imbalance
settings therefore share compilations, and no run's arithmetic depends on the runs beside it.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.tree_util import Partial
from jaxtyping import Array, Float, Int

from jaxfd.compilation import light_jit
from jaxfd.data.windows import Windows
from jaxfd.features.noise import add_noise
from jaxfd.samplers import Plan, Pool, Sampler
from jaxfd.training.learners import ClosedForm, Params, Row, TrainingSet, take
from jaxfd.training.seeds import key_for, rng_for

Options = tuple[tuple[str, Any], ...]

TABLE_BYTES = 256 * 2**20  # a larger training set is built batch by batch
PREDICTED_AT_ONCE = 64
_SMALLEST = 256  # capacity, in rows


@dataclass(frozen=True)
class Bound:
    """A `functools.partial` that equals its twin, so that `jit` compiles the pair once."""

    function: Callable
    options: Options = ()
    last: tuple = ()  # arguments that follow the caller's

    def __call__(self, *args: Any) -> Any:
        return self.function(*args, *self.last, **dict(self.options))


AS_GIVEN = Bound(jnp.asarray)  # the feature of rows that are features already


@dataclass(frozen=True)
class Pipeline:
    """What a run is made of.

    Attributes:
        feature: one window in, one example out.
        sampler: how new rows are made, with its `sampler_options`.
        target: how many, as class counts in and class counts out.
        features_first: whether the sampler works on features (TFFO) or on waveforms (KAMS).
        learner: a `Network` or a `ClosedForm`.
        hop: the distance between neighbouring windows.
    """

    feature: Bound
    sampler: Sampler
    sampler_options: Options
    target: Bound
    features_first: bool
    learner: Any
    hop: int

    def wanted(self, counts: Int[np.ndarray, " classes"]) -> Int[np.ndarray, " classes"]:
        return np.asarray(self.target(counts), np.int32)

    def capacities(self, counts: Int[np.ndarray, " classes"]) -> tuple[int, int]:
        """Room for the real rows, and for the whole training set."""
        wanted = self.wanted(counts)
        # Padding costs a network nothing, so it gets room for any imbalance with this majority.
        is_solved = isinstance(self.learner, ClosedForm)
        capacity = _round_up(wanted.sum() if is_solved else len(wanted) * wanted.max())
        # Rows of features may be images, too large to double for the sake of a compilation.
        snug = _SMALLEST * math.ceil(counts.sum() / _SMALLEST)
        return snug if self.features_first else _round_up(counts.sum()), capacity


def prepare(seed: int, pipeline: Pipeline, windows: Windows) -> tuple[TrainingSet, Plan]:
    """Oversample training windows and extract their features, in the pipeline's order."""
    counts = np.bincount(windows.labels, minlength=pipeline.learner.model.classes)
    room, capacity = pipeline.capacities(counts)
    rows: Any = jax.device_put(_pad(windows.rows, room, 0))
    if pipeline.features_first:
        rows = _extract(pipeline.feature, rows, len(windows.rows))
    labels, successors = (
        _pad(np.asarray(numbers, np.int32), room, -1)
        for numbers in (windows.labels, windows.successors(pipeline.hop))
    )
    pool = Pool(rows, labels, successors, pipeline.hop)
    plan = _plan(seed, pipeline, pool, pipeline.wanted(counts), capacity)

    row: Row = Partial(_planned, plan, pool)
    if not pipeline.features_first:
        row = _then(pipeline.feature, row)
    shape = feature_shape(pipeline.feature, windows.rows.shape[1:])
    if isinstance(pipeline.learner, ClosedForm) or 4 * capacity * math.prod(shape) <= TABLE_BYTES:
        row = Partial(take, tabulate(row, int(np.sum(np.asarray(plan.labels) >= 0)), capacity))
    return TrainingSet(row, plan.labels, plan.weights, windows.support(len(counts))), plan


def featured(feature: Bound, windows: Windows) -> Windows:
    """The windows with features for rows, which `predict` then takes `AS_GIVEN`."""
    count = len(windows.rows)
    rows = _extract(feature, _pad(windows.rows, _round_up(count), 0), count)
    return windows._replace(rows=np.asarray(rows)[:count])


def try_sampler(pipeline: Pipeline, counts: np.ndarray, window: tuple[int, ...]) -> None:
    """Trace the sampler without running it, so that it refuses bad options before training."""
    room, capacity = pipeline.capacities(counts)
    shape = feature_shape(pipeline.feature, window) if pipeline.features_first else window
    numbers: Any = jax.ShapeDtypeStruct((room,), np.int32)
    rows: Any = jax.ShapeDtypeStruct((room, *shape), np.float32)
    plan = partial(pipeline.sampler.plan, capacity=capacity, **dict(pipeline.sampler_options))
    pool = Pool(rows, numbers, numbers, pipeline.hop)
    jax.eval_shape(plan, key_for(0, "sampler"), pool, pipeline.wanted(counts))


def predict(
    feature: Bound, learner: Any, params: Params, windows: Float[np.ndarray, "n channel length"]
) -> Float[np.ndarray, "n classes"]:
    """The logits of raw windows. Any number of them shares one compilation."""
    logits = _predictor(feature, learner)
    blocks = [logits(params, block) for block in _blocks(windows)]
    return np.concatenate(jax.device_get(blocks))[: len(windows)]


def with_noise(seed: int, windows: Windows, snr_db: float) -> Windows:
    """Add noise to each recording's windows, relative to their mean power."""
    _, owners = np.unique(windows.recordings, return_inverse=True)
    variances = windows.rows.var(-1)
    power = np.stack([np.bincount(owners, column) for column in variances.T], 1)
    power = (power / np.bincount(owners)[:, None])[owners].astype(np.float32)
    # Wrapping keeps positions within 32 bits, and repeats the noise only after hours.
    starts = windows.starts % 2**30
    parts = map(_blocks, (windows.rows, windows.recordings, starts, power))
    key = key_for(seed, "noise")
    noisy = [_noisy(key, float(snr_db), *block) for block in zip(*parts, strict=True)]
    return windows._replace(rows=np.concatenate(jax.device_get(noisy))[: len(owners)])


@cache
def feature_shape(feature: Bound, window: tuple[int, ...]) -> tuple[int, ...]:
    return jax.eval_shape(feature, jax.ShapeDtypeStruct(window, np.float32)).shape


def tabulate(row: Row, count: int, capacity: int) -> Float[Array, "capacity ..."]:
    """Build the first `count` rows, a few at a time, and leave the rest zero."""
    return _tabulator()(row, count, capacity)


@cache
def _tabulator() -> Callable:
    """Made on first use, since choosing the compiler's options starts the back end."""
    return light_jit(_tabulate, static_argnames="capacity")


def _tabulate(row: Row, count: int, capacity: int) -> Array:
    row = jax.jit(row)  # traced once, for its shape and its values
    shape = jax.eval_shape(row, jnp.int32(0)).shape
    block = math.gcd(capacity, 16) if math.prod(shape) < 2**15 else 1

    def fill(number: Array, table: Array) -> Array:
        indices = number * block + jnp.arange(block)
        rows = jax.vmap(lambda i: jnp.where(i < count, row(i), 0))(indices)
        return jax.lax.dynamic_update_slice_in_dim(table, rows.astype(table.dtype), indices[0], 0)

    return jax.lax.fori_loop(0, -(-count // block), fill, jnp.zeros((capacity, *shape)))


def _plan(seed: int, pipeline: Pipeline, pool: Pool, wanted: np.ndarray, capacity: int) -> Plan:
    """With a NumPy generator a sampler plans on the host, in less time than it takes to compile."""
    sampler = pipeline.sampler
    key = (rng_for if sampler.takes_generator else key_for)(seed, "sampler")
    plan = sampler.plan(key, pool, wanted, capacity=capacity, **dict(pipeline.sampler_options))
    return jax.device_put(plan)


@cache
def _predictor(feature: Bound, learner: Any) -> Callable:
    def logits(params: Params, windows: Array) -> Array:
        indices = jnp.arange(len(windows))
        return learner.predict(params, lambda index: feature(windows[index]), indices)

    return learner.jit(logits)


@jax.jit
@partial(jax.vmap, in_axes=(None, None, 0, 0, 0, 0))
def _noisy(
    key: Array, snr_db: Array, window: Array, owner: Array, start: Array, power: Array
) -> Array:
    return add_noise(jax.random.fold_in(key, owner), window, snr_db, start=start, power=power)


def _extract(feature: Bound, rows: Any, count: int) -> Array:
    return tabulate(_then(feature, Partial(take, rows)), count, len(rows))


def _then(feature: Bound, row: Row) -> Row:
    return Partial(Bound(_featured, last=(feature,)), row)


def _featured(row: Row, index: Array, feature: Bound) -> Array:
    return feature(row(index))


def _planned(plan: Plan, pool: Pool, index: Array) -> Array:
    return plan.row(pool, index)


def _round_up(size: int) -> int:
    return max(_SMALLEST, 2 ** math.ceil(math.log2(size)))


def _pad(array: np.ndarray, size: int, value: Any) -> np.ndarray:
    if len(array) == size:
        return array
    padded = np.full((size, *array.shape[1:]), value, array.dtype)
    padded[: len(array)] = array
    return padded


def _blocks(array: np.ndarray) -> Iterator[np.ndarray]:
    for start in range(0, len(array), PREDICTED_AT_ONCE):
        yield _pad(array[start : start + PREDICTED_AT_ONCE], PREDICTED_AT_ONCE, 0)
