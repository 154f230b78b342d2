"""Check that faults cost time and nothing else. Not a timing: it exits with 1 if results differ.

A study is killed twenty times at random moments, half of them while a checkpoint is being written.
Others meet SIGTERM, Ctrl-C, a damaged checkpoint and a disk that refuses to grow (a limit on file
size). Each must end with the results.csv of a study that was left alone.
"""

import os
import random
import resource
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

STUDY = (
    "compare sim:classes=3,seconds=1,specimens=2 --window 256 --sampler none,kde_adasyn "
    "--counts 40,6,5 --steps 2500 --seeds 4 --set checkpoint_seconds=0.1"
)


def start(folder, **options):
    line = [sys.executable, "-m", "jaxfd", *STUDY.split(), "--out", folder]
    return subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)


def checkpoints(folder, *, unfinished):
    """Unlike `glob`, `os.walk` does not mind a folder that vanishes under it."""
    runs = [(Path(top), names) for top, names, _ in os.walk(folder) if top.endswith(".checkpoints")]
    return {top / name for top, names in runs for name in names if name.isdigit() != unfinished}


def interrupt(folder, number, *, after=0.0, saving=False):
    """Send a signal `after` seconds from the start, or from the next sight of a checkpoint."""
    before, process = checkpoints(folder, unfinished=bool(saving)), start(folder)
    while saving is not None and checkpoints(folder, unfinished=saving) <= before:
        if process.poll() is not None:
            break
        time.sleep(0.002)
    time.sleep(after)
    if process.poll() is not None:
        sys.exit("The study ended before it could be interrupted: make STUDY longer.")
    process.send_signal(number)
    process.wait()


def kills(folder):
    rng, torn = random.Random(0), 0
    for kill in range(20):
        saving = (True, False, True, None)[kill % 4]
        longest = {True: 0.01, False: 0.6, None: 3.0}[saving]
        interrupt(folder, signal.SIGKILL, after=rng.uniform(0, longest), saving=saving)
        torn += bool(checkpoints(folder, unfinished=True))
    print(f"{torn} of 20 kills left a checkpoint half written")


def other_faults(folder):
    interrupt(folder, signal.SIGTERM)
    interrupt(folder, signal.SIGINT)
    newest = max(checkpoints(folder, unfinished=False), key=lambda path: int(path.name))
    for file in filter(Path.is_file, newest.rglob("*")):
        file.write_bytes(file.read_bytes()[:20])
    full = start(folder, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)))
    if full.wait() == 0:
        sys.exit("The limit on file size was never reached.")


def results(folder, fault):
    fault(folder)
    start(folder).wait()
    return (folder / "results.csv").read_bytes()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        expected = results(Path(scratch, "alone"), lambda folder: None)
        for fault in kills, other_faults:
            if results(Path(scratch, fault.__name__), fault) != expected:
                sys.exit(f"{fault.__name__}: results.csv differs")
            print(f"{fault.__name__}: results.csv is identical")
