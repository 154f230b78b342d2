"""A model as one file: a NumPy archive of arrays and a JSON description. Nothing is pickled."""

import json
import os
import zipfile
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxfd.errors import InputError
from jaxfd.files import replacing
from jaxfd.models.closed_form import Discriminant
from jaxfd.serving.atlas import Atlas
from jaxfd.serving.classifier import Classifier
from jaxfd.serving.estimate import Estimate
from jaxfd.serving.model import Model
from jaxfd.study.settings import make_setting

FORMAT = 1
_DESCRIPTION = "model.json"
_LARGEST_BYTES = 4 * 2**30
_NEEDED_TO_RUN = "features", "model", "window"


def check_free(path: Path, force: bool) -> None:
    """Refuse to write over anything unasked, and over a folder at all."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file to write.")
    if path.exists() and not force:
        raise InputError(f"{path} exists. Give another name, or --force to replace it.")


def save_model(model: Model, path: str | os.PathLike, *, force: bool = False) -> None:
    """Write the model, whole or not at all. Only `force` lets it replace a file."""
    check_free(Path(path), force)
    for part in "features", "model":
        if f"{part}.code" in model.setting:
            raise InputError(
                f"A model file holds no code, so it cannot hold your own {part}, "
                f"{model.setting[part]}. Keep it with `export` instead."
            )
    description = {
        "format": FORMAT,
        "jaxfd": version("jaxfd"),
        **{key: getattr(model, key) for key in ("labels", "rate", "channels", "window")},
        **{key: getattr(model, key) for key in ("setting", "reading", "temperature")},
        "estimate": asdict(model.estimate),
        "probe": _probe(model).tolist(),
    }
    tree = {"params": model.params, "atlas": model.atlas}
    with replacing(Path(path)) as file, zipfile.ZipFile(file, "w") as archive:
        text = json.dumps(description, indent=1, ensure_ascii=False, default=repr)
        archive.writestr(zipfile.ZipInfo(_DESCRIPTION), text)
        for keys, array in jax.tree.leaves_with_path(tree):
            name = jax.tree_util.keystr(keys, simple=True, separator="/")
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, np.asarray(array), allow_pickle=False)


def load_model(path: str | os.PathLike) -> Model:
    """Read a model, and check that it still computes what it did when it was saved."""
    if not Path(path).is_file():
        raise InputError(f"There is no model file {path}. Make one with jaxfd train.")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _LARGEST_BYTES:
                raise ValueError("it unpacks to over 4 GB")
            description = json.loads(archive.read(_DESCRIPTION))
            if description["format"] != FORMAT:
                raise InputError(
                    f"it has format {description['format']}, and this jaxfd reads format {FORMAT}"
                )
            model = _assemble(description, _arrays(archive))
        if not np.allclose(_probe(model), description["probe"], rtol=0.02, atol=0.05):
            raise InputError("it no longer computes what it did when it was saved")
    except InputError as error:
        raise InputError(
            f"{path} cannot be used: {error}. Use the jaxfd that made it, or train again."
        ) from None
    except PermissionError:
        raise
    except Exception as error:  # damage can surface anywhere, from the archive to the tracer
        reason = str(error).partition("\n")[0][:100]
        raise InputError(
            f"{path} is not a jaxfd model, or is damaged ({reason}). Copy it or train it again."
        ) from None
    return model


def _arrays(archive: zipfile.ZipFile) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for name in filter(lambda name: name.endswith(".npy"), archive.namelist()):
        *branches, leaf = name.removesuffix(".npy").split("/")
        node = tree
        for branch in branches:
            node = node.setdefault(branch, {})
        with archive.open(name) as member:
            node[leaf] = np.load(member, allow_pickle=False)
    return tree


def _assemble(description: dict[str, Any], arrays: dict[str, Any]) -> Model:
    labels, channels = tuple(description["labels"]), tuple(description["channels"])
    keys = description["setting"].items()
    setting = make_setting({k: v for k, v in keys if k.partition(".")[0] in _NEEDED_TO_RUN})
    pipeline = setting.pipeline(description["rate"], len(labels))
    params = arrays["params"] if setting.is_network else Discriminant(**arrays["params"])
    return Model(
        labels=labels,
        channels=channels,
        **{key: description[key] for key in ("rate", "setting", "reading", "temperature")},
        estimate=Estimate(**description["estimate"]),
        classifier=Classifier(pipeline.feature, pipeline.learner, (len(channels), setting.window)),
        params=jax.device_put(params),
        atlas=Atlas(**arrays["atlas"]),
    )


def _probe(model: Model) -> np.ndarray:
    """The logits, and the distances from the atlas's stretches, of a fixed noise-like window."""
    channels, length = model.classifier.shape
    steps = np.arange(channels * length, dtype=np.uint64).reshape(1, channels, length)
    window = (steps**3 % 65_521 * 40_503 % 65_521) / 65_521 - 0.5
    logits, signatures = model.classifier(model.params, window)
    distances = np.linalg.norm(model.atlas.place(signatures) - model.atlas.places[:8], axis=1)
    # Rounding errs in proportion to the largest logit, so that is the unit.
    return np.concatenate([logits[0] / (1 + np.abs(logits).max()), distances])
