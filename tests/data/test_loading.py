"""Folders, patterns, manifests and ready-cut windows; what `load` refuses and what it tells."""

import itertools
import shutil
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import openpyxl
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from jaxfd.data import find_recordings, from_windows, load
from jaxfd.data.patterns import match_names
from jaxfd.data.splits import default_level, split
from jaxfd.data.store import Store
from jaxfd.errors import InputError


@pytest.fixture
def write(tmp_path):
    """Write recordings, each with its own samples unless they are given."""
    seeds = itertools.count()

    def write(*names, signal=None, rate=8000):
        for name in names:
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            values = (
                np.random.default_rng(next(seeds)).normal(size=2000) if signal is None else signal
            )
            if path.suffix == ".npy":
                np.save(path, values)
            else:
                soundfile.write(path, values, rate, "FLOAT")
        return tmp_path

    return write


def listed(dataset):
    return [(recording.file, recording.label) for recording in dataset.recordings]


def test_class_folders_with_stray_files(write):
    folder = write("Worn/a.wav", "HEALTHY/run10.wav", "HEALTHY/run9.WAV", "Bent/deep/a.wav")
    for stray in ".DS_Store", "README.txt", "Worn/._a.wav", "Worn/Thumbs.db", "Worn/photo.jpg":
        (folder / stray).write_text("no recording")
    (folder / "Worn/loop").symlink_to(folder)
    dataset = load(folder)
    assert dataset.labels == ("HEALTHY", "Bent", "Worn")
    files = ["Bent/deep/a.wav", "HEALTHY/run9.WAV", "HEALTHY/run10.wav", "Worn/a.wav"]
    assert [recording.file for recording in dataset.recordings] == files
    assert find_recordings(folder) == [folder / file for file in files]
    assert dataset.notes == ()


def test_no_possible_recording_is_passed_over_silently(write):
    folder = write("normal/a.wav", "worn/a.wav", "loose.wav")
    (folder / "worn/b.mp3").write_bytes(b"sound")
    notes = " ".join(load(folder).notes)
    assert "loose.wav" in notes
    assert "worn/b.mp3" in notes
    (folder / "worn/c.wav").write_bytes(b"not sound")
    with pytest.raises(InputError, match=r"c\.wav"):
        load(folder)


@pytest.mark.parametrize(
    ("signal", "message"),
    [
        (np.r_[np.sin(np.arange(200_000)), np.nan], "NaN or infinite value at sample 200,000"),
        (np.r_[1.0, -np.inf, 0.0], "NaN or infinite value at sample 1"),
        (np.full(2000, 9.81), "constant"),
        (np.zeros(0), "no signal"),
        (np.ones(2000, complex), "complex"),
        (np.ones((4, 5, 600)), "not time by channels"),
        (np.random.default_rng(0).normal(size=(2000, 2)), "has the channels 0, 1"),
    ],
)
def test_a_bad_recording_is_named(write, signal, message):
    write("normal/a.npy", "normal/b.npy")
    with pytest.raises(InputError, match=f"bad.npy.*{message}"):
        load(write("worn/bad.npy", signal=signal), rate=8000)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"healthy": "fine"}, "Unknown --healthy label 'fine'"),
        ({"rate": -1}, "--rate is -1"),
        ({"rate": float("nan")}, "--rate is nan"),
        ({"channel": ["z"]}, "--channel z matches none"),
        ({"where": {"speed": 9}}, "Unknown --where column 'speed'"),
        ({"where": {"rpm": 700}}, "--where rpm=700 matches no recording. Choose from: 600, 900"),
        ({"where": {"label": "worn"}}, "one class"),
        ({"label_by": "rpm"}, "--healthy"),
        ({"pattern": None}, "no label.*--pattern"),
        ({"pattern": "{label}-{rpm}.wav"}, "matches no file"),
        ({"pattern": "{label}_{rpm.wav"}, "in braces"),
        ({"pattern": "{label}{rpm}.wav"}, "nothing between"),
    ],
)
def test_a_bad_option_is_named(write, options, message):
    folder = write("normal_600.wav", "normal_900.wav", "worn_600.wav", "worn_900.wav")
    with pytest.raises(InputError, match=message):
        load(folder, **{"pattern": "{label}_{rpm}.wav", **options})


def test_empty_and_unnamed_classes(write):
    folder = write("good/a.wav", "worn/a.wav")
    with pytest.raises(InputError, match=r"--healthy, one of: good, worn"):
        load(folder)
    assert load(folder, healthy="worn").labels == ("worn", "good")
    (folder / "bent").mkdir()
    with pytest.raises(InputError, match="bent holds no recordings"):
        load(folder, healthy="good")


@pytest.mark.parametrize(
    ("data", "message"),
    [("nowhere", "does not exist"), ("cwur:x", "Did you mean 'cwru'"), ("cwru", "cwru:FOLDER")],
)
def test_unknown_data(data, message):
    with pytest.raises(InputError, match=message):
        load(data)


