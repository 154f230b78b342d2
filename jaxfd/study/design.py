"""A study before it runs: its data, its checked settings and its manifest."""

import json
import platform
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version
from typing import Any

import jax

from jaxfd.data import load
from jaxfd.data.recording import Dataset
from jaxfd.errors import InputError
from jaxfd.study.config import DATA_KEYS, STUDY_KEYS, Config, flatten
from jaxfd.study.controls import controls
from jaxfd.study.draws import class_counts, draw
from jaxfd.study.fingerprints import data_fingerprint, digest
from jaxfd.study.grid import LABEL_KEYS, TASK_KEYS, Cell, expand
from jaxfd.study.results import METRICS, Entry, Manifest
from jaxfd.study.settings import Setting, make_setting

_METHOD_COLUMNS = "recipe", "sampler", "model", "features", "window"
_TASK_COLUMNS = "counts", "snr", "split", "score_on"


@dataclass(frozen=True)
class Design:
    config: Config
    dataset: Dataset
    manifest: Manifest
    settings: dict[str, Setting]  # by the entries' ids


def design(config: Any) -> Design:
    """Load the data and lay out the grid, refusing here whatever a run would refuse later."""
    config = flatten(config)
    paper = config.get("paper", {})
    if str(config.get("data")).startswith(f"{paper.get('source')}:"):
        config = paper.get("options", {}) | config
    config = STUDY_KEYS | config
    _check(config)
    dataset = config["data"]
    if not isinstance(dataset, Dataset):
        dataset = load(dataset, **{key: config[key] for key in DATA_KEYS})
    cells = expand(config, dataset)
    notes = [*dataset.notes, *_data_notes(config, dataset, cells)]

    data = _describe_data(config, dataset)
    varying = _varying(cells)
    entries = [_entry(cell, varying, data, _published(config, dataset, cell)) for cell in cells]
    manifest = Manifest(
        title=config["title"],
        data=data,
        seeds=config["seeds"],
        entries=entries,
        notes=notes,
        citation=paper.get("citation", ""),
        against=config["against"],
        config=_jsonable({key: value for key, value in config.items() if key != "paper"}),
        environment=environment(),
    )
    controls(manifest)  # refuses an unknown --against
    settings = {entry.id: cell.setting for entry, cell in zip(entries, cells, strict=True)}
    return Design(config, dataset, manifest, settings)


def differences(old: Manifest, new: Manifest) -> list[str]:
    """Why settings of `new` cannot reuse results of `old`, beside the nearest dropped setting."""
    if old.data["fingerprint"] != new.data["fingerprint"]:
        keys = [
            k for k in ("labels", "rate", "channels", "recordings") if old.data[k] != new.data[k]
        ]
        return [f"the data changed ({', '.join(keys) or 'its samples or metadata'})"]
    old_ids, new_ids = ({entry.id for entry in m.entries} for m in (old, new))
    dropped = [entry.setting for entry in old.entries if entry.id not in new_ids]
    reasons: dict[str, None] = {}
    for now in (entry.setting for entry in new.entries if dropped and entry.id not in old_ids):
        was = min(dropped, key=lambda setting: len(_changed(setting, now)))
        for key in _changed(was, now):
            kind = key.removesuffix(".code")
            edited = f"the code of the {kind} {now.get(kind)} changed"
            reasons[edited if kind != key else f"{key} was {was[key]} and is now {now[key]}"] = None
    return list(reasons)


@cache
def environment() -> dict[str, str]:
    """The versions and the device that results come from."""
    versions = {name: version(name) for name in ("jaxfd", "jax", "flax", "optax", "numpy")}
    devices = jax.local_devices()
    device = f"{len(devices)} x {devices[0].device_kind} ({platform.machine()})"
    return versions | {"python": platform.python_version(), "devices": device}


def _check(config: Config) -> None:
    if type(config["seeds"]) is not int or config["seeds"] < 1:
        raise InputError(f"--seeds is {config['seeds']!r}; give a whole number from 1 up.")
    if not isinstance(config["checkpoint_seconds"], int | float):
        raise InputError(f"checkpoint_seconds is {config['checkpoint_seconds']!r}; give a number.")
    for key in "tsne", "fit_counts", "vmap":
        if config[key] not in (True, False, None):
            raise InputError(f"{key} is {config[key]!r}; give True or False.")


