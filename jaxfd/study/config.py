"""A study's config: finding it, flattening it, and laying changes over it."""

import runpy
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jaxfd.errors import InputError, choose

Config = dict[str, Any]

DATA_KEYS = "pattern", "rate", "channel", "where", "label_by", "healthy"
STUDY_KEYS: Config = {
    "data": "sim",
    **dict.fromkeys(DATA_KEYS),
    "title": "",
    "seeds": 10,
    "cases": [{}],
    "baselines": None,
    "against": "",
    "tsne": False,
    "fit_counts": False,
    "paper": {},
    "quick": {},
    "checkpoint_seconds": 60,
    "vmap": None,
}
_PARTS = "features", "sampler", "target", "model"


def flatten(config: Any) -> Config:
    """Turn a `ConfigDict` or dict into flat keys: `sampler = {"name": "smote", "k": 3}` becomes
    `sampler = "smote"` and `sampler.k = 3`."""
    flat: Config = {}
    for key, value in _plain(config).items():
        if key in _PARTS and isinstance(value, Mapping):
            flat |= {f"{key}.{option}": setting for option, setting in value.items()}
        else:
            flat[key] = value
    return {key.removesuffix(".name"): value for key, value in flat.items()}


def override(config: Any, changes: Any) -> Config:
    """Lay `changes` over a config. They also win over its cases."""
    config, changes = flatten(config), flatten(changes)
    # Training is as long as the latest word on it says, in either unit.
    replaced = {*changes, *(("steps", "epochs") if {"steps", "epochs"} & set(changes) else ())}
    if "counts" in changes:  # the user's own counts are not a paper's
        replaced |= {"set", "fit_counts"}
    kept = {key: value for key, value in config.items() if key not in replaced}
    if "cases" in kept:
        cases = map(flatten, kept["cases"])
        kept["cases"] = [{k: v for k, v in case.items() if k not in replaced} for case in cases]
    return kept | changes


def quick(config: Any) -> Config:
    """The study at its quick size: three seeds, and whatever its `quick` key says."""
    return override(config, {"seeds": 3} | flatten(config).get("quick", {}))


def load_config(study: str | Path) -> Config:
    """Run `get_config()` of a Python file, or of one of `studies()` given by name."""
    path = Path(study)
    if not path.is_file():
        if path.suffix == ".py":
            raise InputError(f"There is no file {path}.")
        path = choose("study", str(study), studies())
    sys.path.insert(0, str(path.parent))  # as for a script, so that it can import its neighbours
    try:
        namespace = runpy.run_path(str(path))
    finally:
        sys.path.remove(str(path.parent))
    if "get_config" not in namespace:
        raise InputError(f"{path} must define get_config(), which returns the study's config.")
    return {"title": path.stem} | flatten(namespace["get_config"]())


def studies() -> dict[str, Path]:
    """The papers' studies. A wheel holds them inside the package, and a checkout beside it."""
    package = Path(__file__).parents[1]
    folder = package / "experiments"
    folder = folder if folder.is_dir() else package.parent / "experiments"
    return {path.stem: path for path in sorted(folder.glob("[!_]*.py"))}


def _plain(value: Any) -> Any:
    if hasattr(value, "to_dict") and hasattr(value, "is_locked"):  # a ConfigDict
        value = dict(value.items())
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value
