"""Watching a live stream, with alarms that several windows must agree on."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from jaxfd.data.recording import Recording
from jaxfd.errors import InputError
from jaxfd.serving.inputs import at_model_rate, from_array
from jaxfd.serving.model import Model
from jaxfd.serving.scanning import Findings, Pieces, Status, checked_hop, scan

_RAISE, _CLEAR = 0.75, 0.25  # shares of the recent windows
_CALM = str(Status.HEALTHY), str(Status.QUIET), str(Status.STOPPED)
_FILTER_REACH = 128  # samples at the model's rate; more than the resampler looks either way


def monitor(
    model: Model,
    chunks: Iterable[np.ndarray],
    *,
    rate: float | None = None,
    hop: int | None = None,
    agree: int = 8,
) -> Iterator[dict[str, Any]]:
    """Judge each window of a stream as soon as it is whole, as `predict` would.

    Args:
        chunks: arrays of `[channel, time]`, of any lengths. NaN flags the windows that hold it.
        rate: the stream's, if it is above the model's.
        agree: an alarm is raised once three quarters of this many windows in a row are abnormal,
            and is cleared once a quarter or fewer are.

    Yields:
        The windows of `predict`, each with `alarm`, true or false, and the alarm's `cause`.
    """
    for records in monitor_in_batches(model, chunks, rate=rate, hop=hop, agree=agree):
        yield from records


def monitor_in_batches(
    model: Model, chunks: Iterable[np.ndarray], *, rate: float | None, hop: int | None, agree: int
) -> Iterator[list[dict[str, Any]]]:
    """As `monitor`, with the windows that became whole together in one list."""
    if type(agree) is not int or not 1 <= agree <= 10**6:
        raise InputError(f"--agree is {agree!r}; give a whole number of windows from 1 up.")
    hop = checked_hop(model, hop)
    source = replace(from_array(model, np.empty((len(model.channels), 0)), rate), file="The stream")
    at_model_rate(model, source)
    alarm, pieces, seen, strange_pieces = _Alarm(agree), Pieces(model, hop), 0, 0
    for findings in _scan_stream(model, source, chunks, hop):
        records = findings.records(model, source.rate)
        ends = {piece.end: piece.status for piece in pieces.add(findings)}
        for record in records:
            seen += 1
            if seen in ends:
                strange_pieces = strange_pieces + 1 if ends[seen] == Status.UNFAMILIAR else 0
            # One strange piece may only straddle a change from one known class to another.
            status = str(Status.UNFAMILIAR) if strange_pieces > 1 else record["status"]
            cause = alarm.hear(status, record["label"])
            record.update(alarm=cause is not None, cause=cause)
        yield records


class _Alarm:
    def __init__(self, agree: int) -> None:
        self._recent: deque[str | None] = deque([None] * agree)
        self._votes = Counter(self._recent)
        self._is_raised = False

    def hear(self, status: str, label: str) -> str | None:
        """Count one more window, and return the commonest cause while the alarm is raised."""
        cause = None if status in _CALM else label if status == "fault" else status
        self._votes[self._recent.popleft()] -= 1
        self._recent.append(cause)
        self._votes[cause] += 1
        abnormal = 1 - self._votes[None] / len(self._recent)
        self._is_raised = abnormal > _CLEAR if self._is_raised else abnormal >= _RAISE
        if not self._is_raised:
            return None
        return max(filter(None, self._votes), key=self._votes.__getitem__)


def _scan_stream(
    model: Model, source: Recording, chunks: Iterable[np.ndarray], hop: int
) -> Iterator[Findings]:
    """Scan what has arrived as a recording that keeps growing, and forget what is done with."""
    ratio = source.rate / model.rate
    reach = 0 if ratio == 1 else _FILTER_REACH
    held, forgotten, number = np.empty((len(model.channels), 0), np.float32), 0, 0

    def read(start: int, stop: int) -> np.ndarray:
        return held[:, start - forgotten : stop - forgotten]

    for chunk in chain(chunks, [_END]):
        if chunk is not _END:
            arrived = from_array(model, chunk, None)
            held = np.concatenate([held, arrived.read(0, arrived.samples)], axis=1)
        received = forgotten + held.shape[1]
        so_far = at_model_rate(model, replace(source, samples=received, read=read))
        settled = so_far.samples - (0 if chunk is _END else reach)
        for findings in scan(model, replace(so_far, samples=settled), hop, number):
            number += len(findings.starts)
            yield findings
        # Counted back from the end, since the resampler's ratio is only close to `ratio`.
        needed = max(0, int((so_far.samples - number * hop + reach) * ratio) + 1)
        done = max(0, held.shape[1] - needed)
        held, forgotten = held[:, done:], forgotten + done


_END = np.empty(0)
