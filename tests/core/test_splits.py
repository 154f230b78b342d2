import itertools
from dataclasses import replace

import numpy as np
import pytest

from jaxfd.data import splits, windows
from jaxfd.data.splits import Span
from jaxfd.errors import InputError


@pytest.fixture
def plant(make_dataset):
    """Two classes, with a recording for each combination of the given metadata."""

    def make(copies=1, **columns):
        rng = np.random.default_rng(0)
        return make_dataset(
            (
                label,
                rng.standard_normal(rng.integers(2000, 4000)),
                dict(zip(columns, values, strict=True)),
            )
            for label in ("normal", "outer")
            for values in itertools.product(*columns.values())
            for _ in range(copies)
        )

    return make


def samples(spans):
    return {(span.recording, i) for span in spans for i in range(span.start, span.stop)}


def test_the_default_is_the_strictest_level_that_the_data_allows(plant):
    assert splits.default_level(plant(machine="ab", bearing="12")) == "machine"
    assert splits.default_level(plant(machine="a", bearing="12")) == "bearing"
    assert splits.default_level(plant(copies=2, condition="xy")) == "recording"
    assert splits.default_level(plant(condition="xy")) == "time"


@pytest.mark.parametrize("level", ["machine", "bearing", "condition", "recording", "time"])
@pytest.mark.parametrize("seed", range(3))
def test_the_sides_share_no_sample_and_no_group(plant, level, seed):
    data = plant(machine="abc", bearing="12", condition="xy")
    _, train, test = splits.split(np.random.default_rng(seed), data, level)
    assert not samples(train) & samples(test)
    sides = [[data.recordings[span.recording] for span in side] for side in (train, test)]
    assert all({r.label for r in side} == {"normal", "outer"} for side in sides)
    if level == "time":
        assert all(a.stop < b.start for a, b in zip(train, test, strict=True))
    else:
        seen, unseen = ({r.metadata.get(level, r.file) for r in side} for side in sides)
        assert not seen & unseen


def test_the_window_level_does_leak(plant):
    _, train, test = splits.split(np.random.default_rng(0), plant(), "window", window=64, hop=32)
    assert samples(train) & samples(test)


def test_a_named_condition_is_the_one_held_out(plant):
    data = plant(condition="xyz")
    test = splits.split(np.random.default_rng(0), data, "condition=y").test
    assert {data.recordings[span.recording].metadata["condition"] for span in test} == {"y"}


def test_two_sensors_in_one_file_are_not_two_recordings(plant):
    data = plant(copies=2)
    shared = tuple(replace(recording, file=recording.label) for recording in data.recordings)
    assert splits.default_level(replace(data, recordings=shared)) == "time"


def test_copies_of_a_recording_are_not_two_recordings(make_dataset):
    a, b = np.random.default_rng(0).standard_normal((2, 1000))
    data = make_dataset([("normal", a, {})] * 2 + [("outer", b, {})] * 2)
    assert splits.default_level(data) == "time"


@pytest.mark.parametrize(
    ("level", "message"),
    [
        ("bearing", "normal_0.npy has none"),
        ("recording", "normal_0.npy is the only one"),
        ("machine", "cannot put class 'normal' on both sides"),
        ("machine=q", "Unknown machine"),
        ("tiem", "Did you mean 'time'"),
    ],
)
def test_an_impossible_split_says_why(plant, level, message):
    with pytest.raises(InputError, match=message):
        splits.split(np.random.default_rng(0), plant(machine="a"), level)


@pytest.mark.parametrize("seed", range(20))
def test_a_budget_is_one_stretch_a_condition_with_exactly_the_count(plant, seed):
    data, rng = plant(copies=2, condition="xy"), np.random.default_rng(seed)
    count = int(rng.integers(2, 60))
    kept = windows.budget(rng, data, splits.whole(data), {"outer": count}, 64, 32)
    healthy, faults = windows.by_class(data, kept).values()
    assert healthy == windows.by_class(data, splits.whole(data))["normal"]
    assert sorted(data.recordings[s.recording].metadata["condition"] for s in faults) == ["x", "y"]
    sizes = windows.fitting(faults, 64, 32)
    assert sizes.sum() == count
    assert np.ptp(sizes) <= 1


def test_a_budget_too_large_for_one_recording_takes_several(plant):
    data = plant(copies=3)
    kept = windows.budget(
        np.random.default_rng(0), data, splits.whole(data), {"outer": 150}, 64, 32
    )
    assert windows.fitting(windows.by_class(data, kept)["outer"], 64, 32).sum() == 150


@pytest.mark.parametrize("cap", [1, 7, 40, 120, 10_000])
def test_a_capped_sample_is_distinct_and_reaches_every_recording(plant, cap):
    data = plant(copies=3)
    spans, caps = splits.whole(data), dict.fromkeys(data.labels, cap)
    healthy = windows.by_class(
        data, windows.cut(np.random.default_rng(0), data, spans, 64, 32, caps)
    )["normal"]
    assert len(set(healthy)) == min(cap, windows.fitting(spans[:3], 64, 32).sum())
    assert samples(healthy) <= samples(spans[:3])
    assert cap < 40 or {span.recording for span in healthy} == {0, 1, 2}


def test_windows_hold_their_samples_and_know_their_neighbours(plant):
    data = plant()
    spans = [Span(0, 0, 64), Span(0, 32, 96), Span(0, 500, 564), Span(1, 532, 596)]
    read = windows.read(data, spans)
    for row, span in zip(read.rows, spans, strict=True):
        np.testing.assert_array_equal(row, data.recordings[span.recording].read(*span[1:]))
    assert read.successors(32).tolist() == [1, -1, -1, -1]
    assert read.support(2).tolist() == [2.5, 1]


@pytest.mark.parametrize("count", [1, 2, 5, 50])
def test_validation_windows_share_no_sample_with_the_rest(plant, count):
    spans = [Span(1, 32 * i, 32 * i + 64) for i in range(count)]
    fit, validation = windows.set_aside(plant(), spans)
    assert fit
    assert bool(validation) == (count >= 5)
    assert not samples(fit) & samples(validation)
