"""Arrays that one seed of each setting keeps for the report's pictures."""

import jax
import numpy as np

from jaxfd.data.windows import Windows
from jaxfd.study.runs import Run
from jaxfd.training.learners import Params, build_row
from jaxfd.training.pipeline import Pipeline

SHOWN_CLASSES = 4
SHOWN_WIDTH = 600  # of an image, in columns
EMBEDDED_WINDOWS = 500


def examples(run: Run) -> dict[str, np.ndarray]:
    """For the scarcest classes, a synthetic example and its parent (or else any real one)."""
    labels, synthetic, parents = jax.device_get(
        (run.plan.labels, run.plan.synthetic, run.plan.parents)
    )
    grown = np.unique(labels[synthetic])
    shown = sorted(sorted(grown, key=lambda c: np.sum(labels[~synthetic] == c))[:SHOWN_CLASSES])
    if not shown:
        return {}
    new = [np.argmax(synthetic & (labels == label)) for label in shown]
    real = [parents[i] if parents[i] >= 0 else np.argmax(labels == labels[i]) for i in new]

    def build(indices: list) -> np.ndarray:
        rows = np.stack([build_row(run.job.data.row, np.int32(i)) for i in indices])
        rows = rows[:, 0] if rows.ndim > 2 else rows
        return rows[..., :: -(-rows.shape[-1] // SHOWN_WIDTH)] if rows.ndim > 2 else rows

    return {"example_labels": np.array(shown), "real": build(real), "synthetic": build(new)}


def layers(pipeline: Pipeline, params: Params, test: Windows) -> dict[str, np.ndarray]:
    """What each block of a network makes of held-out windows, in the order of the blocks."""
    names: list[str] = []

    def activations(window: jax.Array) -> list[jax.Array]:
        logits, sown = pipeline.learner.model.apply(
            {"params": params}, pipeline.feature(window), mutable="intermediates"
        )
        own = {k: v[0] for k, v in sown.get("intermediates", {}).items() if isinstance(v, tuple)}
        names[:] = *own, "logits"
        return [value.ravel() for value in (*own.values(), logits)]

    every = -(-len(test.rows) // EMBEDDED_WINDOWS)
    values = jax.jit(lambda rows: jax.lax.map(activations, rows))(test.rows[::every])
    arrays = {f"layer_{i}": np.asarray(value) for i, value in enumerate(values)}
    return arrays | {"layer_names": np.array(names), "layer_labels": test.labels[::every]}
