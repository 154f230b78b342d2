"""A first look at the data: each class's waveform, spectrum and envelope spectrum."""

import os
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jaxfd.data.bearings import Geometry, fault_frequencies
from jaxfd.data.recording import Dataset, Recording
from jaxfd.errors import InputError
from jaxfd.files import replacing

MAX_CLASSES = 40
_SECONDS, _WAVEFORM_SECONDS = 4.0, 0.2
_SEGMENT = 2048
_INK = "#25364a"
_MARKS = {"cage": "#009e73", "outer": "#d55e00", "ball": "#cc79a7", "inner": "#0072b2"}
_HARMONICS = 3


def plot_signals(
    dataset: Dataset,
    path: str | os.PathLike,
    *,
    geometry: Geometry | None = None,
    rpm: float | None = None,
) -> None:
    """Draw a row per class, from the first channel of one of its recordings, as PNG, SVG or PDF.

    With a bearing's `geometry`, its fault frequencies are marked on the envelope spectrum, at
    `rpm` or else at each recording's own `rpm`.
    """
    path = Path(path)
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"--plot {path} must end in .png, .svg or .pdf.")
    if len(dataset.labels) > MAX_CLASSES:
        raise InputError(f"--plot draws up to {MAX_CLASSES} classes. Choose some with --where.")
    condition = dataset.recordings[0].metadata.get("condition")
    shown = [
        # Classes are best compared in one condition.
        max(
            (recording for recording in dataset.recordings if recording.label == label),
            key=lambda recording: recording.metadata.get("condition") == condition,
        )
        for label in dataset.labels
    ]
    figure = Figure(figsize=(13, 0.9 + 1.45 * len(shown)), layout="constrained")
    grid = figure.subplots(len(shown), 3, sharex="col", squeeze=False)
    for row, recording in zip(grid, shown, strict=True):
        marks = fault_frequencies(geometry, _speed(recording, rpm)) if geometry else {}
        _draw_row(row, recording, marks)
    for axes in grid[1:, 1]:
        axes.sharey(grid[0, 1])
    grid[0, 1].autoscale(axis="y")
    titles = "Waveform", "Power spectrum (dB)", "Envelope spectrum (depth of modulation)"
    for column, title, unit in zip(grid.T, titles, ("seconds", "Hz", "Hz"), strict=True):
        column[0].set_title(title, loc="left", fontsize=11)
        column[-1].set_xlabel(unit)
    if geometry:
        handles, names = grid[0, 2].get_legend_handles_labels()
        figure.legend(handles, names, loc="outside upper right", ncols=4, frameon=False)
    with replacing(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=110)


def _speed(recording: Recording, rpm: float | None) -> float:
    try:
        speed = float(recording.metadata.get("rpm", "")) if rpm is None else rpm
    except ValueError:
        speed = 0
    if not 0 < speed < np.inf:
        raise InputError(f"--geometry needs the shaft speed of {recording.file}. Give --rpm.")
    return speed


def _draw_row(row: np.ndarray, recording: Recording, marks: dict[str, float]) -> None:
    rate = recording.rate
    signal = recording.read(0, min(recording.samples, max(_SEGMENT, int(_SECONDS * rate))))[0]
    signal = signal.astype(np.float64)
    start = signal[: max(256, int(_WAVEFORM_SECONDS * rate))]
    _line(row[0], np.arange(len(start)) / rate, start)
    _line(row[1], *power_spectrum(signal, rate))
    frequencies, depths = envelope_spectrum(signal, rate)
    highest = (_HARMONICS + 0.3) * marks["inner"] if marks else 500
    _line(row[2], frequencies[frequencies <= highest], depths[frequencies <= highest])
    row[2].set_ylim(0, max(0.2, row[2].get_ylim()[1]))  # so that mere noise looks small
    for place, frequency in marks.items():
        for harmonic in range(1, _HARMONICS + 1):
            first = harmonic == 1
            style = {"label": f"{place} fault"} if first else {"linestyle": ":"}
            row[2].axvline(harmonic * frequency, color=_MARKS[place], lw=1, zorder=0, **style)
    name = f"{recording.label[:22]}\n{Path(recording.file).name[-22:]}".strip()
    row[0].set_ylabel(name, fontsize=9, rotation=0, ha="right", va="center", parse_math=False)


def _line(axes: Axes, x: np.ndarray, y: np.ndarray) -> None:
    axes.plot(x, y, color=_INK, linewidth=0.6)
    axes.margins(x=0)
    axes.tick_params(labelsize=8)
    axes.spines[["top", "right"]].set_visible(False)


def power_spectrum(signal: np.ndarray, rate: float) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies, and Welch's estimate of the power density in decibels."""
    from scipy.signal import welch

    frequencies, power = welch(signal, rate, nperseg=min(_SEGMENT, len(signal)))
    return frequencies[1:-1], 10 * np.log10(power[1:-1] + 1e-30)


def envelope_spectrum(signal: np.ndarray, rate: float) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies, and how deeply each modulates the signal above an eighth of the rate."""
    spectrum = np.fft.fft(signal)
    spectrum[np.fft.fftfreq(len(signal)) < 1 / 8] = 0
    envelope = np.abs(np.fft.ifft(spectrum))
    swing = (envelope / (envelope.mean() or 1) - 1) * np.hanning(len(signal))
    return np.fft.rfftfreq(len(signal), 1 / rate), 4 * np.abs(np.fft.rfft(swing)) / len(signal)
