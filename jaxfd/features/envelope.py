"""The envelope spectrum, in which repeated impacts show as lines at their repetition rate."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxfd.errors import InputError
from jaxfd.features.checks import checked_band
from jaxfd.features.spectra import standardise


def envelope_spectrum(
    window: Float[Array, "channel length"],
    rate: float,
    *,
    low: float | None = None,
    high: float | None = None,
) -> Float[Array, "channel frequency"]:
    """|FFT(e - mean(e))|, standardised, where e is the magnitude of the analytic signal.

    Only the band from `low` to `high` Hz is demodulated; the default is all of it. Value k is at
    k rate / length Hz, up to half the rate.

    >>> t = jnp.arange(1000.0) / 1000
    >>> beating = (1 + jnp.cos(2 * jnp.pi * 30 * t) / 2) * jnp.cos(2 * jnp.pi * 300 * t)
    >>> int(envelope_spectrum(beating[None], rate=1000).argmax())
    30
    """
    length = window.shape[-1]
    low, high = checked_band(low, high, rate)
    bins = np.arange(length // 2 + 1)
    inside = (low * length <= bins * rate) & (bins * rate <= high * length)
    if inside.sum() < 2:
        raise InputError(
            f"The band from low={low:g} to high={high:g} Hz has no envelope in a window that "
            f"resolves {rate / length:g} Hz. Widen the band or lengthen the window."
        )
    # The bin at half the rate has no mirror image to stand in for.
    gains = (inside * np.where(2 * bins == length, 1, 2)).astype(np.float32)
    envelope = jnp.abs(jnp.fft.ifft(jnp.fft.rfft(standardise(window)) * gains, length))
    return standardise(jnp.abs(jnp.fft.rfft(envelope - envelope.mean(-1, keepdims=True))))
