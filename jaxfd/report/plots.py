"""One task's figures: box plots, learning curves and confusion matrices."""

from collections.abc import Sequence

import numpy as np
from matplotlib.cbook import boxplot_stats
from matplotlib.ticker import MaxNLocator, NullLocator, StrMethodFormatter

from jaxfd.report import canvas
from jaxfd.report.canvas import INK, LINE, PALETTE, Picture
from jaxfd.report.summary import Outcome, Task
from jaxfd.report.wording import whole_percent

MOST_BOXES = 12
MOST_DOTS = 40  # seeds; past this, only the outliers are drawn
MOST_NUMBERED_CLASSES = 24


def boxes(task: Task) -> Picture:
    """The accuracy of each seed, and its quartiles."""
    outcomes = task.leading(MOST_BOXES) + task.baselines
    names = [canvas.wrap(outcome.name, 26) for outcome in outcomes]
    row = 0.12 + LINE * max(name.count("\n") + 1 for name in names)
    axes = canvas.plot_area(max(row * len(names), 1.5), left=canvas.text_width(names) + 0.12)
    for place, (outcome, look) in enumerate(zip(outcomes, canvas.looks(outcomes), strict=True)):
        scores, colour = 100 * np.array(list(outcome.by_seed().values())), look["color"]
        (box,) = boxplot_stats(scores)  # `Axes.boxplot` imports pyplot and looks for a display
        first, third, whisker = box["q1"], box["q3"], [box["whislo"], box["whishi"]]
        axes.hlines([place] * 2, whisker, [first, third], color=colour, linewidth=0.8)
        axes.barh(place, third - first, 0.56, first, color=(colour, 0.2), edgecolor=colour, lw=0.8)
        axes.vlines(box["med"], place - 0.28, place + 0.28, color=INK, linewidth=1.2)
        dots = scores if len(scores) <= MOST_DOTS else box["fliers"]
        spread = np.linspace(-0.17, 0.17, len(dots) + 2)[1:-1]
        axes.plot(dots, place + spread, ".", color=colour, markersize=4.5, markeredgewidth=0)
    axes.use_sticky_edges = False
    axes.set_yticks(range(len(names)), names)
    axes.set(ylim=(len(names) - 0.5, -0.5), xlabel="Accuracy (%)")
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    return canvas.picture(axes, task.name, task.levels)


def learning_curves(task: Task, field: str) -> Picture | None:
    """The median over seeds of `curve_losses` or `curve_accuracies`, and its quartiles."""
    outcomes = [o for o in task.leading(len(PALETTE)) if all(getattr(r, field) for r in o.runs)]
    if not outcomes:
        return None
    is_loss = field == "curve_losses"
    names = [canvas.wrap(outcome.name, 50) for outcome in outcomes]
    axes = canvas.plot_area(1.5, left=0.6, legend=names)
    lines = []
    for outcome, look in zip(outcomes, canvas.looks(outcomes), strict=True):
        steps, quartiles = _quartiles(outcome, field)
        low, median, high = np.maximum(quartiles, 1e-6) if is_loss else 100 * quartiles
        axes.fill_between(steps, low, high, color=look["color"], alpha=0.15, linewidth=0)
        lines += axes.plot(steps, median, markevery=max(1, len(steps) // 5), **look)
    if is_loss and axes.dataLim.y1 > 30 * axes.dataLim.y0:
        axes.set_yscale("log")
        axes.yaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_locator=NullLocator())
    axes.set(xlabel="Step", ylabel="Training loss" if is_loss else "Validation accuracy (%)")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    axes.grid(axis="y")
    canvas.add_legend(axes, lines, names)
    return canvas.picture(axes, task.name, task.levels)


def confusion(task: Task, outcome: Outcome, labels: Sequence[str]) -> Picture:
    """A confusion matrix in percent of each true class. The page has its own, as a table."""
    shares = outcome.confusion()
    names = [canvas.wrap(name, 24) for name in canvas.class_names(labels)]
    is_numbered = len(names) <= MOST_NUMBERED_CLASSES
    side, margin = max(2.2, len(names) * (0.25 if is_numbered else LINE)), canvas.text_width(names)
    is_upright = margin < side / len(names) - 0.02
    below = 0.42 if is_upright else margin + 0.3
    axes = canvas.plot_area(side, width=side, left=margin + 0.3, below=below)
    edges = np.arange(len(names) + 1) - 0.5
    axes.pcolormesh(edges, edges, shares, cmap="Blues", vmin=0, vmax=1.15)
    for true, predicted in np.argwhere(shares * is_numbered).tolist():
        share = shares[true, predicted]
        colour = "white" if share > 0.65 else INK
        text = whole_percent(share)
        axes.text(predicted, true, text, color=colour, size=7, ha="center", va="center_baseline")
    axes.set_xticks(range(len(names)), names, rotation=0 if is_upright else 90)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="Predicted (% of the true class)", ylabel="True", ylim=edges[[-1, 0]])
    axes.spines[:].set_visible(False)
    title = ", ".join(filter(None, [outcome.name, task.name]))
    return canvas.picture(axes, title, task.levels, on_page=False)


def _quartiles(outcome: Outcome, field: str) -> tuple[np.ndarray, np.ndarray]:
    """The steps of a setting's checks, and the curve's [3, checks] quartiles over seeds."""
    checks = min(len(getattr(run, field)) for run in outcome.runs)
    # An epoch's length depends on the draw, so seeds are lined up by check and not by step.
    steps = np.mean([run.curve_steps[:checks] for run in outcome.runs], axis=0)
    values = np.array([getattr(run, field)[:checks] for run in outcome.runs], float)
    return steps, np.percentile(values, [25, 50, 75], axis=0)
