"""The short-time Fourier transform as an image."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxfd.errors import InputError
from jaxfd.features.checks import check_count
from jaxfd.features.spectra import standardise


def stft(
    window: Float[Array, "channel length"], rate: float, *, segment: int = 128, hop: int = 8
) -> Float[Array, "channel frequency time"]:
    """|Σ_t hann[t] x[j hop + t] exp(-2πi k t / segment)|, standardised over each channel's image.

    Row k is at k rate / segment Hz, up to half the rate. Every segment lies inside the window.

    >>> stft(jnp.sin(jnp.arange(1024.0))[None], rate=12_000).shape
    (1, 65, 113)
    """
    check_count("segment", segment)
    check_count("hop", hop)
    length = window.shape[-1]
    if segment > length:
        raise InputError(f"segment={segment} is longer than the window of {length} samples.")
    starts = np.arange(0, length - segment + 1, hop)
    pieces = standardise(window)[:, starts[:, None] + np.arange(segment)]
    taper = np.hanning(segment + 1)[:-1].astype(np.float32)
    image = jnp.abs(jnp.fft.rfft(pieces * taper)).mT
    return standardise(image.reshape(len(image), -1)).reshape(image.shape)
