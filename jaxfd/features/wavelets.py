"""The continuous wavelet transform, and the scalogram that TFFO-CNN reads."""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.typing import ArrayLike
from jaxtyping import Array, Complex, Float

from jaxfd.errors import InputError, choose
from jaxfd.features import filter_bank
from jaxfd.features.checks import check_count, checked_band
from jaxfd.features.spectra import standardise

# A wavelet ends, in time and in frequency, where it falls below this share of its peak.
_NEGLIGIBLE = 2e-5
# Bounds the filters' length, and catches frequencies given as fractions of the rate.
_FEWEST_CYCLES = 0.01


class _Wavelet(NamedTuple):
    """A mother wavelet. Its time is in units of the scale, and its frequencies in cycles a unit."""

    psi: Callable[[np.ndarray], np.ndarray]
    reach: float
    centre: float
    band: float
    tone_gain: float  # the peak |W| of a unit cosine at the centre frequency, at scale 1


def cwt(
    signals: ArrayLike,
    frequencies: ArrayLike,
    rate: float,
    *,
    hop: int = 1,
    wavelet: str = "morlet",
    omega0: float = 6.0,
    norm: str = "amplitude",
) -> Complex[Array, "*batch frequency time"]:
    """The continuous wavelet transform of real signals [..., length].

    W(f, b) = c(a) Σ_t x[t] conj(ψ((t - b) / a)),  a = f_ψ rate / f,  b = 0, hop, 2 hop, ...

    The signal is zero beyond its ends. The result is complex64, within 1e-4 of that sum relative
    to the row's full scale, and works under `jit`, `vmap` and `grad` with respect to `signals`.

    Args:
        signals: Time is the last axis.
        frequencies: One for each row, in Hz, up to rate / 2. They must not be traced.
        rate: Samples a second.
        hop: Samples between columns, of which there are ceil(length / hop).
        wavelet: "morlet" is ψ(t) = exp(-t² / 2 + i ω₀ t), with f_ψ = ω₀ / 2π (TFFO-CNN, Eq. 6).
            Any continuous wavelet of PyWavelets is taken by name, such as "mexh" or
            "cmor1.5-1.0", with f_ψ from `pywt.central_frequency`.
        omega0: ω₀ of "morlet". Larger values resolve frequency better and time worse.
        norm: "amplitude" sets c ∝ 1 / a so that a cosine of amplitude A at a row's frequency
            reads A there. "energy" is c = 1 / √a, as in PyWavelets and TFFO-CNN's Eq. 7, which
            gives white noise the same power in every row.

    >>> tone = 3 * np.cos(2 * np.pi * 500 * np.arange(2400) / 12_000)
    >>> [f"{abs(w):.2f}" for w in cwt(tone, [250, 500, 1000], 12_000)[:, 1200]]
    ['0.00', '3.00', '0.03']
    """
    signals = signals if isinstance(signals, jax.Array) else np.asarray(signals)
    if signals.ndim == 0 or signals.shape[-1] == 0 or np.iscomplexobj(signals):
        raise InputError(
            f"signals must be real with time as the last axis, not {signals.dtype}{signals.shape}."
        )
    wanted = np.asarray(frequencies, float).ravel()
    # In order, rows fall into a few octaves. Shuffled, nearly each would be compiled on its own.
    rows, order = wanted, None
    if np.diff(np.sign(np.diff(wanted))).any():
        rows, order = np.unique(wanted, return_inverse=True)
    bank = _octaves(
        tuple(rows.tolist()), float(rate), signals.shape[-1], hop, wavelet, omega0, norm
    )
    return _transform(bank, order, signals, hop)


def scalogram(
    window: Float[Array, "channel length"],
    rate: float,
    *,
    height: int = 98,
    hop: int = 1,
    low: float | None = None,
    high: float | None = None,
    wavelet: str = "morlet",
    omega0: float = 128.0,
    log: bool = True,
) -> Float[Array, "channel height time"]:
    """TFFO-CNN's input: the magnitude of `cwt`, standardised over each channel's image.

    The `height` rows are evenly spaced from `high` Hz (default rate / 2) down to `low` Hz (default
    high / height). Neither the sensor's gain nor its offset changes the result.

    The paper does not give ω₀. The default makes a row narrower than the gap to the next, where
    the customary 6 would blur twenty rows into one. With `log`, the image shows
    log(1 + 10 |W|) for a window of unit variance, so that weak bands count beside the strongest.

    >>> scalogram(jnp.sin(jnp.arange(2400.0))[None], rate=12_000, hop=4).shape
    (1, 98, 600)
    """
    check_count("height", height)
    bottom, top = checked_band(low, high, rate)
    frequencies = np.linspace(top, bottom or top / height, height)
    signals = standardise(window)
    parts = cwt(signals, frequencies, rate, hop=hop, wavelet=wavelet, omega0=omega0, norm="energy")
    image = jnp.sqrt(parts.real**2 + parts.imag**2 + 1e-30)
    image = jnp.log1p(10 * image) if log else image
    return standardise(image.reshape(len(image), -1)).reshape(image.shape)


