"""The report's tables, laid out once for the page, the terminal, CSV and LaTeX."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from jaxfd.report.intervals import LEVEL, Interval
from jaxfd.report.summary import Outcome, Task
from jaxfd.report.wording import NOTHING, bounds, duration, percent, seeds
from jaxfd.study.results import METRICS, Manifest

MOST_COLUMNS = 8  # settings side by side in the overview
BYTES_A_PARAMETER = 4


class Cell(NamedTuple):
    text: str
    data: Mapping[str, Any]  # its columns in a CSV file, unrounded and in plain units
    aside: str = ""  # a quieter second part, such as an interval
    interval: Interval | None = None
    is_number: bool = True


Row = dict[str, Cell]  # by heading


class Table(NamedTuple):
    caption: str
    rows: list[Row]


def of_task(task: Task, manifest: Manifest) -> dict[str, Table]:
    """A task's tables by name, without those that would be empty."""
    scored = [o for o in task.outcomes if o.runs]
    compared = [o for o in scored if o is not task.control and o.minus(task.control).seeds]
    unfinished = [o for o in task.outcomes if o.failures or o.missing]

    def rows(outcomes: list[Outcome], cells: Callable[[Outcome], Row]) -> list[Row]:
        return [{"Setting": _setting(o, task)} | cells(o) for o in outcomes]

    tables = {
        "scores": Table(
            "Scores in percent, with classes weighted equally: the mean over seeds, and its "
            f"{LEVEL:.0%} interval. Range is the best seed less the worst.",
            rows(task.outcomes, _scores),
        ),
        "differences": Table(
            f"Accuracy less the control's on the same seed, in points: the mean, and its "
            f"{LEVEL:.0%} interval, which is not widened for the number of rows.",
            rows(compared, lambda o: _difference(o, task.control)),
        ),
        "published": Table(
            f"Published and measured scores in percent. Published in: {manifest.citation}",
            [
                {"Setting": _setting(o, task)} | _published(o, metric)
                for o in scored
                for metric in o.entry.published
            ],
        ),
        "cost": Table(
            "Memory is that of the parameters. Oversampling includes extracting features, and "
            "inference is for one window. A first run also compiles, so each time is the lower "
            "quartile over seeds.",
            rows(scored, _cost),
        ),
        "training_rows": Table(
            "Training examples of each class after oversampling (and before), in the first seed.",
            rows(scored, lambda o: _training_rows(o, manifest.data["labels"])),
        ),
        "unfinished": Table(
            "Seeds that have no score, and so are in no mean.",
            rows(unfinished, _unfinished),
        ),
    }
    return {name: table for name, table in tables.items() if table.rows}


def of_study(parts: dict[Task, dict[str, Table]]) -> dict[str, Table]:
    """Each task's tables joined, with every row naming its task and split; and the overviews."""
    tasks = list(parts)
    tables: dict[str, Table] = {}
    for task, part in parts.items():
        for name, (caption, rows) in part.items():
            tables.setdefault(name, Table(caption, [])).rows.extend(_task(task) | r for r in rows)
    if len(tasks) == 1:
        return tables
    if winners := [_task(task) | _winner(task) for task in tasks if task.ranked]:
        caption = "The best setting of each task: its accuracy in percent, and its gain in points"
        tables["winners"] = Table(f"{caption} over the control. {LEVEL:.0%} intervals.", winners)
    in_order = sorted((o for task in tasks for o in task.outcomes), key=lambda o: o.number)
    names = list(dict.fromkeys(o.name for o in in_order))
    if len(names) <= MOST_COLUMNS:
        tables["overview"] = Table(
            f"Accuracy in percent of each setting on each task, and its {LEVEL:.0%} interval.",
            [_task(task) | _accuracies(task, names) for task in tasks],
        )
    return tables


def _scores(outcome: Outcome) -> Row:
    cells = {metric: _interval(metric, outcome.score(metric)) for metric in METRICS}
    accuracies = list(outcome.by_seed().values()) or [math.nan]
    spread = max(accuracies) - min(accuracies)
    scored = len(outcome.runs)
    absent = {"failed": len(outcome.failures), "missing": len(outcome.missing)}
    aside = ", ".join(f"{number} {why}" for why, number in absent.items() if number)
    brief = {metric: cell._replace(aside="", interval=None) for metric, cell in cells.items()}
    return {
        "Accuracy": cells["accuracy"],
        "Range": Cell(percent(spread), {"accuracy_range": spread}),
        "Precision": brief["precision"],
        "F1": brief["f1"]._replace(data={**cells["recall"].data, **cells["f1"].data}),
        "False alarms": brief["false_alarm_rate"],
        "Missed faults": brief["missed_fault_rate"],
        "Seeds": Cell(str(scored), {"seeds": scored} | absent, aside),
    }


