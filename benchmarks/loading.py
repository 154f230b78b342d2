"""Loading: a large CSV, ten hours of audio, and many small files.

The files are written to a temporary folder (2 GB at most), so they are read from the page cache.
A CSV is loaded by `open_recording` and checked as `load` checks it (NaN, dead channels, its
fingerprint); the peer is the bare `pyarrow.csv.read_csv`, which jaxfd itself calls and which checks
nothing. Each figure is the best of two calls, taken in turn. The other rows time a whole
`jaxfd inspect` process, start-up included.
"""

import io
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import soundfile
from pyarrow import csv

from benchmarks.harness import Row, main, seconds
from jaxfd.data import open_recording
from jaxfd.data.checks import checked

RATE = 25_600
CSV_BYTES = 10**9


def write_large_csv(path, timed):
    """Four channels of seven digits. The rows repeat, but for their time."""
    rng = np.random.default_rng(0)
    block = {name: pa.array(rng.normal(size=10**6).round(6)).cast("string") for name in "abcd"}
    with path.open("wb") as file:
        file.write(b"time," * timed + b"a,b,c,d\n")
        for start in range(0, 10**9, 10**6):
            clock = {"time": (np.arange(start, start + 10**6) / RATE).round(7)} if timed else {}
            options = csv.WriteOptions(include_header=False, quoting_style="none")
            csv.write_csv(pa.table(clock | block), file, options)
            if file.tell() >= CSV_BYTES:
                return


def large_csv(folder, timed):
    path = folder / "large.csv"
    write_large_csv(path, timed)
    ours, bare = np.min(
        [
            [
                seconds(lambda: checked(open_recording(path, rate=None if timed else RATE))),
                seconds(lambda: csv.read_csv(path)),
            ]
            for _ in range(2)
        ],
        axis=0,
    )
    task = f"Read and check a 1 GB CSV of four channels{' and a time column' * timed}"
    return [Row(task, "s", ours, "pyarrow.csv.read_csv alone", bare)]


def inspection(folder, *options):
    """The seconds and peak megabytes of `jaxfd inspect`."""
    program = "import jaxfd.cli; "
    program += "import atexit; atexit.register(lambda: print(open('/proc/self/status').read())); "
    start = time.perf_counter()
    command = [sys.executable, "-c", program + "jaxfd.cli.main()", "inspect", folder, *options]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return time.perf_counter() - start, int(output.split("VmHWM:")[1].split()[0]) / 1000


def class_folders(folder):
    classes = [folder / "normal", folder / "worn"]
    for one in classes:
        one.mkdir()
    return classes


def ten_hours(folder):
    healthy, worn = class_folders(folder)
    minute = np.random.default_rng(0).normal(0, 2000, 60 * RATE).astype(np.int16)
    with soundfile.SoundFile(healthy / "a.wav", "w", RATE, 1, "PCM_16") as file:
        for _ in range(600):
            file.write(minute)
    soundfile.write(worn / "a.wav", minute[: 5 * RATE], RATE)
    elapsed, peak = inspection(folder)
    task = "Inspect ten hours of 25.6 kHz WAV"
    return [Row(task, "s", elapsed), Row(f"{task}: peak memory", "MB", peak)]


def small_files(folder, suffix):
    classes = class_folders(folder)
    signal = np.random.default_rng(0).normal(0, 0.1, 12_048)
    lines = [f"{value:.6f}\n" for value in signal]
    for start in range(10_000):
        path = classes[start % 2] / f"{start}{suffix}"
        if suffix == ".csv":
            path.write_text("acceleration\n" + "".join(lines[start : start + 2048]))
        else:
            soundfile.write(
                buffer := io.BytesIO(), signal[start : start + 2048], RATE, format="WAV"
            )
            path.write_bytes(buffer.getvalue())
    elapsed, _ = inspection(folder, "--rate", str(RATE))
    return [Row(f"Inspect 10,000 {suffix} files of 2,048 samples", "s", elapsed)]


def measure():
    rows = []
    for task, *arguments in [
        (large_csv, False),
        (large_csv, True),
        (ten_hours,),
        (small_files, ".wav"),
        (small_files, ".csv"),
    ]:
        with tempfile.TemporaryDirectory() as folder:
            rows += task(Path(folder), *arguments)
    return rows


if __name__ == "__main__":
    main(measure)
