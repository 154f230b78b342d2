"""A model as StableHLO, which runs without jaxfd."""

import json
import os
from pathlib import Path

import jax
import numpy as np
from jaxtyping import Array

from jaxfd.files import replacing, write_text
from jaxfd.serving.model import Model
from jaxfd.serving.storage import check_free


def export(
    model: Model, path: str | os.PathLike, *, batched: bool = False, force: bool = False
) -> Path:
    """Write the function from a raw window, `[channel, length]`, to calibrated probabilities.

    `jax.export.deserialize` reads the file; one whose name ends in .mlir is StableHLO text
    instead. With `batched`, the function takes any number of windows. Returns the path of a JSON
    file beside it, which names the labels, the rate and the channels.
    """
    path, notes = Path(path), Path(f"{path}.json")
    check_free(path, force)
    check_free(notes, force)

    def of_batch(windows: Array) -> Array:
        return jax.lax.map(model.forward, windows)

    shape = (*(jax.export.symbolic_shape("batch") if batched else ()), *model.classifier.shape)
    function = jax.jit(of_batch if batched else model.forward)
    exported = jax.export.export(function)(jax.ShapeDtypeStruct(shape, np.float32))
    with replacing(path) as file:
        file.write(
            exported.mlir_module().encode() if path.suffix == ".mlir" else exported.serialize()
        )
    description = {key: getattr(model, key) for key in ("labels", "rate", "channels", "window")}
    description |= {"input": str(exported.in_avals[0]), "output": str(exported.out_avals[0])}
    write_text(notes, json.dumps(description, indent=1, ensure_ascii=False) + "\n")
    return notes
