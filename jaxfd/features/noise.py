"""White noise at a given signal-to-noise ratio."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Int, PRNGKeyArray


def add_noise(
    key: PRNGKeyArray,
    window: Float[Array, "channel length"],
    snr_db: Float[ArrayLike, ""],
    *,
    start: Int[ArrayLike, ""] = 0,
    power: Float[Array, " channel"] | None = None,
) -> Float[Array, "channel length"]:
    """Add Gaussian noise of variance `power / 10^(snr_db / 10)` to each channel.

    `power` defaults to the window's own variance. The noise belongs to the signal and not to
    the window: with one key, two windows that `start` at different places get the same noise
    where they overlap, so overlap gives a model no second, cleaner look at a sample.
    """
    length = window.shape[-1]
    block, offset = jnp.divmod(start, length)

    def draw(number: Array) -> Array:
        return jax.random.normal(jax.random.fold_in(key, number), window.shape)

    two_blocks = jnp.concatenate(jax.vmap(draw)(block + jnp.arange(2)), -1)
    noise = jax.lax.dynamic_slice_in_dim(two_blocks, offset, length, axis=-1)
    power = window.var(-1) if power is None else power
    return window + noise * jnp.sqrt(power * 10 ** (-jnp.asarray(snr_db) / 10))[:, None]
