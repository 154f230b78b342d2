"""Studies made up from chosen accuracies, so that no test has to train."""

import numpy as np
import pytest

from jaxfd.report.summary import summarize
from jaxfd.study.folder import Folder
from jaxfd.study.results import Entry, Manifest, Results, RunResult

METHOD = {"recipe": "kams", "sampler": "none", "model": "mobilenet_se", "window": 1024}
TASK = {"counts": "100,10,5", "snr": None, "split": "time", "score_on": "test"}


def made_up_run(seed, accuracy, entry, classes):
    """An accuracy of None is a failure. Each class's mistakes all go to the next class."""
    right = round(1000 * (accuracy or 0))
    identity = np.eye(classes, dtype=int)
    confusion = right * identity + (1000 - right) * np.roll(identity, 1, axis=1)
    scores = dict.fromkeys(("accuracy", "precision", "recall", "f1"), accuracy)
    steps = [] if entry.baseline else [10, 20, 30]
    rows = list(entry.setting["counts"].values())
    return RunResult(
        seed=seed,
        split=entry.task["split"],
        steps=30,
        failure="the loss is not finite" if accuracy is None else "",
        scores={}
        if accuracy is None
        else scores | {"false_alarm_rate": 0.01, "missed_fault_rate": 0.02},
        confusion=[] if accuracy is None else confusion.tolist(),
        curve_steps=steps,
        curve_losses=[(1.1 - right / 1000) * 10 / step for step in steps],
        curve_accuracies=[right / 1000 * step / 30 for step in steps],
        real_rows=rows,
        training_rows=[max(rows)] * classes,
        parameters=2992,
        # The first seed also compiles.
        seconds={"oversample": 0.01, "train": 2.0 if seed else 30.0, "infer": 1e-4},
    )


def made_up_study(*settings, labels=("Normal", "Inner", "Outer"), precut=False, **manifest):
    """Each setting is its keys and its seeds' accuracies, of which `...` is one not yet run."""
    method_keys = dict.fromkeys(
        k for keys, _ in settings for k in keys if k not in (*TASK, "set", "published")
    )
    entries, runs = [], {}
    for number, (keys, accuracies) in enumerate(settings):
        method = method_keys | METHOD | {k: v for k, v in keys.items() if k in method_keys}
        task = {k: v for k, v in (TASK | keys).items() if k in (*TASK, "set")}
        counts = dict(zip(labels, map(int, task["counts"].split(",")), strict=True))
        entry = Entry(
            id=f"id{number}",
            method={key: method[key] for key in METHOD | method},
            task=task,
            setting={"counts": counts},
            baseline=method["recipe"] in ("linear", "loudness"),
            published=keys.get("published", {}),
        )
        entries.append(entry)
        runs[entry.id] = [
            made_up_run(seed, accuracy, entry, len(labels))
            for seed, accuracy in enumerate(accuracies)
            if accuracy is not ...
        ]
    data = {"name": "rig", "labels": list(labels), "rate": 12800.0, "channels": ["0"]}
    data |= {"recordings": 3, "seconds": 24.0, "precut": precut, "fingerprint": "0123abcd"}
    fields = {"title": "", "notes": [], "citation": "", "against": "", "config": {}} | manifest
    seeds = max(len(accuracies) for _, accuracies in settings)
    return Results(
        Manifest(data=data, seeds=seeds, entries=entries, environment={}, **fields), runs
    )


def save_study(results, path):
    folder = Folder(path)
    folder.save_manifest(results.manifest)
    for entry in results.manifest.entries:
        for run in results.runs[entry.id]:
            folder.save_result(entry, run)
    return folder


@pytest.fixture(scope="session")
def study():
    return made_up_study


@pytest.fixture(scope="session")
def tasks_of():
    return lambda *settings: summarize(made_up_study(*settings))


@pytest.fixture(scope="session")
def saved():
    return save_study
