"""The few operations that NumPy and JAX spell differently.

With these, a sampler is written once and runs either way: traced, with fixed shapes and masks, or
on the host, where shapes may change from call to call at no cost.
"""

from types import ModuleType
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np

Array: TypeAlias = Any  # a JAX or a NumPy array
Key: TypeAlias = jax.Array | np.random.Generator


def namespace(*arrays: Any) -> ModuleType:
    """`jax.numpy` if any argument is a JAX array, else `numpy`."""
    return jnp if any(isinstance(array, jax.Array) for array in arrays) else np


def uniform(key: Key, shape: tuple[int, ...]) -> Array:
    """Draws from [0, 1) whose leading rows do not depend on how many rows there are."""
    if isinstance(key, np.random.Generator):
        return key.random(shape, np.float32)
    return jax.random.uniform(key, shape)


def per_class(values: Array, labels: Array, classes: int) -> Array:
    """Sum integer `values` by label, leaving out the label -1."""
    if namespace(values, labels) is np:
        return np.bincount(labels + 1, values, classes + 1)[1:].astype(int)
    return jnp.sum(jnp.where(labels == jnp.arange(classes)[:, None], values, 0), axis=1)


def covering(mask: Array) -> Array:
    """Indices that include every true entry: just those on the host, all where shapes are fixed."""
    return np.flatnonzero(mask) if namespace(mask) is np else jnp.arange(len(mask))


def repeat(values: Array, times: Array, start: Array, length: int) -> Array:
    """`length` slots with the repeated values from slot `start` on, and any index elsewhere."""
    if namespace(values, times) is jnp:
        return values[jnp.searchsorted(start + jnp.cumsum(times), jnp.arange(length), "right")]
    slots = np.zeros(length, values.dtype)
    slots[start : start + times.sum()] = np.repeat(values, times)
    return slots


def along_rows(values: Array, rows: Array) -> Array:
    """Append axes to `values` until it broadcasts against `rows` from the left."""
    return values.reshape(values.shape + (1,) * (rows.ndim - values.ndim))


def generator(key: Key) -> np.random.Generator:
    """A NumPy generator that the key determines."""
    if isinstance(key, np.random.Generator):
        return key
    return np.random.default_rng(np.asarray(jax.random.key_data(key)))
