"""Accuracy with a few windows of each fault, on seven tasks from three real rigs.

Each figure is the share of test windows that get the right label, as the mean of three draws (see
benchmarks/scarce_tasks.py). jaxfd trains on a folder of WAV files with a window of 1024 and no
other option. The peers get half-overlapping windows and balanced class weights. The calibration
error is the mean gap between confidence and accuracy in 15 equal bins, on the five tasks that
change neither speed nor load.
"""

import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy import signal, stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from benchmarks.harness import Row, main
from benchmarks.scarce_tasks import RATES, TASKS, WINDOW, draw, write_classes
from jaxfd import serving

DRAWS = 3


def log_welch(windows):
    return np.log(signal.welch(stats.zscore(windows, axis=1), nperseg=256)[1] + 1e-12)


def classical_features(windows):
    """Band energies, the envelope's spectrum, and the moments of the signal and its envelope."""
    windows = stats.zscore(windows, axis=1)
    envelope = np.abs(signal.hilbert(windows))

    def bands(values, lines, count):
        power = np.abs(np.fft.rfft(values)[:, 1 : lines + 1]) ** 2
        return np.log(power.reshape(len(values), count, -1).mean(2))

    moments = [f(v, axis=1) for v in (windows, envelope) for f in (stats.skew, stats.kurtosis)]
    shape = [np.abs(windows).max(1), np.abs(windows).mean(1), envelope.std(1)]
    return np.column_stack([bands(windows, 512, 32), bands(envelope, 64, 32), *moments, *shape])


def peers(seed):
    from aeon.transformations.collection.convolution_based import MiniRocket

    balanced = {"class_weight": "balanced"}
    return {
        "logistic regression on a log spectrum": make_pipeline(
            FunctionTransformer(log_welch),
            StandardScaler(),
            LogisticRegression(max_iter=2000, **balanced),
        ),
        "random forest on classical features": make_pipeline(
            FunctionTransformer(classical_features),
            RandomForestClassifier(300, random_state=seed, **balanced),
        ),
        "MiniRocket (aeon)": make_pipeline(
            FunctionTransformer(lambda windows: stats.zscore(windows, axis=1)[:, None]),
            MiniRocket(random_state=seed),
            StandardScaler(with_mean=False),
            RidgeClassifierCV(np.logspace(-3, 3, 10), **balanced),
        ),
    }


def peer_accuracies(drawn, seed):
    cut = {
        label: np.lib.stride_tricks.sliding_window_view(samples, WINDOW)[:: WINDOW // 2]
        for label, samples in drawn.train.items()
    }
    rows = np.concatenate(list(cut.values()))
    labels = np.repeat(list(cut), [len(windows) for windows in cut.values()])
    return {
        name: peer.fit(rows, labels).score(drawn.windows, drawn.labels)
        for name, peer in peers(seed).items()
    }


def diagnose(drawn, rate, recipe):
    """Whether each test window is labelled rightly, and with what confidence."""
    with tempfile.TemporaryDirectory() as folder:
        data = write_classes(Path(folder), drawn.train, rate)
        model = serving.train(data, recipe=recipe, window=WINDOW)
    windows = serving.predict(model, drawn.windows.ravel(), hop=WINDOW).windows
    labels, confidence = (np.array([w[key] for w in windows]) for key in ("label", "confidence"))
    return labels == drawn.labels, confidence


def calibration_error(right, confidence):
    bins = np.minimum((confidence * 15).astype(int), 14)
    return np.abs(np.bincount(bins, right - confidence)).sum() / len(right)


def measure():
    scores, errors = defaultdict(dict), defaultdict(list)
    for name, task in TASKS.items():
        draws = defaultdict(list)
        for seed in range(DRAWS):
            drawn = draw(task, seed)
            for recipe in "default", "kams":
                right, confidence = diagnose(drawn, RATES[task.rig], recipe)
                draws[recipe].append(right.mean())
                if task.trained_at == task.tested_at:
                    errors[recipe].append(calibration_error(right, confidence))
            for peer, accuracy in peer_accuracies(drawn, seed).items():
                draws[peer].append(accuracy)
        for method, accuracies in draws.items():
            scores[method][name] = 100 * float(np.mean(accuracies))
        print(name, {method: round(s[name], 1) for method, s in scores.items()}, file=sys.stderr)

    ours, rows = scores.pop("default"), []
    for name in TASKS:
        best = max(scores, key=lambda peer: scores[peer][name])
        rows.append(Row(name, "%", ours[name], best, scores[best][name]))
    for peer, theirs in scores.items():
        means = (float(np.mean(list(each.values()))) for each in (ours, theirs))
        rows.append(Row("mean of the seven tasks", "%", next(means), peer, next(means)))
    error = {recipe: float(np.mean(each)) for recipe, each in errors.items()}
    return [*rows, Row("expected calibration error", "", error["default"], "kams", error["kams"])]


if __name__ == "__main__":
    main(measure)
