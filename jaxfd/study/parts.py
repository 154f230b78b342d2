"""The exchangeable parts of a setting: its features, sampler, target policy and model."""

import dataclasses
import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from numbers import Integral, Real
from typing import Any

from jaxfd import models
from jaxfd.errors import InputError, choose
from jaxfd.features import FEATURES
from jaxfd.samplers import SAMPLERS, TARGETS, as_sampler
from jaxfd.study.fingerprints import code_fingerprint

REGISTRIES: dict[str, Mapping[str, Any]] = {
    "features": FEATURES,
    "sampler": SAMPLERS,
    "target": TARGETS,
    "model": models.MODELS,
}
_SUPPLIED = "rate", "classes", "capacity", "parent", "name"  # by the pipeline, or by Flax


@dataclass(frozen=True)
class Part:
    """A function or class with the value of every option. `code` fingerprints a user's own."""

    name: str
    thing: Any = field(compare=False, repr=False)
    options: tuple[tuple[str, Any], ...] = ()
    code: str = ""
    is_tuned: bool = field(default=False, compare=False)  # some option was given


def make_part(kind: str, choice: Any, options: Mapping[str, Any]) -> Part:
    """Look a name up, or adopt a user's object, and give it those of `options` that it has."""
    if isinstance(choice, str):
        name, code, thing = choice, "", choose(f"--{kind}", choice, REGISTRIES[kind])
        thing = getattr(models, thing) if kind == "model" else thing
    else:
        name, code = getattr(choice, "__name__", type(choice).__name__), code_fingerprint(choice)
        thing = _adopt(kind, choice)
    values = {
        option: _like(default, f"{kind}.{option}", options.get(option, default))
        for option, default in _defaults(thing.plan if kind == "sampler" else thing).items()
    }
    return Part(name, thing, tuple(sorted(values.items())), code, bool(values.keys() & options))


def _adopt(kind: str, choice: Any) -> Any:
    if kind == "sampler":
        return as_sampler(choice)
    if kind == "model" and not (
        isinstance(choice, type) and "classes" in getattr(choice, "__dataclass_fields__", ())
    ):
        raise InputError(
            f"The model {choice!r} is neither a name nor a Flax module class with a `classes` "
            "field. Give the class itself, and its options as model.OPTION."
        )
    if not callable(choice):
        raise InputError(f"{kind} is {choice!r}; give a name or a function.")
    return choice


@cache
def _defaults(thing: Any) -> dict[str, Any]:
    if dataclasses.is_dataclass(thing) and isinstance(thing, type):
        defaults = {f.name: f.default for f in dataclasses.fields(thing)}
    else:
        defaults = {p.name: p.default for p in inspect.signature(thing).parameters.values()}
    missing = dataclasses.MISSING, inspect.Parameter.empty
    return {
        name: default
        for name, default in defaults.items()
        if name not in _SUPPLIED and not any(default is marker for marker in missing)
    }


def _like(default: Any, key: str, value: Any) -> Any:
    """Hashable, and of the default's type where that is a plain number."""
    if isinstance(value, list):
        return tuple(value)
    if type(default) not in (int, float) or value is None:
        return value
    if isinstance(value, Integral if isinstance(default, int) else Real):
        return type(default)(value)
    if isinstance(default, float) and isinstance(value, str):
        return value  # the name of a rule, which the part itself checks
    raise InputError(f"{key} is {value!r}; give a number like its default, {default}.")
