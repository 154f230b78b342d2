"""NumPy and HDF5 files. Large arrays are read a stretch at a time."""

import math
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from jaxfd.data.limits import SMALL, check_declared
from jaxfd.data.readers.contents import (
    Column,
    Contents,
    Lazy,
    channels_first,
    column_names,
    from_arrays,
    require,
)
from jaxfd.errors import InputError


def read_npy(path: Path) -> Contents:
    with path.open("rb") as file:
        shape, fortran, dtype = _npy_header(file)
        offset = file.tell()
    size = math.prod(shape)
    check_declared(path, size, streamed=not dtype.names)
    if offset + size * dtype.itemsize > path.stat().st_size:
        raise InputError(f"is cut short: it declares {size:,} values. Copy it again, or remove it.")
    if dtype.names:
        table = np.load(path)
        return from_arrays((name, table[name]) for name in dtype.names)
    if size <= SMALL:
        return from_arrays([("", np.load(path))])

    def fetch(index: int, start: int, stop: int) -> np.ndarray:
        mapped = np.memmap(path, dtype, "r", offset, shape, "F" if fortran else "C")
        return np.array(channels_first(mapped)[index, start:stop])

    names = enumerate(column_names("", shape, dtype))
    return Contents([Column(name, Lazy(max(shape), partial(fetch, i))) for i, name in names])


def read_npz(path: Path) -> Contents:
    return from_arrays(npz_arrays(path).items())


def npz_arrays(path: Path) -> dict[str, np.ndarray]:
    """The arrays of an .npz, once their declared sizes have passed."""
    with zipfile.ZipFile(path) as archive:
        headers = [_npy_header(archive.open(name)) for name in archive.namelist()]
    check_declared(path, sum(math.prod(s) * -(-dtype.itemsize // 8) for s, _, dtype in headers))
    with np.load(path) as arrays:
        return dict(arrays)


def _npy_header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype]:
    npy = np.lib.format
    first_version = npy.read_magic(file) == (1, 0)
    header = (npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0)(file)
    if header[2].hasobject:
        raise InputError(
            "holds pickled Python objects, which are never loaded. Save plain arrays, "
            "with text as `labels.astype(str)`."
        )
    return header


def read_hdf5(path: Path) -> Contents:
    h5py = require("h5py", "hdf5")

    def fetch(name: str, index: int, start: int, stop: int) -> np.ndarray:
        with h5py.File(path, "r") as file:
            shape = file[name].shape
            at = tuple(slice(start, stop) if n == max(shape) else min(index, n - 1) for n in shape)
            return file[name][at]

    with h5py.File(path, "r") as file:
        nodes = {"": file}
        file.visititems(nodes.__setitem__)
        datasets = {name: node for name, node in nodes.items() if _holds_numbers(node)}
        large = {n: d for n, d in datasets.items() if d.size > SMALL and not d.dtype.names}
        small = {n: d for n, d in datasets.items() if n not in large}
        check_declared(path, sum(d.size for d in large.values()), streamed=True)
        check_declared(path, sum(d.size * -(-d.dtype.itemsize // 8) for d in small.values()))
        contents = from_arrays(_small_arrays(small))
        contents.settings.update(from_arrays(_attributes(nodes)).settings)
        for name, dataset in large.items():
            for i, column in enumerate(column_names(name, dataset.shape, dataset.dtype)):
                values = Lazy(max(dataset.shape), partial(fetch, name, i))
                contents.columns.append(Column(column, values))
    return contents


def _holds_numbers(node: Any) -> bool:
    """MATLAB stores text, flags and the dimensions of empty arrays as integers, and marks them."""
    if not getattr(node, "shape", None) and getattr(node, "size", None) != 1:
        return False
    marked = node.attrs.get("MATLAB_class") in (b"char", b"logical") or "MATLAB_empty" in node.attrs
    return not marked and node.dtype.kind in "iufV" and "#subsystem#" not in node.name


def _small_arrays(datasets: dict[str, Any]) -> Iterator[tuple[str, np.ndarray]]:
    for name, dataset in datasets.items():
        array = dataset[()]
        if array.dtype.names == ("real", "imag"):
            yield name, array["real"] + 1j * array["imag"]
        elif array.dtype.names:
            yield from ((f"{name}/{field}", array[field]) for field in array.dtype.names)
        else:
            yield name, array


def _attributes(nodes: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, node in nodes.items():
        yield from ((f"{name}/{key}", value) for key, value in node.attrs.items())
