"""Bringing recordings to one list of channels and one rate, and saying what that took."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from jaxfd.data.catalog import Catalog, some
from jaxfd.data.checks import copies
from jaxfd.data.opening import Opened
from jaxfd.data.recording import Recording
from jaxfd.data.resampling import resample
from jaxfd.errors import InputError


def at_lowest_rate(recordings: Sequence[Recording]) -> tuple[Recording, ...]:
    """Resampling upwards would leave an empty band that gives the slower recordings away."""
    lowest = min(recording.rate for recording in recordings)
    return tuple(r if r.rate == lowest else resample(r, lowest) for r in recordings)


def with_same_channels(recordings: Sequence[Recording]) -> list[Recording]:
    """Match channels by name; or by place, and then number them, where the names differ."""
    usual = Counter(recording.channels for recording in recordings).most_common(1)[0][0]
    model = next(recording for recording in recordings if recording.channels == usual)
    wanted = [name.casefold() for name in usual]
    by_place = False
    matched = []
    for recording in recordings:
        names = [name.casefold() for name in recording.channels]
        if names != wanted and sorted(names) == sorted(set(wanted)):
            recording = _reordered(recording, [names.index(name) for name in wanted])
        elif len(names) != len(wanted) or any(
            name in wanted and name != other for name, other in zip(names, wanted, strict=True)
        ):
            raise InputError(
                f"{recording.file} has the channels {some(recording.channels, 8)}, but "
                f"{model.file} has {some(usual, 8)}. Choose the ones they share with --channel."
            )
        elif names != wanted:
            by_place = True
        matched.append(recording)
    channels = tuple(str(place) for place in range(len(usual))) if by_place else usual
    return [replace(recording, channels=channels) for recording in matched]


def _reordered(recording: Recording, rows: list[int]) -> Recording:
    return replace(recording, read=lambda start, stop: recording.read(start, stop)[rows])


def notes_on(catalog: Catalog, opened: Sequence[Opened], rate: float | None) -> Iterator[str]:
    """What was done to the data, or left undone, that the user should know."""
    yield from catalog.notes
    recordings = [one.recording for one in opened]
    lowest, *higher = sorted({recording.rate for recording in recordings})
    if higher:
        faster = some([r.file for r in recordings if r.rate != lowest])
        rates = some([f"{rate:g}" for rate in higher])
        yield f"Mixed rates: {faster} resampled from {rates} Hz to the lowest, {lowest:g} Hz."
    overruled = [
        f"{r.file} ({r.rate:g} Hz)"
        for entry, r in zip(catalog.entries, recordings, strict=True)
        if any(given and abs(given / r.rate - 1) > 1e-3 for given in (entry.rate, rate))
    ]
    if overruled:
        yield f"The rate given was not used for files whose own is known: {some(overruled)}."
    if gapped := [one.recording.file for one in opened if one.gaps]:
        yield f"Gaps in time, across which the samples were joined: {some(gapped)}."
    if left_out := sorted({name for one in opened for name in one.left_out}):
        yield f"Columns not taken for vibration: {some(left_out, 6)}. --channel adds them."
    if groups := [" = ".join(r.file for r in group[:3]) for group in copies(recordings)]:
        yield f"Duplicate recordings, of which only the first is used: {some(groups)}."
