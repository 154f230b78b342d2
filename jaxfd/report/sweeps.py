"""Accuracy against each number that a study varies: SNR, imbalance or a hyper-parameter."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from jaxfd.report import canvas
from jaxfd.report.canvas import PALETTE, Picture
from jaxfd.report.summary import Outcome, Task, task_name
from jaxfd.study.controls import name_of, naming_keys

MOST_PANELS = 6  # for one key
MOST_TICKS = 8
_AXIS_NAMES = {"snr": "SNR (dB)", "counts": "Training windows of the rarest class"}
_IMBALANCE = "Imbalance (commonest class : rarest)"
_CLEAN = float("inf")  # the SNR without added noise

Line = dict[float, Outcome]


class Sweep(NamedTuple):
    """Lines along which only `key` changes."""

    key: str
    axis: str
    title: str
    levels: list[str]
    lines: list[Line]


def sweeps(tasks: list[Task]) -> Iterator[Sweep]:
    """For each key that varies, a sweep for every choice of the task's other keys."""
    outcomes = [(task, o) for task in tasks for o in task.outcomes if o.runs]
    first = tasks[0].control.entry
    for key in first.task | first.method:
        axis, places = _places(key, [o for _, o in outcomes])
        ignored = {key, "name", *(["set"] if key in first.task else [])}
        panels: dict[str, dict[str, Line]] = defaultdict(lambda: defaultdict(dict))
        levels = defaultdict(set)
        for task, o in outcomes if len(set(places.values())) > 1 else ():
            if o in places:
                panel = repr(_without(o.entry.task, ignored))
                line = repr([_without(o.entry.method, ignored), o.entry.baseline])
                panels[panel][line][places[o]] = o
                levels[panel].update(task.levels)
        rest = naming_keys([_without(task.control.entry.task, ignored) for task in tasks])
        drawn = {p: [ln for ln in lines.values() if len(ln) > 1] for p, lines in panels.items()}
        for panel, lines in [item for item in drawn.items() if item[1]][:MOST_PANELS]:
            title = task_name(_any(lines[0]).entry, rest)
            yield Sweep(key, axis, title, sorted(levels[panel]), _leading(lines))


def plot(sweep: Sweep) -> Picture:
    """Each line's mean accuracy, with its interval."""
    outcomes = list(map(_any, sweep.lines))
    names = [canvas.wrap(name, 50) for name in _names(sweep)]
    axes = canvas.plot_area(1.7, legend=names)
    values = sorted({value for line in sweep.lines for value in line})
    finite = [value for value in values if value != _CLEAN]
    clean = finite[-1] + (np.ptp(finite) / max(len(finite) - 1, 1) or 1)
    handles = []
    for line, look in zip(sweep.lines, canvas.looks(outcomes), strict=True):
        places = [clean if value == _CLEAN else value for value in sorted(line)]
        mean, low, high = 100 * np.array([line[value].accuracy[:3] for value in sorted(line)]).T
        axes.fill_between(places, low, high, color=look["color"], alpha=0.13, linewidth=0)
        handles += axes.plot(places, mean, **look)

    if sweep.key != "snr" and values[0] > 0 and _evenness(np.log(values)) > _evenness(values):
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    ticks = _spaced(axes, [clean if value == _CLEAN else value for value in values])
    texts = ["clean" if t == clean else f"{t:.0f}" if t >= 100 else f"{t:.3g}" for t in ticks]
    axes.set_xticks(ticks, texts)
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.set(xlabel=sweep.axis, ylabel="Accuracy (%)")
    axes.grid(axis="y")
    canvas.add_legend(axes, handles, names)
    return canvas.picture(axes, sweep.title, sweep.levels)


def _places(key: str, outcomes: list[Outcome]) -> tuple[str, dict[Outcome, float]]:
    """The name of a key's axis, and where on it each outcome that has a number lies."""
    values: dict[Outcome, Any] = {o: (o.entry.task | o.entry.method).get(key) for o in outcomes}
    if key == "snr":
        values = {o: _CLEAN if value is None else value for o, value in values.items()}
    if key == "counts":
        # One run speaks for all with the same counts, whatever windows they cut that signal into.
        rows = {text: o.runs[0].real_rows for o, text in reversed(values.items())}
        asked = {text: o.entry.setting["counts"] for o, text in values.items()}
        rows |= {text: list(c.values()) for text, c in asked.items() if len(c) == len(rows[text])}
        ratios = {text: max(counts) / min(counts) for text, counts in rows.items()}
        if len(set(ratios.values())) == len(ratios):
            return _IMBALANCE, {o: ratios[text] for o, text in values.items()}
        values = {o: min(rows[text]) for o, text in values.items()}
    numbers = {o: value for o, value in values.items() if type(value) in (int, float)}
    return _AXIS_NAMES.get(key, key), numbers


def _leading(lines: list[Line]) -> list[Line]:
    """As many of the best lines as there are colours, and the baselines."""
    asked = [line for line in lines if not _any(line).entry.baseline]
    asked.sort(key=lambda line: -np.mean([o.accuracy.mean for o in line.values()]))
    return asked[: len(PALETTE)] + [line for line in lines if _any(line).entry.baseline]


def _names(sweep: Sweep) -> list[str]:
    """What each line's points have in common."""
    entries = [_any(line).entry for line in sweep.lines]
    keys = naming_keys([_without(e.method, {sweep.key, "name"}) for e in entries if not e.baseline])
    return [
        _any(line).name if len({o.name for o in line.values()}) == 1 else name_of(entry, keys)
        for line, entry in zip(sweep.lines, entries, strict=True)
    ]


def _evenness(places: ArrayLike) -> float:
    gaps = np.diff(places)
    return gaps.min() / gaps.sum()


def _spaced(axes: Axes, values: list[float]) -> list[float]:
    """Those of the values that are far enough apart to be labelled."""
    scaled = axes.xaxis.get_transform().transform(np.array(values, float))
    kept = [0]
    for i, place in enumerate(scaled):
        if place - scaled[kept[-1]] >= 0.99 * np.ptp(scaled) / MOST_TICKS:
            kept.append(i)
    return [values[i] for i in kept]


def _any(line: Line) -> Outcome:
    return next(iter(line.values()))


def _without(keys: dict[str, Any], ignored: set[str]) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if key not in ignored}
