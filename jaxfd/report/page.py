"""report.html: one file that needs no network and runs no script."""

import base64
import json
import math
from functools import cache
from typing import Any, NamedTuple

import jinja2

from jaxfd.report import wording
from jaxfd.report.answer import answer
from jaxfd.report.gallery import Plate
from jaxfd.report.intervals import Interval
from jaxfd.report.summary import Outcome, Task
from jaxfd.report.tables import Table
from jaxfd.study.results import Results

MOST_MATRICES = 4  # settings of a task, beside its baselines
MOST_CONFUSION_CELLS = 40_000  # on the page; a task's best setting always has its matrix


class Bar(NamedTuple):
    """An interval, and zero, in percent of a table column's width."""

    mean: float
    low: float
    high: float
    zero: float | None


def render(results: Results, tasks: list[Task], plates: list[Plate], **parts: Any) -> str:
    """Fill the template, which escapes every text."""
    manifest = results.manifest
    room = MOST_CONFUSION_CELLS // (len(tasks) * len(manifest.data["labels"]) ** 2)

    def matrices(task: Task) -> list[Outcome]:
        return (task.leading(MOST_MATRICES) + task.baselines)[: max(room, 1)]

    def figures(kind: str, task: Task | None = None) -> list[Plate]:
        return [plate for plate in plates if plate.kind == kind and plate.task is task]

    return template().render(
        manifest=manifest,
        tasks=tasks,
        environments=_environments(results),
        config=json.dumps(manifest.config, indent=2, ensure_ascii=False),
        matrices=matrices,
        figures=figures,
        **parts,
    )


@cache
def template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("jaxfd.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"answer_for": answer, "bars": bars, "wording": wording}
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    return environment.get_template("report.html")


def bars(table: Table, heading: str) -> list[Bar | None]:
    """A column's intervals on one scale, which for differences includes zero."""
    intervals = [row[heading].interval for row in table.rows]
    has_zero = heading == "Difference"
    ends = [x for i in intervals if i for x in i[:3] if not math.isnan(x)] + [0.0] * has_zero
    start, stop = min(ends, default=0), max(ends, default=0)

    def place(value: float) -> float:
        return round(100 * (value - start) / (stop - start), 1) if stop > start else 50

    def bar(interval: Interval) -> Bar:
        low, high = interval[1:3] if interval.seeds > 1 else (interval.mean, interval.mean)
        return Bar(place(interval.mean), place(low), place(high), place(0) if has_zero else None)

    return [bar(interval) if interval and interval.seeds else None for interval in intervals]


def _environments(results: Results) -> list[str]:
    """Each set of versions and device that some run came from."""
    used = [run.environment for runs in results.runs.values() for run in runs if run.environment]
    texts = (", ".join(map(" ".join, e.items())) for e in used or [results.manifest.environment])
    return list(dict.fromkeys(texts))
