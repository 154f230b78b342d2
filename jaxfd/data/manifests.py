"""A table that lists recordings: `file`, `label` and any other columns."""

import csv
import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from jaxfd.data.catalog import Catalog, Entry
from jaxfd.data.limits import checked_rate
from jaxfd.data.readers import reading
from jaxfd.data.readers.tables import xlsx_sheets
from jaxfd.data.readers.text import DELIMITERS, open_text, split
from jaxfd.errors import InputError

_FILE = ("file", "filename", "file name", "file_name", "path", "filepath", "file_path")
_KNOWN = ("label", "rate", "channel", "condition", "bearing", "machine", "timestamp", "rpm")
_HEAD = 2**14
_DATE_ORDERS = ("%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%Y/%m/%d", "%d-%m-%Y", "%m-%d-%Y")


def read_manifest(path: Path) -> Catalog | None:
    """The entries of a manifest, or None if the file is not one."""
    with reading(path):
        rows = _rows(path)
        start = next((at for at, row in enumerate(rows) if _is_header(row, rows[at + 1 :])), None)
        if start is None:
            return None
        header = [_column_name(cell) for cell in rows[start]]
        if twice := [name for name in header if name and header.count(name) > 1]:
            raise InputError(f"has two columns named {twice[0]!r}. Rename one.")
        records = {
            line: _record(header, row, line)
            for line, row in enumerate(rows[start + 1 :], start + 2)
            if any(row) and row != rows[start] and not _is_comment(path, row)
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
        return next((rows for rows in sheets if any(map(_names_file, rows[:50]))), [])
    if path.suffix.lower() not in (".csv", ".tsv", ".txt"):
        return []
    with open_text(path, errors="replace") as file:
        head = file.read(_HEAD).splitlines()[:50]
    delimiter = next((d for d in DELIMITERS if _has_header(list(split(head, d)))), None)
    if delimiter is None:
        return []
    try:
        with open_text(path) as file:
            rows = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
            return [[cell.strip() for cell in row] for row in rows]
    except UnicodeError:
        raise InputError("is not UTF-8 text. Save it as 'CSV UTF-8'.") from None


def _names_file(row: Sequence[str]) -> bool:
    return any(cell.lower() in _FILE for cell in row) and sum(map(bool, row)) > 1


def _has_header(rows: Sequence[Sequence[str]]) -> bool:
    return any(_is_header(row, rows[at + 1 :]) for at, row in enumerate(rows))


def _is_header(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """An instrument's header may have a `File` line too, but no file names under it."""
    if not _names_file(row):
        return False
    names = [_column_name(cell) for cell in row]
    at = names.index("file")
    listed = [other[at] for other in below[:3] if len(other) > at]
    return "label" in names or any(re.search(r"\.[a-z]\w{1,6}$", f, re.I) for f in listed)


def _column_name(cell: str) -> str:
    bare = re.sub(r"\s*[(\[]hz[)\]]$", "", cell.lower())
    return "file" if bare in _FILE else bare if bare in _KNOWN else cell


def _is_comment(path: Path, row: list[str]) -> bool:
    return row[0].startswith("#") and not any(row[1:]) and not (path.parent / row[0]).exists()


def _record(header: list[str], row: list[str], line: int) -> dict[str, str]:
    named = max(at for at, name in enumerate(header) if name) + 1
    if any(row[max(named, len(header)) :]):
        raise InputError(
            f"line {line} has more cells than the header. Put quotes around text with a separator."
        )
    record = {name: cell for name, cell in zip(header, row, strict=False) if name and cell}
    for name in ("file", "label"):
        if name in header and name not in record:
            raise InputError(f"line {line} has no {name}. Fill it in, or delete the line.")
    return record


def _entry(folder: Path, line: int, record: dict[str, str]) -> Entry:
    file = record.pop("file").replace("\\", "/")
    if not (folder / file).is_file():
        raise InputError(
            f"line {line} lists {file!r}, which does not exist. Paths start from the manifest's folder."
        )
    for name in ("rate", "rpm"):
        if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", record.get(name, "")):
            raise InputError(
                f"line {line} has the {name} {record[name]!r}, which can be read two ways. "
                "Write it without a thousands separator."
            )
    for name in ("rate", "rpm", "condition"):
        if re.fullmatch(r"\d+[.,]\d+", record.get(name, "")) and name != "condition":
            record[name] = f"{float(record[name].replace(',', '.')):.12g}"
    rate, channel = record.pop("rate", None), record.pop("channel", None)
    return Entry(
        folder / file,
        file,
        record.pop("label", ""),
        {name: value for name, value in record.items() if value},
        checked_rate(rate, f"the rate on line {line}") if rate else None,
        [name.strip() for name in channel.split("+")] if channel else None,
    )


def _iso_times(times: list[str]) -> list[str]:
    """The column in ISO 8601, if just one order of day and month fits all of it."""

    def parsed(time: str, order: str) -> str:
        if not time or re.match(r"\d{4}-?\d\d", time):
            return time and datetime.fromisoformat(time).isoformat()
        day, _, clock = time.replace(",", "").partition(" ")
        form = ":".join(
            ["%I" if clock[-1:] in ("M", "m") else "%H", "%M", "%S"][: clock.count(":") + 1]
        )
        form = f"{order} {form}{' %p' if '%I' in form else ''}" if clock else order
        return datetime.strptime(f"{day} {clock}".strip(), form).isoformat()

    readings = set()
    for order in _DATE_ORDERS:
        try:
            readings.add(tuple(parsed(time, order) for time in times))
        except ValueError:
            continue
    if len(readings) != 1:
        example = next(time for time in times if time)
        why = "could have the day or the month first" if readings else "are not all dates"
        raise InputError(f"its timestamps, such as {example!r}, {why}. Write 2024-01-31 14:30:00.")
    return list(readings.pop())
