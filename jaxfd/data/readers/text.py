"""Delimited text as loggers and spreadsheets save it."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from jaxfd.data.limits import MAX_TEXT_BYTES, check_declared
from jaxfd.data.readers.contents import Column, Contents
from jaxfd.data.readers.layout import (
    CLOCK,
    CLOCK_PATTERN,
    NUMBER,
    TEXT,
    Layout,
    Row,
    column,
    find_layout,
    kinds_of,
    parse_rows,
    refuse_doubtful_numbers,
)
from jaxfd.data.readers.rates import stated_rate
from jaxfd.errors import InputError

DELIMITERS = "\t;|, "
_HEAD_LINES = (128, 4096)  # the second is for the rare header that outlasts the first
_LONGEST_LINE = 2**16
_BEFORE_UNIT = re.compile(r"(?<=[a-z]) (?=[\[(])", re.I)  # `Time [s]` is one heading
_TWO_NUMBERS = re.compile(r"\d[,;|\t]|[,;|\t]-?\d|^[-\d.e]+ +[-\d.e]+$", re.I)


def open_text(path: Path, errors: str = "strict") -> TextIO:
    """Open UTF-8 text, or UTF-16 with its byte-order mark."""
    with path.open("rb") as file:
        return path.open(encoding=json.detect_encoding(file.read(4)), errors=errors)


def split(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    """A row of trimmed cells per line. A space as delimiter stands for any run of blanks."""
    for line in lines:
        if line.strip() == '""':  # not a blank line, but a one-column table's missing value
            cells = ["n/a"]
        elif '"' in line:
            cells = next(
                csv.reader([line.strip(" \n")], delimiter=delimiter, skipinitialspace=True)
            )
        elif delimiter == " ":
            cells = _BEFORE_UNIT.sub("", line).split()
        else:
            cells = line.split(delimiter)
        yield [cell.strip() for cell in cells]


def read_text(path: Path) -> Contents:
    size = path.stat().st_size
    if size > MAX_TEXT_BYTES:
        raise InputError(f"is over the limit of {MAX_TEXT_BYTES:,} bytes of text. Split it.")
    # Only the numbers matter, so a header in an old code page must not stop the reading.
    with open_text(path, errors="replace") as file:
        head, delimiter, layout = _survey(file)
        body = head[layout.start :]
        check_declared(path, size * len(body) * len(layout.kinds) // sum(map(len, body)))
        rows = list(split(body[:128], delimiter))
        refuse_doubtful_numbers(rows, layout)
        if delimiter == " " and set(layout.kinds) == {NUMBER} and not layout.decimal_comma:
            columns = _parse_aligned(path, file.encoding, layout)
        else:
            columns = _parse_delimited(path, file.encoding, delimiter, layout, rows[:32])
        if columns is None:
            file.seek(0)
            columns = parse_rows(split(file, delimiter), layout)
    contents = Contents(columns)
    for line in head[: layout.start]:
        contents.settings.update(stated_rate(line, layout.decimal_comma))
    return contents


def _survey(file: TextIO) -> tuple[list[str], str, Layout]:
    """The first lines, and the delimiter and layout that make the most sense of them."""
    head: list[str] = []
    for count in _HEAD_LINES:
        while len(head) < count and (line := file.readline(_LONGEST_LINE)):
            if "\0" in line:
                raise InputError(
                    "is not text. Give it the name of its real format, or save it as CSV or .xlsx."
                )
            if len(line) == _LONGEST_LINE:
                raise InputError("has its samples along a line. Write one sample to a row.")
            head.append(line)
        ending = "".join(head[-24:])
        layouts = {
            delimiter: layout
            for delimiter in DELIMITERS
            if (delimiter in ending or delimiter == "\t")
            and (layout := find_layout(list(split(head, delimiter))))
        }
        if layouts:
            delimiter = _best_delimiter(head, layouts)
            layout = layouts[delimiter]
            # Lines such as `Gain,10` look like a table too, but start with a word.
            past_header = layout.start + 32 < count and layout.kinds[0] != TEXT
            if past_header or len(head) < count:
                break
    if not layouts:
        raise InputError(
            "holds no table of plain numbers. Export the samples, one to a row, or remove the file."
        )
    return head, delimiter, layouts[delimiter]


def _best_delimiter(head: list[str], layouts: dict[str, Layout]) -> str:
    """The delimiter that leaves the fewest broken cells; of equals, the earliest."""

    def broken(delimiter: str) -> int:
        rows = split(head[layouts[delimiter].start :][:24], delimiter)
        cells = [cell for row in rows for cell in row if _TWO_NUMBERS.search(cell)]
        return sum(kinds_of([cell]) == TEXT for cell in cells)

    best = min(layouts, key=broken) if len(layouts) > 1 else next(iter(layouts))
    layout = layouts[best]
    if best != "," and "," in layouts and layout.kinds == NUMBER and layout.decimal_comma:
        return best if _is_decimal_comma(head, best, layouts[","]) else ","
    return best


def _is_decimal_comma(head: list[str], delimiter: str, as_pairs: Layout) -> bool:
    """Whether lines such as `12,345` hold one number each and not two integers."""
    body = "".join(head[as_pairs.start :])
    if delimiter in body or '"' in body or re.search(r",0\d|-0,|,\d+e", body, re.I):
        return True
    above = [line for line in head[: as_pairs.start] if line.strip()]
    if ",-" in body or (all(as_pairs.names) and "," in above[-1]):
        return False
    if above and not any("," in line for line in above[-4:]):
        return True
    raise InputError(
        f"line {as_pairs.start + 1}, {head[as_pairs.start].strip()!r}, could be one number with a "
        "decimal comma or two integers. Put a line that names each column right above it."
    )


def _parse_aligned(path: Path, encoding: str, layout: Layout) -> list[Column] | None:
    """Parse numbers between runs of blanks. None means that some line needs a closer look."""
    try:
        table = np.loadtxt(path, skiprows=layout.start, ndmin=2, encoding=encoding)
    except ValueError:
        return None
    return [column(layout, index, values) for index, values in enumerate(table.T)]


def _parse_delimited(
    path: Path, encoding: str, delimiter: str, layout: Layout, rows: list[Row]
) -> list[Column] | None:
    """Parse a regular table with Arrow. None means that some line needs a closer look."""
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    types = {
        str(index): pa.string()
        if kind == CLOCK
        else (pa.float64() if _may_be_time(rows, index) else pa.float32())
        for index, kind in enumerate(layout.kinds)
        if kind in (NUMBER, CLOCK)
    }
    width = max(len(layout.kinds), len(rows[0]))
    types |= {str(index): pa.null() for index in range(len(layout.kinds), width)}
    try:
        table = arrow_csv.read_csv(
            path,
            arrow_csv.ReadOptions(
                skip_rows=layout.start,
                column_names=[str(index) for index in range(width)],
                encoding="utf8" if encoding.startswith("utf-8") else encoding,
            ),
            arrow_csv.ParseOptions(delimiter=delimiter),
            arrow_csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=[""],
                decimal_point="," if layout.decimal_comma else ".",
            ),
        )
    except pa.ArrowInvalid:
        return None
    parsed = {
        int(name): _seconds(table[name]) if kind == pa.string() else table[name]
        for name, kind in types.items()
        if kind != pa.null()
    }
    if any(values.null_count for values in parsed.values()):
        return None
    return [column(layout, index, _to_numpy(values)) for index, values in parsed.items()]


def _may_be_time(rows: list[Row], index: int) -> bool:
    """A time column needs double precision, which would waste time and memory on a signal."""
    try:
        values = [float(row[index].replace(",", ".")) for row in rows if any(row)]
    except (ValueError, IndexError):
        return True
    return bool(np.mean(np.diff(values, prepend=values[0]) >= 0) > 0.8)


def _seconds(times: Any) -> Any:
    from pyarrow import compute

    parts = compute.extract_regex(times, CLOCK_PATTERN)
    hours, minutes, seconds = (
        compute.replace_substring(compute.struct_field(parts, name), ",", ".").cast("float64")
        for name in "hms"
    )
    minutes = compute.add(compute.multiply(hours, 60), minutes)
    return compute.add(compute.multiply(minutes, 60), seconds)


def _to_numpy(values: Any) -> np.ndarray:
    """Arrow's own `to_numpy` imports pandas where it is installed, which takes half a second."""
    return np.concatenate([np.from_dlpack(chunk) for chunk in values.chunks])
