"""National Instruments TDMS, and Universal File Format data set 58."""

from pathlib import Path
from typing import Any

import numpy as np

from jaxfd.data.limits import check_declared
from jaxfd.data.readers.contents import Column, Contents, from_arrays, require
from jaxfd.data.readers.rates import tidy
from jaxfd.errors import InputError

_UFF_TIME_FUNCTIONS = (0, 1)  # general, and time response
_UFF_FREQUENCY_AXIS = 18
_UFF_FUNCTIONS = {
    2: "an auto spectrum",
    3: "a cross spectrum",
    4: "a frequency response function",
    9: "a power spectrum (PSD)",
    12: "a spectrum",
}


def read_tdms(path: Path) -> Contents:
    nptdms = require("nptdms", "tdms")
    nptdms.log.log_manager.set_level("ERROR")  # its warnings would repeat the message below
    with nptdms.TdmsFile.open(path) as file:
        if file.file_status.incomplete_final_segment:
            raise InputError("is cut short. Copy it again, or remove it.")
        groups = file.groups()
        channels = [c for group in groups for c in group.channels() if len(c)]
        check_declared(path, sum(map(len, channels)))
        owners = [file, *groups, *channels]
        settings = from_arrays(
            (f"{index}/{key}", value)
            for index, owner in enumerate(owners)
            for key, value in owner.properties.items()
        ).settings
        columns = [_tdms_column(c, len(groups) > 1) for c in channels if c.dtype.kind in "iufM"]
    return Contents(columns, settings)


def _tdms_column(channel: Any, with_group: bool) -> Column:
    name = f"{channel.group_name}/{channel.name}" if with_group else channel.name
    values = channel[:]
    if values.dtype.kind == "M":
        return Column("time", (values - values[0]) / np.timedelta64(1, "s"), unit="s")
    step = channel.properties.get("wf_increment", 0)
    # LabVIEW writes a step of 1 for an array that has no timing.
    rate = tidy(1 / step) if 0 < step != 1 else None
    return Column(name, values, rate, str(channel.properties.get("unit_string", "")))


def read_uff(path: Path) -> Contents:
    file = require("pyuff", "uff").UFF(str(path))
    places = [int(place) for place in np.flatnonzero(file.get_set_types() == 58)]
    if not places:
        raise InputError(
            "holds no complete data set 58. It may be cut short or wrongly named: export it again."
        )
    with path.open("rb") as raw:
        raw.seek(max(0, path.stat().st_size - 256))
        if not raw.read().rstrip(b" \r\n\0\x1a").endswith(b"-1"):
            raise InputError("is cut short. Copy it again, or remove it.")
    headers = {place: file.read_sets(place, header_only=True) for place in places}
    check_declared(path, sum(header["num_pts"] for header in headers.values()))
    in_time = [
        place
        for place, header in headers.items()
        if header["func_type"] in _UFF_TIME_FUNCTIONS
        and header["abscissa_spec_data_type"] != _UFF_FREQUENCY_AXIS
    ]
    if not in_time:
        kind = _UFF_FUNCTIONS.get(headers[places[0]]["func_type"], "a spectrum or other function")
        raise InputError(f"holds {kind}, not a time signal. Export the time waveform.")
    return Contents([column for place in in_time for column in _uff_columns(file.read_sets(place))])


def _uff_columns(record: dict[str, Any]) -> list[Column]:
    if len(record["data"]) < record["num_pts"]:
        raise InputError(
            f"is cut short: it declares {record['num_pts']:,} samples. Export it again."
        )
    (signal,) = from_arrays([("data", record["data"][: record["num_pts"]])]).columns
    name = f"{record['rsp_node']}:{record['rsp_dir']}"
    if record["abscissa_spacing"] == 0:  # uneven: each sample has its own time
        return [Column("time", record["x"], unit="s"), Column(name, signal.values)]
    step = record["abscissa_inc"]
    return [Column(name, signal.values, tidy(1 / step) if step > 0 else None)]
