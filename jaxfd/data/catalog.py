"""The list of recordings that DATA names, and their selection and labelling by metadata."""

import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from jaxfd.data.channels import Channels
from jaxfd.data.readers import read_file
from jaxfd.data.readers.contents import Contents
from jaxfd.errors import InputError, choose

HEALTHY_NAMES = ("normal", "healthy")


@dataclass(frozen=True)
class Entry:
    """A recording that has not been opened. `rate` and `channel` fill in for the file."""

    path: Path | None  # None where `reader` needs no file
    file: str
    label: str
    metadata: Mapping[str, str] = field(default_factory=dict)
    rate: float | None = None
    channel: Channels = None
    reader: Callable[[Any], Contents] = read_file

    @property
    def columns(self) -> dict[str, str]:
        return {"file": self.file, "label": self.label, **self.metadata}


@dataclass(frozen=True)
class Catalog:
    """Entries, with what their source knows: its name, its healthy labels, remarks for the user."""

    entries: Sequence[Entry]
    source: str = ""
    healthy: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    precut: bool = False


def select(catalog: Catalog, where: Mapping[str, Any], healthy: str | None) -> Catalog:
    """Keep the entries that match every column's value, or one of its list of values.

    A healthy recording with no value in a column, such as a fault's severity, is kept.
    """
    entries = catalog.entries
    for column, value in where.items():
        choose("--where column", column, _columns(catalog.entries))
        values = value if isinstance(value, list | tuple | set) else [value]
        present = {entry.columns.get(column, "") for entry in entries}
        matching = set()
        for one in values:
            found = {have for have in present if _same(have, str(one))}
            if not found:
                raise InputError(
                    f"--where {column}={one} matches no recording. "
                    f"Choose from: {some(sorted(present - {''}), 30)}."
                )
            matching |= found
        entries = [
            entry
            for entry in entries
            if entry.columns.get(column, "") in matching
            or (not entry.columns.get(column) and _is_healthy(entry, catalog, healthy))
        ]
    return replace(catalog, entries=entries)


def relabel(catalog: Catalog, column: str, healthy: str | None) -> Catalog:
    """Label each entry by a column. A healthy recording with no value there keeps its label."""
    choose("--label-by column", column, _columns(catalog.entries))
    entries, sound, faulty = [], set[str](), set[str]()
    for entry in catalog.entries:
        is_healthy = _is_healthy(entry, catalog, healthy)
        label = entry.columns.get(column) or (entry.label if is_healthy else "")
        if not label:
            raise InputError(f"--label-by {column}: {entry.file} has no {column}. Fill it in.")
        (sound if is_healthy else faulty).add(label)
        entries.append(replace(entry, label=label))
    return replace(catalog, entries=entries, healthy=tuple(sound - faulty))


def ordered_labels(catalog: Catalog, healthy: str | None) -> tuple[str, ...]:
    """The healthy label, then the faults in sorted order."""
    labels = sorted({entry.label for entry in catalog.entries})
    if "" in labels:
        raise InputError(
            f"{catalog.entries[0].file} has no label. Give a folder with a sub-folder per class, "
            "a --pattern such as '{label}_{condition}.mat', or a manifest with `file` and `label`."
        )
    spellings: dict[str, str] = {}
    for label in labels:
        other = spellings.setdefault(unicodedata.normalize("NFC", label).casefold(), label)
        if other != label:
            raise InputError(f"The labels {other!r} and {label!r} look like one. Spell them alike.")
    if len(labels) < 2:
        raise InputError(
            f"The data has one class, {labels[0]!r}. Add recordings of another, or widen --where."
        )
    if healthy is None:
        named = [x for x in labels if x in catalog.healthy or x.casefold() in HEALTHY_NAMES]
        if len(named) != 1:
            raise InputError(f"Name the healthy class with --healthy, one of: {some(labels, 30)}.")
        healthy = named[0]
    first = choose("--healthy label", str(healthy), {label: label for label in labels})
    return (first, *(label for label in labels if label != first))


def some(names: Sequence[str], count: int = 3) -> str:
    """The first few names, and how many more there are."""
    rest = f" and {len(names) - count:,} more" if len(names) > count else ""
    return ", ".join(names[:count]) + rest


def _is_healthy(entry: Entry, catalog: Catalog, healthy: str | None) -> bool:
    return entry.label in (healthy, *catalog.healthy) or entry.label.casefold() in HEALTHY_NAMES


def _columns(entries: Iterable[Entry]) -> dict[str, None]:
    return {column: None for entry in entries for column in entry.columns}


def _same(have: str, wanted: str) -> bool:
    try:
        return have == wanted or float(have) == float(wanted)
    except ValueError:
        return False
