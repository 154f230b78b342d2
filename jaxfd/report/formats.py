"""A table as CSV, as LaTeX and as plain text."""

import math
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from jaxfd.files import csv_text
from jaxfd.report.tables import Cell, Row, Table

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # options of \\, at a row's start
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "µ": r"\textmu{}",
    }
)


def as_csv(table: Table) -> str:
    """Scores from 0 to 1, as in results.csv, and a column for each end of an interval."""
    records = [{k: v for c in row.values() for k, v in c.data.items()} for row in table.rows]
    return csv_text([records[0], *(map(_plain, record.values()) for record in records)])


def as_latex(table: Table, name: str, warning: str = "") -> str:
    """A `table` environment, shrunk if it is wider than the line."""

    def cell(cell: Cell) -> str:
        text = _latex(_text(cell))
        return re.sub(r"(?<![\de])-(?=\d)", "$-$", text) if cell.is_number else text

    def line(cells: Any) -> str:
        return f"    {' & '.join(cells)} \\\\"

    first = table.rows[0]
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}.",
        r"\begin{table}",
        r"  \centering\small",
        rf"  \caption{{{_latex(f'{table.caption} {warning}')}}}",
        rf"  \label{{tab:{name}}}",
        r"  \resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"  \begin{{tabular}}{{{''.join('r' if c.is_number else 'l' for c in first.values())}}}",
        r"    \toprule",
        line(map(_latex, first)),
        r"    \midrule",
        *(line(map(cell, row.values())) for row in table.rows),
        r"    \bottomrule",
        r"  \end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def as_text(rows: Sequence[Row]) -> str:
    """Aligned columns, for a terminal."""
    lines = [list(rows[0]), *([printable(_text(c)) for c in row.values()] for row in rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(
            text + " " * (width - _width(text)) for text, width in zip(line, widths, strict=True)
        ).rstrip()
        for line in lines
    )


def printable(text: str) -> str:
    """The text on one line, without control characters."""
    return "".join(c if c.isprintable() else " " for c in text).strip()


def _text(cell: Cell) -> str:
    return f"{cell.text} ({cell.aside})" if cell.aside else cell.text


def _latex(text: str) -> str:
    return printable(text).translate(_LATEX)


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return None if math.isnan(value) else float(f"{value:.6g}")
    return value


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
