"""A study's runs, gathered by task and setting."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jaxfd.report.intervals import LEVEL, Interval, interval, paired
from jaxfd.study import controls
from jaxfd.study.results import Entry, Results, RunResult

LEAKY = "window"


@dataclass(frozen=True, eq=False)
class Outcome:
    """How one setting did on one task."""

    entry: Entry
    name: str
    number: int  # of its name, in the config's order
    runs: list[RunResult]  # those that have scores
    failures: list[RunResult]
    missing: list[int]  # seeds that have not been run

    def by_seed(self, metric: str = "accuracy") -> dict[int, float]:
        return {run.seed: run.scores[metric] for run in self.runs}

    def score(self, metric: str) -> Interval:
        return interval(self.by_seed(metric).values())

    @cached_property
    def accuracy(self) -> Interval:
        return self.score("accuracy")

    def minus(self, other: "Outcome", *, level: float = LEVEL) -> Interval:
        """The paired difference in accuracy."""
        return paired(self.by_seed(), other.by_seed(), level=level)

    def confusion(self) -> np.ndarray:
        """The share of each true class that got each prediction, averaged over the seeds."""
        counts = np.array([run.confusion for run in self.runs])
        return (counts / np.maximum(counts.sum(2, keepdims=True), 1)).mean(0)


@dataclass(frozen=True, eq=False)
class Task:
    """Settings that share each seed's data. `outcomes` is best first, with the baselines last."""

    name: str  # empty if the study has no other task
    outcomes: list[Outcome]
    control: Outcome
    levels: list[str]  # of the split; more than one only if seeds had to differ

    @property
    def ranked(self) -> list[Outcome]:
        """The settings that were asked for and have a score."""
        return [o for o in self.outcomes if o.runs and not o.entry.baseline]

    @property
    def baselines(self) -> list[Outcome]:
        return [o for o in self.outcomes if o.runs and o.entry.baseline]

    @property
    def winners(self) -> list[Outcome]:
        """The setting with the highest mean accuracy, and any that tie with it."""
        ranked = self.ranked
        return [o for o in ranked if o.accuracy.mean == ranked[0].accuracy.mean]

    @property
    def is_leaky(self) -> bool:
        return LEAKY in self.levels

    @property
    def split(self) -> str:
        return " and ".join(map(split_name, self.levels))

    def leading(self, most: int) -> list[Outcome]:
        """The best few settings, which always include the control."""
        others = [o for o in self.ranked if o is not self.control]
        left_out = others[most - (self.control in self.ranked) :]
        return [o for o in self.ranked if o not in left_out]


def summarize(results: Results, against: str | None = None) -> list[Task]:
    """The study's tasks, in the config's order."""
    manifest = results.manifest
    groups = controls.tasks(manifest)
    method_keys = controls.naming_keys([e.method for e in manifest.entries if not e.baseline])
    task_keys = controls.naming_keys([group[0].task for group in groups])
    names = dict.fromkeys(controls.name_of(entry, method_keys) for entry in manifest.entries)
    numbers = {name: number for number, name in enumerate(names)}

    def outcome(entry: Entry) -> Outcome:
        runs = results.runs[entry.id]
        scored, failed = [r for r in runs if not r.failure], [r for r in runs if r.failure]
        name = controls.name_of(entry, method_keys)
        missing = sorted(set(range(manifest.seeds)) - {run.seed for run in runs})
        return Outcome(entry, name, numbers[name], scored, failed, missing)

    tasks = []
    for group, control in zip(groups, controls.controls(manifest, against), strict=True):
        outcomes = list(map(outcome, group))
        levels = {run.split for o in outcomes for run in o.runs + o.failures}
        tasks.append(
            Task(
                name=task_name(control, task_keys),
                outcomes=sorted(outcomes, key=_rank),
                control=outcomes[group.index(control)],
                levels=sorted(levels) or [control.task["split"].partition("=")[0]],
            )
        )
    return tasks


def task_name(entry: Entry, keys: list[str]) -> str:
    """What sets an entry's task apart, among tasks that differ in `keys`."""

    def words(key: str) -> str:
        value = entry.task[key]
        if key == "snr":
            return "no added noise" if value is None else f"SNR {value:g} dB"
        if key == "counts" and not value:
            return "all the data"
        if key == "oversample_before_split":
            return f"oversampled {'before' if value else 'after'} the split"
        return "" if value is None else f"{key.replace('_', ' ')} {value}"

    return ", ".join(filter(None, map(words, keys)))


def split_name(level: str) -> str:
    return f"{level} (leaky)" if level == LEAKY else level


def _rank(outcome: Outcome) -> tuple[bool, float]:
    return outcome.entry.baseline, -outcome.accuracy.mean if outcome.runs else math.inf
