"""From a stream of bytes to chunks of `[channel, time]`. What cannot be read becomes NaN."""

import logging
import math
import re
from collections.abc import Iterator, Sequence
from io import BufferedIOBase

import numpy as np

from jaxfd.errors import InputError, choose
from jaxfd.serving.inputs import takes_all
from jaxfd.serving.model import Model

log = logging.getLogger(__name__)

DTYPES = {"float32": "<f4", "float64": "<f8", "int16": "<i2", "int32": "<i4"}
_CHUNK_BYTES = 2**20
_LONGEST_LINE = 2**12
_MOST_COLUMNS = 1024
_SEPARATOR = re.compile(rb"\s*[,;]\s*|\s+")

Columns = int | Sequence[str] | None  # how many a stream has, or their names


def raw_samples(
    model: Model, stream: BufferedIOBase, dtype: str = "float32", channels: Columns = None
) -> Iterator[np.ndarray]:
    """Interleaved little-endian samples, as they arrive. Integers are scaled as in a WAV file."""
    kind = np.dtype(choose("--dtype", dtype, DTYPES))
    width, rows = _layout(model, channels)
    full_scale = -float(np.iinfo(kind).min) if kind.kind == "i" else 1.0
    pending = b""
    while arrived := stream.read1(_CHUNK_BYTES):
        pending += arrived
        count = len(pending) // (width * kind.itemsize) * width
        frames = np.frombuffer(pending, kind, count).reshape(-1, width)
        pending = pending[count * kind.itemsize :]
        with np.errstate(all="ignore"):
            chunk = frames.T[rows].astype(np.float32) / np.float32(full_scale)
        yield chunk


def text_samples(
    model: Model, stream: BufferedIOBase, channels: Columns = None
) -> Iterator[np.ndarray]:
    """A line a sample, with commas, semicolons or spaces between channels, and maybe a header."""
    width, rows = _layout(model, channels)
    is_first, has_warned = True, False
    for lines in _lines(stream):
        if is_first:
            is_first = False
            if names := _header(lines[0]):
                try:
                    width, rows = _layout(model, channels or names)
                    lines = lines[1:]
                except InputError:
                    pass  # and so it counts as a malformed line
        frames = [_frame(line, width, rows) for line in lines]
        if None in frames and not has_warned:
            has_warned = True
            log.warning(
                "The line %r is not %d number(s), so its windows are flagged, as any others will "
                "be. Raw samples need --dtype, and other columns need --channels.",
                lines[frames.index(None)][:40].decode(errors="replace"),
                width,
            )
        missing = [math.nan] * len(rows)
        with np.errstate(all="ignore"):
            chunk = np.array([frame or missing for frame in frames], np.float32)
        yield chunk.reshape(-1, len(rows)).T


def _layout(model: Model, channels: Columns) -> tuple[int, list[int]]:
    """How many columns the stream has, and which of them are the model's channels."""
    needed = model.channels
    channels = len(needed) if channels is None else channels
    width = channels if isinstance(channels, int) else len(channels)
    names = [] if isinstance(channels, int) else list(channels)
    has_places = all(name.isdecimal() for name in needed)
    if names and all(names.count(name) == 1 for name in needed):
        return width, [names.index(name) for name in needed]
    if width == len(needed) and (has_places or not names):
        return width, list(range(width))
    is_picked = has_places and not takes_all(model)
    if is_picked and max(map(int, needed)) < width <= _MOST_COLUMNS:
        return width, [int(name) for name in needed]
    raise InputError(
        f"--channels gives {', '.join(names) or width}, and the model needs {', '.join(needed)}. "
        "Name every column of the stream in order, with those among them."
    )


def _lines(stream: BufferedIOBase) -> Iterator[list[bytes]]:
    """The whole lines that have arrived, without blank ones and comments."""
    pending, arrived = b"", b"\n"
    while arrived:
        arrived = stream.read1(_CHUNK_BYTES)
        *lines, pending = (pending + (arrived or b"\n")).replace(b"\r", b"\n").split(b"\n")
        pending = pending[: _LONGEST_LINE + 1]
        stripped = (line.removeprefix(b"\xef\xbb\xbf").strip() for line in lines)
        if kept := [line for line in stripped if line and not line.startswith(b"#")]:
            yield kept


def _header(line: bytes) -> list[str]:
    separator = rb"[,;\t]" if re.search(rb"[,;\t]", line) else rb"\s+"
    cells = [cell.strip(b' "') for cell in re.split(separator, line)]
    is_text = not any(_frame(cell, 1, [0]) for cell in cells)
    return [cell.decode(errors="replace") for cell in cells] if is_text else []


def _frame(line: bytes, width: int, rows: list[int]) -> list[float] | None:
    cells = _SEPARATOR.split(line) if width > 1 else [line]
    try:
        is_whole = len(cells) == width and len(line) <= _LONGEST_LINE
        return [float(cells[row]) for row in rows] if is_whole else None
    except ValueError:
        return None
