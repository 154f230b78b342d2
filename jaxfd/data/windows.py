"""From spans of signal to windows: the budget of scarce faults, the cap on plentiful data."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float32, Int

from jaxfd.data.recording import Dataset
from jaxfd.data.splits import HELD_OUT, Span, grouped, stratum
from jaxfd.errors import InputError

RUN = 4  # a capped sample keeps this many windows in a row, so that crops can be cut from it


class Windows(NamedTuple):
    """Windows, and where each came from."""

    rows: Float32[np.ndarray, "n channel length"]
    labels: Int[np.ndarray, " n"]
    recordings: Int[np.ndarray, " n"]
    starts: Int[np.ndarray, " n"]

    def successors(self, hop: int) -> Int[np.ndarray, " n"]:
        """For each window, the one that starts `hop` samples later, or -1."""
        follows = (np.diff(self.recordings) == 0) & (np.diff(self.starts) == hop)
        return np.where(np.append(follows, False), np.arange(1, len(self.rows) + 1), -1)

    def support(self, classes: int) -> Float32[np.ndarray, " classes"]:
        """How much signal each class has, in windows, with shared samples counted once."""
        gaps = np.where(np.diff(self.recordings) == 0, np.abs(np.diff(self.starts)), np.inf)
        fresh = np.minimum(np.append(gaps, np.inf) / self.rows.shape[-1], 1)
        return np.bincount(self.labels, fresh, classes).astype(np.float32)


def fitting(spans: Sequence[Span], window: int, hop: int) -> Int[np.ndarray, " spans"]:
    """How many windows each span holds."""
    return np.array([max(0, (span.length - window) // hop + 1) for span in spans], int)


def by_class(dataset: Dataset, spans: Sequence[Span]) -> dict[str, list[Span]]:
    """The spans of each class, in the order of the classes."""
    groups = grouped(dataset, spans, lambda recording: recording.label)
    return {label: groups.get(label, []) for label in dataset.labels}


def budget(
    rng: np.random.Generator,
    dataset: Dataset,
    spans: Sequence[Span],
    counts: Mapping[str, int],
    window: int,
    hop: int,
) -> list[Span]:
    """Keep, of each fault in `counts`, only the signal that holds that many windows.

    The count is shared among the fault's conditions, and each gets one contiguous stretch (or
    as few as its recordings allow). Healthy signal is not scarce, and is kept whole.
    """
    kept = []
    classes = by_class(dataset, spans)
    for (label, members), class_rng in zip(classes.items(), rng.spawn(len(classes)), strict=True):
        available = fitting(members, window, hop).sum()
        if counts.get(label, 0) > available:
            raise InputError(
                f"--counts asks for {counts[label]} windows of {label!r}, but its training signal "
                f"holds {available} (window {window}, hop {hop}). Ask for fewer, or add data."
            )
        if label not in counts or label == dataset.labels[0]:
            kept += members
            continue
        conditions = list(grouped(dataset, members, stratum).values())
        room = np.array([fitting(condition, window, hop).sum() for condition in conditions])
        shares = _share(class_rng, counts[label], room)
        for condition, count in zip(conditions, shares, strict=True):
            kept += _stretches(class_rng, condition, count, window, hop)
    return sorted(kept)


def cut(
    rng: np.random.Generator,
    dataset: Dataset,
    spans: Sequence[Span],
    window: int,
    hop: int,
    caps: Mapping[str, int],
    *,
    run: int = RUN,
) -> list[Span]:
    """Lay windows over the spans. A class past its cap gets a sample spread over all of them."""
    windows = []
    for label, members in by_class(dataset, spans).items():
        sizes = fitting(members, window, hop)
        ends = np.cumsum(sizes)
        chosen = _spread(rng, sizes.sum(), caps[label], run)
        for number, owner in zip(chosen, np.searchsorted(ends, chosen, "right"), strict=True):
            start = members[owner].start + int(number - ends[owner] + sizes[owner]) * hop
            windows.append(Span(members[owner].recording, start, start + window))
    return windows


def set_aside(dataset: Dataset, windows: Sequence[Span]) -> tuple[list[Span], list[Span]]:
    """Part training windows into those to fit and, sharing no sample, the last quarter to validate.

    Validation comes out of the budget, so choosing an epoch uses no extra fault signal.
    """
    fit, validation = [], []
    for members in grouped(dataset, windows, stratum).values():
        boundary = len(members) - round(HELD_OUT * len(members))
        head, tail = members[:boundary], members[boundary:]
        clear = [w for w in head if not tail or not _overlap(w, tail[0])]
        fit += clear or members
        validation += tail if clear else []
    return fit, validation


def read(dataset: Dataset, windows: Sequence[Span]) -> Windows:
    """Read windows of one length, each unbroken stretch of them in one call."""
    recordings, starts, stops = np.array(windows).T
    length = windows[0].length
    rows = np.empty((len(windows), len(dataset.channels), length), np.float32)
    breaks = (np.diff(recordings) != 0) | (np.diff(starts) < 0) | (starts[1:] > stops[:-1])
    for stretch in np.split(np.arange(len(windows)), np.flatnonzero(breaks) + 1):
        first, last = windows[int(stretch[0])], windows[int(stretch[-1])]
        signal = dataset.recordings[first.recording].read(first.start, last.stop)
        for i in stretch:
            rows[i] = signal[:, starts[i] - first.start :][:, :length]
    labels = [dataset.labels.index(dataset.recordings[number].label) for number in recordings]
    return Windows(rows, np.array(labels, np.int32), recordings, starts)


def check_length(dataset: Dataset, window: int) -> None:
    """Refuse data with a recording that holds no window."""
    shortest = min(dataset.recordings, key=lambda recording: recording.samples)
    if shortest.samples < window:
        raise InputError(
            f"{shortest.file} has {shortest.samples} samples, fewer than one window of {window}. "
            "Use a shorter --window, or leave the file out."
        )


def _overlap(earlier: Span, later: Span) -> bool:
    return earlier.recording == later.recording and earlier.stop > later.start


def _share(rng: np.random.Generator, count: int, room: np.ndarray) -> np.ndarray:
    """Deal `count` out one at a time, passing over whoever is full."""
    owners = np.repeat(np.arange(len(room)), np.minimum(room, count))
    rounds = np.concatenate([np.arange(size) for size in np.minimum(room, count)])
    order = np.lexsort((rng.permutation(len(room))[owners], rounds))
    return np.bincount(owners[order[:count]], minlength=len(room))


def _stretches(
    rng: np.random.Generator, spans: Sequence[Span], count: int, window: int, hop: int
) -> list[Span]:
    sizes = fitting(spans, window, hop)
    stretches = []
    for i in sorted(rng.permutation(len(spans)).tolist(), key=lambda i: sizes[i] < count):
        if taken := int(min(count, sizes[i])):
            length = window + (taken - 1) * hop
            start = spans[i].start + int(rng.random() * (spans[i].length - length + 1))
            stretches.append(Span(spans[i].recording, start, start + length))
            count -= taken
    return stretches


def _spread(rng: np.random.Generator, total: int, cap: int, run: int) -> np.ndarray:
    """At most `cap` of `range(total)`, in short runs with one in each equal part of the range."""
    if total <= cap:
        return np.arange(total)
    runs = -(-cap // run)
    skipped = ((np.arange(runs) + rng.random(runs)) / runs * (total - cap + 1)).astype(int)
    return np.arange(cap) + np.repeat(skipped, run)[:cap]
