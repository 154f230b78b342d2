"""A setting: everything that decides a run, but for its data and its seed."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from jaxfd.compilation import on_cpu
from jaxfd.data.splits import LEVELS
from jaxfd.errors import InputError, choose
from jaxfd.study.counts import Counts, parse_counts
from jaxfd.study.parts import REGISTRIES, Part, make_part
from jaxfd.study.recipes import RECIPES
from jaxfd.training.learners import ClosedForm, Schedule
from jaxfd.training.pipeline import Bound, Pipeline


@dataclass(frozen=True, kw_only=True)
class Setting:
    """Made by `make_setting`. docs/studies.md describes each key."""

    recipe: str
    features: Part
    sampler: Part
    target: Part
    model: Part
    window: int = 1024
    overlap: float = 0.5
    oversample: str = "waveforms"

    steps: int | None = 1000
    epochs: int | None = None
    batch_size: int | None = 32
    learning_rate: float | None = 0.04
    label_smoothing: float | None = 0.2
    schedule: str | None = "cosine"
    keep: str | None = "last"

    counts: Counts = ()
    budget: tuple[int, int] | None = None  # the window and hop that `counts` is measured in
    snr: float | None = None
    split: str | None = None
    score_on: str = "test"
    oversample_before_split: bool = False
    max_windows: int = 2000
    test_windows: int = 150

    @property
    def hop(self) -> int:
        return max(1, round(self.window * (1 - self.overlap)))

    @property
    def is_network(self) -> bool:
        return not hasattr(self.model.thing, "fit")

    def describe(self) -> dict[str, Any]:
        """Flat keys and plain values, from which `make_setting` makes the same setting."""
        flat: dict[str, Any] = {}
        for key, value in vars(self).items():
            if isinstance(value, Part):
                flat[key] = value.name
                flat |= {f"{key}.{option}": setting for option, setting in value.options}
                flat |= {f"{key}.code": value.code} if value.code else {}
            else:
                flat[key] = dict(value) if key == "counts" else value
        return flat

    def pipeline(self, rate: float, classes: int, *, sequential: bool | None = None) -> Pipeline:
        """The functions that this setting stands for."""
        model = self.model.thing(classes=classes, **dict(self.model.options))
        learner: Any = ClosedForm(model)
        if self.batch_size:
            from jaxfd.training.network import Network  # a closed form needs no Flax or Optax

            learner = Network(
                model, self.batch_size, on_cpu() if sequential is None else sequential
            )
        return Pipeline(
            feature=Bound(self.features.thing, self.features.options, (rate,)),
            sampler=self.sampler.thing,
            sampler_options=self.sampler.options,
            target=Bound(self.target.thing, self.target.options),
            features_first=self.oversample == "features",
            learner=learner,
            hop=self.hop,
        )

    def timetable(self, counts: np.ndarray) -> tuple[Schedule, int]:
        """The schedule for training classes of these sizes, and how often the run is checked.

        An epoch is a pass over a balanced set, so every sampler gets the same number of steps.
        """
        steps = self.steps or 1
        if self.epochs and self.batch_size:
            steps = self.epochs * math.ceil(len(counts) * counts.max() / self.batch_size)
        decay, warmup = (1.0, 0.1) if self.schedule == "cosine" else (0.0, 0.0)
        schedule = Schedule(
            steps, self.learning_rate or 0.0, decay, warmup, self.label_smoothing or 0.0
        )
        return schedule, self.epochs or 20


KEYS = tuple(field.name for field in fields(Setting))
_NETWORK_KEYS = (
    "steps",
    "epochs",
    "batch_size",
    "learning_rate",
    "label_smoothing",
    "schedule",
    "keep",
)
_MAY_BE_NONE = "snr", "split", "budget", "counts", *_NETWORK_KEYS
_WORDS = {
    "oversample": ("waveforms", "features"),
    "schedule": ("cosine", "constant"),
    "keep": ("last", "best"),
    "score_on": ("test", "validation"),
    "oversample_before_split": (False, True),
}
_NUMBERS: dict[str, tuple[type, float, float]] = {
    "window": (int, 16, 2**20),
    "overlap": (float, 0, 0.99),
    "steps": (int, 1, 10**9),
    "epochs": (int, 1, 10**5),
    "batch_size": (int, 1, 2**16),
    "learning_rate": (float, 0, 1e30),
    "label_smoothing": (float, 0, 0.9),
    "snr": (float, -100, 200),
    "max_windows": (int, 1, 10**6),
    "test_windows": (int, 1, 10**6),
}


def make_setting(given: Mapping[str, Any], labels: Sequence[str] = ()) -> Setting:
    """Lay flat keys such as `window` and `sampler.k` over their `recipe`, and check the result.

    An option of a part, such as `sampler.k`, is passed over where the part has no such option.

    >>> setting = make_setting({"recipe": "kams", "sampler": "smote", "sampler.k": 3})
    >>> setting.window, setting.sampler.name, dict(setting.sampler.options)["k"]
    (1024, 'smote', 3)
    """
    given = {key: _checked(key, value) for key, value in given.items()}
    given = {key: value for key, value in given.items() if value is not None}
    if "steps" in given and "epochs" in given:
        raise InputError("Give --steps or epochs, not both.")
    recipe = {
        "target": "balance",
        **choose("--recipe", given.setdefault("recipe", "kams"), RECIPES),
    }
    values = {key: value for key, value in (recipe | given).items() if "." not in key}
    if "epochs" in values:
        values["epochs" if "steps" in given else "steps"] = None
    for kind in REGISTRIES:
        is_recipes_own = isinstance(values[kind], str) and values[kind] == recipe[kind]
        keys = (recipe | given if is_recipes_own else given).items()
        options = {k.removeprefix(f"{kind}."): v for k, v in keys if k.startswith(f"{kind}.")}
        values[kind] = make_part(kind, values[kind], options)
    values["counts"] = parse_counts(values.get("counts", ()), labels)
    setting = Setting(**values)

    if setting.oversample_before_split and setting.split != "window":
        raise InputError("oversample_before_split is a leak, so it needs --split window.")
    setting = replace(setting, oversample=setting.sampler.thing.on or setting.oversample)
    unused: dict[str, Any] = {} if setting.is_network else dict.fromkeys(_NETWORK_KEYS)
    return replace(setting, **unused)


def _checked(key: str, value: Any) -> Any:
    if "." in key:
        choose("part", key.partition(".")[0], REGISTRIES)
        return value
    choose("setting", key, dict.fromkeys(KEYS))
    option = (
        f"--{key.replace('_', '-')}"
        if key in ("window", "steps", "batch_size", "snr", "score_on")
        else key
    )
    if value is None or (key in _MAY_BE_NONE and isinstance(value, str) and value == "none"):
        return None
    if key in _WORDS and value not in _WORDS[key]:
        raise InputError(f"{option} is {value!r}; give {' or '.join(map(str, _WORDS[key]))}.")
    if key == "split":
        choose("--split", str(value).partition("=")[0], LEVELS)
    if key in _NUMBERS:
        kind, low, high = _NUMBERS[key]
        is_number = isinstance(value, Integral if kind is int else Real)
        if not is_number or not low <= value <= high:
            number = "a whole number" if kind is int else "a number"
            raise InputError(f"{option} is {value!r}; give {number} from {low:,} to {high:,}.")
        return kind(value)
    return tuple(value) if key == "budget" else value
