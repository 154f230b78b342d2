"""The default recipe's features: a window's spectrum, its impacts, and how they repeat."""

from functools import cache

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxfd.features.spectra import standardise

_FRAMES = {16: 8, 64: 32, 256: 64}  # samples in a short frame, and between two of them
_TOP = 0.9  # of the band; above it, anti-alias filters shape the spectrum more than machines do
_FLOOR = 1e-6  # of the mean power
_MODULATION_FLOOR = 1e-4
_TINY = 1e-12


def signature(window: Float[Array, "channel length"], rate: float) -> Float[Array, "channel n"]:
    """Log powers that depend on neither gain nor offset, and little on where impacts fall.

    - The spectrum of the whole window, in bands 4% wide.
    - From frames of 16, 64 and 256 samples, three spectra each: the mean log, the spectrum of
      the loud frames (the impacts) and that of the quiet frames (what lies between them).
    - The modulation spectra of the power and the amplitude in eight bands, and of all together.

    A window of 1024 samples gives about 700 values a channel, and a longer one a few more.

    >>> window = jnp.sin(jnp.arange(1024.0) ** 1.5)[None]
    >>> bool(jnp.allclose(signature(window, 12_000), signature(5 * window + 1, 12_000), atol=0.05))
    True
    """
    return jax.vmap(_of_channel)(standardise(window))


def _of_channel(signal: Float[Array, " length"]) -> Float[Array, " n"]:
    length = len(signal)
    parts = [jnp.log(_band_powers(signal, _taper(length, 0.25), 0.04) + _FLOOR)]
    for frame, hop in _FRAMES.items():
        if frame <= length:
            power = _band_powers(_frames(signal, frame, hop), _taper(frame, 1), 0.05) + _FLOOR
            parts += _pooled(power)
            if frame == min(_FRAMES):
                parts += _modulations(power)
    return jnp.concatenate([part.ravel() for part in parts])


def _pooled(power: Float[Array, "frame band"]) -> list[Array]:
    loudness = _relative(power).mean(1) ** 2 + _TINY
    weights = jnp.stack([loudness, 1 / loudness])
    weighted = jnp.matmul(weights / weights.sum(1, keepdims=True), power, precision="highest")
    return [jnp.log(power).mean(0), jnp.log(weighted)]


def _modulations(power: Float[Array, "frame band"]) -> list[Array]:
    def spectrum(envelopes: Float[Array, "frame band"], width: float) -> Array:
        size = len(envelopes) + 1  # the window's length in hops, which suits the FFT
        lines = _power(jnp.fft.rfft(envelopes.T - 1, size)[:, 1:]) / size
        return jnp.log(_in_bands(lines, width) + _MODULATION_FLOOR)

    relative = _relative(power)
    return [
        spectrum(relative, 0.15),
        spectrum(_relative(jnp.sqrt(power)), 1.0),
        spectrum(relative.mean(1, keepdims=True), 0.05),
    ]


def _band_powers(pieces: Array, taper: np.ndarray, width: float) -> Array:
    lines = int(_TOP * len(taper) / 2) + 1
    return _in_bands(_power(jnp.fft.rfft(pieces * taper)[..., :lines]), width)


def _in_bands(lines: Array, width: float) -> Array:
    bands = _bands(lines.shape[-1], width)
    is_identity = bands.shape[0] == bands.shape[1]
    return lines if is_identity else jnp.matmul(lines, bands, precision="highest")


def _frames(signal: Array, frame: int, hop: int) -> Float[Array, "frames frame"]:
    hops = signal[: len(signal) // hop * hop].reshape(-1, hop)
    count = len(hops) - frame // hop + 1
    return jnp.concatenate([hops[i : i + count] for i in range(frame // hop)], 1)


def _relative(values: Float[Array, "frame band"]) -> Float[Array, "frame band"]:
    return values / values.mean(0)


def _power(spectrum: Array) -> Array:
    return spectrum.real**2 + spectrum.imag**2


def _taper(length: int, share: float) -> np.ndarray:
    """A Tukey window of unit energy. A `share` of 1 makes it a Hann window."""
    inward = np.minimum(np.arange(length), np.arange(length)[::-1]) + 0.5
    taper = np.sin(np.pi / 2 * np.minimum(inward / (share * length / 2), 1)) ** 2
    return (taper / np.linalg.norm(taper)).astype(np.float32)


@cache
def _bands(lines: int, width: float) -> Float[np.ndarray, "line band"]:
    """Triangular averages whose centres are a line apart, or `width` of their frequency."""
    centres = [0.0]
    while centres[-1] < lines - 1:
        centres.append(min(lines - 1, centres[-1] + max(1, width * centres[-1])))
    triangles = np.stack([np.interp(np.arange(lines), centres, y) for y in np.eye(len(centres))], 1)
    return (triangles / triangles.sum(0)).astype(np.float32)
