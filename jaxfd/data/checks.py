"""One pass over a recording's samples: its fingerprint, and what rules it out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import xxhash

from jaxfd.data.catalog import some
from jaxfd.data.recording import Recording
from jaxfd.errors import InputError

_BLOCK = 2**17  # samples that stay in the processor's cache


def blocks(recording: Recording) -> Iterator[tuple[int, np.ndarray]]:
    """The whole recording as `(start, [channel, time])` pieces."""
    for start in range(0, recording.samples, _BLOCK):
        yield start, recording.read(start, min(start + _BLOCK, recording.samples))


def checked(recording: Recording) -> Recording:
    """The recording with its fingerprint, unless it has a NaN, an infinity or a dead channel."""
    digest = xxhash.xxh3_128()
    low, high = np.float32(np.inf), np.float32(-np.inf)
    for start, block in blocks(recording):
        low, high = np.minimum(low, block.min(axis=1)), np.maximum(high, block.max(axis=1))
        if not (np.isfinite(low).all() and np.isfinite(high).all()):
            sample, channel = np.argwhere(~np.isfinite(block.T))[0]
            raise InputError(
                f"channel {recording.channels[channel]} has a NaN or infinite value at sample "
                f"{start + sample:,}. Cut that part out, or remove the recording."
            )
        digest.update(np.ascontiguousarray(block).data)
    if (low == high).any():
        raise InputError(
            f"channel {recording.channels[np.argmax(low == high)]} is constant, so it holds no "
            "vibration. Remove the recording, or choose other channels with --channel."
        )
    return replace(recording, fingerprint=digest.hexdigest())


def copies(recordings: Iterable[Recording]) -> list[list[Recording]]:
    """The groups of recordings that have the same samples."""
    groups = defaultdict(list)
    for recording in recordings:
        groups[recording.fingerprint].append(recording)
    return [group for group in groups.values() if len(group) > 1]


def refuse_mislabelled_copies(recordings: Iterable[Recording]) -> None:
    """One of two copies with different labels is wrong, and only the user knows which."""
    for group in copies(recordings):
        if len({recording.label for recording in group}) > 1:
            by_label = {recording.label: recording.file for recording in group}
            names = some([f"{file} ({label})" for label, file in by_label.items()])
            raise InputError(f"Duplicate recordings have different labels: {names}. Remove one.")
