"""What was read, and what is wrong with it."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from jaxfd.data.catalog import ordered_labels, some
from jaxfd.data.channels import Channels
from jaxfd.data.checks import refuse_mislabelled_copies
from jaxfd.data.loading import list_data, open_entries
from jaxfd.data.merging import at_lowest_rate, notes_on, with_same_channels
from jaxfd.data.quality import DROPOUT, Quality, measure, told_by_loudness
from jaxfd.data.recording import Dataset, Recording
from jaxfd.data.splits import default_level
from jaxfd.errors import InputError

USUAL_WINDOW = 1024


@dataclass(frozen=True)
class Inspection:
    """The findings of `inspect`.

    Attributes:
        dataset: the recordings as training would see them, at one rate.
        recordings: a dict per recording as it is in its file: `file`, `label`, `rate`, `samples`,
            `channels` (how many), `channel_names`, `rms` (of the first channel) and `metadata`.
        classes: a dict per class: `label`, `recordings`, `seconds`, `rates` and `rms` (the median).
        split: the strictest split that the data allows; None if it cannot be trained on.
        problems: a sentence each.
    """

    dataset: Dataset
    recordings: list[dict[str, Any]]
    classes: list[dict[str, Any]]
    split: str | None
    problems: list[str]

    @property
    def imbalance(self) -> float:
        """The longest class's duration over the shortest's."""
        seconds = [one["seconds"] for one in self.classes]
        return max(seconds) / min(seconds)

    def as_dict(self) -> dict[str, Any]:
        """The findings as plain values, for JSON."""
        return {
            "recordings": self.recordings,
            "classes": self.classes,
            "rate": self.dataset.rate,
            "imbalance": self.imbalance,
            "split": self.split,
            "problems": self.problems,
        }


def inspect(
    data: str | os.PathLike,
    *,
    pattern: str | None = None,
    rate: float | None = None,
    channel: Channels = None,
    where: Mapping[str, Any] | None = None,
    label_by: str | None = None,
    healthy: str | None = None,
) -> Inspection:
    """Describe the data and list its problems. The arguments are those of `load`.

    Unlike `load`, it takes unlabelled recordings, and lists what is wrong with the labels as a
    problem. A recording that cannot be read is still an error.

    >>> inspect("sim:classes=3,seconds=1").split
    'bearing'
    """
    catalog = list_data(data, pattern, where, label_by, healthy)
    opened = open_entries(catalog.entries, rate, channel)
    native = [one.recording for one in opened]
    labels = tuple(sorted({recording.label for recording in native}))
    obstacles = []
    try:
        labels = ordered_labels(catalog, healthy)
        refuse_mislabelled_copies(native)
    except InputError as error:
        if healthy is not None and str(healthy) not in labels:
            raise
        obstacles.append(str(error))
    try:
        matched = with_same_channels(native)
    except InputError as error:
        obstacles.append(str(error))
        matched = native
    notes = tuple(notes_on(catalog, opened, rate))
    dataset = Dataset(at_lowest_rate(matched), labels, catalog.source, notes, catalog.precut)
    qualities = [measure(recording) for recording in native]
    members = defaultdict(list)
    for recording, quality in zip(native, qualities, strict=True):
        members[recording.label].append((recording, quality))
    problems = [*obstacles, *dataset.notes, *_flaws(dataset, qualities)]
    if not obstacles:
        problems += _loudness_shortcut({label: [q for _, q in members[label]] for label in labels})
    return Inspection(
        dataset,
        recordings=list(map(_describe_recording, native, qualities)),
        classes=[_describe_class(label, members[label]) for label in labels],
        split=None if obstacles else default_level(dataset),
        problems=problems,
    )


def _describe_recording(recording: Recording, quality: Quality) -> dict[str, Any]:
    return {
        "file": recording.file,
        "label": recording.label,
        "rate": recording.rate,
        "samples": recording.samples,
        "channels": len(recording.channels),
        "channel_names": list(recording.channels),
        "rms": quality.rms,
        "metadata": dict(recording.metadata),
    }


def _describe_class(label: str, members: Sequence[tuple[Recording, Quality]]) -> dict[str, Any]:
    return {
        "label": label,
        "recordings": len(members),
        "seconds": sum(recording.samples / recording.rate for recording, _ in members),
        "rates": sorted({recording.rate for recording, _ in members}),
        "rms": float(np.median([quality.rms for _, quality in members])),
    }


def _flaws(dataset: Dataset, qualities: Sequence[Quality]) -> Iterator[str]:
    pairs = list(zip(dataset.recordings, qualities, strict=True))
    if clipped := [f"{r.file} ({100 * q.clipped:.2g}% of samples)" for r, q in pairs if q.clipped]:
        yield f"Clipping: {some(clipped)}. Record again with a wider range."
    if still := [f"{r.file} (at sample {q.dropout:,})" for r, q in pairs if q.dropout is not None]:
        yield f"Dropouts, of {DROPOUT} or more equal samples: {some(still)}. Check the sensor."
    short = [r.file for r in dataset.recordings if r.samples < USUAL_WINDOW]
    if short and not dataset.precut:
        yield f"Shorter than the usual window of {USUAL_WINDOW:,} samples: {some(short)}."


def _loudness_shortcut(qualities: Mapping[str, Sequence[Quality]]) -> Iterator[str]:
    found = told_by_loudness(
        {label: np.concatenate([q.loudness for q in each]) for label, each in qualities.items()}
    )
    if found is None:
        return
    (accuracy, distinct), chance = found, 1 / len(qualities)
    if distinct or accuracy >= (1 + chance) / 2:
        who = some(distinct, 6) if 0 < len(distinct) < len(qualities) else "the classes"
        yield (
            f"Loudness alone tells {who} apart: it labels {accuracy:.0%} of all windows rightly, "
            f"where chance gives {chance:.0%}. A remounted sensor changes loudness, so "
            "distrust any model that uses it."
        )
