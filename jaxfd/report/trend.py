"""A machine's history: its level and its diagnosis, snapshot by snapshot."""

import os
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from matplotlib import dates, ticker
from matplotlib.figure import Figure

from jaxfd.errors import InputError
from jaxfd.files import replacing
from jaxfd.report.canvas import GREY, INK, PALETTE, WARNING, class_names, style

_MARKS: dict[str, dict[str, Any]] = {
    "healthy": {"color": PALETTE[2], "marker": "o"},
    "quiet": {"color": PALETTE[4], "marker": "v"},
    "loud": {"color": PALETTE[1], "marker": "^"},
    "fault": {"color": WARNING, "marker": "s"},
    "unfamiliar": {"color": PALETTE[6], "marker": "D"},
    "stopped": {"color": GREY, "marker": "."},
    "no_signal": {"color": INK, "marker": "x"},
}
_UNCLASSED = "unfamiliar", "stopped", "no_signal"


def check_plot_name(path: Path) -> None:
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"--plot {path} must end in .png, .svg or .pdf.")


def plot_trend(verdicts: Sequence[Any], path: str | os.PathLike) -> None:
    """Draw the verdicts of `jaxfd.serving.predict` against their dates, or else in their order."""
    path = Path(path)
    check_plot_name(path)
    is_dated = all(verdict.timestamp for verdict in verdicts)
    points = [(_moment(v.timestamp) if is_dated else i + 1, v) for i, v in enumerate(verdicts)]
    points.sort(key=lambda point: point[0])
    labels = list(verdicts[0].probabilities)
    unclassed = [status for status in _UNCLASSED if any(v.status == status for v in verdicts)]
    rows = len(labels) + len(unclassed)

    with style():
        figure = Figure(figsize=(7.5, 3 + 0.2 * rows), layout="constrained")
        level, diagnosis = figure.subplots(2, sharex=True, height_ratios=[2, 0.2 * rows + 0.2])
        level.axhline(1, color=GREY, linestyle="--", linewidth=0.8)
        for status, mark in _MARKS.items():
            chosen = [(x, v) for x, v in points if v.status == status]
            running = [(x, v.level) for x, v in chosen if status not in _UNCLASSED[1:]]
            if running:
                level.plot(*zip(*running, strict=True), linestyle="", label=status, **mark)
            heights = [
                len(labels) + unclassed.index(status) if v.unfamiliar else labels.index(v.label)
                for _, v in chosen
            ]
            diagnosis.plot([x for x, _ in chosen], heights, linestyle="", **mark)
        # In doublings, or one severe fault would flatten the early rise that matters most.
        level.set_yscale("log", base=2)
        low, high = level.get_ylim()
        level.set(ylim=(min(0.5, low), max(2, high)), ylabel="level (healthy baseline = 1)")
        level.yaxis.set_major_formatter("{x:g}")
        if level.get_legend_handles_labels()[0]:
            level.legend(frameon=False, ncols=5, loc="lower left", bbox_to_anchor=(0, 1))
        names = [*class_names(labels), *(status.replace("_", " ") for status in unclassed)]
        diagnosis.set_yticks(range(rows), names)
        diagnosis.set(ylim=(-0.6, rows - 0.4), xlabel="" if is_dated else "file number")
        locator = dates.AutoDateLocator() if is_dated else ticker.MaxNLocator(integer=True)
        diagnosis.xaxis.set_major_locator(locator)
        if is_dated:
            diagnosis.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
        for axes in level, diagnosis:
            axes.grid()
        with replacing(path) as file:
            figure.savefig(file, format=path.suffix[1:].lower())


def _moment(timestamp: str) -> Any:
    moment = datetime.fromisoformat(timestamp)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
