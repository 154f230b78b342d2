"""Features of one window that do not depend on the sensor's gain or offset."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

_TINY = 1e-30


def standardise(values: Float[Array, "channel n"]) -> Float[Array, "channel n"]:
    """Give each channel zero mean and unit variance. A constant channel becomes zeros."""
    centred = values - values.mean(-1, keepdims=True)
    return centred / jnp.sqrt(jnp.mean(centred**2, -1, keepdims=True) + _TINY)


def waveform(window: Float[Array, "channel length"], rate: float) -> Float[Array, "channel length"]:
    """The time signal itself, standardised."""
    return standardise(window)


def fft(window: Float[Array, "channel length"], rate: float) -> Float[Array, "channel length"]:
    """KAMS's input: the two-sided FFT magnitude, as long as the window, standardised.

    >>> fft(jnp.sin(jnp.arange(1024.0))[None], rate=12_000).shape
    (1, 1024)
    """
    length = window.shape[-1]
    half = jnp.abs(jnp.fft.rfft(window - window.mean(-1, keepdims=True)))
    mirrored = half[:, 1 : (length + 1) // 2][:, ::-1]
    return standardise(jnp.concatenate([half, mirrored], -1))


def log_spectrum(
    window: Float[Array, "channel length"], rate: float, *, segment: int = 256
) -> Float[Array, "channel frequency"]:
    """The log of Welch's power spectrum, as shares of each channel's power.

    Hann-tapered segments overlap by half. Averaging them trades resolution for a steadier
    estimate, which is the better bargain when a class has five examples.
    """
    length = window.shape[-1]
    segment = min(segment, length)
    starts = np.arange(0, length - segment + 1, max(segment // 2, 1))
    pieces = standardise(window)[:, starts[:, None] + np.arange(segment)]
    taper = np.hanning(segment + 1)[:-1].astype(np.float32)
    power = jnp.mean(jnp.abs(jnp.fft.rfft(pieces * taper)) ** 2, 1)
    # The floor is where float32's rounding noise begins.
    return jnp.log(power / (power.sum(-1, keepdims=True) + _TINY) + 1e-12)
