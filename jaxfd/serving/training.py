"""From labelled data to one model."""

import logging
import math
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import jax
from tqdm import tqdm

from jaxfd.data import load, splits, windows
from jaxfd.data.recording import Dataset
from jaxfd.errors import InputError, choose
from jaxfd.serving.fitting import Fitter
from jaxfd.serving.holdout import plan_holdouts, try_holdouts
from jaxfd.serving.model import Model
from jaxfd.study.config import DATA_KEYS, flatten
from jaxfd.study.recipes import RECIPES
from jaxfd.study.settings import Setting, make_setting
from jaxfd.training.devices import require_granted_gpu
from jaxfd.training.seeds import rng_for

log = logging.getLogger(__name__)

_SECONDS = 0.08  # two revolutions at 1500 rpm
_REVOLUTIONS = 2
_SHORTEST, _LONGEST = 256, 16_384
_FEWEST_WINDOWS = 6  # of the scarcest class, not overlapping
_SAMPLES_HELD = 2**25  # in all the training windows together
_STUDY_ONLY = "score_on", "oversample_before_split"


def train(
    data: Dataset | str | os.PathLike, *, seed: int = 0, progress: bool = False, **options: Any
) -> Model:
    """Estimate a recipe's accuracy on held-out signal, and then fit it to all of the data.

    Args:
        data: a data set, or anything that `jaxfd.load` takes.
        options: those of `jaxfd.load`, and a study's keys with one value each, such as `recipe`,
            `window`, `split` or `sampler={"name": "smote", "k": 3}`.

    >>> model = train("sim:classes=3,seconds=1,specimens=2")
    >>> model.labels, model.window, model.estimate.split
    (('Normal', 'Inner', 'Outer'), 1024, 'bearing')
    """
    require_granted_gpu()
    reading = {key: options.pop(key, None) for key in DATA_KEYS}
    dataset = _dataset(data, reading)
    setting = _setting(dataset, flatten(options))
    if type(seed) is not int or seed < 0:
        raise InputError(f"--seed is {seed!r}; give a whole number from 0 up.")
    windows.check_length(dataset, setting.window)
    counts, size = dict(setting.counts), (setting.window, setting.hop)
    spans = windows.budget(rng_for(seed, "budget"), dataset, splits.whole(dataset), counts, *size)

    layout = "Training {bar} {percentage:3.0f}% {remaining} left"
    with tqdm(bar_format=layout, disable=None if progress else True, leave=False) as bar:
        fitter = Fitter(dataset, setting, seed, bar.update)
        holdouts = plan_holdouts(fitter, spans)
        bar.reset(total=holdouts.fits(fitter) + 1.001)
        estimate, temperature = try_holdouts(fitter, holdouts)
        params, atlas = fitter.fit(spans)
    return Model(
        labels=dataset.labels,
        rate=dataset.rate,
        channels=dataset.channels,
        setting=setting.describe() | {"seed": seed},
        reading={"rate": reading["rate"], "channel": reading["channel"] is not None},
        temperature=temperature,
        estimate=estimate,
        classifier=fitter.classifier,
        params=jax.device_put(params),
        atlas=atlas,
    )


def suitable_window(dataset: Dataset) -> int:
    """A power of two near 80 ms, or two revolutions if that is longer and `rpm` is known.

    Longer windows are more accurate, so only a shortage of signal makes it shorter.
    """
    shortest = min(recording.samples for recording in dataset.recordings)
    if dataset.precut:
        return shortest
    stated = (recording.metadata.get("rpm", "") for recording in dataset.recordings)
    speeds = [float(rpm) for rpm in stated if rpm.replace(".", "", 1).isdecimal()]
    seconds = max([_SECONDS, *(_REVOLUTIONS * 60 / rpm for rpm in speeds if rpm > 0)])
    window = min(max(2 ** round(math.log2(seconds * dataset.rate)), 2 * _SHORTEST), _LONGEST)
    classes = windows.by_class(dataset, splits.whole(dataset)).values()

    def fewest(window: int) -> int:
        return min(windows.fitting(spans, window, window).sum() for spans in classes)

    while window > _SHORTEST and (window > shortest or fewest(window) < _FEWEST_WINDOWS):
        window //= 2
    return window


def _dataset(data: Dataset | str | os.PathLike, reading: Mapping[str, Any]) -> Dataset:
    if not isinstance(data, Dataset):
        data = load(data, **reading)
    elif given := [key for key, value in reading.items() if value is not None]:
        raise InputError(f"{given[0]} is for reading files, and this data is loaded already.")
    for note in data.notes:
        log.warning(note)
    return data


def _setting(dataset: Dataset, given: dict[str, Any]) -> Setting:
    given = {"recipe": "default"} | {k: v for k, v in given.items() if v is not None}
    for key, value in given.items():
        if isinstance(value, list) and not (key == "counts" and type(value[0]) is int):
            raise InputError(f"train takes one value of {key}. Try several with jaxfd compare.")
        if key in _STUDY_ONLY:
            raise InputError(f"{key} is for studies. Leave it out, or use jaxfd compare.")
    if dataset.precut or "window" not in choose("--recipe", given["recipe"], RECIPES):
        given.setdefault("window", suitable_window(dataset))
    setting = make_setting(given, dataset.labels)
    known = dict.fromkeys(key for key in setting.describe() if "." in key)
    for key in filter(lambda key: "." in key, given):
        choose("option of the chosen parts", key, known)
    if "max_windows" in given:
        return setting
    room = _SAMPLES_HELD // (len(dataset.labels) * len(dataset.channels) * setting.window)
    return replace(setting, max_windows=min(setting.max_windows, max(room, 100)))
