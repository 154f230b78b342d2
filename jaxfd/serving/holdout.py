"""Trying a setting on held-out signal: for its accuracy, its calibration and its false alarms."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from jaxfd.data import splits
from jaxfd.data.recording import Dataset, Recording
from jaxfd.data.splits import Span, Split
from jaxfd.serving.classifier import softmax
from jaxfd.serving.estimate import Estimate
from jaxfd.serving.fitting import Fitter, Trial
from jaxfd.training.seeds import rng_for

_FEWEST_WINDOWS = 3  # of each class, not overlapping, for an accuracy worth quoting
_MACHINE_FOLDS, _NETWORK_MACHINE_FOLDS = 8, 2
_ALL = "all"  # the machine of recordings that name none
_TEMPERATURES = np.geomspace(1 / 4, 256, 121)
# The prior's standard deviation for the log of the temperature. `debiased` tempers its own logits.
_DOUBT, _DOUBT_OF_DEBIASED = 0.5, 0.12


class Fold(NamedTuple):
    """Signal to fit, and each machine's healthy signal to try the fit on."""

    train: list[Span]
    test: dict[str, list[Span]]


class Holdouts(NamedTuple):
    split: Split
    by_machine: list[Fold]
    by_date: list[Fold]

    def fits(self, fitter: Fitter) -> int:
        return fitter.holds_every_class(self.split.train) + len(self.by_machine + self.by_date)


def plan_holdouts(fitter: Fitter, spans: Sequence[Span]) -> Holdouts:
    """Decide what is held out. Healthy signal often can be where the faults cannot."""
    dataset, setting = fitter.dataset, fitter.setting
    level = setting.split or splits.default_level(dataset, spans)
    if level == "time":
        split = _time_split(dataset, spans, setting.window)
    else:
        rng, size = rng_for(fitter.seed, "split"), {"window": setting.window, "hop": setting.hop}
        split = splits.split(rng, dataset, level, spans=spans, **size)
    folds = _NETWORK_MACHINE_FOLDS if setting.is_network else _MACHINE_FOLDS
    by_machine, by_date = _machine_folds(dataset, spans, folds), _date_folds(dataset, spans)
    return Holdouts(split, by_machine, by_date)


def try_holdouts(fitter: Fitter, holdouts: Holdouts) -> tuple[Estimate, float]:
    """The estimate, and the temperature that calibrates the setting's logits."""
    split, trial = holdouts.split, None
    if fitter.holds_every_class(split.train):
        trial = fitter.try_on(fitter.fit(split.train), split.test)
    estimate = Estimate(
        split.level,
        **_scores(fitter.dataset.labels, trial),
        false_alarms_by_machine=_false_alarms(fitter, holdouts.by_machine),
        false_alarms_by_date=_false_alarms(fitter, holdouts.by_date),
        confounded=_confounded(fitter.dataset),
    )
    doubt = _DOUBT_OF_DEBIASED if fitter.setting.model.name == "debiased" else _DOUBT
    return estimate, 1.0 if trial is None else temperature(trial, doubt)


def temperature(trial: Trial, doubt: float) -> float:
    """The most probable temperature (Guo et al., 2017), given a prior that is centred on 1.

    Without the prior, a few held-out windows that are all right would call for total confidence.
    """
    counts = np.bincount(trial.labels, minlength=len(trial.support))
    weights = (np.minimum(trial.support, 20) / np.maximum(counts, 1))[trial.labels]
    right = np.arange(len(trial.labels)), trial.labels
    fits = [weights @ np.log(softmax(trial.logits / t)[right] + 1e-300) for t in _TEMPERATURES]
    prior = -0.5 * (np.log(_TEMPERATURES) / doubt) ** 2
    return float(_TEMPERATURES[np.argmax(fits + prior)])


def _time_split(dataset: Dataset, spans: Sequence[Span], window: int) -> Split:
    """Time blocks, except that a short span gives up one whole window or nothing."""
    _, heads, tails = splits.split(np.random.default_rng(0), dataset, "time", spans=spans)
    train, test = [], []
    for span, head, tail in zip(spans, heads, tails, strict=True):
        if tail.length < window:
            boundary = span.stop - window if span.length >= 2 * window else span.stop
            head, tail = span._replace(stop=boundary), span._replace(start=boundary)
        train.append(head)
        test.append(tail)
    return Split("time", tuple(train), tuple(test))


def _machine(recording: Recording) -> str:
    return recording.metadata.get("machine") or _ALL


