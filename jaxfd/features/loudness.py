"""The one feature that depends on gain: a baseline that shows when a task is trivial."""

import jax.numpy as jnp
from jaxtyping import Array, Float


def loudness(window: Float[Array, "channel length"], rate: float) -> Float[Array, "channel 1"]:
    """Each channel's level about its mean, 20 log10(RMS), in decibels.

    >>> round(float(loudness(jnp.array([[13.0, -7.0]]), rate=12_000)[0, 0]))
    20
    """
    return 10 * jnp.log10(window.var(-1, keepdims=True) + 1e-36)
