"""Windows that are already cut: an array of examples with their labels."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from jaxfd.data.catalog import Catalog, Entry
from jaxfd.data.limits import MAX_CHANNELS, MAX_RECORDINGS
from jaxfd.data.readers import reading
from jaxfd.data.readers.arrays import npz_arrays
from jaxfd.data.readers.contents import from_arrays, signals
from jaxfd.data.readers.rates import rates_in
from jaxfd.errors import InputError

_EXAMPLES = ("examples", "windows", "x", "data", "signals")
_LABELS = ("labels", "label", "y")
_GROUPS = ("groups", "group")


def list_windows(
    examples: Any, labels: Any, groups: Any = None, rate: float | None = None
) -> Catalog:
    """An entry per window. A group is held out whole, as a bearing is."""
    try:
        examples = np.asarray(examples)
    except ValueError:
        raise InputError("The windows differ in length. Cut them to one length.") from None
    if examples.ndim not in (2, 3) or examples.dtype.kind not in "iuf" or not examples.size:
        raise InputError(
            f"The windows are {examples.dtype} of shape {examples.shape}. "
            "Give real numbers as [window, time] or [window, channel, time]."
        )
    if examples.ndim == 2:
        examples = examples[:, None]
    elif examples.shape[1] > examples.shape[2]:
        examples = examples.swapaxes(1, 2)
    if len(examples) > MAX_RECORDINGS or examples.shape[1] > MAX_CHANNELS:
        raise InputError(
            f"Windows of shape {examples.shape} are over the limit of {MAX_RECORDINGS:,} windows "
            f"of {MAX_CHANNELS} channels. Give a part."
        )
    names = _as_text("labels", labels, len(examples))
    owners = None if groups is None else _as_text("groups", groups, len(examples))
    entries = [
        Entry(
            None,
            f"window {index}",
            names[index],
            {"bearing": owners[index]} if owners else {},
            reader=lambda _, window=window: signals(window, rate),  # type: ignore[misc]
        )
        for index, window in enumerate(examples)
    ]
    note = "The windows came ready cut, so overlap between training and test could not be checked."
    return Catalog(entries, notes=(note,), precut=True)


def read_windows(path: Path) -> Catalog | None:
    """The windows of an .npz, or None if the file holds no labelled windows."""
    if path.suffix.lower() != ".npz":
        return None
    with reading(path):
        with zipfile.ZipFile(path) as archive:
            keys = {name.removesuffix(".npy").lower() for name in archive.namelist()}
        if not keys & set(_LABELS):
            return None
        arrays = {name.lower(): array for name, array in npz_arrays(path).items()}
        examples, labels, groups = (
            next((arrays[name] for name in names if name in arrays), None)
            for names in (_EXAMPLES, _LABELS, _GROUPS)
        )
        if examples is None or examples.ndim < 2:
            return None  # x, y and z are the axes of one recording
        scalars = from_arrays((name, a) for name, a in arrays.items() if a.size == 1).settings
        return list_windows(examples, labels, groups, max(rates_in(scalars), default=None))


def _as_text(what: str, values: Any, count: int) -> list[str]:
    array = np.asarray(values)
    if array.shape not in ((count,), (count, 1)):
        raise InputError(
            f"The {what} have shape {array.shape}. Give one for each of {count} windows."
        )
    if array.dtype.kind == "f":
        if not np.isfinite(array).all():
            raise InputError(f"The {what} include NaN. Give one for each window.")
        return [f"{value:.15g}" for value in array.ravel()]
    return array.ravel().astype(str).tolist()