def test_where_and_label_by(write):
    folder = write(*(f"{a}_{b}_{c}.wav" for a, b in ("NA", "IB", "IC", "OD") for c in (600, 900)))
    options = {"pattern": "{label}_{bearing}_{rpm}.wav", "healthy": "N"}
    chosen = load(folder, **options, where={"rpm": 900.0, "bearing": ["A", "C"]})
    assert listed(chosen) == [("I_C_900.wav", "I"), ("N_A_900.wav", "N")]
    assert load(folder, **options | {"healthy": "A"}, label_by="bearing").labels == tuple("ABCD")


def test_a_pattern_without_a_label_keeps_the_class_folders(write):
    dataset = load(write("normal/p1_4000.npy", "worn/p2_4000.npy"), pattern="{machine}_{rate}.npy")
    assert (dataset.labels, dataset.rate) == (("normal", "worn"), 4000)
    assert dataset.recordings[1].metadata == {"machine": "p2"}


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(
    values=st.lists(st.text("abcXYZ019é$^(+[\\", min_size=1, max_size=6), min_size=1, max_size=4),
    separators=st.lists(st.sampled_from(["_", "-", " ", ".", "/", "__", "?"]), min_size=4),
)
def test_a_pattern_gives_back_the_fields_that_filled_it(values, separators):
    fields = dict(zip(["label", "condition", "bearing", "run"], values, strict=False))
    pattern = "".join(f"{{{name}}}{mark}" for name, mark in zip(fields, separators, strict=False))
    name = f"site/{pattern.format(**fields)}.wav"
    assert match_names(f"{pattern}.wav", [name, f"{name}.txt"]) == {name: fields}


def test_a_name_that_reads_two_ways():
    with pytest.raises(InputError, match=r"can read 'inner_race_900\.wav' as"):
        match_names("{label}_{rpm}.wav", ["inner_race_900.wav", "ok_600.wav"])
    found = match_names("*-{label}_{rpm:d}.wav", ["x-inner_race_900.wav", "y-ok_fast.wav"])
    assert found == {"x-inner_race_900.wav": {"label": "inner_race", "rpm": "900"}}
    assert match_names("{label}{run:d}.wav", ["ok12.wav"])["ok12.wav"] == {
        "label": "ok",
        "run": "12",
    }


MANIFEST = "file,label,rate,condition,timestamp\n" + (
    "runs/a.npy,Normal,8000,0.5,2024-01-31 10:00\nruns/b.npy,Außenring,8000,1,2024-02-01 10:00\n"
)


