"""What a study found, as plain data. Reading it needs no JAX."""

from dataclasses import dataclass, field
from typing import Any

METRICS = "accuracy", "precision", "recall", "f1", "false_alarm_rate", "missed_fault_rate"


@dataclass(frozen=True)
class RunResult:
    """One setting with one seed. A run that failed says why, and has no scores."""

    seed: int
    split: str  # the level, a key of `data.splits.LEVELS`
    steps: int
    failure: str
    scores: dict[str, float]  # by METRICS
    confusion: list[list[int]]  # [true][predicted]
    curve_steps: list[int]  # empty for a closed-form model
    curve_losses: list[float | None]
    curve_accuracies: list[float | None]  # on validation; empty unless the best epoch is kept
    real_rows: list[int]  # a class, before oversampling
    training_rows: list[int]  # and after
    parameters: int
    seconds: dict[str, float]  # oversample, train, infer (a window); a first run also compiles
    environment: dict[str, str] = field(default_factory=dict)  # versions, and the device


@dataclass(frozen=True)
class Entry:
    """One setting of a study. Entries with the same `task` share each seed's data."""

    id: str  # changes with anything that could change a result
    method: dict[str, Any]  # recipe, sampler, model, features, window, and each key that varies
    task: dict[str, Any]  # counts, snr, split, score_on and, where the study has one, a `set` name
    setting: dict[str, Any]  # every key
    baseline: bool = False  # added for reference, and not asked for
    published: dict[str, float] = field(default_factory=dict)  # only on the paper's own terms


@dataclass(frozen=True)
class Manifest:
    """What a study is made of."""

    title: str
    data: dict[str, Any]  # name, labels, rate, channels, recordings, seconds, precut, fingerprint
    seeds: int
    entries: list[Entry]
    notes: list[str]
    citation: str  # of the published figures
    against: str  # the control for paired differences, if the config names one
    config: dict[str, Any]
    environment: dict[str, str]
    shards: int = 1


@dataclass(frozen=True)
class Results:
    """A study, finished or not. `runs[entry.id]` holds the seeds that are done, in order."""

    manifest: Manifest
    runs: dict[str, list[RunResult]]

    def rows(self, *, baselines: bool = False) -> list[dict[str, Any]]:
        """The rows of results.csv, or of baselines.csv."""
        return [
            _columns(entry, run)
            | {"steps": run.steps}
            | {metric: run.scores.get(metric) for metric in METRICS}
            | {"status": _status(run)}
            for entry in self.manifest.entries
            if entry.baseline == baselines
            for run in self.runs[entry.id]
        ]

    def timings(self) -> list[dict[str, Any]]:
        """The rows of timings.csv."""
        return [
            _columns(entry, run) | {f"{stage}_seconds": s for stage, s in run.seconds.items()}
            for entry in self.manifest.entries
            for run in self.runs[entry.id]
        ]

    def missing(self) -> list[tuple[Entry, int]]:
        """The settings and seeds that have no result yet."""
        done = {(id, run.seed) for id, runs in self.runs.items() for run in runs}
        return [
            (entry, seed) for entry, seed in schedule(self.manifest) if (entry.id, seed) not in done
        ]

    def missing_shards(self) -> list[int]:
        """The shards, of `manifest.shards`, that have runs left to do."""
        missing = {(entry.id, seed) for entry, seed in self.missing()}
        places = [
            i for i, (e, seed) in enumerate(schedule(self.manifest)) if (e.id, seed) in missing
        ]
        return sorted({place % self.manifest.shards for place in places})


def schedule(manifest: Manifest) -> list[tuple[Entry, int]]:
    """Every distinct run. Shard I of N takes each Nth, from the Ith on."""
    distinct = {entry.id: entry for entry in reversed(manifest.entries)}
    return [
        (entry, seed) for entry in reversed(distinct.values()) for seed in range(manifest.seeds)
    ]


def _columns(entry: Entry, run: RunResult) -> dict[str, Any]:
    settings = {k: v for k, v in (entry.method | entry.task).items() if k not in ("split", "steps")}
    return settings | {"split": run.split, "seed": run.seed}


def _status(run: RunResult) -> str:
    if run.failure:
        return f"failed: {run.failure}"
    return "leaky" if run.split == "window" else "ok"
