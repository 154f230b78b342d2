"""From a config to its settings: every case, crossed with every list of values."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from jaxfd.data import splits, windows
from jaxfd.data.recording import Dataset
from jaxfd.errors import InputError, choose
from jaxfd.study.config import STUDY_KEYS, Config, flatten
from jaxfd.study.counts import fit_counts
from jaxfd.study.draws import split_for
from jaxfd.study.recipes import BASELINES
from jaxfd.study.settings import KEYS, Setting, make_setting

MOST_RUNS = 1_000_000
LABEL_KEYS = "name", "set"  # what a case calls its method and its task
TASK_KEYS = "counts", "snr", "split", "score_on", "oversample_before_split", "test_windows"


class Cell(NamedTuple):
    """A setting, and the keys that the config gave for it."""

    setting: Setting
    given: Config
    baseline: bool = False


def expand(config: Config, dataset: Dataset) -> list[Cell]:
    """The study's settings in the config's order, then the baselines for each of its tasks."""
    cells: list[Cell] = []
    level = splits.default_level(dataset)
    fixed = {"window": dataset.recordings[0].samples} if dataset.precut else {}
    budget = None
    for given in _points(config):
        keys: dict[str, Any] = {k: v for k, v in (fixed | given).items() if k not in LABEL_KEYS}
        paper_counts = keys.pop("counts", None) if config["fit_counts"] else None
        setting = make_setting(keys, dataset.labels)
        budget = budget or setting.budget or (setting.window, setting.hop)
        setting = replace(setting, split=setting.split or level, budget=budget)
        if paper_counts:
            available = _available(dataset, setting, config["seeds"])
            setting = replace(setting, counts=fit_counts(paper_counts, available))
        if not setting.counts and setting.split != "window":
            setting = replace(setting, budget=None)  # nothing is measured in it
        cells.append(Cell(setting, given))
    _check_options_are_used(cells)
    cells += _baselines(config, dataset, cells)
    distinct: dict[tuple, Cell] = {}
    for cell in cells:
        distinct.setdefault((cell.setting, *map(cell.given.get, LABEL_KEYS)), cell)
    return list(distinct.values())


def _points(config: Config) -> Iterator[Config]:
    shared = {key: value for key, value in config.items() if key not in STUDY_KEYS}
    for case in config["cases"]:
        axes = {key: _axis(key, value) for key, value in (shared | flatten(case)).items()}
        size = math.prod(map(len, axes.values())) * len(config["cases"]) * config["seeds"]
        if size > MOST_RUNS:
            raise InputError(f"The study has {size:,} runs, and the limit is {MOST_RUNS:,}.")
        for values in itertools.product(*axes.values()):
            yield dict(zip(axes, values, strict=True))


def _axis(key: str, value: Any) -> list:
    """A list is an axis. The exception is a list of numbers for `counts`, which is one value."""
    if "." not in key:
        choose("config key", key, dict.fromkeys((*KEYS, *STUDY_KEYS, *LABEL_KEYS)))
    if not isinstance(value, list) or (key == "counts" and all(type(v) is int for v in value)):
        return [value]
    if not value:
        raise InputError(f"{key} is an empty list; give it at least one value.")
    return value


def _available(dataset: Dataset, setting: Setting, seeds: int) -> dict[str, int]:
    """The training windows that each class has, whatever the seed."""
    assert setting.budget
    fewest: dict[str, int] = {}
    for seed in range(seeds):
        for label, spans in windows.by_class(
            dataset, split_for(seed, dataset, setting).train
        ).items():
            count = int(windows.fitting(spans, *setting.budget).sum())
            fewest[label] = min(count, fewest.get(label, count))
    return fewest


def _check_options_are_used(cells: list[Cell]) -> None:
    known = {key: None for cell in cells for key in cell.setting.describe() if "." in key}
    for key in {key for cell in cells for key in cell.given if "." in key}:
        choose("option of the chosen parts", key, known)


def _baselines(config: Config, dataset: Dataset, cells: list[Cell]) -> list[Cell]:
    recipes = BASELINES if config["baselines"] is None else config["baselines"]
    recipes = [r for r in ([recipes] if isinstance(recipes, str) else recipes) if r != "none"]
    firsts: dict[tuple, Cell] = {}
    for cell in cells:
        task = *(getattr(cell.setting, key) for key in TASK_KEYS), cell.given.get("set")
        firsts.setdefault(task, cell)
    baselines = []
    for cell, recipe in itertools.product(firsts.values(), recipes):
        keys = {
            key: cell.setting.describe()[key] for key in (*TASK_KEYS, "budget", "window", "overlap")
        }
        setting = make_setting(keys | {"recipe": recipe}, dataset.labels)
        given = {key: cell.given[key] for key in ("set", "counts") if key in cell.given}
        baselines.append(Cell(setting, given, baseline=True))
    return baselines
