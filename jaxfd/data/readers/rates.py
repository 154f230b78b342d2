"""The sampling rate, from what a file says: a setting, a header line or a time column."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

SECONDS = {"s": 1.0, "sec": 1.0, "secs": 1.0, "second": 1.0, "seconds": 1.0, "min": 60.0}
SECONDS |= dict.fromkeys(["ms", "msec", "millis", "milliseconds"], 1e-3)
SECONDS |= dict.fromkeys(["us", "µs", "μs", "\ufffds", "usec", "micros", "microseconds"], 1e-6)
SECONDS |= dict.fromkeys(["ns", "nanoseconds"], 1e-9)

_RATE = r"(?:sampl(?:e|ing)|scan|data)[ _-]?(?:rate|freq(?:uency)?)|abtast(?:rate|frequenz)"
_RATE += r"|fs|f_s|sr|sfreq|rate"
_STEP = r"(?:sampl(?:e|ing)|time)[ _-]?(?:interval|period|step)|delta[ _-]?[xt]|dt|wf_increment"
_RATE_NAME = re.compile(rf"(?:.*[./])?(?:{_RATE})(?:[ _(\[]*(k?)hz[)\]]?)?", re.I)
_STEP_NAME = re.compile(rf"(?:.*[./])?(?:{_STEP})", re.I)
_HEADER_LINE = re.compile(
    rf"(?:^|[#%,;:|/\t\"(]|\s\s|\s(?=fs\b|sampl))\s*(?:(?P<rate>{_RATE})|{_STEP})"
    r"[ _(\[]*(?P<before>[a-zµ/]+)?[)\]]?[\s:=,;|\"]+"
    r"(?P<number>\d+(?:[.,' ]\d+)*(?:e[-+]?\d+)?)[\s,;|\"(\[]*(?P<after>[a-zµ/]+)?",
    re.I,
)


def stated_rate(line: str, decimal_comma: bool = False) -> dict[str, float]:
    """The `rate` or `dt` setting in a header line such as `Sample rate: 25.6 kHz`, if any."""
    found = _HEADER_LINE.search(line)
    if not found:
        return {}
    number, unit = found["number"], (found["before"] or found["after"] or "").lower()
    kilo = unit.startswith(("khz", "ks"))
    if found["rate"] and not kilo and re.fullmatch(r"[1-9]\d{0,2}([.,' ]\d{3})+", number):
        return {}  # 25,600 or 25.600 could be 25.6 or 25600
    if decimal_comma or (kilo and "." not in number):
        number = number.replace(",", ".")
    try:
        value = float(re.split("[,' ]", number)[0])
    except ValueError:
        return {}
    if found["rate"]:
        return {"rate": value * (1e3 if kilo else 1)}
    return {"dt": value * SECONDS.get(unit, 1)}


def rates_in(settings: Mapping[str, float]) -> set[float]:
    """The rates given by settings with names such as `fs` and `sample_rate`."""
    named = ((_RATE_NAME.fullmatch(name), value) for name, value in settings.items())
    return {value * (1e3 if found[1] else 1) for found, value in named if found}


def rates_of_steps(settings: Mapping[str, float]) -> set[float]:
    """The rates given by settings with names such as `dt`."""
    return {tidy(1 / v) for name, v in settings.items() if _STEP_NAME.fullmatch(name) and v > 0}


def tidy(rate: float, tolerance: float = 5e-6) -> float:
    """The roundest number within a relative `tolerance`, since files store rounded steps.

    >>> tidy(1 / 1.52588e-05)
    65536.0
    """
    rounded = (float(f"{rate:.{digits}g}") for digits in range(1, 10))
    return next((r for r in rounded if abs(r - rate) <= tolerance * rate), rate)


class Clock(NamedTuple):
    rate: float  # samples per unit of time
    gaps: int


def read_clock(times: np.ndarray) -> Clock | None:
    """The rate and the number of jumps in a time column, which may be coarsely rounded."""
    steps = np.diff(times.astype(np.float64, copy=False))
    if len(steps) and 0 < (shortest := steps.min()) > (longest := steps.max()) / 1.55:
        return _clock(len(steps), float(times[-1]) - float(times[0]), longest - shortest, 0)
    ticks = steps > 0
    if not ticks.any():
        return None
    if not ticks.all():  # a coarse clock: only the time between its first and last tick is known
        steps = steps[ticks.argmax() + 1 : len(ticks) - ticks[::-1].argmax()]
    rising = steps[steps > 0]
    if not len(rising):
        return None
    usual = np.quantile(rising[:: 1 + len(rising) // 100_003], 0.99, method="lower")
    regular = steps[(steps >= 0) & (steps <= 1.55 * usual)]
    return _clock(len(regular), regular.sum(), np.ptp(regular), len(steps) - len(regular))


def _clock(steps: int, span: float, resolution: float, gaps: int) -> Clock:
    doubt = min(resolution / span * (1 + gaps), 2e-3)
    return Clock(tidy(float(steps / span), float(doubt) + 1e-7), gaps)
