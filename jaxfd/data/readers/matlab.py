"""MATLAB files: versions 4 to 7 through SciPy, 7.3 as HDF5. Structs and cells are opened."""

import math
import re
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from jaxfd.data.limits import check_declared
from jaxfd.data.readers.arrays import read_hdf5
from jaxfd.data.readers.contents import Contents, from_arrays
from jaxfd.errors import InputError

_HEADER_BYTES = 128
_COMPRESSED = 15


def read_matlab(path: Path) -> Contents:
    from scipy.io import matlab

    version, _ = matlab.matfile_version(path)
    if version == 2:
        return read_hdf5(path)
    if version == 1:
        check_declared(path, _inflated_bytes(path) // 8)
    check_declared(path, sum(math.prod(shape) for _, shape, _ in matlab.whosmat(path)))
    variables = matlab.loadmat(path, simplify_cells=True)
    names = _own_variables(path, [name for name in variables if not name.startswith("__")])
    if any(isinstance(variables[name], matlab.MatlabOpaque) for name in names):
        names = [n for n in names if not isinstance(variables[n], matlab.MatlabOpaque)]
        if not names:
            raise InputError("holds only MATLAB objects, such as a table. Save plain arrays.")
    return from_arrays(leaf for name in names for leaf in _leaves(name, variables[name]))


def _inflated_bytes(path: Path) -> int:
    """The variables' declared size, which unlike their shapes covers what a struct holds."""
    total, size = 0, path.stat().st_size
    with path.open("rb") as file:
        tag = "<II" if file.read(_HEADER_BYTES).endswith(b"IM") else ">II"
        while (start := file.tell() + 8) <= size:
            kind, stored = struct.unpack(tag, file.read(8))
            if start + stored > size:
                raise InputError("is cut short or damaged. Copy it again, or remove it.")
            if kind == _COMPRESSED:
                total += struct.unpack(tag, zlib.decompressobj().decompress(file.read(1024), 8))[1]
            else:
                total += stored
            file.seek(start + stored)
    return total


def _own_variables(path: Path, names: list[str]) -> list[str]:
    """CWRU's 99.mat also holds the variables of 98.mat, and a stray `ans`."""
    if not path.stem.isdecimal():
        return names
    own = [n for n in names if re.match(rf"X{int(path.stem):03}(_.._time|RPM)$", n)]
    return own if any(name.endswith("_time") for name in own) else names


def _leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(f"{name}.{key}", item)
    elif isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object):
        for index, item in enumerate(value):
            title = item.get("Name", item.get("name")) if isinstance(item, dict) else None
            named = isinstance(title, str) and title
            yield from _leaves(f"{name}.{title if named else index}", item)
    else:
        yield name, value
