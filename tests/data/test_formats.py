"""Each format, written by its own library and read back; then damaged, misnamed and too large."""

import struct
import subprocess
import sys
import zipfile
import zlib

import h5py
import nptdms
import numpy as np
import openpyxl
import pandas as pd
import pytest
import pyuff
import soundfile
from scipy.io import savemat

from jaxfd.data import inspect, open_recording
from jaxfd.data.readers import arrays
from jaxfd.errors import InputError

RATE = 12_800
SIGNAL = np.random.default_rng(0).uniform(-0.9, 0.9, (2, 1500))
TABLE = pd.DataFrame({"time": np.arange(1500) / RATE, "x": SIGNAL[0], "y": SIGNAL[1]})


def write_hdf5(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("run/acc", data=SIGNAL.T, compression="gzip").attrs["fs"] = RATE


def write_matlab_73(path):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["run/acc"], file["run/Fs"] = SIGNAL, [[float(RATE)]]
        file["run/note"] = np.frombuffer(b"a long note" * 200, np.uint8).astype(np.uint16)[:, None]
        file["run/note"].attrs["MATLAB_class"] = np.bytes_("char")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def write_tdms(path):
    timing = {"wf_increment": 1 / RATE}
    with nptdms.TdmsWriter(path) as file:
        file.write_segment(
            [nptdms.ChannelObject("run", n, x, timing) for n, x in zip("xy", SIGNAL, strict=True)]
        )


def write_uff(path):
    place = {"rsp_dir": 1, "ref_node": 1, "ref_dir": 1, "rsp_ent_name": "a", "ref_ent_name": "a"}
    kind = {"type": 58, "func_type": 1, "abscissa_spacing": 1, "abscissa_spec_data_type": 17}
    kind |= {"ordinate_spec_data_type": 12, "orddenom_spec_data_type": 0, "binary": 0}
    time = TABLE["time"].to_numpy()
    sets = [{**kind, **place, "rsp_node": n, "x": time, "data": x} for n, x in enumerate(SIGNAL)]
    pyuff.UFF(str(path)).write_sets(sets, mode="overwrite")


def write_xlsx(path):
    book = openpyxl.Workbook()
    book.active.append(["Measured on pump 3"])
    sheet = book.create_sheet("samples")
    for row in ["Run 1"], [], ["Time", "x", "y"], ["s", "g", "g"], *TABLE.to_numpy().tolist():
        sheet.append(row)
    book.save(path)


def audio(subtype, **options):
    return lambda path: soundfile.write(path, SIGNAL.T, RATE, subtype, **options)


WRITERS = {
    "plain.mat": lambda path: savemat(path, {"x": SIGNAL[0], "y": SIGNAL[1], "fs": RATE}),
    "nested.mat": lambda path: savemat(
        path,
        {"run": {"about": {"SampleRate": RATE, "gains": [2, 5, 1]}, "data": {"acc": SIGNAL.T}}},
        do_compression=True,
    ),
    "timed.mat": lambda path: savemat(path, {"m": TABLE.to_numpy(), "fft": np.fft.fft(SIGNAL[0])}),
    "version4.mat": lambda path: savemat(path, {"x": SIGNAL, "dt": 1 / RATE}, format="4"),
    "version73.mat": write_matlab_73,
    "16.wav": audio("PCM_16"),
    "24.wav": audio("PCM_24", format="WAVEX"),
    "float.wav": audio("FLOAT"),
    "long.wav": audio("PCM_32", format="RF64"),
    "a.flac": audio("PCM_24"),
    "timed.npy": lambda path: np.save(path, TABLE.to_numpy()),
    "records.npy": lambda path: np.save(path, TABLE.to_records(index=False)),
    "a.npz": lambda path: np.savez_compressed(path, x=SIGNAL[0], y=SIGNAL[1], rate=RATE),
    "a.h5": write_hdf5,
    "timed.parquet": TABLE.to_parquet,
    "stamped.parquet": TABLE[["x", "y"]]
    .set_index(pd.Timestamp("2024-01-31") + pd.to_timedelta(TABLE["time"], unit="s"))
    .to_parquet,
    "a.tdms": write_tdms,
    "a.uff": write_uff,
    "a.xlsx": write_xlsx,
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")
    for name, write in WRITERS.items():
        write(folder / name)
    return folder


@pytest.mark.parametrize("name", WRITERS)
def test_samples_and_rate_come_back(files, name):
    recording = open_recording(files / name)
    assert (recording.rate, recording.samples) == (RATE, 1500)
    np.testing.assert_allclose(recording.read(0, 1500), SIGNAL, atol=4e-5)
    second = open_recording(files / name, channel=[1]).read(700, 720)
    assert second.dtype == np.float32
    np.testing.assert_allclose(second, SIGNAL[1:, 700:720], atol=4e-5)


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("kept", [0, 0.004, 0.3, 0.77, 0.97])
def test_a_truncated_file_gets_one_message(files, tmp_path, name, kept):
    content = (files / name).read_bytes()
    (tmp_path / name).write_bytes(content[: int(kept * len(content))])
    with pytest.raises(InputError, match=name) as caught:
        open_recording(tmp_path / name)
    assert "\n" not in str(caught.value)


SUFFIXES = [
    "mat",
    "wav",
    "flac",
    "npy",
    "npz",
    "h5",
    "parquet",
    "tdms",
    "uff",
    "xlsx",
    "csv",
    "bin",
]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_wrongly_named_file_gets_one_message(files, tmp_path, suffix):
    (tmp_path / "text").write_text(TABLE.to_csv())
    others = [files / "a.h5", files / "plain.mat", files / "a.xlsx", tmp_path / "text"]
    for other in others:
        if other.suffix != f".{suffix}" and (other.suffix or suffix != "csv"):
            (tmp_path / f"wrong.{suffix}").write_bytes(other.read_bytes())
            with pytest.raises(
                InputError, match=f"wrong.{suffix}.*(wrongly named|its real|no known)"
            ):
                open_recording(tmp_path / f"wrong.{suffix}", rate=RATE)


@pytest.mark.parametrize("name", ["timed.npy", "a.h5", "version73.mat"])
def test_large_arrays_stream_the_same_samples(files, monkeypatch, name):
    monkeypatch.setattr(arrays, "SMALL", 100)
    recording = open_recording(files / name)
    assert recording.rate == RATE
    np.testing.assert_allclose(recording.read(100, 900), SIGNAL[:, 100:900], rtol=1e-6)


def test_a_missing_library_gets_the_install_command(files, monkeypatch):
    monkeypatch.setitem(sys.modules, "nptdms", None)
    with pytest.raises(InputError, match=r"a\.tdms.*pip install 'jaxfd\[tdms\]'"):
        open_recording(files / "a.tdms")


def test_pickles_are_never_loaded(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{"x": 1}]))
    np.savez(tmp_path / "a.npz", x=SIGNAL, labels=np.array(["a", None]))
    for name in "a.npy", "a.npz":
        with pytest.raises(InputError, match="pickled"):
            inspect(tmp_path / name, rate=RATE)