@partial(jax.jit, static_argnames="hop")
def _transform(
    octaves: list[filter_bank.Octave], order: Array | None, signals: Array, hop: int
) -> Array:
    def one(signal: Array) -> Array:
        rows = filter_bank.apply(octaves, signal, hop)
        return rows if order is None else rows[order]

    flat = signals.astype(jnp.float32).reshape(-1, signals.shape[-1])
    rows = lax.map(one, flat) if len(flat) != 1 else one(flat[0])[None]
    return rows.reshape(*signals.shape[:-1], *rows.shape[1:])


@lru_cache(maxsize=16)
def _octaves(
    frequencies: tuple[float, ...],
    rate: float,
    length: int,
    hop: int,
    name: str,
    omega0: float,
    norm: str,
) -> list[filter_bank.Octave]:
    check_count("hop", hop)
    if not 0 < rate < math.inf:
        raise InputError(f"rate must be a positive number of samples a second, not {rate}.")
    lowest, highest = _FEWEST_CYCLES * rate / length, rate / 2
    if not frequencies or not all(lowest <= f <= highest * (1 + 1e-6) for f in frequencies):
        raise InputError(
            f"frequencies must be in Hz, from {lowest:g} ({_FEWEST_CYCLES} cycles in {length} "
            f"samples) to {highest:g} (half the rate)."
        )
    wavelet = _morlet(omega0) if name == "morlet" else _from_pywavelets(name)
    norms = {"amplitude": lambda a: 1 / (a * wavelet.tone_gain), "energy": lambda a: a**-0.5}
    factor = choose("norm", norm, norms)

    def at_scale(a: float) -> filter_bank.Filter:
        return filter_bank.Filter(
            lambda k: factor(a) * np.conj(wavelet.psi(k / a)), a * wavelet.reach, wavelet.band / a
        )

    with jax.ensure_compile_time_eval():  # The cache outlives any trace.
        return filter_bank.design([at_scale(wavelet.centre * rate / f) for f in frequencies], hop)


def _morlet(omega0: float) -> _Wavelet:
    if not 0 < omega0 <= 1000:
        raise InputError(f"omega0 must be above 0 and at most 1000, not {omega0}.")
    reach = math.sqrt(-2 * math.log(_NEGLIGIBLE))
    return _Wavelet(
        psi=lambda t: np.exp(-(t**2) / 2 + 1j * omega0 * t) * (np.abs(t) <= reach),
        reach=reach,
        centre=omega0 / math.tau,
        band=(omega0 + reach) / math.tau,
        tone_gain=math.sqrt(math.tau) / 2,
    )


def _from_pywavelets(name: str) -> _Wavelet:
    import pywt

    try:
        mother = pywt.ContinuousWavelet(name)
    except ValueError as error:
        known = ", ".join(["morlet", *pywt.wavelist(kind="continuous")])
        raise InputError(f"Unknown wavelet {name!r} ({error}) Choose from: {known}.") from None
    values, times = mother.wavefun(level=16)
    spacing = times[1] - times[0]
    centre = pywt.central_frequency(mother)
    spectrum = np.abs(np.fft.fft(values, 4 * len(values)))
    passed = np.fft.fftfreq(len(spectrum), spacing)[spectrum > _NEGLIGIBLE * spectrum.max()]
    carrier = np.exp(1j * math.tau * centre * times)
    return _Wavelet(
        psi=lambda t: np.interp(t, times, values, left=0, right=0),
        reach=np.abs(times[np.abs(values) > _NEGLIGIBLE * np.abs(values).max()]).max(),
        centre=centre,
        band=np.abs(passed).max(),
        tone_gain=(abs(values @ carrier) + abs(values @ carrier.conj())) * spacing / 2,
    )
