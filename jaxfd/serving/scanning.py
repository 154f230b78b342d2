"""Windows of a signal, judged one by one and in pieces of half a second."""

from collections.abc import Iterator
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from jaxfd.data.recording import Recording
from jaxfd.errors import InputError
from jaxfd.serving.classifier import softmax
from jaxfd.serving.model import Model

_PIECE_SECONDS, _FEWEST_IN_PIECE = 0.5, 4
_SAMPLES_AT_ONCE = 2**18


class Status(IntEnum):
    """What an engineer should make of some signal. From UNFAMILIAR on, its label means little."""

    HEALTHY = 0
    QUIET = 1
    LOUD = 2
    FAULT = 3
    UNFAMILIAR = 4
    STOPPED = 5
    NO_SIGNAL = 6

    def __str__(self) -> str:
        return self.name.lower()


class Findings(NamedTuple):
    """Consecutive windows, as columns."""

    starts: Int[np.ndarray, " n"]  # in samples at the model's rate
    probabilities: Float[np.ndarray, "n classes"]
    statuses: Int[np.ndarray, " n"]
    levels: Float[np.ndarray, "n channel"]  # RMS
    signatures: Float[np.ndarray, "n d"]

    def records(self, model: Model, rate: float) -> list[dict[str, Any]]:
        """A dict a window, whose `start` counts the samples of a source at `rate`."""
        usable = self.statuses != Status.NO_SIGNAL
        columns = {
            "start": np.rint(self.starts * (rate / model.rate)).astype(np.int64).tolist(),
            "time": (self.starts / model.rate).round(6).tolist(),
            "label": [model.labels[number] for number in self.probabilities.argmax(1)],
            "confidence": (usable * self.probabilities.max(1)).round(6).tolist(),
            "unfamiliar": (self.statuses >= Status.UNFAMILIAR).tolist(),
            "status": [_STATUS_NAMES[status] for status in self.statuses],
            "level": relative_level(model, self.levels).tolist(),
        }
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


_STATUS_NAMES = [str(status) for status in Status]


def checked_hop(model: Model, hop: int | None) -> int:
    if hop is not None and (not isinstance(hop, int | np.integer) or not 1 <= hop < 2**40):
        raise InputError(f"--hop is {hop!r}; give a whole number of samples from 1 up.")
    return int(hop or model.window)


def relative_level(model: Model, levels: Float[np.ndarray, "... channel"]) -> np.ndarray:
    """RMS over the healthy baseline, on the channel where that is largest."""
    return (levels.astype(np.float64) / model.atlas.baseline).max(-1).round(4)


def scan(model: Model, recording: Recording, hop: int, first: int = 0) -> Iterator[Findings]:
    """Judge a recording at the model's rate from window number `first` on, a little at a time."""
    window, batch = model.window, model.classifier.batch
    count = (recording.samples - window) // hop + 1
    at_once = batch * (_SAMPLES_AT_ONCE // (batch * max(hop, window))) or 1
    for number in range(first, count, at_once):
        starts = hop * np.arange(number, min(number + at_once, count))
        with np.errstate(all="ignore"):
            signal = recording.read(int(starts[0]), int(starts[-1]) + window)
        every = np.lib.stride_tricks.sliding_window_view(signal, window, axis=1)
        yield _judge(model, every[:, ::hop].swapaxes(0, 1), starts, number % batch)


def _judge(model: Model, windows: np.ndarray, starts: np.ndarray, slot: int) -> Findings:
    # A window always takes the same place in a batch of the same size, so that not even
    # rounding depends on how the signal arrived.
    batch, kept = model.classifier.batch, slice(slot, slot + len(windows))
    padded = np.zeros((-(-kept.stop // batch) * batch, *windows.shape[1:]), np.float32)
    padded[kept] = windows
    with np.errstate(all="ignore"):
        levels = padded.std(-1)
        usable = np.isfinite(levels).all(1) & (padded.min(-1) < padded.max(-1)).all(1)
    padded[~usable], levels[~np.isfinite(levels)] = 0, 0
    logits, signatures = model.classifier(model.params, padded)
    usable &= np.isfinite(logits).all(1) & np.isfinite(signatures).all(1)
    logits[~usable], signatures[~usable] = 0, 0
    probabilities = softmax(logits / model.temperature)
    columns = (
        column.reshape(-1, batch, column.shape[1]) for column in (probabilities, signatures, levels)
    )
    statuses = np.concatenate([_statuses(model, 1, *part) for part in zip(*columns, strict=True)])
    statuses[~usable] = Status.NO_SIGNAL
    return Findings(starts, probabilities[kept], statuses[kept], levels[kept], signatures[kept])


def _statuses(
    model: Model,
    support: float,
    probabilities: np.ndarray,
    signatures: np.ndarray,
    levels: np.ndarray,
) -> Int[np.ndarray, " n"]:
    unfamiliar, loud, quiet = model.atlas.compare(signatures, levels, support)
    rules: dict[Status, Bool[np.ndarray, " n"]] = {
        Status.STOPPED: unfamiliar & quiet,
        Status.UNFAMILIAR: unfamiliar,
        Status.FAULT: probabilities.argmax(1) > 0,
        Status.LOUD: loud,
        Status.QUIET: quiet,
    }
    return np.select(list(rules.values()), list(rules), Status.HEALTHY)


class Piece(NamedTuple):
    status: Status
    end: int  # the number of the window after its last
    windows: int  # that had signal


class Pieces:
    """Averages windows over half a second, to show differences that a window's noise hides."""

    def __init__(self, model: Model, hop: int) -> None:
        self._model, self._fresh = model, min(1, hop / model.window)
        samples = max(_PIECE_SECONDS * model.rate, _FEWEST_IN_PIECE * model.window)
        self._size = max(1, int(samples - model.window) // hop + 1)
        self._seen = self._count = 0
        self._sums: Any = 0.0

    def add(self, findings: Findings) -> list[Piece]:
        """Take the next windows, and return the pieces that they complete."""
        rows = np.hstack([findings.probabilities, findings.signatures, findings.levels**2])
        usable = findings.statuses != Status.NO_SIGNAL
        done, at = [], 0
        while at < len(rows):
            part = slice(at, min(len(rows), at + self._size - self._seen % self._size))
            self._sums = self._sums + rows[part][usable[part]].sum(0)
            self._count += int(usable[part].sum())
            self._seen += part.stop - at
            at = part.stop
            if self._seen % self._size == 0:
                done.append(self.finish())
        return done

    def finish(self) -> Piece:
        """End the current piece, however short it is."""
        sums, count = self._sums, self._count
        self._sums, self._count = 0.0, 0
        if not count:
            return Piece(Status.NO_SIGNAL, self._seen, 0)
        parts = [len(self._model.labels), -len(self._model.channels)]
        means = np.array([sums / count], np.float32)
        probabilities, signature, power = np.split(means, parts, axis=1)
        support = 1 + (count - 1) * self._fresh
        [status] = _statuses(self._model, support, probabilities, signature, np.sqrt(power))
        return Piece(Status(status), self._seen, count)
