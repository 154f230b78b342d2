import csv
import json
import tracemalloc

import numpy as np
import pytest
from scipy.io import wavfile
from scipy.signal import resample_poly

from jaxfd import InputError, serving
from jaxfd.data.recording import Recording

RATE = 12_800


def test_known_classes_are_familiar_and_a_new_fault_is_not(model, unseen):
    verdicts = {label: serving.predict(model, signal) for label, signal in unseen.items()}
    assert [v.status for v in verdicts.values()] == ["healthy", "fault", "fault", "unfamiliar"]
    assert [verdicts[label].label for label in model.labels] == list(model.labels)
    assert verdicts["Ball"].label in model.labels


@pytest.mark.parametrize("seed", range(4))
def test_silence_white_noise_and_a_tone_are_flagged_at_any_level(model, seed):
    rng = np.random.default_rng(seed)
    tone = np.sin(rng.uniform(0.01, 3) * np.arange(RATE // 2)) * np.ones((2, 1))
    for signal in 0 * tone, rng.standard_normal(tone.shape), tone:
        verdict = serving.predict(model, 10 ** rng.uniform(-3, 3) * signal)
        assert verdict.unfamiliar
        assert all(window["unfamiliar"] for window in verdict.windows)


@pytest.mark.parametrize("gain", [1e-4, 0.1, 3, 1e4])
def test_gain_changes_the_level_and_not_the_class(model, unseen, gain):
    plain, scaled = (serving.predict(model, g * unseen["Normal"]) for g in (1, gain))
    assert [w["label"] for w in scaled.windows] == [w["label"] for w in plain.windows]
    assert plain.level == pytest.approx(1, abs=0.1)
    assert scaled.level == pytest.approx(gain * plain.level, rel=1e-3, abs=1e-4)
    assert scaled.status == ("loud" if gain > 1 else "quiet")


def test_a_stopped_machine_a_strange_one_and_a_dead_sensor_are_told_apart(model, unseen):
    hiss = np.random.default_rng(0).standard_normal((2, RATE)) * unseen["Normal"].std()
    signals = hiss / 50, hiss, unseen["Normal"] * [[1], [0]]
    statuses = [serving.predict(model, signal).status for signal in signals]
    assert statuses == ["stopped", "unfamiliar", "no_signal"]


def test_a_higher_rate_is_resampled(model, unseen):
    verdict = serving.predict(model, resample_poly(unseen["Outer"], 4, 1, axis=1), rate=4 * RATE)
    assert (verdict.label, verdict.unfamiliar) == ("Outer", False)
    assert verdict.windows[1]["start"] == 4 * model.window


@pytest.mark.parametrize(
    ("rate", "shape", "message"),
    [
        (8000, (9000, 2), "lacks the band"),
        (RATE, (9000, 1), "1 channel"),
        (RATE, (99, 2), "longer"),
    ],
)
def test_a_file_that_the_model_cannot_judge_is_refused(model, tmp_path, rate, shape, message):
    wavfile.write(tmp_path / "odd.wav", rate, np.random.default_rng(0).random(shape, np.float32))
    with pytest.raises(InputError, match=rf"odd\.wav.*{message}"):
        serving.predict(model, tmp_path / "odd.wav")


def test_channels_are_matched_by_name(signals, unseen, tmp_path):
    def write(path, **columns):
        path.parent.mkdir(exist_ok=True, parents=True)
        table = np.column_stack(list(columns.values()))
        np.savetxt(path, table, "%.5g", ",", header=",".join(columns), comments="")
        return path

    for label in "Normal", "Inner":
        x, y = signals[label][:, : 2 * RATE]
        write(tmp_path / "data" / label / "a.csv", axial=x, radial=y)
    model, (x, y) = serving.train(tmp_path / "data", rate=RATE), unseen["Inner"]
    plain = serving.predict(model, write(tmp_path / "a.csv", axial=x, radial=y))
    shuffled = serving.predict(model, write(tmp_path / "b.csv", radial=y, sound=x * y, axial=x))
    assert shuffled.windows == plain.windows
    with pytest.raises(InputError, match="axial, radial"):
        serving.predict(model, write(tmp_path / "c.csv", radial=y, sound=x))


def test_memory_does_not_grow_with_the_recording(model, unseen):
    def read(start, stop):
        return unseen["Normal"].take(np.arange(start, stop), 1, mode="wrap")

    def peak(seconds):
        tracemalloc.start()
        recording = Recording("long", "", RATE, seconds * RATE, model.channels, read)
        serving.predict(model, recording, on_windows=len)
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(450) < 1.1 * peak(45)


def test_json_has_the_documented_shape(invoke, model_file, unseen, tmp_path):
    for label in "Normal", "Inner":
        wavfile.write(tmp_path / f"{label}.wav", RATE, unseen[label].T)
    inner, normal = json.loads(
        invoke("predict", model_file, tmp_path, "--hop", 512, "--json").stdout
    )
    assert (inner["label"], normal["label"], normal["unfamiliar"]) == ("Inner", "Normal", False)
    assert inner["file"].endswith("Inner.wav")
    assert [w["start"] for w in inner["windows"]] == list(range(0, 3 * RATE - 1023, 512))
    assert {"start", "label", "confidence", "unfamiliar"} <= set(inner["windows"][0])


def test_dated_snapshots_give_a_table_and_a_trend_despite_a_broken_file(
    invoke, model_file, unseen, tmp_path
):
    for name, label in ("b_2024-01-31", "Normal"), ("a_2024-02-29_14-30", "Outer"):
        wavfile.write(tmp_path / f"{name}.wav", RATE, unseen[label].T)
    (tmp_path / "c_2024-02-01.wav").write_bytes(b"RIFF")
    result = invoke("predict", model_file, tmp_path, "--csv", "--plot", tmp_path / "trend.png")
    assert [(r["timestamp"], r["status"]) for r in csv.DictReader(result.stdout.splitlines())] == [
        ("2024-01-31T00:00:00", "healthy"),
        ("2024-02-29T14:30:00", "fault"),
    ]
    assert result.exit_code == 2
    assert "c_2024-02-01.wav" in result.stderr
    assert (tmp_path / "trend.png").read_bytes().startswith(b"\x89PNG")
