"""The commands of a deployed model, on the `hit` task of `scarce`: seven classes at 51.2 kHz.

"Cold" is a new process with no compilation cache, and includes start-up. `monitor` reads raw
float32 from a file at window and hop 1024; its speed includes start-up too.
"""

import tempfile
from pathlib import Path

import numpy as np
from scipy.io import wavfile

from benchmarks.harness import Row, command, main
from benchmarks.scarce_tasks import RATES, TASKS, draw, signals, write_classes

RATE = RATES["hit"]


def cold_and_again(task, *arguments):
    with tempfile.TemporaryDirectory() as cache:
        for when in "cold", "with cached compilations":
            yield Row(f"{task}, {when}", "s", command(*arguments, cache=cache).seconds)


def measure():
    with tempfile.TemporaryDirectory() as scratch:
        model, file, stream = (Path(scratch, name) for name in ("model", "new.wav", "stream"))
        data = write_classes(Path(scratch, "train"), draw(TASKS["hit"], 0).train, RATE)
        signal = np.resize(signals("hit", 900)["Normal"], 10 * RATE).astype(np.float32)
        wavfile.write(file, RATE, signal)
        rows = [
            *cold_and_again("`train`", "train", data, "--window", 1024, "--out", model, "--force"),
            *cold_and_again("`predict`, 10 s of signal", "predict", model, file, "--json"),
        ]
        for minutes in 3, 30:
            with stream.open("wb") as samples:  # in pieces: a child inherits its parent's peak
                samples.writelines([signal.tobytes()] * 6 * minutes)
            with stream.open("rb") as samples:
                used = command("monitor", model, "--dtype", "float32", cache=scratch, stdin=samples)
            task = f"`monitor`, {minutes} minutes of signal"
            rows.append(Row(task, "x real time", 60 * minutes / used.seconds))
            rows.append(Row(f"{task}, memory", "MB", used.megabytes))
    return rows


if __name__ == "__main__":
    main(measure)
