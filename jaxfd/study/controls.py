"""What each setting is called, and which one the others are measured against."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from jaxfd.errors import choose
from jaxfd.study.results import Entry, Manifest

_NAMED_BY_VALUE = "name", "recipe", "sampler", "model", "features"


def tasks(manifest: Manifest) -> list[list[Entry]]:
    """The entries that share each seed's data, and so can be compared in pairs."""
    groups: dict[str, list[Entry]] = {}
    for entry in manifest.entries:
        groups.setdefault(json.dumps(entry.task, sort_keys=True), []).append(entry)
    return list(groups.values())


def controls(manifest: Manifest, against: str | None = None) -> list[Entry]:
    """The control of each of `tasks(manifest)`.

    It is the first entry that `against`, or else the manifest, names; failing that, the first
    without oversampling; failing that, the first. A name is a setting's name in the report, or
    any of its values: `smote`, `linear`, `sampler.k=5` or `smote,cnn1d`.
    """
    name = against or manifest.against
    keys = naming_keys([entry.method for entry in manifest.entries if not entry.baseline])

    def is_named(entry: Entry) -> bool:
        given = {key: value for key, value in entry.method.items() if value is not None}
        words = {_word(*item) for item in given.items()} | {_text(v) for v in given.values()}
        words |= {f"{key}={_text(value)}" for key, value in given.items()}
        return name == name_of(entry, keys) or {w.strip() for w in name.split(",")} <= words

    if name and not any(map(is_named, manifest.entries)):
        choose("--against", name, {name_of(entry, keys): entry for entry in manifest.entries})
    return [
        min(task, key=lambda e: (not is_named(e), e.baseline, e.method.get("sampler") != "none"))
        for task in tasks(manifest)
    ]


def naming_keys(methods: Sequence[Mapping[str, Any]]) -> list[str]:
    """The fewest leading keys that tell these apart: a recipe's name stands for all that it sets.

    >>> naming_keys([{"recipe": "kams", "window": 1024}, {"recipe": "tffo", "window": 2400}])
    ['recipe']
    """
    keys: list[str] = []
    groups = 1
    for key in sorted(methods[0], key=lambda key: key != "name") if methods else ():
        split = len({repr([method.get(k) for k in (*keys, key)]) for method in methods})
        if split > groups:
            keys, groups = [*keys, key], split
    return keys


def name_of(entry: Entry, keys: Sequence[str]) -> str:
    """An entry's name among those that `keys` tell apart, such as "smote + cnn1d (steps=50)"."""
    method = entry.method
    if entry.baseline:
        return f"{method['recipe']} baseline"
    given = [key for key in keys if method.get(key) is not None]
    given = given or (["name"] if method.get("name") else ["recipe", "sampler"])
    parts = " + ".join(_word(key, method[key]) for key in given if key in _NAMED_BY_VALUE)
    options = ", ".join(_word(key, method[key]) for key in given if key not in _NAMED_BY_VALUE)
    return f"{parts} ({options})" if parts and options else parts or options


def _word(key: str, value: Any) -> str:
    if (key, value) == ("sampler", "none"):
        return "no oversampling"
    return _text(value) if key in _NAMED_BY_VALUE else f"{key}={_text(value)}"


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "/".join(map(_text, value))
    return f"{value:.12g}" if isinstance(value, float) else str(value)