def test_channels_of_different_lengths_are_left_to_the_user(tmp_path):
    savemat(tmp_path / "a.mat", {"fast": SIGNAL[0], "slow": SIGNAL[1, :500], "fs": RATE})
    with pytest.raises(
        InputError, match=r"fast \(1,500 samples\), slow \(500 samples\).*--channel"
    ):
        open_recording(tmp_path / "a.mat")
    assert open_recording(tmp_path / "a.mat", channel="slow").samples == 500


def write_huge_declarations(folder):
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**10,)}
    with (folder / "a.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
    with zipfile.ZipFile(folder / "a.npz", "w") as archive:
        archive.write(folder / "a.npy", "x.npy")
    with h5py.File(folder / "a.h5", "w") as file:
        file.create_dataset("x", (10**9,), "f4", chunks=(2**16,))
    packed = zlib.compress(struct.pack("<II", 14, 2**32 - 8) + bytes(64))
    variable = struct.pack("<II", 15, len(packed)) + packed
    (folder / "a.mat").write_bytes(b"MATLAB 5.0".ljust(124) + b"\0\1IM" + variable)
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(folder / "a.xlsx")
    soundfile.write(folder / "a.flac", SIGNAL[0], RATE)
    flac = bytearray((folder / "a.flac").read_bytes())
    flac[22:26] = b"\xff" * 4  # the number of samples
    (folder / "a.flac").write_bytes(flac)
    pd.DataFrame({"x": np.zeros(2 * 10**7, np.int8)}).to_parquet(folder / "a.parquet")


UNDER_A_MEMORY_CAP = """
import pathlib, resource, sys
import h5py, pyarrow.parquet, python_calamine, scipy.io, soundfile, psutil
from jaxfd.data import open_recording
cap = psutil.Process().memory_info().vms + 2**28
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for path in pathlib.Path(sys.argv[1]).iterdir():
    try:
        open_recording(path, rate=1000)
    except ValueError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")
def test_a_small_file_that_declares_a_huge_array_is_refused_before_allocation(tmp_path):
    write_huge_declarations(tmp_path)
    command = [sys.executable, "-c", UNDER_A_MEMORY_CAP, tmp_path]
    messages = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert messages.count("over the limit") == len(list(tmp_path.iterdir()))


def test_reading_audio_imports_nothing_heavy(files):
    script = f"""
import sys, jaxfd.data
jaxfd.data.open_recording({str(files / "16.wav")!r})
assert not {{"jax", "scipy", "pyarrow", "pandas", "matplotlib"}} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize(
    ("name", "channels", "samples", "rate", "first"),
    [
        ("cwru_174.mat", 2, 63_788, 12_000, None),
        ("cwru_3001.mat", 1, 120_801, 12_000, None),
        ("raw1.tdms", 7, 2000, 50_000, -0.184027),
        ("big_endian.tdms", 2, 3500, 1000, None),
        ("uff58_binary.uff", 1, 79_292, 65_536, None),
        ("uff58_short_last_line.uff", 1, 13, 20_000, -3.81956),
    ],
)
def test_real_files(real_data, name, channels, samples, rate, first):
    recording = open_recording(real_data / "formats" / name, rate=12_000)
    assert (len(recording.channels), recording.samples, recording.rate) == (channels, samples, rate)
    if first is not None:
        assert recording.read(0, 1)[0, 0] == pytest.approx(first, abs=1e-6)


def test_a_real_power_spectrum_is_refused(real_data):
    with pytest.raises(InputError, match="power spectrum"):
        open_recording(real_data / "formats" / "uff58_psd_not_time.uff")
