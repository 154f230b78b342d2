"""From DATA to a checked data set."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from jaxfd.data.catalog import Catalog, Entry, ordered_labels, relabel, select, some
from jaxfd.data.channels import Channels
from jaxfd.data.checks import checked, copies, refuse_mislabelled_copies
from jaxfd.data.folders import list_folder
from jaxfd.data.limits import checked_rate
from jaxfd.data.manifests import read_manifest
from jaxfd.data.opening import Opened, assemble
from jaxfd.data.precut import list_windows, read_windows
from jaxfd.data.readers import reading
from jaxfd.data.recording import Dataset, Recording
from jaxfd.data.resampling import resample
from jaxfd.data.sources import SOURCES
from jaxfd.data.sources.sim import Rig, list_rig
from jaxfd.data.store import Store
from jaxfd.errors import InputError, choose


def load(
    data: str | os.PathLike,
    *,
    pattern: str | None = None,
    rate: float | None = None,
    channel: Channels = None,
    where: Mapping[str, Any] | None = None,
    label_by: str | None = None,
    healthy: str | None = None,
) -> Dataset:
    """Find, read and check labelled recordings, and bring them to one rate.

    Args:
        data: a folder, a manifest, an .npz of windows, or a named source such as `cwru:FOLDER`.
        pattern: takes metadata from file names, as in `{label}_{condition}.mat`.
        rate: samples a second, for files that do not say.
        channel: names, or numbers from 0; by default, every signal.
        where: keeps the recordings whose metadata has this value, or one in this list.
        label_by: the metadata column to use as the label.
        healthy: the healthy label, if it is not called normal or healthy.

    >>> load("sim:classes=3,seconds=1").labels
    ('Normal', 'Inner', 'Outer')
    """
    catalog = list_data(data, pattern, where, label_by, healthy)
    return load_catalog(catalog, rate=rate, channel=channel, healthy=healthy)


def simulate(**options: Any) -> Dataset:
    """Recordings of the simulated rig. The options are those of `jaxfd.data.sources.sim.Rig`.

    >>> simulate(rig="gearbox", seconds=0.5, specimens=1, axes=3).channels
    ('0', '1', '2')
    """
    return load_catalog(list_rig(Rig(**options)))


def from_windows(
    examples: Any, labels: Any, *, rate: float, groups: Any = None, healthy: str | None = None
) -> Dataset:
    """A data set of windows that are already cut.

    Args:
        examples: `[window, time]` or `[window, channel, time]`.
        labels: a class for each window, as text or numbers.
        rate: samples a second.
        groups: the recording or part that each window came from. A split keeps a group together.
        healthy: the healthy label, if it is not called normal or healthy.
    """
    return load_catalog(list_windows(examples, labels, groups), rate=rate, healthy=healthy)


def load_catalog(
    catalog: Catalog,
    *,
    rate: float | None = None,
    channel: Channels = None,
    healthy: str | None = None,
) -> Dataset:
    """Open and check the entries of a catalog."""
    labels = ordered_labels(catalog, healthy)
    dataset = unify(catalog, open_entries(catalog.entries, rate, channel), labels, rate)
    refuse_mislabelled_copies(dataset.recordings)
    return dataset


def list_data(
    data: str | os.PathLike,
    pattern: str | None,
    where: Mapping[str, Any] | None,
    label_by: str | None,
    healthy: str | None,
) -> Catalog:
    """What DATA names, selected and labelled, before any recording is opened."""
    path = Path(data).expanduser()
    name, colon, argument = str(data).partition(":")
    named = isinstance(data, str) and (name in SOURCES or (colon and len(name) > 1))
    if named and (data == "sim" or not path.exists()):
        catalog = choose("source", name, SOURCES)(argument)
    elif path.is_dir():
        catalog = list_folder(path, pattern)
    elif path.is_file():
        catalog = read_manifest(path) or read_windows(path) or Catalog([Entry(path, path.name, "")])
    else:
        raise InputError(f"{data} does not exist. Give a file, a folder, or a source such as sim.")
    if pattern and (catalog.source or not path.is_dir()):
        raise InputError(f"--pattern is for a folder, and {data} is not one. Leave it out.")
    catalog = select(catalog, where or {}, healthy)
    return relabel(catalog, label_by, healthy) if label_by else catalog


def open_entries(entries: Sequence[Entry], rate: float | None, channel: Channels) -> list[Opened]:
    """Read and check each entry, at its own rate."""
    rate = None if rate is None else checked_rate(rate, "--rate")
    store = Store()

    def open_entry(entry: Entry) -> Opened:
        with _blamed_on(entry):
            wanted = entry.channel if channel in (None, (), []) else channel
            opened = assemble(
                entry.reader(entry.path), entry.file, entry.rate or rate, wanted, store
            )
            recording = replace(opened.recording, label=entry.label, metadata=entry.metadata)
            return opened._replace(recording=checked(recording))

    return [open_entry(entry) for entry in entries]


def _blamed_on(entry: Entry) -> AbstractContextManager[None]:
    @contextmanager
    def in_memory() -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"{entry.file}: {error}") from None

    return reading(entry.path) if entry.path else in_memory()


def unify(
    catalog: Catalog, opened: Sequence[Opened], labels: tuple[str, ...], rate: float | None
) -> Dataset:
    """One data set at the lowest rate, with a note of all that was done to get there."""
    recordings = _same_channels([one.recording for one in opened])
    notes = list(catalog.notes)
    lowest = min(recording.rate for recording in recordings)
    if faster := [r for r in recordings if r.rate != lowest]:
        rates = ", ".join(f"{rate:g}" for rate in sorted({r.rate for r in faster})[:6])
        notes.append(
            f"Mixed rates: {_files(faster)} resampled from {rates} Hz to the lowest, {lowest:g} Hz."
        )
    overruled = [
        recording
        for entry, recording in zip(catalog.entries, recordings, strict=False)
        if abs((entry.rate or rate or recording.rate) / recording.rate - 1) > 1e-3
        or (catalog.source and rate and rate != recording.rate)
    ]
    if overruled:
        notes.append(
            f"The rate given was not used for files that state their own, such as "
            f"{overruled[0].rate:g} Hz: {_files(overruled)}."
        )
    if gapped := [one.recording for one in opened if one.gaps]:
        notes.append(f"Gaps in time, across which the samples were joined: {_files(gapped)}.")
    if left_out := sorted({name for one in opened for name in one.left_out}):
        notes.append(f"Columns not taken for vibration: {some(left_out, 6)}. --channel adds them.")
    if groups := copies(recordings):
        sets = [" = ".join(recording.file for recording in group[:3]) for group in groups]
        notes.append(f"Duplicate recordings, kept on one side of any split: {some(sets)}.")
    recordings = [r if r.rate == lowest else resample(r, lowest) for r in recordings]
    return Dataset(tuple(recordings), labels, catalog.source, tuple(notes), catalog.precut)


def _files(recordings: Sequence[Recording]) -> str:
    return some([recording.file for recording in recordings])


def _same_channels(recordings: list[Recording]) -> list[Recording]:
    """Match channels by name, or by place where the files have no name in common."""
    usual = Counter(recording.channels for recording in recordings).most_common(1)[0][0]
    model = next(recording for recording in recordings if recording.channels == usual)
    by_place = False
    matched = []
    for recording in recordings:
        names = recording.channels
        if names != usual and sorted(names) == sorted(usual) and len(set(names)) == len(names):
            recording = _reordered(recording, [names.index(name) for name in usual])
        elif len(names) != len(usual) or any(
            name in usual and name != other for name, other in zip(names, usual, strict=True)
        ):
            raise InputError(
                f"{recording.file} has the channels {some(names, 8)}, but {model.file} has "
                f"{some(usual, 8)}. Choose the ones they share with --channel."
            )
        elif names != usual:
            by_place = True
        matched.append(recording)
    names = tuple(str(place) for place in range(len(usual))) if by_place else usual
    return [replace(recording, channels=names) for recording in matched]


def _reordered(recording: Recording, rows: list[int]) -> Recording:
    return replace(recording, read=lambda start, stop: recording.read(start, stop)[rows])
