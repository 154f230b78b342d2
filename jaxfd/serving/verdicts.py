"""A verdict on a whole recording."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from jaxfd.data.catalog import Entry
from jaxfd.data.channels import Channels
from jaxfd.data.recording import Recording
from jaxfd.errors import InputError
from jaxfd.serving import inputs
from jaxfd.serving.model import Model
from jaxfd.serving.scanning import Pieces, Status, checked_hop, relative_level, scan

_ENOUGH = 1 / 3  # of a recording, for a status to be the whole recording's


@dataclass(frozen=True)
class Verdict:
    """What a model makes of a recording.

    Attributes:
        timestamp: the date in the file's name or manifest, if there is one.
        label: the nearest class, even where the signal is unfamiliar.
        confidence: that class's probability, averaged over the windows.
        unfamiliar: a third of the signal or more is unlike any trained class.
        status: healthy, quiet, loud, fault, unfamiliar, stopped or no_signal.
        level: RMS over the healthy baseline, on the channel where that is largest.
        probabilities: each class's, averaged over the windows.
        shares: how much of the recording had each status, so that a passing fault shows.
        windows: `start`, `time`, `label`, `confidence`, `unfamiliar`, `status` and `level` of each.
    """

    file: str
    timestamp: str
    label: str
    confidence: float
    unfamiliar: bool
    status: str
    level: float
    probabilities: dict[str, float]
    shares: dict[str, float]
    windows: list[dict[str, Any]] = field(repr=False)


def predict(
    model: Model,
    source: str | os.PathLike | Entry | Recording | np.ndarray,
    *,
    hop: int | None = None,
    rate: float | None = None,
    channel: Channels = None,
    on_windows: Callable[[list[dict[str, Any]]], Any] | None = None,
) -> Verdict:
    """Diagnose one file, entry of `list_files`, `Recording`, or array of `[channel, time]`.

    Args:
        hop: samples from one window to the next, at the model's rate; by default, a window.
        rate: for a file that does not say, or an array that is not at the model's rate.
        channel: the file's channels that stand for the model's, where their names differ.
        on_windows: is handed the windows as they are judged. They are then not kept, so memory
            does not grow with the recording.
    """
    hop = checked_hop(model, hop)
    if isinstance(source, str | os.PathLike):
        source = inputs.dated(Path(source), Path(source).name)
    if isinstance(source, Entry):
        source = inputs.open_entry(model, source, rate, channel)
    elif not isinstance(source, Recording):
        source = inputs.from_array(model, source, rate)
    recording = inputs.at_model_rate(model, source)
    if recording.samples < model.window:
        raise InputError(
            f"{source.file} lasts {source.samples / source.rate:.3g} s, and the model's window "
            f"takes {model.window / model.rate:.3g} s. Give a longer recording."
        )

    kept: list[dict[str, Any]] = []
    tally, pieces = np.zeros(len(Status)), Pieces(model, hop)
    probabilities, power = np.zeros(len(model.labels)), np.zeros(len(model.channels))
    for findings in scan(model, recording, hop):
        (on_windows or kept.extend)(findings.records(model, source.rate))
        usable = findings.statuses != Status.NO_SIGNAL
        probabilities += findings.probabilities[usable].sum(0)
        power += np.square(findings.levels, dtype=np.float64).sum(0)
        tally[Status.NO_SIGNAL] += np.count_nonzero(~usable)
        for piece in pieces.add(findings):
            tally[piece.status] += piece.windows
    last = pieces.finish()
    tally[last.status] += last.windows

    probabilities /= max(1, tally[: Status.NO_SIGNAL].sum())
    shares, nearest = tally / tally.sum(), int(probabilities.argmax())
    status = _status(shares, is_fault=nearest > 0)
    return Verdict(
        file=source.file,
        timestamp=source.metadata.get("timestamp", ""),
        label=model.labels[nearest],
        confidence=round(float(probabilities[nearest]), 6),
        unfamiliar=status >= Status.UNFAMILIAR,
        status=str(status),
        level=float(relative_level(model, np.sqrt(power / tally.sum()))),
        probabilities=dict(zip(model.labels, probabilities.round(6).tolist(), strict=True)),
        shares={str(s): round(float(shares[s]), 6) for s in Status if shares[s]},
        windows=kept,
    )


def _status(shares: np.ndarray, is_fault: bool) -> Status:
    strange = shares[Status.UNFAMILIAR :]
    if strange.sum() >= _ENOUGH:
        return Status(Status.UNFAMILIAR + int(strange.argmax()))
    if is_fault:
        return Status.FAULT
    return next((s for s in (Status.LOUD, Status.QUIET) if shares[s] >= _ENOUGH), Status.HEALTHY)
