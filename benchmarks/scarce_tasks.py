"""Diagnosis tasks with very few fault examples, cut from real recordings.

Training signal comes from the first 60% of each recording: all of that for the healthy class, and
for each fault one stretch of 5 to 15 half-overlapping windows, as in set A of KAMS. The test is 150
windows a class from the last 35%, shuffled. Every recording has unit RMS, to hide its loudness.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.io import loadmat, wavfile
from scipy.signal import resample_poly

from benchmarks.harness import real_data

WINDOW = 1024
RATES = {"cwru": 12_000, "hit": 51_200, "gearbox": 20_000}
CWRU_FILES = {"IR": (105, 169, 209), "B": (118, 185, 222), "OR": (130, 197, 234)}


class Task(NamedTuple):
    rig: str
    trained_at: int  # a speed or a load
    tested_at: int
    snr_db: float | None = None


TASKS = {
    "cwru": Task("cwru", 0, 0),
    "cwru_noisy": Task("cwru", 0, 0, -4),
    "hit": Task("hit", 900, 900),
    "hit_slow": Task("hit", 600, 600),
    "hit_noisy": Task("hit", 1200, 1200, -4),
    "hit_new_speed": Task("hit", 900, 1200),
    "gearbox_new_load": Task("gearbox", 0, 50),
}


class Drawn(NamedTuple):
    train: dict[str, np.ndarray]  # a signal for each label, the healthy one first
    windows: np.ndarray
    labels: np.ndarray


@cache
def signals(rig, condition):
    """Each class's recording, the healthy one first."""

    def variable(file, ending=""):
        found = loadmat(real_data() / file)
        named = [found[name] for name in found if name[0] != "_" and name.endswith(ending)]
        return max(named, key=np.size).ravel()

    if rig == "hit":
        labels = "Normal", "IR2", "IR5", "IR8", "OR2", "OR5", "OR8"
        return {label: variable(f"hit_spectraquest/{label}_{condition}.mat") for label in labels}
    if rig == "cwru":
        classes = {"Normal": resample_poly(variable("cwru/97.mat", "DE_time"), 1, 4)}
        for place, numbers in CWRU_FILES.items():
            for size, number in zip((7, 14, 21), numbers, strict=True):
                classes[f"{place}{size:03}"] = variable(f"cwru/{number}.mat", "DE_time")
        return classes
    stems = {"Healthy": "gearbox/Healthy/h30hz", "Broken": "gearbox/Broken Tooth/b30hz"}
    return {
        label: np.loadtxt(real_data() / f"{stem}{condition}.csv", delimiter=",", skiprows=1)[:, 0]
        for label, stem in stems.items()
    }


def draw(task, seed):
    """One draw of the noise, of each fault's share of signal, and of where it lies."""
    rng = np.random.default_rng(seed)

    def heard(signal):
        signal = (signal - signal.mean()) / signal.std()
        if task.snr_db is not None:
            signal = signal + rng.standard_normal(len(signal)) * 10 ** (-task.snr_db / 20)
        return np.float32(signal / signal.std())

    classes = signals(task.rig, task.trained_at)
    counts = rng.permutation(np.linspace(5, 15, len(classes) - 1).round()).astype(int)
    train = {}
    for (label, signal), count in zip(classes.items(), [None, *counts], strict=True):
        usable = int(0.6 * len(signal))
        length = usable if count is None else (count + 1) * WINDOW // 2
        noisy, start = heard(signal), rng.integers(usable - length + 1)
        train[label] = noisy[start : start + length]

    windows = []
    for signal in signals(task.rig, task.tested_at).values():
        tail = heard(signal)[int(0.65 * len(signal)) :]
        starts = np.linspace(0, len(tail) - WINDOW, 150).astype(int)
        windows.append(tail[starts[:, None] + np.arange(WINDOW)])
    order = rng.permutation(150 * len(classes))
    return Drawn(train, np.concatenate(windows)[order], np.repeat(list(classes), 150)[order])


def write_classes(folder, classes, rate):
    """A sub-folder with one WAV file for each class."""
    for label, signal in classes.items():
        (folder / label).mkdir(parents=True)
        wavfile.write(folder / label / "recording.wav", rate, signal)
    return folder
