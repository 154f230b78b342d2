"""The named sources: on real files where they can be had, else on files in their layout."""

import json
import shutil
import sys

import numpy as np
import pytest
from scipy.io import loadmat, savemat

from jaxfd.data import load
from jaxfd.data.splits import default_level
from jaxfd.errors import InputError

SIGNALS = np.random.default_rng(0).normal(size=(40, 1200)).round(5)


def first_channel(recording):
    return recording.read(0, recording.samples)[0]


def test_real_cwru(real_data):
    dataset = load(f"cwru:{real_data / 'cwru'}")
    sizes = ("007", "014", "021")
    assert dataset.labels == ("Normal", *(p + size for p in ("B", "IR", "OR") for size in sizes))
    assert (dataset.rate, dataset.channels) == (12_000, ("DE",))
    healthy, inner = dataset.recordings[:2]
    assert (healthy.file, healthy.samples) == ("97.mat", 243_938 // 4 + 1)
    assert "97.mat resampled from 48000 Hz" in dataset.notes[0]
    expected = loadmat(real_data / "cwru/105.mat")["X105_DE_time"][:, 0]
    np.testing.assert_allclose(first_channel(inner), expected, rtol=1e-6)


def test_real_cwru_file_with_other_variable_numbers(real_data, tmp_path):
    shutil.copy(real_data / "formats/cwru_3001.mat", tmp_path / "3001.mat")
    shutil.copy(real_data / "cwru/97.mat", tmp_path)
    recording = load(f"cwru:{tmp_path}").recordings[1]
    assert (recording.label, recording.samples) == ("IR028", 120_801)


def test_real_folders(real_data):
    hit = load(real_data / "hit_spectraquest", pattern="{label}_{condition}.mat", rate=51_200)
    assert hit.labels == ("Normal", "IR2", "IR5", "IR8", "OR2", "OR5", "OR8")
    assert [recording.samples for recording in hit.recordings] == [262_144] * 21
    gearbox = load(real_data / "gearbox", rate=20_000)
    assert (gearbox.labels, len(gearbox.channels)) == (("Healthy", "Broken Tooth"), 4)
    expected = np.loadtxt(
        real_data / "gearbox" / gearbox.recordings[0].file, delimiter=",", skiprows=1
    )
    np.testing.assert_allclose(gearbox.recordings[0].read(0, len(expected)), expected.T, rtol=1e-6)


def test_cwru_quirks(tmp_path):
    savemat(tmp_path / "99.mat", {"X098_DE_time": SIGNALS[0, :800], "X099_DE_time": SIGNALS[1]})
    savemat(tmp_path / "158.mat", {"X158_DE_time": SIGNALS[2], "X158_FE_time": SIGNALS[3]})
    savemat(tmp_path / "3008.mat", {"X051_DE_time": SIGNALS[4]})
    savemat(tmp_path / "174.mat", {"X173_DE_time": SIGNALS[5]})  # of the 48 kHz set
    dataset = load(f"cwru:{tmp_path}")
    assert [(r.label, r.metadata["condition"], r.samples) for r in dataset.recordings] == [
        ("Normal", "2", 300),
        ("OR007@12", "1", 1200),
        ("B028", "3", 1200),
    ]
    assert "174.mat" in dataset.notes[0]
    assert load(f"cwru:{tmp_path}", label_by="fault").labels == ("Normal", "Ball", "Outer")
    assert load(f"cwru:{tmp_path}", where={"size": 0.028}).labels == ("Normal", "B028")


def test_paderborn(tmp_path):
    runs = [
        (c, s) for c in ("K001", "K002", "KA08", "KI01") for s in ("N15_M07_F10", "N15_M01_F10")
    ]
    for (code, condition), signal in zip(runs, SIGNALS, strict=False):
        channels = [("force", signal[:75]), ("phase_current_1", -signal), ("vibration_1", signal)]
        layout = [("Name", "O"), ("Data", "O")]
        time = np.array([("", np.arange(1200) / 64_000)], layout)
        name = f"{condition}_{code}_2"
        (tmp_path / code).mkdir(exist_ok=True)
        savemat(
            tmp_path / code / f"{name}.mat", {name: {"X": time, "Y": np.array(channels, layout)}}
        )
    damaged = tmp_path / "KA08/N15_M01_F10_KA08_2.mat"
    damaged.write_bytes(damaged.read_bytes()[:5000])

    where = {"condition": "N15_M07_F10", "label": ["K002", "KA08", "KI01"]}
    dataset = load(f"paderborn:{tmp_path}", where=where)
    assert (dataset.labels, dataset.rate) == (("K002", "KA08", "KI01"), 64_000)
    np.testing.assert_allclose(list(map(first_channel, dataset.recordings)), SIGNALS[2:8:2], 1e-6)
    by_fault = load(f"paderborn:{tmp_path}", label_by="fault")
    assert (by_fault.labels, len(by_fault.recordings)) == (("Normal", "Inner", "Outer"), 7)
    assert "KA08_2.mat is cut short" in by_fault.notes[0]


def test_hust(tmp_path):
    names = ["H_65Hz", "H_20Hz", "I_65hz", "0.5X_I_65Hz", "0.5x_b_65HZ", "O_65Hz", "C_VS_0_40_0Hz"]
    header = "Title:\tx\nFrequency Limit\t10000\n" + "Setting\t1\t2\t3\t4\n" * 19 + "Data"
    for name, axes in zip(names, SIGNALS[:21].reshape(7, 3, -1), strict=True):
        table = np.c_[np.arange(1200) / 25_600, SIGNALS[-1], axes.T]
        np.savetxt(tmp_path / f"{name}.xls", table, "%.6f", "\t", header=header, comments="")
    dataset = load(f"hust:{tmp_path}", where={"condition": 65, "severity": "severe"}, channel="Y")
    assert (dataset.labels, dataset.rate, dataset.notes) == (("N", "I", "O"), 25_600, ())
    np.testing.assert_allclose(
        list(map(first_channel, dataset.recordings)), SIGNALS[[1, 7, 16]], 1e-6
    )
    assert load(f"hust:{tmp_path}", label_by="severity").labels == ("N", "medium", "severe")


BUILDER = """
import numpy as np
def recordings(raw):
    for n in range(4):
        fault = "outer" if n % 2 else "normal"
        x = np.random.default_rng(n).normal(size=1000)
        yield {
            "recording_id": f"run{n}", "native_label": f"L{n}", "fault_type": fault,
            "fault_location": "test_bearing" if n % 2 else "none", "bearing_id": f"B{n}",
            "operating_condition": "slow", "signals": {"acc": x, "amps": x[:100]},
        }
CHANNELS = {
    "acc": {"sensor_location": "test_bearing", "quantity": "acceleration", "fs": 8000},
    "amps": {"sensor_location": "motor_supply", "quantity": "current", "fs": 800},
}
"""


def test_a_set_built_by_bearing_datasets(tmp_path, monkeypatch):
    package = pytest.importorskip("bearing_datasets")
    monkeypatch.setenv("BEARING_DATASETS_ROOT", str(tmp_path / "root"))
    about = dict.fromkeys(
        ["name", "title", "description", "license", "citation", "homepage"], "rig"
    )
    about |= {"sources": [{"type": "local", "path": str(tmp_path / "raw")}], "files": ["about.txt"]}
    (tmp_path / "dataset.yaml").write_text(json.dumps(about))
    (tmp_path / "raw").mkdir()
    (tmp_path / "raw/about.txt").write_text("The builder makes its own signals.")
    (tmp_path / "builder.py").write_text(BUILDER)
    package.build(tmp_path)

    dataset = load("bearing-datasets:rig")
    assert (dataset.labels, dataset.rate, dataset.channels) == (("normal", "outer"), 8000, ("acc",))
    assert default_level(dataset) == "bearing"
    expected = np.random.default_rng(3).normal(size=1000)
    np.testing.assert_allclose(first_channel(dataset.recordings[3]), expected, rtol=1e-6)
    assert load("bearing-datasets:rig", channel="amps").rate == 800
    with pytest.raises(InputError, match="bearing-datasets build paderborn"):
        load("bearing-datasets:paderborn")
    with pytest.raises(InputError, match="Did you mean 'paderborn'"):
        load("bearing-datasets:padderborn")


def test_bearing_datasets_is_an_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "bearing_datasets", None)
    with pytest.raises(InputError, match=r"pip install 'jaxfd\[datasets\]'"):
        load("bearing-datasets:cwru")
