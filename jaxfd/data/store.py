"""Where parsed samples wait, so that no file is parsed twice and memory stays bounded."""

import tempfile
import threading
import weakref
from collections.abc import Sequence
from functools import cached_property
from typing import IO

import numpy as np

from jaxfd.data.readers.contents import Lazy, Values


class Store:
    """Keeps the first `memory` bytes in memory and the rest in one unnamed temporary file."""

    def __init__(self, memory: int = 2**29) -> None:
        self._memory_left = memory
        self._lock = threading.Lock()

    def keep(self, channels: Sequence[Values]) -> list[Values]:
        """The channels as float32; those that stream from their own file stay there."""
        return [c if isinstance(c, Lazy) else self._keep(c) for c in channels]

    def _keep(self, channel: np.ndarray) -> Values:
        with np.errstate(over="ignore"):  # it becomes infinity, which the checks name
            samples = np.ascontiguousarray(channel, np.float32)
        with self._lock:
            if samples.nbytes <= self._memory_left:
                self._memory_left -= samples.nbytes
                return samples
            offset = self._file.seek(0, 2)
            self._file.write(samples.data)
        return Lazy(len(samples), lambda start, stop: self._read(offset + 4 * start, stop - start))

    def _read(self, offset: int, count: int) -> np.ndarray:
        with self._lock:
            self._file.seek(offset)
            return np.frombuffer(self._file.read(4 * count), np.float32)

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115  (it lives as long as the recordings do)
        weakref.finalize(self, file.close)
        return file