def _data_notes(config: Config, dataset: Dataset, cells: list[Cell]) -> list[str]:
    """Draw every seed of every distinct use of the data, and say what was capped or fitted."""
    notes: dict[str, None] = {}
    keys = *TASK_KEYS, "window", "overlap", "max_windows", "keep"
    uses = {
        tuple(getattr(c.setting, key) for key in keys if key != "snr"): c.setting for c in cells
    }
    for setting in uses.values():
        for seed in range(config["seeds"]):
            drawn = draw(seed, dataset, setting)
            counts = class_counts(dataset, drawn.train + drawn.validation)
            for label, count in zip(dataset.labels, counts, strict=True):
                if count == setting.max_windows and label not in dict(setting.counts):
                    notes[
                        f"{label} is capped at {count} training windows, spread over all its "
                        "training signal (max_windows)."
                    ] = None
    for cell in cells if config["fit_counts"] else ():
        if paper := cell.given.get("counts"):
            paper = ",".join(map(str, paper.values() if isinstance(paper, dict) else paper))
            name = f"Set {cell.given['set']}" if "set" in cell.given else "Counts"
            used = _counts_text(dataset.labels, dict(cell.setting.counts))
            notes[f"{name}: the paper has {paper} training windows; this study uses {used}."] = None
    return list(notes)


def _describe_data(config: Config, dataset: Dataset) -> dict[str, Any]:
    given = config["data"]
    return {
        "name": dataset.source or "data in memory" if isinstance(given, Dataset) else str(given),
        "labels": list(dataset.labels),
        "rate": dataset.rate,
        "channels": list(dataset.channels),
        "recordings": len(dataset.recordings),
        "seconds": sum(recording.samples for recording in dataset.recordings) / dataset.rate,
        "precut": dataset.precut,
        "fingerprint": data_fingerprint(dataset),
    }


def _varying(cells: list[Cell]) -> list[str]:
    """The keys that tell the config's settings apart, each of which gets a column."""
    asked = [cell.given for cell in cells if not cell.baseline]
    keys = dict.fromkeys(key for given in asked for key in given)
    return [k for k in keys if k in LABEL_KEYS or len({repr(given.get(k)) for given in asked}) > 1]


def _entry(cell: Cell, varying: list[str], data: dict, published: dict[str, float]) -> Entry:
    described = _jsonable(cell.setting.describe())
    shown = described | {key: cell.given.get(key) for key in LABEL_KEYS}
    shown["counts"] = _counts_text(data["labels"], described["counts"])
    task = dict.fromkeys([*(k for k in varying if k in (*TASK_KEYS, "set")), *_TASK_COLUMNS])
    method = dict.fromkeys([*_METHOD_COLUMNS, *(k for k in varying if k not in task)])
    return Entry(
        id=digest([described, data["fingerprint"]]),
        method={key: shown.get(key) for key in method},
        task={key: shown[key] for key in task},
        setting=described,
        baseline=cell.baseline,
        published=published,
    )


def _published(config: Config, dataset: Dataset, cell: Cell) -> dict[str, float]:
    """The paper's figures, if this very setting on this very data is one that it reports."""
    paper = config["paper"]
    options = paper.get("options", {})
    is_own_data = dataset.source == paper.get("source") and all(
        config[key] == options.get(key) for key in DATA_KEYS
    )
    for row in paper.get("results", ()) if is_own_data else ():
        keys = {k: v for k, v in (options | row).items() if k not in (*METRICS, *DATA_KEYS)}
        if set(keys["counts"]) == set(dataset.labels):
            theirs = make_setting(keys | {"split": "window"}, dataset.labels)
            if replace(theirs, budget=(theirs.window, theirs.hop)) == cell.setting:
                return {metric: row[metric] for metric in METRICS if metric in row}
    return {}


def _counts_text(labels: Any, counts: dict[str, int]) -> str:
    if len(counts) == len(labels):
        return ",".join(map(str, counts.values()))
    return ",".join(f"{label}={count}" for label, count in counts.items())


def _changed(was: dict, now: dict) -> list[str]:
    return [key for key in now if key in was and was[key] != now[key]]


def _jsonable(value: Any) -> Any:
    def name(thing: Any) -> str:
        return getattr(thing, "__name__", type(thing).__name__)

    return json.loads(json.dumps(value, default=name))
