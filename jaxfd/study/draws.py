"""What a seed draws: split, then budget, then windows. Compared settings share the first two."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxfd.data import splits, windows
from jaxfd.data.recording import Dataset
from jaxfd.data.splits import Span, Split
from jaxfd.errors import InputError
from jaxfd.study.settings import Setting
from jaxfd.training.seeds import rng_for


class Draw(NamedTuple):
    """The places of one run's windows. No sample has been read yet."""

    level: str
    train: list[Span]
    validation: list[Span]
    test: list[Span]


def draw(seed: int, dataset: Dataset, setting: Setting) -> Draw:
    """Choose a run's windows, or say why the data cannot provide them."""
    windows.check_length(dataset, setting.window)
    level, train, test = split_for(seed, dataset, setting)
    if setting.oversample_before_split:
        drawn = _cut_training(seed, dataset, setting, sorted(train + test))
        rng = rng_for(seed, "split")
        _, train, test = splits.split(rng, dataset, level, spans=drawn, window=setting.window)
        return Draw(level, *_set_aside(dataset, setting, train), list(test))

    caps = dict.fromkeys(dataset.labels, setting.test_windows)
    size = setting.window, setting.hop
    scored = windows.cut(rng_for(seed, "test"), dataset, test, *size, caps, run=1)
    _require_every_class(dataset, scored, setting, f"held-out signal (--split {level})")
    return Draw(level, *training_windows(seed, dataset, setting, train), scored)


def split_for(seed: int, dataset: Dataset, setting: Setting) -> Split:
    """The seed's split. To score on validation, the training side is split once more."""
    window, hop = setting.budget or (setting.window, setting.hop)
    level = setting.split or splits.default_level(dataset)
    if level == "window" and window != setting.window:
        raise InputError("--split window needs one --window for all the compared settings.")
    outer = splits.split(rng_for(seed, "split"), dataset, level, window=window, hop=hop)
    if setting.score_on == "test":
        return outer
    rng, spans = rng_for(seed, "validation"), outer.train
    try:
        return splits.split(rng, dataset, outer.level, spans=spans, window=window, hop=hop)
    except InputError:  # too few groups are left, so the next level serves, and the result says so
        return splits.split(rng, dataset, splits.default_level(dataset, spans), spans=spans)


def training_windows(
    seed: int, dataset: Dataset, setting: Setting, spans: Sequence[Span]
) -> tuple[list[Span], list[Span]]:
    """The windows to fit and to choose the best epoch on, both from the budget in `spans`."""
    return _set_aside(dataset, setting, _cut_training(seed, dataset, setting, spans))


def class_counts(dataset: Dataset, spans: Sequence[Span]) -> np.ndarray:
    return np.array([len(members) for members in windows.by_class(dataset, spans).values()])


def _cut_training(
    seed: int, dataset: Dataset, setting: Setting, spans: Sequence[Span]
) -> list[Span]:
    counts, size, healthy = dict(setting.counts), (setting.window, setting.hop), dataset.labels[0]
    kept = windows.budget(rng_for(seed, "budget"), dataset, spans, counts, *setting.budget or size)
    caps = {label: max(setting.max_windows, counts.get(label, 0)) for label in dataset.labels}
    caps[healthy] = counts.get(healthy, setting.max_windows)
    cut = windows.cut(rng_for(seed, "sample"), dataset, kept, *size, caps)
    _require_every_class(dataset, cut, setting, "training signal (after --split and --counts)")
    return cut


def _set_aside(
    dataset: Dataset, setting: Setting, train: Sequence[Span]
) -> tuple[list[Span], list[Span]]:
    return windows.set_aside(dataset, train) if setting.keep == "best" else (list(train), [])


def _require_every_class(dataset: Dataset, cut: list[Span], setting: Setting, what: str) -> None:
    for label, count in zip(dataset.labels, class_counts(dataset, cut), strict=True):
        if not count:
            file = next(r.file for r in dataset.recordings if r.label == label)
            raise InputError(
                f"Class {label!r} ({file}) has too little {what} for one window of "
                f"{setting.window}. Use a shorter --window, or more signal."
            )