@pytest.mark.parametrize(
    "content",
    [
        MANIFEST.encode(),
        MANIFEST.replace("\n", "\r\n").encode("utf-8-sig"),
        MANIFEST.replace(",", "\t").encode("utf-16"),
        MANIFEST.replace(",", ";").replace("0.5", "0,5").replace("8000", "8000,0").encode(),
        MANIFEST.replace(",", " , ").replace("file", "File").replace("rate", "Rate (Hz)").encode(),
        MANIFEST.replace("\n", ",,\n\n").replace("runs/", "runs\\").encode(),
        f"Pump survey,,\n\n{MANIFEST}# to do: pump 4\n".replace(
            "stamp\n", "stamp\n-,-,Hz,hp,\n"
        ).encode(),
        MANIFEST.replace("2024-01-31", "01/31/2024").replace("2024-02-01", "02/01/2024").encode(),
        MANIFEST.replace("2024-01-31", "31.01.2024").replace("2024-02-01", "01.02.2024").encode(),
        None,
    ],
)
def test_manifests_as_they_are_saved(write, content):
    path = write("runs/a.npy", "runs/b.npy") / ("list.csv" if content else "list.xlsx")
    if content:
        path.write_bytes(content)
    else:
        book = openpyxl.Workbook()
        for line in MANIFEST.splitlines():
            book.active.append([8000 if cell == "8000" else cell for cell in line.split(",")])
        book.save(path)
    dataset = load(path)
    assert listed(dataset) == [("runs/a.npy", "Normal"), ("runs/b.npy", "Außenring")]
    assert dataset.rate == 8000
    assert [recording.metadata for recording in dataset.recordings] == [
        {"condition": "0.5", "timestamp": "2024-01-31T10:00:00"},
        {"condition": "1", "timestamp": "2024-02-01T10:00:00"},
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (MANIFEST.replace("b.npy", "c.npy"), "line 3 lists 'runs/c.npy', which does not exist"),
        (MANIFEST.replace("Außenring", ""), "line 3 has no label"),
        (MANIFEST.replace("Außenring", "normal"), "'Normal' and 'normal'"),
        (MANIFEST.replace("Außenring", "bent, worn"), "line 3 has more cells"),
        (MANIFEST.replace("8000", "8.000"), "line 2 has the rate '8.000'"),
        (MANIFEST.replace("8000", "fast"), "the rate on line 2 is fast"),
        (MANIFEST.replace("2024-01-31", "01/02/2024"), "day or the month first"),
        (MANIFEST.replace("rate", "label"), "two columns named 'label'"),
        (MANIFEST.partition("\n")[0], "lists no recordings"),
        (MANIFEST.partition("\n")[2], "no header"),
        (MANIFEST.encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_bad_manifest_is_named(write, content, message):
    path = write("runs/a.npy", "runs/b.npy") / "list.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(InputError, match=message):
        load(path)


def test_a_manifest_of_two_columns_needs_no_header(write):
    path = write("a.wav", "b.wav") / "list.csv"
    path.write_text("a.wav;normal\nb.wav;worn\n")
    assert listed(load(path)) == [("a.wav", "normal"), ("b.wav", "worn")]


def test_channels_are_matched_by_name(tmp_path):
    x, y = np.random.default_rng(0).normal(size=(2, 2, 500))
    np.savez(tmp_path / "normal.npz", x=x[0], y=y[0])
    np.savez(tmp_path / "worn.npz", Y=y[1], X=x[1])
    dataset = load(tmp_path, pattern="{label}.npz", rate=8000)
    assert dataset.channels == ("x", "y")
    np.testing.assert_allclose(dataset.recordings[1].read(0, 500), [x[1], y[1]], rtol=1e-6)


def test_mixed_rates_go_to_the_lowest_and_the_user_is_told(write):
    write("normal/fast.wav", signal=np.sin(2 * np.pi * 500 * np.arange(4800) / 48_000), rate=48_000)
    dataset = load(write("worn/slow.npy"), rate=12_000)
    assert [(r.rate, r.samples) for r in dataset.recordings] == [(12_000, 1200), (12_000, 2000)]
    tone = np.sin(2 * np.pi * 500 * np.arange(100, 1100) / 12_000)
    np.testing.assert_allclose(dataset.recordings[0].read(100, 1100)[0], tone, atol=1e-3)
    assert "normal/fast.wav resampled from 48000 Hz" in dataset.notes[0]
    assert "not used" in dataset.notes[1]


def test_copies_never_reach_both_sides_or_two_classes(write):
    folder = write(*(f"{label}/{n}.wav" for label in ("normal", "worn") for n in "ab"))
    np.save(folder / "worn/copy.npy", soundfile.read(folder / "worn/a.wav")[0])
    dataset = load(folder, rate=8000)
    assert "worn/a.wav = worn/copy.npy" in dataset.notes[0]
    for seed in range(10):
        _, *sides = split(np.random.default_rng(seed), dataset, "recording")
        train, test = (
            {dataset.recordings[s.recording].fingerprint for s in side} for side in sides
        )
        assert not train & test
    shutil.copy(folder / "worn/a.wav", folder / "normal/c.wav")
    with pytest.raises(InputError, match=r"normal/c\.wav \(normal\), worn/"):
        load(folder, rate=8000)


def test_long_audio_loads_in_little_memory(write):
    signal = np.random.default_rng(0).standard_normal(8_000_000, np.float32)
    write("normal/a.wav", signal=signal)
    folder = write("worn/a.wav")
    tracemalloc.start()
    dataset = load(folder)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < signal.nbytes / 5
    np.testing.assert_array_equal(
        dataset.recordings[0].read(7_000_000, 7_000_009)[0], signal[7_000_000:][:9]
    )


def test_samples_past_the_memory_budget_come_back_from_disk_in_any_thread():
    channels = np.random.default_rng(0).standard_normal((6, 1000), np.float32)
    kept = Store(memory=8000).keep(list(channels))
    assert sum(isinstance(values, np.ndarray) for values in kept) == 2
    with ThreadPoolExecutor(4) as pool:
        stretches = list(pool.map(lambda at: kept[at % 6][at : at + 50], range(900)))
    np.testing.assert_array_equal(stretches, [channels[at % 6, at : at + 50] for at in range(900)])


WINDOWS = np.random.default_rng(0).standard_normal((16, 2, 256), np.float32)
LABELS, GROUPS = np.arange(16) // 8, np.arange(16) // 2


@pytest.mark.parametrize("examples", [WINDOWS, WINDOWS.swapaxes(1, 2)])
def test_windows_that_are_already_cut(tmp_path, examples):
    np.savez(tmp_path / "a.npz", X=examples, y=LABELS, groups=GROUPS, fs=8000)
    in_python = from_windows(examples, LABELS, rate=8000, groups=GROUPS, healthy="1")
    for dataset in in_python, load(tmp_path / "a.npz", healthy="1"):
        assert (dataset.labels, dataset.rate, dataset.precut) == (("1", "0"), 8000, True)
        assert "overlap" in dataset.notes[0]
        assert default_level(dataset) == "bearing"
        np.testing.assert_array_equal([r.read(0, 256) for r in dataset.recordings], WINDOWS)


@pytest.mark.parametrize(
    ("examples", "labels", "message"),
    [
        (WINDOWS, LABELS[1:], "one for each of 16"),
        (WINDOWS, np.where(LABELS, np.nan, 0), "NaN"),
        (WINDOWS[0, 0], LABELS, r"\[window, time\]"),
        ([[1, 2, 3], [1, 2]], [0, 1], "differ in length"),
        (np.where(LABELS[:, None, None], np.nan, WINDOWS), LABELS, "window 8.*NaN"),
    ],
)
def test_bad_windows(examples, labels, message):
    with pytest.raises(InputError, match=message):
        from_windows(examples, labels, rate=8000, healthy="0")
