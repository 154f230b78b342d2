"""Finding the table among rows of text: where it starts, its columns, their names and units."""

import re
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from jaxfd.data.limits import MAX_COLUMNS
from jaxfd.data.readers.contents import Column
from jaxfd.data.readers.rates import SECONDS, stated_rate
from jaxfd.errors import InputError

Row = Sequence[str]
NUMBER, CLOCK, TEXT, EMPTY = "nct-"
CLOCK_PATTERN = r"(?P<h>\d\d?):(?P<m>\d\d):(?P<s>\d\d(?:[.,]\d+)?)"

_NUMBER = re.compile(r"[-+−]?(?:(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?|nan|inf(?:inity)?)", re.I)
_CLOCK = re.compile(CLOCK_PATTERN)
_UNIT = re.compile(
    r"[\[(].*[\])]|-|m?g|m?v|volts?|[mµu]?m(/s.{0,2})?|in/s|k?hz|rpm|pa|nm?|.c", re.I
)
_MISSING = re.compile(r"|-|n/?a|null|none|#n/a|#\w+[/\d]*[!?]", re.I)
_GROUPED = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 could be a thousand or one
_DECORATED = re.compile(r"\W?\d+(?:[.,'\s]\d+)+\W?|-?\d+[.,]\d+ ?[a-z]{1,3}", re.I)
_NUMBERED = re.compile(r"[^:=,]+,[01](,\d+)*")  # headings such as `time,0,1`
_RUN = 3  # rows of numbers that must follow each other for the table to have begun


class Layout(NamedTuple):
    start: int  # the first row of samples
    kinds: str  # a letter per column
    names: list[str]
    units: list[str]
    decimal_comma: bool


def kinds_of(row: Row) -> str:
    """A letter per cell, without the empty cells that trailing separators leave."""
    return "".join(map(_kind, row)).rstrip(EMPTY)


def _kind(cell: str) -> str:
    if _NUMBER.fullmatch(cell):
        return NUMBER
    if _MISSING.fullmatch(cell):
        return EMPTY
    return CLOCK if _CLOCK.search(cell) else TEXT


