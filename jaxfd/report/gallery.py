"""Which figures a study gets. There are limits, so that a large one is still quick to report."""

import warnings
from collections.abc import Iterator
from typing import NamedTuple

from jaxfd.report import canvas, exhibits, plots, sweeps
from jaxfd.report.canvas import Picture
from jaxfd.report.summary import Task
from jaxfd.study.folder import Folder

MOST_TASKS = 16
MOST_EMBEDDED_TASKS = 4
MOST_SAMPLERS = 8


class Plate(NamedTuple):
    """A figure and its place in the report."""

    name: str  # of its file; never a user's text
    kind: str
    task: Task | None  # None if it spans tasks
    description: str
    picture: Picture


def draw(tasks: list[Task], folder: Folder, labels: list[str]) -> tuple[list[Plate], list[str]]:
    """The figures, and notes on what they leave out."""
    scored = [task for task in tasks if task.ranked]
    with canvas.style(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # the notes say so, once
        plates = [
            Plate(f"sweep_{n}", "sweep", None, f"Accuracy against {s.axis}", sweeps.plot(s))
            for n, s in enumerate(sweeps.sweeps(tasks), start=1)
        ]
        for place, task in enumerate(scored[:MOST_TASKS]):
            prefix = f"task{tasks.index(task) + 1}_" if len(tasks) > 1 else ""
            for name, description, picture in _of_task(task, place, folder, labels):
                kind = name.partition("_")[0]
                plates += (
                    [Plate(prefix + name, kind, task, description, picture)] if picture else []
                )
        names = canvas.class_names(labels)
        is_legible = all(canvas.can_draw(o.name + task.name) for task in tasks for o in task.ranked)

    notes = []
    if len(scored) > MOST_TASKS:
        notes.append(f"Only the first {MOST_TASKS} tasks have figures of their own.")
    if any(len(task.ranked) > len(canvas.PALETTE) for task in tasks):
        notes.append("Figures show the best settings only. The tables have them all.")
    if renamed := [f"{n} is {label}" for n, label in zip(names, labels, strict=True) if n != label]:
        notes.append(f"No installed font draws some labels, so in figures {'; '.join(renamed)}.")
    if not is_legible:
        notes.append("No installed font draws some settings' names, so the PDFs show boxes there.")
    return plates, notes


def _of_task(
    task: Task, place: int, folder: Folder, labels: list[str]
) -> Iterator[tuple[str, str, Picture | None]]:
    best = task.ranked[0]
    yield "seeds", "Box plot of each setting's accuracy over seeds", plots.boxes(task)
    yield "curve_loss", "Training loss by step", plots.learning_curves(task, "curve_losses")
    accuracies = plots.learning_curves(task, "curve_accuracies")
    yield "curve_validation", "Validation accuracy by step", accuracies
    yield "confusion", f"Confusion matrix of {best.name}", plots.confusion(task, best, labels)

    # What a sampler makes hardly depends on the task, so the first serves for all.
    samplers = {o.entry.method["sampler"]: o for o in reversed(task.ranked)} if not place else {}
    shown = sorted(samplers.values(), key=lambda outcome: outcome.number)[:MOST_SAMPLERS]
    kept = [(o, arrays) for o in shown if "real" in (arrays := folder.exhibits(o.entry))]
    for n, (outcome, arrays) in enumerate(kept, start=1):
        picture = exhibits.examples(task, outcome, arrays, labels)
        yield f"examples_{n}", f"Real and synthetic examples of {outcome.name}", picture

    for outcome in task.ranked if place < MOST_EMBEDDED_TASKS else ():
        if "layer_names" in (arrays := folder.exhibits(outcome.entry)):
            for n, picture in enumerate(exhibits.embeddings(task, outcome, arrays, labels), 1):
                yield f"tsne_{n}", f"t-SNE of layer {n} of {outcome.name}", picture
            break
