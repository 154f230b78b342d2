"""Metadata from file names, by a pattern such as `{label}_{condition}.mat`."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from jaxfd.errors import InputError

_TOKEN = re.compile(r"(\{[^{}]*\}|\*)")
_FIELD = re.compile(r"\{([A-Za-z_]\w*)(:d)?\}")
_MAX_FIELDS = 12


def match_names(pattern: str, names: Sequence[str]) -> dict[str, dict[str, str]]:
    """The fields of each name that matches.

    `{name}` takes any text within one folder level, `{name:d}` digits, and `*` text to ignore. A
    pattern matches the end of a path. `inner_race_900` can be read two ways; the reading is taken
    whose other fields are seen in names that have only one.

    >>> match_names("{label}_{rpm}.wav", ["ok_900.wav", "inner_race_900.wav"])["inner_race_900.wav"]
    {'label': 'inner_race', 'rpm': '900'}
    """
    tokens = _tokens(pattern)
    depth = pattern.count("/") + 1
    readings = {name: _distinct(tokens, "/".join(name.split("/")[-depth:])) for name in names}
    readings = {name: found for name, found in readings.items() if found}
    if not readings:
        raise InputError(f"--pattern {pattern!r} matches no file. One of them is {names[0]!r}.")
    certain = {item for found in readings.values() if len(found) == 1 for item in found[0].items()}
    fields = {}
    for name, found in readings.items():
        support = [sum(item in certain for item in reading.items()) for reading in found]
        if support.count(max(support)) > 1:
            raise InputError(
                f"--pattern {pattern!r} can read {name!r} as {found[0]} or as {found[1]}. "
                "Write a numeric field as {name:d}, add a field for each part, or use a manifest."
            )
        fields[name] = found[support.index(max(support))]
    return fields


def _tokens(pattern: str) -> list[str]:
    """Literal text at the even places, and fields and stars between them."""
    tokens = _TOKEN.split(pattern)
    fields = [_FIELD.fullmatch(token) for token in tokens[1::2] if token != "*"]
    names = [field[1] for field in fields if field]
    balanced = not re.search("[{}]", "".join(tokens[::2]))
    if not balanced or len(set(names)) != len(fields) or not 0 < len(tokens) // 2 <= _MAX_FIELDS:
        raise InputError(
            f"--pattern {pattern!r} needs 1 to {_MAX_FIELDS} fields in braces, each named once, "
            "as in '{label}_{condition}.mat'."
        )
    for left, between, right in zip(tokens[1::2], tokens[2::2], tokens[3::2], strict=False):
        if not between and ":d" not in left + right:
            raise InputError(
                f"--pattern {pattern!r} has nothing between {left} and {right}. Put the separator "
                "there, or write a numeric field as {name:d}."
            )
    return tokens


def _distinct(tokens: list[str], name: str) -> list[dict[str, str]]:
    if not name.lower().endswith(tokens[-1].lower()):
        return []
    readings = islice(_readings(tokens, name), 256)
    return [dict(items) for items in dict.fromkeys(tuple(r.items()) for r in readings)]


def _readings(tokens: list[str], text: str) -> Iterator[dict[str, str]]:
    literal, *rest = tokens
    if not rest:
        if text.lower() == literal.lower():  # .WAV is .wav
            yield {}
        return
    if not text.startswith(literal):
        return
    text, field = text[len(literal) :], _FIELD.fullmatch(rest[0])
    for end in range(1 if field else 0, len(text.partition("/")[0]) + 1):
        splits_number = text[end - 1 : end].isdecimal() and text[end : end + 1].isdecimal()
        if splits_number or (field and field[2] and not text[:end].isdecimal()):
            continue
        for reading in _readings(rest[1:], text[end:]):
            yield {field[1]: text[:end], **reading} if field else reading