def _healthy(dataset: Dataset, spans: Sequence[Span]) -> list[Span]:
    return [s for s in spans if dataset.recordings[s.recording].label == dataset.labels[0]]


def _machine_folds(dataset: Dataset, spans: Sequence[Span], folds: int) -> list[Fold]:
    """Each machine is left out once, but for faults that no other machine has."""
    machines = splits.grouped(dataset, _healthy(dataset, spans), _machine)
    if len(machines) < 2:
        return []

    def fold(held: list) -> Fold:
        recordings = [dataset.recordings[span.recording] for span in spans]
        elsewhere = {r.label for r in recordings if _machine(r) not in held}
        train = [
            span
            for span, r in zip(spans, recordings, strict=True)
            if _machine(r) not in held or r.label not in elsewhere
        ]
        return Fold(train, {name: machines[name] for name in held})

    return [fold(list(machines)[i::folds]) for i in range(min(folds, len(machines)))]


def _date_folds(dataset: Dataset, spans: Sequence[Span]) -> list[Fold]:
    """One fold, which leaves out the latest quarter of each machine's healthy dates."""
    latest = {}
    for machine, members in splits.grouped(dataset, _healthy(dataset, spans), _machine).items():
        dated = splits.grouped(dataset, members, lambda r: r.metadata.get("timestamp", ""))
        times = sorted((datetime.fromisoformat(str(t)).isoformat(), t) for t in dated if t)
        # Recordings of one day are too alike to part, unless there is only one day.
        days = sorted({time[:10] for time, _ in times})
        marks = days if len(days) > 1 else [time for time, _ in times]
        if len(marks) > 1:
            first = marks[-max(1, round(splits.HELD_OUT * len(marks)))]
            latest[str(machine)] = [s for time, t in times if time >= first for s in dated[t]]
    held = {span for members in latest.values() for span in members}
    return [Fold([span for span in spans if span not in held], latest)] if held else []


def _false_alarms(fitter: Fitter, folds: list[Fold]) -> dict[str, list[float]]:
    rates = {}
    for fold in folds:
        fitted = fitter.fit(fold.train)
        for machine, spans in fold.test.items():
            if trial := fitter.try_on(fitted, spans):
                alarms = trial.logits.argmax(1) > 0
                rates[machine] = [float(alarms.mean()), float(trial.unfamiliar.mean())]
    return dict(sorted(rates.items()))


def _confounded(dataset: Dataset) -> dict[str, str]:
    if len({_machine(recording) for recording in dataset.recordings}) < 2:
        return {}
    sources = {
        fault: {_machine(r) for r in dataset.recordings if r.label == fault}
        for fault in dataset.labels[1:]
    }
    return {
        fault: min(names)
        for fault, names in sources.items()
        if len(names) == 1 and _ALL not in names
    }


def _scores(labels: Sequence[str], trial: Trial | None) -> dict:
    if trial is None:
        return {"too_little": "no window can be held out"}
    present = np.unique(trial.labels)

    def by_class(hits: np.ndarray) -> np.ndarray:
        return np.array([hits[trial.labels == label].mean() for label in present])

    recall, support = by_class(trial.logits.argmax(1) == trial.labels), trial.support[present]
    scores: dict = {"recall": {labels[c]: float(r) for c, r in zip(present, recall, strict=True)}}
    if present[0] == 0:
        scores["false_alarm_rate"] = float(1 - recall[0])
        scores["unfamiliar_rate"] = float(by_class(trial.unfamiliar).mean())
    if len(present) == len(labels):
        scores["interval"] = _interval(recall, support)
    scarcest = int(trial.support.argmin())
    if trial.support[scarcest] >= _FEWEST_WINDOWS:
        return scores | {"accuracy": float(recall.mean())}
    return scores | {
        "too_little": f"class {labels[scarcest]!r} can spare {trial.support[scarcest]:.2g} "
        f"window(s) of signal, and it takes {_FEWEST_WINDOWS}"
    }


def _interval(recall: np.ndarray, support: np.ndarray) -> list[float]:
    """Wilson's interval, at the number of windows that gives a balanced mean its variance."""
    n, share, z = len(support) ** 2 / float((1 / support).sum()), recall.mean(), 1.96
    reach = z * np.sqrt(share * (1 - share) / n + z**2 / (4 * n**2))
    return [float((share + z**2 / (2 * n) + side) / (1 + z**2 / n)) for side in (-reach, reach)]
