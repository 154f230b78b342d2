"""From DATA to a checked data set."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from jaxfd.data.catalog import Catalog, Entry, ordered_labels, relabel, select
from jaxfd.data.channels import Channels
from jaxfd.data.checks import checked, refuse_mislabelled_copies
from jaxfd.data.folders import list_folder
from jaxfd.data.limits import checked_rate
from jaxfd.data.manifests import read_manifest
from jaxfd.data.merging import at_lowest_rate, notes_on, with_same_channels
from jaxfd.data.opening import Opened, assemble
from jaxfd.data.precut import list_windows, read_windows
from jaxfd.data.readers import naming, reading
from jaxfd.data.recording import Dataset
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
    opened = open_entries(catalog.entries, rate, channel)
    recordings = with_same_channels([one.recording for one in opened])
    refuse_mislabelled_copies(recordings)
    notes = tuple(notes_on(catalog, opened, rate))
    return Dataset(at_lowest_rate(recordings), labels, catalog.source, notes, catalog.precut)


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
        with reading(entry.path) if entry.path else naming(entry.file):
            wanted = entry.channel if channel in (None, (), []) else channel
            opened = assemble(
                entry.reader(entry.path), entry.file, entry.rate or rate, wanted, store
            )
            recording = replace(opened.recording, label=entry.label, metadata=entry.metadata)
            return opened._replace(recording=checked(recording))

    return [open_entry(entry) for entry in entries]
