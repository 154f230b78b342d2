import json
import shutil

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from matplotlib.image import imread

from jaxfd.cli.inspect import inspect as command
from jaxfd.data import inspect
from jaxfd.errors import InputError
from jaxfd.report.signals import envelope_spectrum

NOISE = np.random.default_rng(0).normal(0, 0.1, (4, 140_000))


@pytest.fixture
def folder(tmp_path):
    for name, signal in zip(["normal/a", "normal/b", "worn/a", "worn/b"], NOISE, strict=True):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        soundfile.write(tmp_path / f"{name}.wav", signal, 8000, "PCM_16")
    return tmp_path


def run(*arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)


def test_sound_data_has_no_problems(folder):
    found = inspect(folder)
    assert (found.problems, found.split, found.imbalance) == ([], "recording", 1)
    assert [(one["label"], one["seconds"]) for one in found.classes] == [
        ("normal", 35),
        ("worn", 35),
    ]
    assert "No problems found." in run(folder).stdout


def test_json_describes_each_recording_as_it_is_in_its_file(folder):
    soundfile.write(folder / "worn/b.wav", NOISE[3] + 0.5, 16_000, "FLOAT")
    result = run(folder, "--json")
    last = json.loads(result.stdout)["recordings"][-1]
    facts = {
        "file": "worn/b.wav",
        "label": "worn",
        "rate": 16_000,
        "samples": 140_000,
        "channels": 1,
    }
    assert facts.items() <= last.items()
    assert last["rms"] == pytest.approx(np.sqrt(np.mean((NOISE[3] + 0.5) ** 2)))
    assert "Mixed rates" in result.stderr


@pytest.mark.parametrize(
    ("signal", "problem"),
    [
        (NOISE[3].clip(-0.3, 0.3), "Clipping: worn/b.wav (0.2"),
        (NOISE[3].clip(None, 0.33), "Clipping: worn/b.wav"),
        (np.where(abs(np.arange(140_000) - 2**17) < 20, 0, NOISE[3]), "b.wav (at sample 131,053)"),
        (NOISE[3, :1000], "Shorter than the usual window of 1,024 samples: worn/b.wav"),
        (NOISE[2], "worn/a.wav = worn/b.wav"),
    ],
)
def test_a_flaw_is_the_one_problem_found(folder, signal, problem):
    soundfile.write(folder / "worn/b.wav", signal, 8000, "PCM_16")
    (found,) = inspect(folder).problems
    assert problem in found


@pytest.mark.parametrize("signal", [np.sin(np.arange(9000) * np.pi / 32), (NOISE[0] * 30).round()])
def test_a_pure_tone_or_a_coarse_converter_is_not_clipping(tmp_path, signal):
    np.save(tmp_path / "a.npy", signal)
    assert "Clipping" not in str(inspect(tmp_path / "a.npy", rate=8000).problems)


def test_classes_that_differ_in_loudness(folder):
    for name, signal in zip("ab", NOISE[2:], strict=True):
        soundfile.write(folder / f"worn/{name}.wav", 1.5 * signal, 8000)
    (problem,) = inspect(folder).problems
    assert "Loudness alone tells the classes apart: it labels 100%" in problem


def test_what_would_stop_training_is_listed(folder):
    shutil.copy(folder / "worn/a.wav", folder / "normal/c.wav")
    soundfile.write(folder / "worn/stereo.wav", NOISE[:2].T, 8000)
    found = inspect(folder)
    assert found.split is None
    assert "different labels" in found.problems[0]
    assert "--channel" in found.problems[1]


def test_the_envelope_spectrum_gives_the_depth_of_modulation():
    time = np.arange(8000) / 8000
    signal = (1 + 0.3 * np.cos(2 * np.pi * 107 * time)) * np.sin(2 * np.pi * 3000 * time)
    frequencies, depths = envelope_spectrum(signal + 5 * np.sin(2 * np.pi * 30 * time), 8000)
    assert (frequencies[depths.argmax()], depths.max()) == pytest.approx((107, 0.3), rel=1e-3)


def test_the_plot_marks_fault_frequencies_and_keeps_labels_as_text(folder):
    (folder / "worn").rename(folder / r"$\broken{$")
    run(folder, "--plot", folder / "a.png", "--geometry", "9,7.94,39.04", "--rpm", 1797)
    pixels = imread(folder / "a.png")[100:, :, :3]
    assert (pixels[..., 0] - pixels[..., 2] > 0.5).sum() > 100  # the outer race's orange


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--geometry", "9,39,7"], "--geometry 9,39,7 is no bearing"),
        (["--geometry", "9,7,39"], "--rpm"),
        (["--plot", "a.doc"], "must end in .png"),
    ],
)
def test_bad_plot_options(folder, options, message):
    with pytest.raises(InputError, match=message):
        run(folder, "--plot", folder / "a.png", *options)