def find_layout(rows: Sequence[Row]) -> Layout | None:
    """The layout of the table that the later rows belong to, or None if they hold no numbers."""
    filled = [index for index, row in enumerate(rows) if any(row)]
    late = [rows[index] for index in filled[len(filled) // 2 :][-24:]]
    usual = Counter(kinds for kinds in map(kinds_of, late) if NUMBER in kinds).most_common(1)
    if not usual or 2 * usual[0][1] < len(late):
        return None
    kinds = usual[0][0]
    if len(kinds) > MAX_COLUMNS:
        raise InputError(
            f"has {len(kinds):,} columns, over the limit of {MAX_COLUMNS:,}. Write one sample to a "
            "row; or, if the rows are windows, save an .npz of `examples` and `labels`."
        )
    runs = (filled[at : at + _RUN] for at in range(len(filled)))
    start = next((run[0] for run in runs if all(_is_data(rows[i], kinds) for i in run)), None)
    if start is None:
        return None
    if _numbers_the_columns(rows[start], late, kinds):
        return Layout(start + 1, kinds, [""] * len(kinds), [""] * len(kinds), _has_commas(late))
    names, units = _headings([row for row in rows[:start] if any(row)], kinds)
    return Layout(start, kinds, names, units, _has_commas([*rows[start : start + 128], *late]))


def refuse_doubtful_numbers(body: Sequence[Row], layout: Layout) -> None:
    """Refuse a column that would be misread, or passed over as text, for its number format."""
    for index, kind in enumerate(layout.kinds):
        cells = [row[index] for row in body if len(row) > index and row[index]]
        if kind == NUMBER:
            doubtful = [cell for cell in cells if not cell.lstrip("-").isdecimal()]
            if len(cells) - len(doubtful) < 3 or not all(map(_GROUPED.fullmatch, doubtful)):
                continue
        else:
            doubtful = sorted(set(filter(_DECORATED.fullmatch, cells)))
            if kind != TEXT or 2 * len(doubtful) <= max(len(cells), 4):
                continue
        if doubtful:
            raise InputError(
                f"column {layout.names[index] or index + 1} has numbers such as {doubtful[0]!r}. "
                "Export them without thousands separators, brackets or units."
            )


def _is_data(row: Row, kinds: str) -> bool:
    """Header lines start with a word where the table has a number or a time of day."""
    cells = [pair for pair in zip(row, kinds, strict=False) if pair[1] in (NUMBER, CLOCK)]
    cells = [(cell, kind) for cell, kind in cells if cell not in ("", "-")]
    if not cells or (kinds[0] == EMPTY and _kind(row[0]) == TEXT):
        return False
    (first, kind), rest = cells[0], cells[1:]
    if _kind(first) == kind:
        return True
    # A spoilt sample must be reported, and not be taken for a heading.
    spoilt = _kind(first) == EMPTY or (rest and re.search(r"\d[^\w:/ -]\d+$", first))
    return bool(spoilt) and all(_kind(cell) in (kind, EMPTY) for cell, kind in rest)


def _numbers_the_columns(row: Row, later: Sequence[Row], kinds: str) -> bool:
    """A data frame without names is headed `0,1,2`, or `,0,1,2` if its index was saved."""
    cells = list(row[: len(kinds)])
    if cells[0] == "" and cells[1:] == [str(i) for i in range(len(cells) - 1)]:
        return True
    fractions = not any(cell.lstrip("-").isdecimal() for cell in later[-1] if cell)
    return len(cells) > 1 and fractions and cells == [str(i) for i in range(len(cells))]


def _has_commas(rows: Sequence[Row]) -> bool:
    return any("," in cell and _NUMBER.fullmatch(cell) for row in rows for cell in row)


def _headings(above: Sequence[Row], kinds: str) -> tuple[list[str], list[str]]:
    """The names and units in the nearest rows above the table that are as wide as it is."""
    width = len(kinds)
    units = [""] * width
    for row in reversed(above[-4:]):
        cells = [cell.lstrip("#% ") for cell in row if cell not in ("#", "%")]
        cells = (cells + [""] * width)[:width]
        words = [cell for cell in cells if cell]
        if words and not any(units) and all(_UNIT.fullmatch(w) or w in SECONDS for w in words):
            units = [cell.strip("[]()") for cell in cells]
        elif (
            all(cell for cell, kind in list(zip(cells, kinds, strict=True))[1:] if kind == NUMBER)
            and TEXT in kinds_of(cells)
            and (NUMBER not in kinds_of(row) or _NUMBERED.fullmatch(",".join(words)))
            and not stated_rate("\t".join(row))
        ):
            return cells, units
        elif width == 1:  # any line of a header block is as wide as this table
            break
    return [""] * width, units


def parse_rows(rows: Iterable[Row], layout: Layout) -> list[Column]:
    """Parse the table a row at a time, naming the line of anything that does not belong."""
    number = _number if layout.decimal_comma else _ungrouped_number
    parsers = {
        index: number if kind == NUMBER else _time_of_day
        for index, kind in enumerate(layout.kinds)
        if kind in (NUMBER, CLOCK)
    }
    values = array("d")
    footer = None
    for line, row in enumerate(islice(rows, layout.start, None), layout.start + 1):
        if not any(row) or (row[0].startswith("#") and _kind(row[0]) != EMPTY):
            continue
        try:
            parsed = [parse(row[index]) for index, parse in parsers.items()]
        except (ValueError, IndexError):
            fault = _fault(line, row, layout)
            if _is_data(row, layout.kinds) or TEXT not in kinds_of(row):
                raise fault from None
            footer = footer or fault  # words after the table are harmless, unless it goes on
            continue
        if footer:
            raise footer
        if len(row) > len(layout.kinds) and NUMBER in kinds_of(row[len(layout.kinds) :]):
            raise _fault(line, row, layout)
        values.extend(parsed)
    table = np.frombuffer(values).reshape(-1, len(parsers))
    return [column(layout, index, table[:, at]) for at, index in enumerate(parsers)]


def column(layout: Layout, index: int, values: np.ndarray) -> Column:
    """The parsed values of one column; times of day become seconds that run past midnight."""
    if layout.kinds[index] == CLOCK:
        return Column("time", np.unwrap(values, period=86_400), unit="s")
    return Column(layout.names[index], values, unit=layout.units[index])


def _number(cell: str) -> float:
    return float(cell.replace(",", ".").replace("−", "-"))


def _ungrouped_number(cell: str) -> float:
    if "," in cell and _GROUPED.fullmatch(cell):
        raise ValueError(cell)
    return _number(cell)


def _time_of_day(cell: str) -> float:
    found = _CLOCK.search(cell)
    if not found:
        raise ValueError(cell)
    return 3600 * int(found["h"]) + 60 * int(found["m"]) + _number(found["s"])


def _fault(line: int, row: Row, layout: Layout) -> InputError:
    for index, (cell, kind) in enumerate(zip(row, layout.kinds, strict=False)):
        grouped = "," in cell and not layout.decimal_comma and _GROUPED.fullmatch(cell)
        if kind in (NUMBER, CLOCK) and (_kind(cell) != kind or grouped):
            found = repr(cell[:40]) if cell else "nothing"
            return InputError(
                f"line {line} has {found} in column {layout.names[index] or index + 1}, where a "
                "plain number belongs. Correct it, or split the file there."
            )
    return InputError(
        f"line {line} has {len(kinds_of(row))} values where the others have {len(layout.kinds)}. "
        "The file may be cut short: correct or delete that line."
    )
