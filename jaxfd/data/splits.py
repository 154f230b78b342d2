"""Deciding which signal is held out, before anything is windowed, scaled or oversampled."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from jaxfd.data.recording import Dataset, Recording
from jaxfd.errors import InputError, choose

HELD_OUT = 0.25
GAP = 0.01  # of a recording, left unused between its training and test blocks
LEAKY_HELD_OUT = 0.2  # as in both papers

LEVELS = {
    "machine": "machines that training never saw",
    "bearing": "bearings that training never saw",
    "recording": "other recordings, which may be of the same bearings",
    "time": "a later block of the same recordings",
    "condition": "operating conditions that training never saw",
    "window": "random windows whose overlapping neighbours may be in training",
}


class Span(NamedTuple):
    """Samples `start` to `stop` of the data set's recording number `recording`."""

    recording: int
    start: int
    stop: int

    @property
    def length(self) -> int:
        return self.stop - self.start


class Split(NamedTuple):
    level: str
    train: tuple[Span, ...]
    test: tuple[Span, ...]


def whole(dataset: Dataset) -> tuple[Span, ...]:
    """A span for each recording. Copies are left out, so that none can be on both sides."""
    first: dict[Hashable, Span] = {}
    for number, recording in enumerate(dataset.recordings):
        first.setdefault(recording.fingerprint or number, Span(number, 0, recording.samples))
    return tuple(first.values())


def default_level(dataset: Dataset, spans: Sequence[Span] | None = None) -> str:
    """The strictest of machine, bearing, recording and time that the data allows."""
    for level in "machine", "bearing", "recording":
        try:
            split(np.random.default_rng(0), dataset, level, spans=spans)
        except InputError:
            continue
        return level
    return "time"


def split(
    rng: np.random.Generator,
    dataset: Dataset,
    level: str,
    *,
    spans: Sequence[Span] | None = None,
    window: int = 1024,
    hop: int = 512,
) -> Split:
    """Hold out about a quarter of every class, from `spans` or from all the data.

    `level` is one of `LEVELS`. `condition=1200` names what to hold out, as `bearing=` and
    `machine=` can; otherwise `rng` draws it. Only the leaky level uses `window` and `hop`.
    """
    level, _, named = level.partition("=")
    choose("--split", level, LEVELS)
    if named and level in ("time", "window", "recording"):
        raise InputError(f"--split {level} takes no value.")
    spans = whole(dataset) if spans is None else spans
    if level == "time":
        return Split(level, *zip(*map(_time_blocks, spans), strict=True))
    if level == "window":
        spans = [
            Span(span.recording, start, start + window)
            for span in spans
            for start in range(span.start, span.stop - window + 1, hop)
        ]
        test = _draw_spans(rng, dataset, spans, level, LEAKY_HELD_OUT)
    elif level == "recording":
        test = _draw_spans(rng, dataset, spans, level, HELD_OUT)
    else:
        test = _draw_groups(rng, dataset, spans, level, named)
    return Split(
        level,
        train=tuple(span for span in spans if span not in test),
        test=tuple(span for span in spans if span in test),
    )


def grouped(
    dataset: Dataset, spans: Sequence[Span], by: Callable[[Recording], Hashable]
) -> dict[Hashable, list[Span]]:
    """The spans under what `by` says of their recordings, in order of first appearance."""
    groups = defaultdict(list)
    for span in spans:
        groups[by(dataset.recordings[span.recording])].append(span)
    return dict(groups)


def stratum(recording: Recording) -> tuple[str, str]:
    """A class in one operating condition."""
    return recording.label, recording.metadata.get("condition", "")


def _time_blocks(span: Span) -> tuple[Span, Span]:
    boundary = span.stop - round(HELD_OUT * span.length)
    return span._replace(stop=boundary - round(GAP * span.length)), span._replace(start=boundary)


def _draw_spans(
    rng: np.random.Generator, dataset: Dataset, spans: Sequence[Span], level: str, share: float
) -> set[Span]:
    test: set[Span] = set()
    for members in grouped(dataset, spans, stratum).values():
        # A manifest may list a file once for each sensor. Those signals are of one moment.
        owners = [s if level == "window" else dataset.recordings[s.recording].file for s in members]
        units = list(dict.fromkeys(owners))
        if len(units) < 2:
            file = dataset.recordings[members[0].recording].file
            raise InputError(
                f"--split {level} needs two {level}s of each class in each condition, "
                f"but {file} is the only one of its kind. Use --split time, or add data."
            )
        chosen = {
            units[i] for i in rng.permutation(len(units))[: max(1, round(share * len(units)))]
        }
        test.update(span for span, owner in zip(members, owners, strict=True) if owner in chosen)
    return test


def _draw_groups(
    rng: np.random.Generator, dataset: Dataset, spans: Sequence[Span], column: str, named: str
) -> set[Span]:
    """Groups cut across classes: a machine is held out with its healthy and its faulty signal."""
    groups = grouped(dataset, spans, lambda recording: recording.metadata.get(column, ""))
    if "" in groups:
        file = dataset.recordings[groups[""][0].recording].file
        raise InputError(
            f"--split {column} needs the {column} of every recording, and {file} has none. "
            f"Give it in a manifest, or as {{{column}}} in --pattern."
        )
    classes = {
        group: {dataset.recordings[span.recording].label for span in members}
        for group, members in groups.items()
    }
    total = Counter(label for labels in classes.values() for label in labels)
    # A greedy draw can corner itself where classes share groups, so it has several tries.
    for _ in range(1 if named else 50):
        chosen = named.split("+") if named else _fill_quotas(rng, classes, total)
        for name in chosen:
            choose(f"{column} in --split", name, dict.fromkeys(map(str, groups)))
        held = Counter(label for group in chosen for label in classes[group])
        one_sided = [label for label in dataset.labels if not 0 < held[label] < total[label]]
        if not one_sided:
            return {span for group in chosen for span in groups[group]}
    raise InputError(
        f"--split {column} cannot put class {one_sided[0]!r} on both sides: it has "
        f"{total[one_sided[0]]} {column}(s). Use another --split, or add data."
    )


def _fill_quotas(rng: np.random.Generator, classes: dict, total: Counter[str]) -> list:
    names, chosen = list(classes), []
    held: Counter[str] = Counter()
    for name in (names[i] for i in rng.permutation(len(names))):
        labels = classes[name]
        needed = any(held[label] < max(1, round(HELD_OUT * total[label])) for label in labels)
        if needed and all(held[label] + 1 < total[label] for label in labels):
            chosen.append(name)
            held.update(labels)
    return chosen
