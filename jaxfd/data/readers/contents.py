"""What a reader finds in a file, before anything is chosen from it."""

import importlib
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

import numpy as np

from jaxfd.data.limits import MAX_COLUMNS
from jaxfd.data.readers.rates import stated_rate
from jaxfd.errors import InputError


@dataclass(frozen=True)
class Lazy:
    """A vector that stays on disk until it is sliced."""

    length: int
    fetch: Callable[[int, int], np.ndarray]

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, stretch: slice) -> np.ndarray:
        start, stop, _ = stretch.indices(self.length)
        return self.fetch(start, stop)


Values = np.ndarray | Lazy


@dataclass(frozen=True)
class Column:
    """A vector of numbers: a signal, a time axis or something else. `name` may be empty."""

    name: str
    values: Values
    rate: float | None = None
    unit: str = ""


@dataclass(frozen=True)
class Contents:
    """A file's columns, and its named settings, among which may be the rate.

    `only_signals` says that no column is an axis. `frames(start, stop)` is set where the columns
    are best read together.
    """

    columns: list[Column]
    settings: dict[str, float] = field(default_factory=dict)
    only_signals: bool = False
    frames: Callable[[int, int], np.ndarray] | None = None


def from_arrays(arrays: Iterable[tuple[str, Any]]) -> Contents:
    """Sort named arrays into settings and columns. A matrix's longer axis is time."""
    contents, candidates = Contents([]), []
    for name, value in arrays:
        array = np.asarray(value)
        if array.dtype.kind in "US" and array.size == 1:
            text = array.item()
            text = text.decode(errors="replace") if isinstance(text, bytes) else text
            contents.settings.update(stated_rate(f"{name}: {text}"))
        elif array.dtype.kind in "iuf" and array.size == 1:
            contents.settings[name] = float(array.item())
        elif array.dtype.kind in "iufc" and array.size > 1:
            candidates.append((name, array))
    # A spectrum or an image may lie beside the signal, but must not be the main content.
    largest = max((a.size for _, a in candidates if _is_table(a.shape, a.dtype)), default=0)
    for name, array in candidates:
        if array.size > largest or _is_table(array.shape, array.dtype):
            names = column_names(name, array.shape, array.dtype)
            contents.columns.extend(map(Column, names, channels_first(array)))
    return contents


def _is_table(shape: tuple[int, ...], dtype: np.dtype) -> bool:
    narrow = math.prod(shape) // max(shape) <= MAX_COLUMNS
    return dtype.kind in "iuf" and sum(size > 1 for size in shape) <= 2 and narrow


def column_names(name: str, shape: tuple[int, ...], dtype: np.dtype) -> list[str]:
    """A name for each column of an array, which must be a real vector or a narrow matrix."""
    what = f"{name!r}" if name else "its array"
    if dtype.kind not in "iuf":
        raise InputError(f"{what} holds {dtype} values. Export the real-valued time signal.")
    width = math.prod(shape) // max(shape)
    if not _is_table(shape, dtype):
        raise InputError(
            f"{what} has shape {shape}, which is not time by channels. If these are windows, "
            "save them with their labels as an .npz of `examples` and `labels`."
        )
    return [name] if width == 1 else [name and f"{name}.{i}" for i in range(width)]


def channels_first(array: np.ndarray) -> np.ndarray:
    """A view of a vector or matrix as `[channel, time]`."""
    matrix = np.atleast_2d(array.squeeze())
    return matrix.T if matrix.shape[0] >= matrix.shape[1] else matrix


def require(module: str, extra: str) -> ModuleType:
    """Import an optional library, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(f"needs the {module} library: pip install 'jaxfd[{extra}]'") from None


def signals(array: np.ndarray, rate: float | None) -> Contents:
    """The contents of a `[channel, time]` array whose rows are all known to be signals."""
    return Contents([Column("", row, rate) for row in array], only_signals=True)
