"""Parquet files and Excel workbooks."""

import datetime
import re
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from jaxfd.data.limits import check_declared
from jaxfd.data.readers.contents import Column, Contents, require
from jaxfd.data.readers.layout import find_layout, parse_rows, refuse_doubtful_numbers
from jaxfd.data.readers.rates import stated_rate
from jaxfd.errors import InputError

_CELL_COST = 4  # a spreadsheet cell takes about this many times the memory of a number


def read_parquet(path: Path) -> Contents:
    import pyarrow as pa
    from pyarrow import parquet

    with parquet.ParquetFile(path) as file:
        about = file.metadata
        groups = [about.row_group(i) for i in range(about.num_row_groups)]
        held = sum(g.column(i).num_values for g in groups for i in range(g.num_columns))
        check_declared(path, max(held, about.num_rows * about.num_columns))
        kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_timestamp)
        kinds += (pa.types.is_duration,)  # type: ignore[assignment]
        table = file.read([f.name for f in file.schema_arrow if any(k(f.type) for k in kinds)])
        notes = file.schema_arrow.metadata or {}
    contents = Contents([])
    for key, value in notes.items():
        contents.settings.update(stated_rate((key + b": " + value).decode(errors="replace")))
    for name, column in zip(table.column_names, table.columns, strict=True):
        values = column.to_numpy()
        if values.dtype.kind in "mM":
            seconds = (values - values[:1]) / np.timedelta64(1, "s")
            contents.columns.append(Column("time", seconds, unit="s"))
        else:
            contents.columns.append(Column(name, values))
    return contents


def read_xlsx(path: Path) -> Contents:
    sheets = {name: (rows, find_layout(rows)) for name, rows in xlsx_sheets(path).items()}
    contents = Contents([])
    tables = {name: (rows, layout) for name, (rows, layout) in sheets.items() if layout}
    for rows, layout in sheets.values():
        for row in rows[: layout.start if layout else None]:
            contents.settings.update(stated_rate("\t".join(row)))
    for sheet, (rows, layout) in tables.items():
        refuse_doubtful_numbers(rows[layout.start :][:128], layout)
        for column in parse_rows(rows, layout):
            name = f"{sheet}/{column.name}" if len(tables) > 1 else column.name
            contents.columns.append(Column(name, column.values, unit=column.unit))
    if not contents.columns:
        raise InputError("no sheet holds a table of numbers. Export the samples, one to a row.")
    return contents


def xlsx_sheets(path: Path) -> dict[str, list[list[str]]]:
    """Each sheet's cells as text, so that they are read by the rules of delimited text."""
    calamine = require("python_calamine", "xlsx")
    check_declared(path, _CELL_COST * _declared_cells(path))
    with calamine.CalamineWorkbook.from_path(path) as book:
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
        }
        return {
            name: [[_text(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
            for name, sheet in sheets.items()
        }


def _declared_cells(path: Path) -> int:
    """A sheet is allocated as a full rectangle, however few of its cells are filled."""
    cells = 0
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            corner = re.search(
                rb'<dimension ref="\w+:([A-Z]+)(\d+)', archive.open(member).read(4096)
            )
            letters, rows = (corner[1], int(corner[2])) if corner else (b"", 0)
            width = sum((letter - 64) * 26**i for i, letter in enumerate(reversed(letters)))
            cells += max(width * rows, member.file_size // 32)
    return cells


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if type(cell) is datetime.date:  # a timestamp that falls on midnight
        return f"{cell} 00:00:00"
    return str(cell).strip()
