"""Turn a user's own function or object into a sampler."""

import copy
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import xxhash
from jaxtyping import Float

from jaxfd.arrays import Array, Key, generator
from jaxfd.errors import InputError
from jaxfd.samplers.allocation import real_rows
from jaxfd.samplers.checks import check
from jaxfd.samplers.plan import Plan, Pool, take


class Sampler(NamedTuple):
    """A function that plans, and how a pipeline may call it."""

    plan: Callable[..., Plan]
    jittable: bool = True  # if not, it needs concrete arrays, outside `jit`
    on: Literal["waveforms", "features"] | None = None  # set if only one makes sense
    takes_generator: bool = True  # whether its key may be a NumPy Generator instead of JAX's


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class StoredPlan(Plan):
    """New rows that are built already: row i is `stored[i]`."""

    stored: Float[Array, "capacity ..."]

    def row(self, pool: Pool, i: Array) -> Array:
        new = jnp.asarray(self.stored)[i]
        return jnp.where(self.synthetic[i], new, take(pool, self.parents[i]))


def as_sampler(thing: Any) -> Sampler:
    """Wrap any of these as a `Sampler`:

    - a pure function `(key, pool, wanted, *, capacity, **options) -> Plan`;
    - a NumPy function `(rng, rows, labels, wanted, **options) -> (new_rows, new_labels)`;
    - an object with `fit_resample`, such as imbalanced-learn's. A copy of it gets flattened rows.
      Its `random_state` follows the key, and an oversampler whose `sampling_strategy` is "auto"
      gets `wanted`. Real rows that it removes get the weight zero.
    """
    if isinstance(thing, Sampler):
        return thing
    if hasattr(thing, "fit_resample") and not isinstance(thing, type):
        return Sampler(_from_estimator(thing), jittable=False)
    if not callable(thing) or isinstance(thing, type):
        raise InputError(
            f"A sampler is a function, or an instance with fit_resample; {thing!r} is neither."
        )
    if "capacity" in inspect.signature(thing).parameters:
        return Sampler(thing, takes_generator=False)
    return Sampler(_from_function(thing), jittable=False)


def _from_function(function: Callable) -> Callable[..., Plan]:
    def plan(key: Key, pool: Pool, wanted: Array, *, capacity: int, **options: Any) -> Plan:
        check(pool, wanted, capacity)
        rows, labels = _real(pool)
        result = function(generator(key), rows, labels, np.asarray(wanted), **options)
        if not isinstance(result, tuple | list) or len(result) != 2:
            raise InputError("A NumPy sampler must return the pair (new_rows, new_labels).")
        return _stored(pool, len(wanted), capacity, np.ones(len(rows)), *map(np.asarray, result))

    # Pipelines read a sampler's options, and their defaults, from its signature.
    own = list(inspect.signature(plan).parameters.values())[:4]
    options = list(inspect.signature(function).parameters.values())[4:]
    options = [option.replace(kind=max(option.kind, option.KEYWORD_ONLY)) for option in options]
    plan.__signature__ = inspect.Signature(own + options)  # type: ignore[attr-defined]
    return plan


def _from_estimator(template: Any) -> Callable[..., Plan]:
    def plan(key: Key, pool: Pool, wanted: Array, *, capacity: int) -> Plan:
        check(pool, wanted, capacity)
        rows, labels = _real(pool)
        estimator = copy.deepcopy(template)
        settings = estimator.get_params() if hasattr(estimator, "get_params") else {}
        seed = int(generator(key).integers(2**31))
        for name in settings:
            if name.endswith("random_state"):
                estimator.set_params(**{name: seed})
        oversamples = getattr(estimator, "_sampling_type", "") == "over-sampling"
        if oversamples and settings.get("sampling_strategy") == "auto":
            totals = {label: int(total) for label, total in enumerate(np.asarray(wanted)) if total}
            estimator.set_params(sampling_strategy=totals)
        result, result_labels = estimator.fit_resample(rows.reshape(len(rows), -1), labels)
        result = np.asarray(result, rows.dtype).reshape(-1, *rows.shape[1:])
        kept, new = _match(rows, labels, result, np.asarray(result_labels))
        return _stored(pool, len(wanted), capacity, kept, result[new], result_labels[new])

    return plan


def _real(pool: Pool) -> tuple[np.ndarray, np.ndarray]:
    """Read-only views of the real rows, as floats, and of their labels."""
    count = np.count_nonzero(np.asarray(pool.labels) >= 0)
    rows, labels = np.asarray(pool.rows)[:count], np.asarray(pool.labels)[:count]
    rows = rows.astype(np.result_type(rows, np.float32), copy=False)
    rows.flags.writeable = labels.flags.writeable = False
    return rows, labels


def _match(
    rows: np.ndarray, labels: np.ndarray, result: np.ndarray, result_labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Which real rows a resampled set kept, and which of its rows are new, whatever their order."""

    def identity(row: np.ndarray, label: int) -> tuple[bytes, int]:
        return xxhash.xxh3_128_digest(row.tobytes()), int(label)

    unmatched: dict[tuple[bytes, int], list[int]] = {}
    for i, (row, label) in enumerate(zip(rows, labels, strict=True)):
        unmatched.setdefault(identity(row, label), []).append(i)
    kept, new = np.zeros(len(rows), bool), np.ones(len(result), bool)
    for j, (row, label) in enumerate(zip(result, result_labels, strict=True)):
        if twins := unmatched.get(identity(row, label)):
            kept[twins.pop()], new[j] = True, False
    return kept, new


def _stored(
    pool: Pool, classes: int, capacity: int, kept: np.ndarray, rows: np.ndarray, labels: np.ndarray
) -> StoredPlan:
    real, shape = len(kept), pool.rows.shape[1:]
    if len(labels) and (rows.shape != (len(labels), *shape) or labels.ndim != 1):
        raise InputError(
            f"The sampler returned rows of shape {rows.shape} and labels of shape {labels.shape}: "
            f"it must return one label for each new row, and rows of shape {shape}."
        )
    if not np.isin(labels, np.arange(classes)).all():
        raise InputError(f"The sampler returned labels other than 0 to {classes - 1}.")
    if not np.isfinite(rows).all():
        raise InputError("The sampler returned rows that contain NaN or infinity.")
    if real + len(labels) > capacity:
        raise InputError(
            f"The sampler returned {len(labels)} new rows, but there is room for "
            f"{capacity - real}: return the new rows only, and no more than are wanted."
        )

    plan = real_rows(jax.tree.map(np.asarray, pool), classes, capacity)
    places = np.arange(capacity) - real
    synthetic = (places >= 0) & (places < len(labels))
    plan.labels[synthetic], plan.weights[synthetic], plan.weights[:real] = labels, 1, kept
    # The room does not depend on the data, so all seeds share one compilation.
    stored = np.zeros((capacity, *shape), np.float32)
    stored[synthetic] = rows.reshape(-1, *shape)
    return plan.extended(StoredPlan, synthetic=synthetic, stored=stored)
