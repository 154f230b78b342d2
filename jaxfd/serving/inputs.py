"""Bringing new signal to a model: its channels, its rate, and the date that it bears."""

import logging
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from jaxfd.data import find_recordings, open_recording, resample
from jaxfd.data.catalog import Entry
from jaxfd.data.channels import Channels
from jaxfd.data.limits import checked_rate
from jaxfd.data.manifests import read_manifest
from jaxfd.data.readers import reading
from jaxfd.data.recording import Recording
from jaxfd.errors import InputError
from jaxfd.serving.model import Model

log = logging.getLogger(__name__)

_DATE = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_./]?(\d\d)[-_./]?(\d\d)"
    r"(?:[-_.T /]?(\d\d)[-_.:h]?(\d\d)(?:[-_.:m]?(\d\d))?)?(?!\d)"
)


def list_files(paths: Iterable[str | os.PathLike]) -> list[Entry]:
    """The recordings that files, folders and manifests stand for, each with its `timestamp`."""
    return [entry for path in paths for entry in _entries(Path(path))]


def _entries(path: Path) -> Iterator[Entry]:
    if not path.exists():
        raise InputError(f"{path} does not exist. Give a recording, a folder or a manifest.")
    if path.is_file():
        manifest = read_manifest(path)
        yield from manifest.entries if manifest else [dated(path, path.name)]
        return
    files = [file for file in find_recordings(path) if not _is_table(file)]
    if not files:
        raise InputError(f"{path} holds no recordings. Check the folder.")
    entries = [dated(file, file.relative_to(path).as_posix()) for file in files]
    yield from sorted(entries, key=lambda entry: entry.metadata["timestamp"])


def _is_table(path: Path) -> bool:
    """A manifest, or the CSV of an earlier prediction, which lies among the recordings."""
    if path.suffix.lower() != ".csv":
        return False
    with path.open("rb") as file:
        return file.read(8).removeprefix(b"\xef\xbb\xbf").startswith(b"file,")


def dated(path: Path, name: str) -> Entry:
    """A file's entry, with the date in `name` as its timestamp."""
    return Entry(path, str(path), "", {"timestamp": date_in(name)})


def date_in(name: str) -> str:
    """The year-first date and time in a file's name, as ISO 8601, or else nothing.

    >>> date_in("pump3/2024-01-31_14-30.wav"), date_in("2003.10.22.12.06.24"), date_in("run_7")
    ('2024-01-31T14:30:00', '2003-10-22T12:06:24', '')
    """
    for match in reversed(list(_DATE.finditer(name))):
        numbers: list[Any] = [int(part or 0) for part in match.groups()]
        for parts in numbers, numbers[:3]:
            with suppress(ValueError):
                return datetime(*parts).isoformat()
    return ""


def open_entry(model: Model, entry: Entry, rate: float | None, channel: Channels) -> Recording:
    """Open the channels of a file that the model was trained on, in the model's order."""
    path = entry.path
    assert path
    recording = _open_file(model, path, entry.rate or rate, channel or entry.channel)

    def read(start: int, stop: int) -> np.ndarray:
        with reading(path):  # a streamed file can turn out damaged long after it was opened
            return recording.read(start, stop)

    return replace(recording, file=entry.file, metadata=entry.metadata, read=read)


def _open_file(model: Model, path: Path, rate: float | None, channel: Channels) -> Recording:
    try:
        return _open_channels(model, path, rate, channel)
    except InputError as error:
        trained_at = model.reading["rate"]
        if rate or not trained_at or "--rate" not in str(error):
            raise
    log.warning("%s is taken to be at %g Hz, the --rate given in training.", path, trained_at)
    return _open_channels(model, path, trained_at, channel)


def _open_channels(model: Model, path: Path, rate: float | None, channel: Channels) -> Recording:
    if channel or takes_all(model):
        return open_recording(path, rate=rate, channel=channel)
    try:
        return open_recording(path, rate=rate, channel=model.channels)
    except InputError as error:
        if "--channel" not in str(error):
            raise
    recording = open_recording(path, rate=rate)
    if not (_are_places(recording.channels) and _are_names(model.channels)):
        raise _mismatch(model, recording)
    return recording


def takes_all(model: Model) -> bool:
    """Whether the model knows its channels only as all that a file has, in order."""
    return _are_places(model.channels) and not model.reading["channel"]


def _are_places(channels: Sequence[str]) -> bool:
    return list(channels) == [str(place) for place in range(len(channels))]


def _are_names(channels: Sequence[str]) -> bool:
    return not any(name.isdecimal() for name in channels)


def _mismatch(model: Model, recording: Recording) -> InputError:
    return InputError(
        f"{recording.file} has {len(recording.channels)} channel(s), "
        f"{', '.join(recording.channels)}, and the model needs {len(model.channels)}, "
        f"{', '.join(model.channels)}. Say which are which with --channel."
    )


def from_array(model: Model, samples: Any, rate: float | None) -> Recording:
    """Samples in memory, `[time]` or `[channel, time]`, by default at the model's rate."""
    signal = np.atleast_2d(np.asarray(samples, np.float32))
    if signal.ndim != 2 or len(signal) != len(model.channels):
        raise InputError(
            f"The signal has the shape {np.shape(samples)}; give [{len(model.channels)}, time]."
        )
    rate = model.rate if rate is None else checked_rate(rate, "rate")
    return Recording(
        "signal", "", rate, signal.shape[1], model.channels, lambda a, b: signal[:, a:b]
    )


def at_model_rate(model: Model, recording: Recording) -> Recording:
    """The recording, resampled down if need be. One that lacks part of the band is refused."""
    if len(recording.channels) != len(model.channels):
        raise _mismatch(model, recording)
    if recording.rate < 0.999 * model.rate:
        raise InputError(
            f"{recording.file} is sampled at {recording.rate:g} Hz, so it lacks the band up to "
            f"{model.rate / 2:g} Hz that the model uses. Record at {model.rate:g} Hz or more, or "
            "train at the lower rate."
        )
    return resample(recording, model.rate)
