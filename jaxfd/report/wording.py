"""Numbers and lists as the report writes them."""

import itertools
import math
from collections.abc import Sequence

from jaxfd.report.intervals import Interval

NOTHING = "n/a"


def percent(share: float, *, signed: bool = False) -> str:
    """A share in percent or points. It rounds to 0 only if it is 0, so that a sign can be read.

    >>> percent(0.9168), percent(-0.0002, signed=True), percent(0, signed=True)
    ('91.7', '-0.02', '0.0')
    """
    if math.isnan(share):
        return NOTHING
    sign = "+" if signed and share else ""
    return format(100 * share + 0.0, f"{sign}.1{'g' if 0 < abs(share) < 5e-4 else 'f'}")


def whole_percent(share: float) -> str:
    """For a confusion matrix, where only none is blank and only all is 100.

    >>> [whole_percent(share) for share in (0, 0.002, 0.5, 0.998, 1)]
    ['', '<1', '50', '99', '100']
    """
    if share < 0.005:
        return "<1" if share else ""
    return f"{100 * (min(share, 0.99) if share < 1 else 1):.0f}"


def bounds(interval: Interval, *, signed: bool = False) -> str:
    """Such as "88.2 to 95.1", or nothing if there are too few seeds."""
    ends = (percent(end, signed=signed) for end in (interval.low, interval.high))
    return " to ".join(ends) if interval.seeds > 1 else ""


def duration(seconds: float) -> str:
    """
    >>> duration(0.0000722), duration(4.61), duration(5400)
    ('72.2 µs', '4.61 s', '1.5 h')
    """
    if math.isnan(seconds):
        return NOTHING
    units = {"h": 3600, "min": 60, "s": 1, "ms": 1e-3}
    unit, size = next(((u, s) for u, s in units.items() if seconds >= 0.9995 * s), ("µs", 1e-6))
    return f"{seconds / size:.3g} {unit}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(items: Sequence[str], most: int = 4) -> str:
    """
    >>> listing(["a", "b", "c"]), listing(["a", "b", "c", "d"], most=3)
    ('a, b and c', 'a, b and 2 more')
    """
    shown = [*items[: most - 1], f"{len(items) - most + 1:,} more"] if len(items) > most else items
    separator = "; " if any(", " in item for item in items) else ", "
    return " and ".join(filter(None, [separator.join(shown[:-1]), shown[-1]]))


def seeds(numbers: Sequence[int]) -> str:
    """
    >>> seeds([0, 1, 2, 5, 7, 8]), seeds([3]), seeds([])
    ('seeds 0-2, 5, 7-8', 'seed 3', '')
    """
    groups = itertools.groupby(enumerate(sorted(numbers)), key=lambda pair: pair[1] - pair[0])
    runs = ([number for _, number in group] for _, group in groups)
    text = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    return text and f"{'seeds' if numbers[1:] else 'seed'} {text}"