def _difference(outcome: Outcome, control: Outcome) -> Row:
    difference, theirs = outcome.minus(control), control.by_seed()
    ahead = sum(score > theirs.get(seed, math.inf) for seed, score in outcome.by_seed().items())
    verdict = ("unclear", "better", "worse")[difference.sign]
    return {
        "Control": _words("control", control.name),
        "Difference": _interval("difference", difference, signed=True),
        "Ahead in": Cell(
            f"{ahead} of {difference.seeds}", {"seeds_ahead": ahead, "seeds": difference.seeds}
        ),
        "Verdict": _words("verdict", verdict),
    }


def _published(outcome: Outcome, metric: str) -> Row:
    published = outcome.entry.published[metric]
    return {
        "Score": _words("metric", metric),
        "Published": Cell(f"{100 * published:.4g}", {"published": published}),
        "Measured": _interval("measured", outcome.score(metric)),
    }


def _cost(outcome: Outcome) -> Row:
    def time(stage: str) -> Cell:
        times = sorted(run.seconds[stage] for run in outcome.runs)
        seconds = times[(len(times) - 1) // 4]
        return Cell(duration(seconds), {f"{stage}_seconds": seconds})

    parameters = outcome.runs[0].parameters
    size = parameters * BYTES_A_PARAMETER
    memory = f"{size / 2**10:,.1f} KiB" if size < 2**20 else f"{size / 2**20:,.1f} MiB"
    return {
        "Parameters": Cell(f"{parameters:,}", {"parameters": parameters}),
        "Memory": Cell(memory, {"memory_bytes": size}),
        "Oversampling": time("oversample"),
        "Training": time("train"),
        "Inference": time("infer"),
        "Accuracy": _interval("accuracy", outcome.accuracy),
    }


def _training_rows(outcome: Outcome, labels: list[str]) -> Row:
    run = outcome.runs[0]
    # The space keeps a class that is called Setting or Split from taking that column.
    return {
        f"{label} ": Cell(
            f"{after:,}",
            {f"{label}_real": real, f"{label}_training": after},
            f"{real:,}" if real != after else "",
        )
        for label, real, after in zip(labels, run.real_rows, run.training_rows, strict=True)
    }


def _unfinished(outcome: Outcome) -> Row:
    reasons = "; ".join(sorted({run.failure for run in outcome.failures}))
    return {
        "Failed": _words("failed", seeds([run.seed for run in outcome.failures])),
        "Why": _words("failure", reasons),
        "Missing": _words("missing", seeds(outcome.missing)),
    }


def _winner(task: Task) -> Row:
    best = task.ranked[0]
    name = _words("setting", best.name)._replace(aside="tied" if task.winners[1:] else "")
    gain = _interval("difference", best.minus(task.control), signed=True)
    return {
        "Best setting": name,
        "Accuracy": _interval("accuracy", best.accuracy),
        "Control": _words("control", task.control.name),
        "Difference": Cell("", dict.fromkeys(gain.data)) if best is task.control else gain,
    }


def _accuracies(task: Task, names: list[str]) -> Row:
    found = {o.name: o.accuracy for o in task.outcomes}
    absent = Interval(math.nan, math.nan, math.nan, 0)
    return {f"{name} ": _interval(name, found.get(name, absent)) for name in names}


def _task(task: Task) -> Row:
    keys = task.control.entry.task | {"split": task.split}
    split = {"Split": Cell(task.split, keys, is_number=False)}
    return ({"Task": _words("task", task.name)} if task.name else {}) | split


def _setting(outcome: Outcome, task: Task) -> Cell:
    is_control = outcome is task.control
    role = "control" if is_control else "baseline" if outcome.entry.baseline else ""
    aside = "control" if is_control and len(task.ranked) > 1 else ""
    return Cell(outcome.name, {"setting": outcome.name, "role": role}, aside, is_number=False)


def _words(column: str, text: str) -> Cell:
    return Cell(text, {column: text}, is_number=False)


def _interval(column: str, interval: Interval, *, signed: bool = False) -> Cell:
    data = {column: interval.mean, f"{column}_low": interval.low, f"{column}_high": interval.high}
    text = percent(interval.mean, signed=signed) if interval.seeds else NOTHING
    return Cell(text, data, bounds(interval, signed=signed), interval)
