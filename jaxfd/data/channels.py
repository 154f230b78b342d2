"""Telling a file's signals from its time axis and its other columns, and choosing among them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from jaxfd.data.limits import MAX_CHANNELS
from jaxfd.data.readers.contents import Column, Contents
from jaxfd.data.readers.rates import SECONDS, rates_in
from jaxfd.errors import InputError

Channels = Sequence[str | int] | str | int | None

_TIME = re.compile(r"(elapsed |rel(ative)? )?(t|time( ?stamp)?s?|zeit|temps|tiempo|x value)")
_INDEX = re.compile(r"index( level \d)?|idx|unnamed 0|(sample|row) (index|number|no|nr)")
_FREQUENCY = re.compile(r"(f|freq|frequency|frequenz)( k?hz)?")
_CONTEXT = re.compile(
    r"(\w+ )?(rpm|speed|tacho?(meter)?|temp(erature)?|load|label|class|target|hour|minute)"
    r"( \w{1,3})?"
)
_LOOK = 2**20  # samples that decide whether a column only ever rises


class Sorted(NamedTuple):
    signals: list[Column]
    others: list[Column]  # speed, temperature, labels: chosen only by name
    axes: list[Column]


def sort_columns(contents: Contents) -> Sorted:
    """Sort the columns by role. Signals without a name are named by their number, from 0."""
    longest = max((len(column.values) for column in contents.columns), default=0)
    if longest < 2:
        raise InputError("holds no signal. Export the samples as a vector of numbers.")
    found = Sorted([], [], [])
    for column in contents.columns:
        name = _bare_name(column)
        alone = contents.only_signals or len(contents.columns) == 1
        if len(column.values) * 100 < longest:  # a list of settings beside the signal
            found.others.append(column)
        elif is_time(column) or _INDEX.fullmatch(name) or (not alone and _rises(column)):
            if _FREQUENCY.fullmatch(name) or column.unit.lower() in ("hz", "khz"):
                raise InputError("holds a spectrum, not a time signal. Export the time waveform.")
            found.axes.append(column)
        elif not alone and (_CONTEXT.fullmatch(name) or _repeats_the_rate(column)):
            found.others.append(column)
        else:
            found.signals.append(replace(column, name=column.name or str(len(found.signals))))
    return found


def is_time(column: Column) -> bool:
    """Whether the column's name says that it is time, and it does not swing like a signal."""
    words = _bare_name(column).split()
    name = " ".join(words[:-1] if words and words[-1] in SECONDS else words).removesuffix(" in")
    named = _TIME.fullmatch(name) or (words and not name) or column.unit in SECONDS
    if not named:
        return False
    steps = _steps(column, 1024)
    return bool(np.count_nonzero(steps < 0) <= len(steps) // 10)


def is_unnamed(column: Column) -> bool:
    """Whether the column has only its place in a table or a matrix for a name."""
    return not _bare_name(column).strip("0123456789")


def seconds_per_unit(column: Column) -> float | None:
    """The unit of a time column, if its name or its unit row gives one."""
    return SECONDS.get(column.unit.lower()) or SECONDS.get(_bare_name(column).rpartition(" ")[2])


def _bare_name(column: Column) -> str:
    """`run/Time_[ms]` becomes `time ms`."""
    last = re.split(r"[./](?![^\[(]*[\])])(?!(?:[mµun]?s)$)", column.name)[-1]
    return " ".join(_words(last))


def _words(name: str) -> list[str]:
    return re.findall(r"(?:[^\W_]|\ufffd)+", name.lower())


def _steps(column: Column, count: int) -> np.ndarray:
    values = column.values[:count].astype(np.float64)
    return np.diff(values[np.isfinite(values)])


def _repeats_the_rate(column: Column) -> bool:
    return bool(rates_in({column.name: 1})) and not _steps(column, 1024).any()


def _rises(column: Column) -> bool:
    """Vibration falls as often as it rises; a counter or a clock falls only when it is reset."""
    for count in (64, _LOOK):
        steps = _steps(column, count)
        falls = int(np.count_nonzero(steps < 0))
        if falls > 1 + len(steps) // 200:
            return False
    return bool(np.count_nonzero(steps > 0) > max(2, 50 * falls))


def choose_channels(found: Sorted, wanted: Channels) -> list[Column]:
    """The wanted columns, by name or by number; by default, all the signals."""
    if isinstance(wanted, str | int):
        wanted = [wanted]
    chosen = [_pick(found, str(one)) for one in wanted] if wanted else found.signals
    if not chosen:
        names = ", ".join(column.name or "unnamed" for column in found.axes + found.others)
        raise InputError(f"holds no vibration, only: {names}. Choose a column with --channel.")
    if len(chosen) > MAX_CHANNELS:
        raise InputError(
            f"has {len(chosen)} channels, over the limit of {MAX_CHANNELS}. Choose with --channel; "
            "or, if they are windows, save an .npz of `examples` and `labels`."
        )
    if len({(len(column.values), column.rate) for column in chosen}) > 1:
        sizes = ", ".join(f"{c.name} ({len(c.values):,} samples)" for c in chosen[:12])
        raise InputError(f"its channels differ in length or rate: {sizes}. Choose with --channel.")
    return chosen


def _pick(found: Sorted, wanted: str) -> Column:
    """An exact name, else a number, else whole words of one name: `DE` finds `X105_DE_time`."""
    columns = found.signals + found.others
    matches = [column for column in columns + found.axes if column.name == wanted]
    if not matches and wanted.isdecimal():
        matches = found.signals[int(wanted) : int(wanted) + 1]
    elif not matches:
        words = f" {' '.join(_words(wanted))} "
        within = [c for c in columns if words in f" {' '.join(_words(c.name))} "]
        matches = [replace(column, name=wanted) for column in within]
    if len(matches) != 1:
        names = ", ".join(column.name for column in columns[:24])
        raise InputError(
            f"--channel {wanted} matches {len(matches) or 'none'} of its channels: {names}. "
            "Give one of these names, or a number from 0."
        )
    return matches[0]
