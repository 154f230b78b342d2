"""The one exception that stands for a user's mistake."""

import difflib
from collections.abc import Mapping
from typing import TypeVar

T = TypeVar("T")


class InputError(ValueError):
    """Bad data or a bad option. The message names the file or option, and the remedy."""


def choose(what: str, name: str, choices: Mapping[str, T]) -> T:
    """Look `name` up, or raise an error that lists what `what` accepts."""
    if name in choices:
        return choices[name]
    close = difflib.get_close_matches(str(name).lower(), list(choices), n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    raise InputError(f"Unknown {what} {name!r}.{hint} Choose from: {', '.join(choices)}.")
