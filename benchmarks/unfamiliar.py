"""How well `unfamiliar` catches a fault that training never saw.

Each fault class of CWRU, and of HIT at each speed, is left out of training in turn. The last 35% of
every recording is then cut into half-second pieces, each of which gets a verdict. "Scarce" models
train on the first draw of benchmarks/scarce_tasks.py, and "ample" ones on the first 60% of every
recording. Both choose their own window.
"""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import Row, main
from benchmarks.scarce_tasks import RATES, Task, draw, signals, write_classes
from jaxfd import serving

RIGS = ("cwru", 0), ("hit", 600), ("hit", 900), ("hit", 1200)


def flagged(train, pieces, rate, **options):
    """The percentages of left-out and of known pieces that are flagged."""
    new, known = [], []
    for left_out in list(train)[1:]:
        kept = {label: signal for label, signal in train.items() if label != left_out}
        with tempfile.TemporaryDirectory() as folder:
            model = serving.train(write_classes(Path(folder), kept, rate), **options)
        for label, each in pieces.items():
            flags = [serving.predict(model, piece).unfamiliar for piece in each]
            (new if label == left_out else known).extend(flags)
    return 100 * float(np.mean(new)), 100 * float(np.mean(known))


def measure(seed=0, **options):
    rows = []
    for rig, condition in RIGS:
        half = RATES[rig] // 2
        whole = {
            k: np.float32((v - v.mean()) / v.std()) for k, v in signals(rig, condition).items()
        }
        tails = {label: signal[int(0.65 * len(signal)) :] for label, signal in whole.items()}
        pieces = {k: v[: len(v) // half * half].reshape(-1, half) for k, v in tails.items()}
        trains = {
            "scarce": draw(Task(rig, condition, condition), seed).train,
            "ample": {label: signal[: int(0.6 * len(signal))] for label, signal in whole.items()},
        }
        for amount, train in trains.items():
            name = f"{rig.upper()}{f' at {condition} rpm' if condition else ''}, {amount}"
            new, known = flagged(train, pieces, RATES[rig], **options)
            rows += [Row(f"{name}: new faults flagged", "%", new)]
            rows += [Row(f"{name}: known classes flagged", "%", known)]
    return rows


if __name__ == "__main__":
    main(measure)
