"""A recording is metadata and a way to read any stretch of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
from jaxtyping import Float32


@dataclass(frozen=True)
class Recording:
    """One unbroken signal.

    Attributes:
        file: its name in messages and results, relative to the data's folder.
        label: its class; empty for a recording that is to be diagnosed.
        rate: samples a second.
        samples: its length.
        channels: the names of the rows that `read` returns.
        read: `read(start, stop)` gives `[channel, stop - start]`. Threads may share it.
        metadata: text such as `condition`, `bearing`, `machine`, `timestamp` (ISO 8601), `rpm`.
        fingerprint: a hash of the samples alone, so copies of a recording share it.
    """

    file: str
    label: str
    rate: float
    samples: int
    channels: tuple[str, ...]
    read: Callable[[int, int], Float32[np.ndarray, "channel time"]] = field(repr=False)
    metadata: Mapping[str, str] = field(default_factory=dict)
    fingerprint: str = ""


@dataclass(frozen=True)
class Dataset:
    """Checked, labelled recordings that share one rate and one list of channels.

    Attributes:
        recordings: in an order that does not depend on the file system.
        labels: the healthy class, then the faults in sorted order. A class's number is its place.
        source: a named source such as `cwru`, or empty.
        notes: what was done to the data that the user should know, such as resampling.
        precut: each recording is one ready-cut window, so overlap cannot be checked.
    """

    recordings: tuple[Recording, ...]
    labels: tuple[str, ...]
    source: str = ""
    notes: tuple[str, ...] = ()
    precut: bool = False

    @property
    def rate(self) -> float:
        return self.recordings[0].rate

    @property
    def channels(self) -> tuple[str, ...]:
        return self.recordings[0].channels
