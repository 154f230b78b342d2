"""Figures of the arrays that `study.exhibits` keeps: synthetic examples, and t-SNE per layer."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from jaxfd.report import canvas
from jaxfd.report.canvas import GREY, MARKERS, PALETTE, Picture
from jaxfd.report.summary import Outcome, Task

PERPLEXITY = 30
ITERATIONS = 500
FEWEST_EMBEDDED = 5

Arrays = Mapping[str, np.ndarray]


def examples(task: Task, outcome: Outcome, arrays: Arrays, labels: Sequence[str]) -> Picture:
    """For each class shown, a real example beside a synthetic one, on the same scale."""
    classes = canvas.class_names(labels)
    names = [canvas.wrap(classes[label], 12) for label in arrays["example_labels"]]
    left = canvas.text_width(names) + 0.12
    axes = canvas.plot_area(0.46 * len(names), left=left, below=0.22)
    colours = GREY, canvas.looks([outcome])[0]["color"]
    for row, pair in enumerate(np.stack([arrays["real"], arrays["synthetic"]], axis=1)):
        scaled = (pair - pair.min()) / (np.ptp(pair) or 1)
        for column, (example, colour) in enumerate(zip(scaled, colours, strict=True)):
            x, y = column + np.array([-0.48, 0.48]), row + np.array([0.44, -0.44])
            if example.ndim == 1:
                across = np.linspace(x[0], x[1], len(example))
                axes.plot(across, y[0] + example * np.diff(y), color=colour, linewidth=0.4)
            else:
                axes.imshow(example, extent=(*x, *y), origin="lower", aspect="auto", vmin=0, vmax=1)
    axes.set_xticks([0, 1], ["real", "synthetic"])
    axes.set_yticks(range(len(names)), names)
    axes.set(xlim=(-0.5, 1.5), ylim=(len(names) - 0.5, -0.5))
    axes.spines[:].set_visible(False)
    return canvas.picture(axes, _title(outcome.name, task.name), task.levels)


def embeddings(
    task: Task, outcome: Outcome, arrays: Arrays, labels: Sequence[str]
) -> Iterator[Picture]:
    """A t-SNE map (van der Maaten and Hinton, 2008) of held-out windows after each block."""
    truth = arrays["layer_labels"]
    present = np.unique(truth)
    classes = canvas.class_names(labels)
    names = [canvas.wrap(classes[label], 24) for label in present]
    for number, layer in enumerate(arrays["layer_names"] if len(truth) >= FEWEST_EMBEDDED else ()):
        points = _embed(arrays[f"layer_{number}"])
        axes = canvas.plot_area(2.2, left=0.12, below=0.1, legend=names)
        handles = []
        for label in present:
            turn, place = divmod(label, len(PALETTE))
            x, y = points[truth == label].T
            marker = MARKERS[(place + turn) % len(MARKERS)]
            handles += axes.plot(x, y, marker, color=PALETTE[place], markeredgewidth=0)
        axes.set_axis_off()
        canvas.add_legend(axes, handles, names)
        yield canvas.picture(axes, _title(str(layer), outcome.name, task.name), task.levels)


def _embed(activations: np.ndarray) -> np.ndarray:
    if activations.shape[1] < 2 or not np.ptp(activations, axis=0).any():
        return activations[:, [0, 0]]  # already a line or a point, which t-SNE cannot start from
    from sklearn.manifold import TSNE
    from threadpoolctl import threadpool_limits

    perplexity = min(PERPLEXITY, (len(activations) - 1) / 3)
    tsne = TSNE(perplexity=perplexity, max_iter=ITERATIONS, random_state=0)
    with threadpool_limits(1):  # on a busy machine, its threads spend their time waiting
        return tsne.fit_transform(activations)


def _title(*parts: str) -> str:
    return ", ".join(filter(None, parts))
