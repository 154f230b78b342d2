"""Recordings in a folder, labelled by their sub-folder or by a pattern of their names."""

import os
import re
from pathlib import Path

from jaxfd.data.catalog import Catalog, Entry, some
from jaxfd.data.limits import MAX_RECORDINGS, checked_rate
from jaxfd.data.patterns import match_names
from jaxfd.data.readers import READERS
from jaxfd.errors import InputError

_HIDDEN = re.compile(r"\..*|~\$.*|__MACOSX|__pycache__|@eaDir|\$RECYCLE\.BIN")
_STRAY = re.compile(
    r"(read[ _-]?me|licen[cs]e|copying|citation|changelog)([ ._-].*)?"
    r"|(notes?|info|about|description)(\.txt)?"
    r"|.*\.(md|rst|pdf|docx?|pptx?|html?|png|jpe?g|gif|svg|ini|db|py|m|ipynb|ya?ml|tdms_index)",
    re.I,
)


def find_recordings(folder: str | os.PathLike) -> list[Path]:
    """The files of a supported format under `folder`, sorted, without READMEs and hidden files."""
    return [path for path in _files(Path(folder)) if path.suffix.lower() in READERS]


def _files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Check the path.")

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename} cannot be listed: {error.strerror}.")

    files: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        here = Path(parent)
        folders[:] = [
            name
            for name in folders
            if not _HIDDEN.fullmatch(name)
            and not here.resolve().is_relative_to((here / name).resolve())  # a link that loops
        ]
        files += [here / n for n in names if not (_HIDDEN.fullmatch(n) or _STRAY.fullmatch(n))]
        if len(files) > MAX_RECORDINGS:
            raise InputError(
                f"{folder} is over the limit of {MAX_RECORDINGS:,} files. Give a part."
            )
    return sorted(files, key=lambda path: _natural_order(path.as_posix()))


def _natural_order(name: str) -> tuple[list[str | int], str]:
    """`run_9` comes before `run_10`, as they were recorded."""
    parts = re.split(r"([0-9]+)", name)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def list_folder(folder: Path, pattern: str | None) -> Catalog:
    """The folder's recordings, and a note of every other file that could have been one."""
    files = {path.relative_to(folder).as_posix(): path for path in _files(folder)}
    names = [name for name, path in files.items() if path.suffix.lower() in READERS]
    if not names:
        raise InputError(f"{folder} holds no recordings. Formats: {' '.join(READERS)}")
    if pattern:
        fields, reason = match_names(pattern, names), "not matching --pattern"
    else:
        fields, reason = _by_subfolder(folder, names), "outside the class folders"
    entries = [_entry(files[name], name, values) for name, values in fields.items()]
    skipped = {
        "of no known format": [n for n, p in files.items() if p.suffix.lower() not in READERS],
        reason: [name for name in names if name not in fields],
    }
    notes = (f"Files {why} were left out: {some(left)}." for why, left in skipped.items() if left)
    return Catalog(entries, notes=tuple(notes))


def _entry(path: Path, name: str, fields: dict[str, str]) -> Entry:
    label = fields.pop("label", name.partition("/")[0] if "/" in name else "")
    rate = checked_rate(fields.pop("rate"), f"The rate in {name}") if "rate" in fields else None
    return Entry(path, name, label, fields, rate)


def _by_subfolder(folder: Path, names: list[str]) -> dict[str, dict[str, str]]:
    nested = [name for name in names if "/" in name]
    if not nested:
        return {name: {} for name in names}
    classes = {name.partition("/")[0] for name in nested}
    for child in sorted(folder.iterdir()):
        if child.is_dir() and child.name not in classes and not _HIDDEN.fullmatch(child.name):
            raise InputError(
                f"The class folder {child} holds no recordings. Add some, or move it away."
            )
    return {name: {} for name in nested}
