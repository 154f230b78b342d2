"""Refuse bad input while it is concrete, and compile a sampler that is called outside `jit`."""

from collections.abc import Callable
from functools import cache, wraps
from numbers import Integral, Real
from typing import Any, TypeVar, cast

import jax
import numpy as np

from jaxfd.arrays import Array, Key, key_data, per_class
from jaxfd.errors import InputError
from jaxfd.neighbors.inputs import refuse_non_finite, refuse_sparse
from jaxfd.samplers.plan import Plan, Pool

F = TypeVar("F", bound=Callable[..., Plan])


def portable(sampler: F) -> F:
    """As `compiled`, but given a NumPy `Generator` as its key the sampler runs in NumPy."""
    traced = compiled(sampler)

    @wraps(sampler)
    def call(key: Key, pool: Pool, wanted: Array, *, capacity: int, **options: Any) -> Plan:
        if not isinstance(key, np.random.Generator):
            return traced(key, pool, wanted, capacity=capacity, **options)
        check(pool, wanted, capacity, **options)
        pool, wanted = jax.tree.map(np.asarray, pool), np.asarray(wanted)
        return sampler(key, pool, wanted, capacity=capacity, **options)

    return cast(F, call)


def compiled(sampler: F) -> F:
    """Check a sampler's input, then run it as one program with its int and str options static."""

    @cache
    def jitted(static: tuple[str, ...]) -> Callable[..., Plan]:
        return jax.jit(sampler, static_argnames=static)

    @wraps(sampler)
    def call(key: Key, pool: Pool, wanted: Array, *, capacity: int, **options: Any) -> Plan:
        check(pool, wanted, capacity, **options)
        options["capacity"] = int(capacity)
        wanted = np.asarray(wanted) if isinstance(wanted, list | tuple) else wanted
        key = key_data(key) if isinstance(key, np.random.Generator) else key
        static = tuple(name for name in options if _is_static(options[name]))
        return jitted(static)(key, pool, wanted, **options)

    return cast(F, call)


def check(pool: Pool, wanted: Array, capacity: int, **options: Any) -> None:
    """Raise an InputError for whatever is wrong and can be seen, which under `jit` is shapes."""
    for name, value in options.items():
        if isinstance(value, Real) and not 0 <= float(value) < np.inf:
            raise InputError(f"The sampler's {name} must be finite and not negative, not {value}.")
    refuse_sparse(pool.rows)
    if np.shape(pool.labels) != np.shape(pool.rows)[:1]:
        raise InputError(
            f"The pool has {len(pool.rows)} rows but labels of shape {np.shape(pool.labels)}: "
            "their lengths must match, with one label a row."
        )
    if not np.issubdtype(pool.labels.dtype, np.signedinteger):
        raise InputError(f"Labels must be signed integers from 0, not {pool.labels.dtype}.")
    refuse_non_finite(pool.rows)
    if not any(isinstance(array, jax.core.Tracer) for array in (pool.labels, wanted)):
        _check_counts(np.asarray(pool.labels), np.asarray(wanted), capacity)


def positive(**options: Any) -> None:
    """Raise an InputError unless every option is a whole number above zero, or a search."""
    for name, value in options.items():
        if not callable(value) and not (isinstance(value, Integral) and int(value) > 0):
            raise InputError(f"The sampler's {name} must be a whole number from 1, not {value}.")


def _is_static(option: Any) -> bool:
    return isinstance(option, Integral | str) or callable(option)


def _check_counts(labels: np.ndarray, wanted: np.ndarray, capacity: int) -> None:
    real = labels[: np.count_nonzero(labels >= 0)]
    if (real < 0).any():
        raise InputError("Padding, the rows labelled -1, must come last in the pool.")
    counts = per_class(real, len(wanted))
    if counts.sum() < len(real):
        raise InputError(f"`wanted` has {len(wanted)} totals, but labels run to {real.max()}.")
    if np.count_nonzero(counts) < 2:
        raise InputError("The pool has one class only: oversampling needs at least two.")
    for label in np.flatnonzero((wanted < counts) | ((counts == 0) & (wanted > 0))):
        raise InputError(
            f"Class {label} has {counts[label]} rows and a target of {wanted[label]}: "
            "oversampling can neither shrink a class nor fill an empty one."
        )
    if wanted.sum() > capacity:
        raise InputError(f"capacity={capacity} cannot hold the {wanted.sum()} rows wanted.")
