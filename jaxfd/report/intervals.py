"""Student's t intervals over seeds."""

import math
from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

LEVEL = 0.95


class Interval(NamedTuple):
    """A mean over some seeds. One seed gives no bounds, and none gives no mean: they are NaN."""

    mean: float
    low: float
    high: float
    seeds: int

    @property
    def sign(self) -> int:
        """1 or -1 if the whole interval is on that side of zero, and otherwise 0."""
        return (self.low > 0) - (self.high < 0)


def interval(
    values: Iterable[float], *, within: tuple[float, float] = (0, 1), level: float = LEVEL
) -> Interval:
    """mean ± t s / √n, cut off at the values that are possible.

    >>> [round(bound, 3) for bound in interval([0.8, 0.85, 0.9])[:3]]
    [0.85, 0.726, 0.974]
    """
    sample = list(values)
    count = len(sample)
    # Rounded, so that equal scores tie exactly, in whatever order they were summed.
    mean = round(math.fsum(sample) / count, 12) if sample else math.nan
    if count < 2:
        return Interval(mean, math.nan, math.nan, count)
    error = math.sqrt(math.fsum((value - mean) ** 2 for value in sample) / (count - 1) / count)
    reach = critical_t(count - 1, level) * error
    return Interval(mean, max(mean - reach, within[0]), min(mean + reach, within[1]), count)


def paired(
    scores: Mapping[int, float], control: Mapping[int, float], *, level: float = LEVEL
) -> Interval:
    """The interval of `scores - control`, over the seeds that both have."""
    differences = (score - control[seed] for seed, score in scores.items() if seed in control)
    return interval(differences, within=(-1, 1), level=level)


@cache
def critical_t(freedom: int, level: float) -> float:
    """The t for which P(|T| < t) = level. SciPy has it, but takes too long to import.

    With t = √ν tan θ, Student's density is proportional to cos^(ν-1) θ.
    """
    edges = np.linspace(0, np.pi / 2, 2**13 + 1)
    mass = np.cumsum(np.cos((edges[1:] + edges[:-1]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(level * mass[-1], mass, edges[1:]))
