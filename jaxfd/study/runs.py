"""One run, from its windows to its result."""

import time
from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np

from jaxfd import metrics
from jaxfd.data import windows
from jaxfd.data.recording import Dataset
from jaxfd.data.splits import Span
from jaxfd.data.windows import Windows
from jaxfd.samplers import Plan
from jaxfd.study.draws import Draw, class_counts
from jaxfd.study.results import RunResult
from jaxfd.study.settings import Setting
from jaxfd.training.fitting import Fitted, Job
from jaxfd.training.pipeline import Pipeline, featured, predict, prepare, with_noise


class Run(NamedTuple):
    """A job that is ready to fit, and how it came about."""

    job: Job
    setting: Setting
    draw: Draw
    plan: Plan
    seconds: float  # to oversample and extract features


def begin(seed: int, dataset: Dataset, setting: Setting, pipeline: Pipeline, draw: Draw) -> Run:
    """Read a run's training windows and build its training set."""
    leaked = draw.test if setting.oversample_before_split else []
    train = read(seed, dataset, setting, draw.train + leaked)
    began = time.perf_counter()
    data, plan = jax.block_until_ready(prepare(seed, pipeline, train))
    seconds = time.perf_counter() - began
    if leaked:  # the test windows have been parents, and now leave
        weights = np.array(data.weights)
        weights[len(draw.train) : len(train.rows)] = 0
        data = data._replace(weights=jax.device_put(weights))
    validation = None
    if draw.validation:
        validation = featured(pipeline.feature, read(seed, dataset, setting, draw.validation))
    schedule, checks = setting.timetable(class_counts(dataset, draw.train))
    return Run(
        Job(seed, pipeline, data, schedule, checks, validation), setting, draw, plan, seconds
    )


def read(seed: int, dataset: Dataset, setting: Setting, spans: Sequence[Span]) -> Windows:
    """Read windows, with the setting's noise."""
    clean = windows.read(dataset, spans)
    return clean if setting.snr is None else with_noise(seed, clean, setting.snr)


def score(dataset: Dataset, run: Run, fitted: Fitted, test: Windows) -> RunResult:
    """Score a fitted run on its held-out windows."""
    job, classes = run.job, len(dataset.labels)
    began = time.perf_counter()
    logits = predict(job.pipeline.feature, job.pipeline.learner, fitted.params, test.rows)
    seconds = time.perf_counter() - began
    failed = fitted.diverged or not np.isfinite(logits).all()
    confusion = np.zeros((classes, classes), np.int32)
    np.add.at(confusion, (test.labels, logits.argmax(1)), 1)
    used = np.asarray(job.data.labels)[np.asarray(job.data.weights) > 0]
    scores = metrics.scores(confusion)._asdict()
    return RunResult(
        seed=job.seed,
        split=run.draw.level,
        steps=fitted.steps[-1] if run.setting.is_network else 0,
        failure="the loss or the outputs are not finite" if failed else "",
        scores={} if failed else {name: round(float(value), 6) for name, value in scores.items()},
        confusion=[] if failed else confusion.tolist(),
        curve_steps=fitted.steps if run.setting.is_network else [],
        curve_losses=_plain(fitted.losses) if run.setting.is_network else [],
        curve_accuracies=_plain(fitted.accuracies) if run.draw.validation else [],
        real_rows=class_counts(dataset, run.draw.train).tolist(),
        training_rows=np.bincount(used, minlength=classes).tolist(),
        parameters=sum(leaf.size for leaf in jax.tree.leaves(fitted.params)),
        seconds={
            "oversample": run.seconds,
            "train": fitted.seconds,
            "infer": seconds / len(test.rows),
        },
    )


def _plain(values: np.ndarray) -> list[float | None]:
    return [float(value) if np.isfinite(value) else None for value in values]
