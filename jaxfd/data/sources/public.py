"""Public bearing data sets, in a folder as their authors distribute them."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from jaxfd.data.catalog import Catalog, Entry, some
from jaxfd.data.folders import find_recordings
from jaxfd.data.readers.contents import Column, Contents
from jaxfd.data.readers.matlab import read_matlab
from jaxfd.data.readers.text import read_text
from jaxfd.errors import InputError

# The 12 kHz drive-end set: each fault's file numbers at 0, 1, 2 and 3 hp. A label gives the place,
# the size in thousandths of an inch and, off six o'clock, the outer-race fault's position.
_CWRU_FILES = {
    "Normal": (97, 98, 99, 100),
    "IR007": (105, 106, 107, 108),
    "IR014": (169, 170, 171, 172),
    "IR021": (209, 210, 211, 212),
    "IR028": (3001, 3002, 3003, 3004),
    "B007": (118, 119, 120, 121),
    "B014": (185, 186, 187, 188),
    "B021": (222, 223, 224, 225),
    "B028": (3005, 3006, 3007, 3008),
    "OR007": (130, 131, 132, 133),
    "OR014": (197, 198, 199, 200),
    "OR021": (234, 235, 236, 237),
    "OR007@3": (144, 145, 146, 147),
    "OR021@3": (246, 247, 248, 249),
    "OR007@12": (156, 158, 159, 160),
    "OR021@12": (258, 259, 260, 261),
}
_CWRU = {
    str(number): (label, load)
    for label, numbers in _CWRU_FILES.items()
    for load, number in enumerate(numbers)
}
_CWRU_RPM = ("1797", "1772", "1750", "1730")
_CWRU_PLACES = {"Normal": "Normal", "IR": "Inner", "B": "Ball", "OR": "Outer"}
_PADERBORN_TRUNCATED = "N15_M01_F10_KA08_2"
_PADERBORN_PLACES = {"0": "Normal", "A": "Outer", "I": "Inner", "B": "Combined"}


def list_cwru(folder: str) -> Catalog:
    """Case Western Reserve University's files, under their official numbers."""

    def entry(path: Path, file: str) -> Entry | None:
        if path.suffix.lower() != ".mat" or path.stem.lstrip("0") not in _CWRU:
            return None
        label, load = _CWRU[path.stem.lstrip("0")]
        bearing, _, position = label.partition("@")  # one bearing was turned to each position
        place = bearing.rstrip("0123456789")
        metadata = {"condition": str(load), "rpm": _CWRU_RPM[load], "fault": _CWRU_PLACES[place]}
        metadata["bearing"] = bearing
        if label != "Normal":
            metadata |= {"size": f"0.{bearing[-3:]}", "position": position or "6"}
        return Entry(path, file, label, metadata, 48_000 if label == "Normal" else 12_000, "DE")

    return _list("cwru", folder, entry, "105.mat", "Normal")


def list_paderborn(folder: str) -> Catalog:
    """Paderborn University's files, labelled by bearing code."""

    def entry(path: Path, file: str) -> Entry | None:
        found = re.fullmatch(r"(N(\d\d)_M\d\d_F\d\d)_(K([0AIB])\d\d)_(\d+)\.mat", path.name)
        if not found:
            return None
        condition, speed, code, place, run = found.groups()
        metadata = {"condition": condition, "bearing": code, "run": run}
        metadata |= {"rpm": str(100 * int(speed)), "fault": _PADERBORN_PLACES[place]}
        return Entry(path, file, code, metadata, 64_000, "vibration_1", _read_paderborn)

    catalog = _list("paderborn", folder, entry, "KA03/N15_M07_F10_KA03_1.mat", None)
    entries = [e for e in catalog.entries if not _is_known_damaged(e)]
    if len(entries) < len(catalog.entries):
        note = f"{_PADERBORN_TRUNCATED}.mat is cut short in the official archive and was left out."
        catalog = replace(catalog, entries=entries, notes=(*catalog.notes, note))
    return replace(catalog, healthy=tuple({e.label for e in entries if e.label[1] == "0"}))


def _is_known_damaged(entry: Entry) -> bool:
    if entry.path is None or entry.path.stem != _PADERBORN_TRUNCATED:
        return False
    try:
        read_matlab(entry.path)
    except Exception:
        return True
    return False


def _read_paderborn(path: Path) -> Contents:
    """Only the 64 kHz channels of `Y`: the others are slower, and `X` holds the time axes."""
    fast = r"\.Y\.(vibration_1|phase_current_\d)\.Data$"
    named = ((re.search(fast, column.name), column) for column in read_matlab(path).columns)
    return Contents([Column(found[1], c.values) for found, c in named if found], only_signals=True)


def list_hust(folder: str) -> Catalog:
    """Huazhong University of Science and Technology's files."""

    def entry(path: Path, file: str) -> Entry | None:
        found = re.fullmatch(r"(0\.5X_)?([HIOBC])_(\d+|VS[\d_]*)HZ\.XLS", path.name.upper())
        if not found:
            return None
        medium, letter, speed = found.groups()
        metadata = {"condition": speed}
        if speed.isdecimal():
            metadata["rpm"] = str(60 * int(speed))
        if letter != "H":
            metadata["severity"] = "medium" if medium else "severe"
        return Entry(path, file, letter.replace("H", "N"), metadata, 25_600, None, _read_hust)

    return _list("hust", folder, entry, "0.5X_B_65Hz.xls", "N")


def _read_hust(path: Path) -> Contents:
    columns = read_text(path).columns
    if len(columns) != 5:
        raise InputError(f"has {len(columns)} columns, not time, speed, X, Y and Z. Copy it again.")
    axes = [Column(name, column.values) for name, column in zip("XYZ", columns[2:], strict=True)]
    return Contents(axes, only_signals=True)


def _list(
    source: str,
    folder: str,
    entry: Callable[[Path, str], Entry | None],
    example: str,
    healthy: str | None,
) -> Catalog:
    if not folder:
        raise InputError(f"Give the folder of the downloaded files, as in {source}:FOLDER.")
    root = Path(folder).expanduser()
    files = {path.relative_to(root).as_posix(): path for path in find_recordings(root)}
    found = {file: entry(path, file) for file, path in files.items()}
    entries = [one for one in found.values() if one]
    if not entries:
        raise InputError(f"{root} holds no {source} files, which have names such as {example}.")
    unknown = [file for file, one in found.items() if not one]
    notes = [f"Files that are not part of {source} were left out: {some(unknown)}."] * bool(unknown)
    return Catalog(entries, source, (healthy,) if healthy else (), tuple(notes))
