"""The public data sets of the `bearing-datasets` package, once it has built them."""

from functools import partial
from typing import Any

from jaxfd.data.catalog import Catalog, Entry
from jaxfd.data.readers.contents import Column, Contents, require
from jaxfd.errors import InputError, choose

# The package's names for the columns that splits and plots use. Its other columns keep theirs.
_RENAMED = {"operating_condition": "condition", "bearing_id": "bearing", "speed_rpm": "rpm"}


def list_collection(name: str) -> Catalog:
    """An entry per acquisition, labelled by `fault_type`, with its accelerometers as channels."""
    built = _open(name)
    table = built.metadata()
    signals: dict[str, list[dict[str, Any]]] = {}
    for row in table.to_dict("records"):
        signals.setdefault(row["recording_id"], []).append(row)

    def read(rows: list[dict[str, Any]], _: None) -> Contents:
        columns = [Column(r["channel"], built.signal(r["signal_id"]), r["fs"]) for r in rows]
        return Contents(columns, only_signals=True)

    shared = set.intersection(*({row["channel"] for row in rows} for rows in signals.values()))
    entries = []
    for recording, rows in signals.items():
        usable = [row for row in rows if row["channel"] in shared] or rows
        vibration = [row for row in usable if row.get("quantity") == "acceleration"] or usable
        metadata = {
            _RENAMED.get(column, column): _text(value)
            for column, value in vibration[0].items()
            if not column.startswith("signal_") and _text(value) not in ("none", "unknown")
        }
        if "condition" not in metadata and "rpm" in metadata and table["speed_rpm"].nunique() <= 12:
            metadata["condition"] = metadata["rpm"]  # a few set speeds, not measured ones
        channels = [row["channel"] for row in vibration]
        label = rows[0]["fault_type"]
        entries.append(Entry(None, recording, label, metadata, None, channels, partial(read, rows)))
    return Catalog(entries, "bearing-datasets")


def _open(name: str) -> Any:
    try:
        package = require("bearing_datasets", "datasets")
    except InputError as error:
        raise InputError(f"bearing-datasets:{name} {error}") from None
    try:
        return package.open(name)
    except (FileNotFoundError, ValueError):
        choose("bearing-datasets name", name, dict.fromkeys(package.list_datasets()))
        first = "" if package.get_root()[0] else "`bearing-datasets root FOLDER`, then "
        raise InputError(
            f"bearing-datasets:{name} is not downloaded yet. Run {first}"
            f"`bearing-datasets build {name}`."
        ) from None


def _text(value: Any) -> str:
    return f"{value:.10g}" if isinstance(value, float) else " ".join(str(value).split())
