"""The few lines that the command line prints."""

import textwrap
from pathlib import Path

from jaxfd.report.answer import Answer
from jaxfd.report.formats import as_text, printable
from jaxfd.report.tables import Table
from jaxfd.report.wording import count

MOST_ROWS = 24
WIDTH = 100
_COLUMNS = (
    *("Task", "Setting", "Best setting", "Accuracy", "Difference"),
    *("False alarms", "Missed faults", "Seeds", "Split"),
)


def summary(answer: Answer, notes: list[str], tables: dict[str, Table], page: Path) -> str:
    """The answer, a compact table and where the rest is."""
    rows = shown = tables["scores"].rows
    if len(rows) > MOST_ROWS and "winners" in tables:
        rows = tables["winners"].rows
        shown = rows[:MOST_ROWS]
    elif len(rows) > MOST_ROWS:
        best, rest = rows[: MOST_ROWS // 2], rows[MOST_ROWS // 2 :]
        shown = (best + [row for row in rest if row["Setting"].data["role"]])[:MOST_ROWS]
    table = as_text([{name: row[name] for name in _COLUMNS if name in row} for row in shown])
    if len(shown) < len(rows):
        table += f"\n... and {count(len(rows) - len(shown), 'more row')}"
    words = [f"{answer.headline}.", " ".join(answer.findings), *notes]
    paragraphs = [textwrap.fill(printable(text), WIDTH, break_on_hyphens=False) for text in words]
    return "\n\n".join(filter(None, [*paragraphs, table, f"Report: {page}"]))
