"""A table that lists recordings: `file`, `label` and any other columns."""

import csv
import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from jaxfd.data.catalog import Catalog, Entry
from jaxfd.data.limits import checked_rate
from jaxfd.data.readers import READERS, reading
from jaxfd.data.readers.layout import Row
from jaxfd.data.readers.tables import xlsx_sheets
from jaxfd.data.readers.text import DELIMITERS, open_text, split
from jaxfd.errors import InputError

_FILE = ("file", "filename", "file name", "file_name", "path", "filepath", "file_path")
_KNOWN = ("label", "rate", "channel", "condition", "bearing", "machine", "timestamp", "rpm")
_MISSING = ("", "-", "nan", "n/a", "#n/a", "null")
_HEAD = 2**14
_DATE_ORDERS = ("%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%Y/%m/%d", "%d %b %Y", "%d-%b-%Y")


def read_manifest(path: Path) -> Catalog | None:
    """The entries of a manifest, or None if the file is not one."""
    with reading(path):
        rows = _rows(path)
        if not rows:
            return None
        start = next(
            (at for at, row in enumerate(rows) if _is_header(row, rows[at + 1 : at + 4])), -1
        )
        if start < 0 and any(any(row[2:]) for row in rows):
            raise InputError("has no header. Name the columns in a first line: file,label,...")
        header = [_column_name(cell) for cell in rows[start]] if start >= 0 else ["file", "label"]
        if twice := [name for name in header if name and header.count(name) > 1]:
            raise InputError(f"has two columns named {twice[0]!r}. Rename one.")
        records = {
            line: _record(header, row, line)
            for line, row in enumerate(rows[start + 1 :], start + 2)
            if not _is_filler(path, header, row)
        }
        if not records:
            raise InputError("lists no recordings. Add a row for each file.")
        times = _iso_times([record.get("timestamp", "") for record in records.values()])
        return Catalog(
            [
                _entry(path.parent, line, {**record, "timestamp": time})
                for (line, record), time in zip(records.items(), times, strict=True)
            ]
        )


def _rows(path: Path) -> list[list[str]]:
    if path.suffix.lower() == ".xlsx":
        sheets = xlsx_sheets(path).values()
        return next((rows for rows in sheets if _is_manifest(path, rows[:50])), [])
    if path.suffix.lower() not in (".csv", ".tsv", ".txt"):
        return []
    with open_text(path, errors="replace") as file:
        head = file.read(_HEAD).splitlines()[:50]
    delimiter = next((d for d in DELIMITERS if _is_manifest(path, list(split(head, d)))), None)
    if delimiter is None:
        return []
    try:
        with open_text(path) as file:
            rows = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
            return [[cell.strip() for cell in row] for row in rows]
    except UnicodeError:
        raise InputError("is not UTF-8 text. Save it as 'CSV UTF-8'.") from None


def _is_manifest(path: Path, rows: Sequence[Row]) -> bool:
    """A manifest has a `file` column, or else starts with a recording's name and a label."""
    first = next((row for row in rows if any(row)), [""])
    if any(first[1:]) and _is_recording(first[0]) and (path.parent / first[0]).is_file():
        return True
    return any(_is_header(row, rows[at + 1 : at + 4]) for at, row in enumerate(rows))


def _is_header(row: Row, below: Sequence[Row]) -> bool:
    """An instrument's header may have a `File` line too, but no file names under it."""
    names = [_column_name(cell) for cell in row if cell]
    if "file" not in names or len(names) < 2:
        return False
    return "label" in names or any(_is_recording(cell) for other in below for cell in other)


def _is_recording(cell: str) -> bool:
    return cell.lower().endswith(tuple(READERS))


def _column_name(cell: str) -> str:
    bare = re.sub(r"\s*[(\[]hz[)\]]$", "", cell.lower())
    return "file" if bare in _FILE else bare if bare in _KNOWN else cell


def _is_filler(path: Path, header: list[str], row: list[str]) -> bool:
    """A blank line, a comment, the header again, or a row of units."""
    if not any(row) or [_column_name(cell) for cell in row] == header:
        return True
    if row[0].startswith("#") and not (path.parent / row[0]).exists():
        return True
    cells = dict(zip(header, row, strict=False))
    units = all(re.fullmatch(r"|-|[\[(].*[\])]", cells.get(name, "")) for name in ("file", "label"))
    return units and not any(re.match(r"\d", cell) for cell in row)


def _record(header: list[str], row: list[str], line: int) -> dict[str, str]:
    if any(row[len(header) :]):
        raise InputError(
            f"line {line} has more cells than the header. Put quotes around text with a separator."
        )
    cells = zip(header, row, strict=False)
    record = {name: cell for name, cell in cells if name and cell.lower() not in _MISSING}
    for name in ("file", "label"):
        if name in header and name not in record:
            raise InputError(f"line {line} has no {name}. Fill it in, or delete the line.")
    return record


def _entry(folder: Path, line: int, record: dict[str, str]) -> Entry:
    file = record.pop("file").replace("\\", "/")
    if not (folder / file).is_file():
        raise InputError(
            f"line {line} lists {file!r}, which does not exist. Give its path from the "
            "manifest's folder."
        )
    for name in ("rate", "rpm"):
        if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", record.get(name, "")):
            raise InputError(
                f"line {line} has the {name} {record[name]!r}, which can be read two ways. "
                "Write it without a thousands separator."
            )
    for name, value in record.items():
        if re.fullmatch(r"-?\d+,\d+", value) and name != "channel":
            record[name] = value.replace(",", ".")
    rate, channel = record.pop("rate", None), record.pop("channel", None)
    return Entry(
        folder / file,
        file,
        record.pop("label", ""),
        {name: value for name, value in record.items() if value},
        checked_rate(rate, f"the rate on line {line}") if rate else None,
        [name.strip() for name in re.split("[+,]", channel)] if channel else None,
    )


def _iso_times(times: list[str]) -> list[str]:
    """The column in ISO 8601, if just one order of day and month fits all of it."""

    readings = set()
    for order in _DATE_ORDERS:
        try:
            readings.add(tuple(time and _parsed(time, order).isoformat() for time in times))
        except ValueError:
            continue
    if len(readings) != 1:
        example = next(time for time in times if time)
        why = "could have the day or the month first" if readings else "are not all dates"
        raise InputError(f"its timestamps, such as {example!r}, {why}. Write 2024-01-31 14:30:00.")
    return list(readings.pop())


def _parsed(time: str, order: str) -> datetime:
    if re.match(r"\d{4}-?\d\d", time):
        return datetime.fromisoformat(time)
    clock = ("", " %H:%M", " %H:%M:%S")[min(time.count(":"), 2)]
    if time.upper().endswith(("AM", "PM")):
        clock = clock.replace("%H", "%I") + " %p"
    return datetime.strptime(time, order + clock)
