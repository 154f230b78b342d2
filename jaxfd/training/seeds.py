"""Randomness derives from a seed and a purpose, never from what else is running."""

import zlib
from typing import Any

import jax
import numpy as np
from jaxtyping import PRNGKeyArray


def rng_for(seed: int, purpose: str) -> np.random.Generator:
    """A NumPy generator, for draws on the host."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode())])


def key_for(seed: int, purpose: str) -> PRNGKeyArray:
    """A JAX key, made without compiling anything."""
    words: Any = rng_for(seed, purpose).integers(2**32, size=2, dtype=np.uint32)
    return jax.random.wrap_key_data(words, impl="threefry2x32")
