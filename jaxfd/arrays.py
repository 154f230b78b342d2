"""The few operations that NumPy and JAX spell differently.

With these, an algorithm is written once and runs either way: traced, with fixed shapes and masks,
or on the host, where shapes may change from call to call at no cost.
"""

from collections.abc import Callable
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


def split(key: Key) -> tuple[Key, Key]:
    """Two independent sources of randomness. A generator's state already makes it both."""
    if isinstance(key, np.random.Generator):
        return key, key
    first, second = jax.random.split(key)
    return first, second


def uniform(key: Key, mask: Array, columns: int) -> Array:
    """A row of draws from [0, 1) for each entry that `compress` keeps, unchanged by padding."""
    if isinstance(key, np.random.Generator):
        return key.random((np.count_nonzero(mask), columns), np.float32)
    return jax.random.uniform(key, (len(mask), columns))


def normal(key: Key, shape: tuple[int, ...]) -> Array:
    """Draws from the standard normal distribution."""
    if isinstance(key, np.random.Generator):
        return key.standard_normal(shape, np.float32)
    return jax.random.normal(key, shape)


def matmul(left: Array, right: Array) -> Array:
    """A matrix product at full precision, which on a GPU has to be asked for."""
    if namespace(left, right) is np:
        return left @ right
    return jnp.matmul(left, right, precision="highest")


def each(function: Callable[[Array], Array], values: Array) -> Array:
    """Stack the results of `function`, applied to one of `values` at a time."""
    if namespace(values) is np:
        return np.stack([function(value) for value in values])
    return jax.lax.map(function, values)


def compress(mask: Array, values: Array) -> Array:
    """The rows that the mask selects: just those on the host, and all where shapes are fixed."""
    return values.compress(mask, axis=0) if namespace(mask, values) is np else values


def expand(mask: Array, values: Array, otherwise: Array) -> Array:
    """Put results for compressed rows back in their places, with `otherwise` elsewhere."""
    if namespace(mask, values) is jnp:
        return jnp.where(mask, values, otherwise)
    result = np.full(len(mask), otherwise, np.result_type(values, otherwise))
    result[mask] = values
    return result


def repeat(values: Array, times: Array, mask: Array) -> Array:
    """Each value so many times, for `expand` to put in the mask's one run of true entries."""
    if namespace(values, times) is np:
        return values.repeat(times)
    return values[jnp.searchsorted(mask.argmax() + times.cumsum(), jnp.arange(len(mask)), "right")]


def per_class(labels: Array, classes: int, values: Array | None = None) -> Array:
    """Count the labels, or sum whole `values` by label. The label -1 is left out."""
    if namespace(labels, values) is jnp:
        members = labels == jnp.arange(classes)[:, None]
        return (members if values is None else members * values).sum(axis=1)
    if values is None and classes <= 8:  # ten times as fast as bincount for two classes
        return np.array([np.count_nonzero(labels == label) for label in range(classes)])
    return np.bincount(labels + 1, values, classes + 1)[1:].astype(int)


def along_rows(values: Array, rows: Array) -> Array:
    """Append axes to `values` until it broadcasts against `rows` from the left."""
    return values.reshape(values.shape + (1,) * (rows.ndim - values.ndim))


def generator(key: Key) -> np.random.Generator:
    """A NumPy generator that the key determines."""
    if isinstance(key, np.random.Generator):
        return key
    return np.random.default_rng(np.asarray(jax.random.key_data(key)))


def key_data(key: Key) -> Array:
    """The words of a JAX key that the key determines; `jax.random` takes them as a key."""
    if isinstance(key, np.random.Generator):
        return key.integers(2**32, size=2, dtype=np.uint32)
    return jax.random.key_data(key)
