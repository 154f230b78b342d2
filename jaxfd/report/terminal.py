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
    rows = tables["scores"].rows
    rows = tables["winners"].rows if len(rows) > MOST_ROWS and "winners" in tables else rows
    table = as_text([{h: row[h] for h in _COLUMNS if h in row} for row in rows[:MOST_ROWS]])
    if len(rows) > MOST_ROWS:
        table += f"\n... and {count(len(rows) - MOST_ROWS, 'more row')}"
    words = [f"{answer.headline}.", " ".join(answer.findings), *notes]
    paragraphs = [textwrap.fill(printable(text), WIDTH, break_on_hyphens=False) for text in words]
    return "\n\n".join(filter(None, [*paragraphs, table, f"Report: {page}"]))
