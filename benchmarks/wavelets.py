"""The continuous wavelet transform beside fCWT, PyWavelets and ssqueezepy.

Each library computes 98 rows of a complex Morlet transform of white noise in single precision, at
frequencies spaced evenly in log from rate / 200 to rate / 2. The table shows the fastest peer.

fCWT keeps its wavelet, its scales and its output array between calls; its stored FFTW plans were no
faster, nor were two threads. PyWavelets uses `method="fft"`, and ssqueezepy its cached wavelet. A
thousand signals are shared among one process for each core by the peer, and one thread for each
core by jaxfd; each result is dropped when the next is made.

The peers are not dependencies: `uv pip install fcwt ssqueezepy`. On Debian, fCWT needs the package
libfftw3-single3.
"""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np

from benchmarks.harness import Row, first_and_warm, main, seconds
from benchmarks.torch_peers import CORES

RATE, ROWS = 12_000, 98
FREQUENCIES = np.geomspace(RATE / 2, RATE / 200, ROWS)


def with_jaxfd(length, hop):
    from jaxfd import cwt

    return lambda signal: np.asarray(cwt(signal, FREQUENCIES, RATE, hop=hop))


def with_fcwt(length, hop):
    import fcwt

    wavelet = fcwt.Morlet(6 / (2 * np.pi))
    scales = fcwt.Scales(wavelet, fcwt.FCWT_LOGSCALES, RATE, RATE / 200, RATE / 2, ROWS)
    engine, out = fcwt.FCWT(wavelet, 1, False, True), np.zeros((ROWS, length), np.complex64)

    def transform(signal, alive=wavelet):  # the engine holds only a pointer to the wavelet
        engine.cwt(signal, scales, out)
        return out[:, ::hop]

    return transform


def with_pywavelets(length, hop):
    import pywt

    wavelet, scales = pywt.ContinuousWavelet("cmor2.0-0.955"), 0.955 * RATE / FREQUENCIES
    return lambda signal: pywt.cwt(signal, scales, wavelet, method="fft")[0][:, ::hop]


def with_ssqueezepy(length, hop):
    import ssqueezepy

    wavelet = ssqueezepy.Wavelet(("morlet", {"mu": 6, "dtype": "float32"}))
    scales = 0.955 * RATE / FREQUENCIES
    options = {"padtype": "zero", "cache_wavelet": True}
    return lambda signal: ssqueezepy.cwt(signal, wavelet, scales, **options)[0][:, ::hop]


PEERS = {"fCWT": with_fcwt, "PyWavelets": with_pywavelets, "ssqueezepy": with_ssqueezepy}


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def one_signal(library, length, hop):
    transform, signal = library(length, hop), noise(length)
    return first_and_warm(lambda: transform(signal), repeats=max(3, 100_000 // length))


def many_signals(library, count):
    transform, signals = library(2400, 1), noise(count, 2400)
    transform(signals[0])
    return seconds(lambda: [transform(signal).shape for signal in signals])


def measure():
    rows = []
    for length, hop in (2400, 1), (2400, 8), (1024, 1), (100_000, 1):
        first, ours = one_signal(with_jaxfd, length, hop)
        theirs = {name: one_signal(peer, length, hop)[1] for name, peer in PEERS.items()}
        best = min(theirs, key=theirs.get)
        task = f"CWT, one signal of {length:,}" + f", hop {hop}" * (hop > 1)
        rows.append(Row(task, "ms", 1e3 * ours, best, 1e3 * theirs[best], first))

    best, shares = rows[0].peer, [1000 // CORES] * CORES
    with ThreadPoolExecutor(CORES) as pool:
        ours = max(pool.map(many_signals, [with_jaxfd] * CORES, shares))
    with ProcessPoolExecutor(CORES, multiprocessing.get_context("spawn")) as pool:
        theirs = max(pool.map(many_signals, [PEERS[best]] * CORES, shares))
    return [*rows, Row("CWT, 1,000 signals of 2,400", "ms", 1e3 * ours, best, 1e3 * theirs)]


if __name__ == "__main__":
    main(measure)
