"""How many training windows each class gets: as the user asks, or as a paper did."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from jaxfd.errors import InputError, choose

Counts = tuple[tuple[str, int], ...]  # (label, windows), in the order of the classes
FEWEST_FITTED = 5  # the scarcest class of KAMS set A


def parse_counts(given: Any, labels: Sequence[str]) -> Counts:
    """Read `"500,15,5"`, `"ball=5"`, a sequence or a mapping. Unnamed classes stay as they are.

    >>> parse_counts("outer=5,ball=9", ["healthy", "ball", "outer"])
    (('ball', 9), ('outer', 5))
    """
    if isinstance(given, str):
        items = [item.strip().rpartition("=") for item in given.split(",")]
        named = {label.strip(): count for label, _, count in items}
        given = [count for _, _, count in items] if set(named) == {""} else named
    if not isinstance(given, Mapping):
        given = np.atleast_1d(given).tolist()
        if given and len(given) != len(labels):
            raise InputError(
                f"--counts has {len(given)} numbers, but the data has {len(labels)} classes: "
                f"{', '.join(labels)}. Give one for each, in that order, or write LABEL=N."
            )
        given = dict(zip(labels, given, strict=False))
    for label, count in given.items():
        choose("class in --counts", label, dict.fromkeys(labels))
        if not str(count).strip().isdecimal() or int(count) < 1:
            raise InputError(f"--counts gives {label!r} {count!r}; give a whole number from 1 up.")
    return tuple((label, int(given[label])) for label in labels if label in given)


def fit_counts(paper: Sequence[int] | Mapping[str, int], available: Mapping[str, int]) -> Counts:
    """Carry a paper's counts over to data with other classes and fewer windows.

    The faults keep the paper's range, from its largest to its smallest. They shrink with the
    healthy class, which keeps the imbalance, but stop at five windows unless their signal is short.

    >>> fit_counts((500, 15, 5), {"healthy": 80, "a": 99, "b": 99, "c": 99})
    (('healthy', 80), ('a', 15), ('b', 10), ('c', 5))
    """
    if isinstance(paper, Mapping):
        paper = [paper[label] for label in (available if set(paper) == set(available) else paper)]
    room = np.array(list(available.values()))
    healthy = min(paper[0], int(room[0]))
    places = np.linspace(0, len(paper) - 2, len(room) - 1)
    faults = np.interp(places, np.arange(len(paper) - 1), paper[1:])
    shrunk = max(healthy / paper[0], FEWEST_FITTED / faults.min())
    faults *= min(1, shrunk, *(np.minimum(room[1:], healthy) / faults))
    counts = [healthy, *np.round(faults)]
    return tuple((label, max(1, int(n))) for label, n in zip(available, counts, strict=True))
