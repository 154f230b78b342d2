from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import special, stats

from jaxfd import InputError, load, serving
from jaxfd.serving.fitting import Trial
from jaxfd.serving.holdout import temperature
from jaxfd.serving.training import suitable_window

PLANT = "sim:classes=3,machines=6,axes=3,specimens=1,seconds=1,healthy_seconds=1"


def test_the_estimate_names_its_split_and_holds_on_unseen_signal(model, unseen):
    right = [
        window["label"] == label
        for label in model.labels
        for window in serving.predict(model, unseen[label]).windows
    ]
    low, high = model.estimate.interval
    assert 0.8 < low <= np.mean(right) <= high + 1e-9
    assert "split level time" in str(model.estimate)
    assert model.channels == ("0", "1")


def test_the_estimate_is_of_signal_that_its_fit_never_saw(make_dataset):
    """The two tones change places in the held-out quarter, so an honest estimate is zero."""
    time, rng = np.arange(16_000), np.random.default_rng(0)
    dataset = make_dataset(
        (label, np.sin(np.where(time < 12_000, *tones) * time) + rng.normal(size=time.size), {})
        for label, tones in [("normal", (0.3, 2.0)), ("fault", (2.0, 0.3))]
    )
    assert serving.train(dataset, window=256).estimate.accuracy == 0


def test_a_scrap_of_a_fault_trains_but_gives_no_accuracy(tones):
    healthy, fault, _ = tones.recordings
    scrap = replace(
        tones, recordings=(healthy, replace(fault, samples=400)), labels=tones.labels[:2]
    )
    model = serving.train(scrap, window=256)
    assert model.estimate.accuracy is None
    assert "Too little data" in str(model.estimate)
    assert serving.predict(model, fault.read(4000, 8000)).label == fault.label


def test_a_plant_gets_false_alarms_by_machine_and_date_and_hears_of_confounded_faults():
    plant, sources = load(PLANT), {"Inner": ["M2"], "Outer": ["M4", "M5"]}
    kept = []
    for r in plant.recordings:
        if r.metadata["machine"] in sources.get(r.label, []):
            kept.append(r)
        for day in range(2 * (r.label == "Normal")):
            half = replace(
                r,
                file=f"{r.file} {day}",
                fingerprint=f"{r.fingerprint} {day}",
                samples=6400,
                read=lambda a, b, r=r, at=6400 * day: r.read(at + a, at + b),
                metadata={**r.metadata, "timestamp": f"2024-03-0{day + 1}"},
            )
            kept.append(half)
    estimate = serving.train(replace(plant, recordings=tuple(kept))).estimate

    machines = [f"M{number}" for number in range(1, 7)]
    assert list(estimate.false_alarms_by_machine) == list(estimate.false_alarms_by_date) == machines
    assert estimate.confounded == {"Inner": "M2"}
    assert "Inner is confounded with machine M2" in str(estimate)


def test_a_machine_that_is_known_only_by_its_fault_raises_false_alarms(make_dataset):
    time, rng = np.arange(4000), np.random.default_rng(0)
    hums = {"a": 0.3, "b": 0.3, "c": 2.0}
    sources = [("normal", "a"), ("normal", "b"), ("normal", "c"), ("fault", "c")]
    dataset = make_dataset(
        (label, np.sin(hums[machine] * time) + rng.normal(size=4000), {"machine": machine})
        for label, machine in sources
    )
    rates = serving.train(dataset, window=256).estimate.false_alarms_by_machine
    assert {machine: alarms for machine, (alarms, _) in rates.items()} == {"a": 0, "b": 0, "c": 1}


@pytest.mark.parametrize(
    ("rig", "window"),
    [("", 1024), (",rate=51200", 4096), (",rpm=300", 4096), (",rate=51200,seconds=0.15", 1024)],
)
def test_the_window_follows_the_rate_the_speed_and_the_signal_at_hand(rig, window):
    assert (
        suitable_window(load(f"sim:classes=2,specimens=1,seconds=2,healthy_seconds=2{rig}"))
        == window
    )


def test_calibration_finds_the_temperature_that_drew_the_labels():
    rng = np.random.default_rng(0)
    logits = 6 * rng.standard_normal((5000, 4))
    labels = stats.gumbel_r.rvs(logits / 3, random_state=rng).argmax(1)
    trial = Trial(labels, logits, np.zeros(5000, bool), np.full(4, 1000.0))
    assert temperature(trial, doubt=100) == pytest.approx(3, rel=0.1)


@pytest.mark.parametrize("count", [1, 20, 300])
def test_probabilities_are_the_tempered_softmax(model, unseen, count):
    windows = np.stack([unseen["Inner"][:, i : i + model.window] for i in range(count)])
    logits = model.classifier(model.params, windows).logits
    hot = replace(model, temperature=50.0).probabilities(windows)
    np.testing.assert_allclose(hot, special.softmax(logits / 50, 1), rtol=1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"recipe": ["kams", "tffo"]}, "one value of recipe"),
        ({"window": 2**20}, "recording.wav"),
        ({"sampler.kk": 3}, "sampler.kk"),
        ({"seed": -1}, "--seed"),
    ],
)
def test_mistakes_are_named(folder, options, message):
    with pytest.raises(InputError, match=message):
        serving.train(folder, **options)


def test_the_command_replaces_a_model_only_when_asked(invoke, folder, tmp_path):
    out = Path(tmp_path, "pump.model")
    out.write_text("a year's work")
    with pytest.raises(InputError, match="--force"):
        invoke("train", folder, "--out", out)
    assert out.read_text() == "a year's work"
    assert "Estimated accuracy" in invoke("train", folder, "--out", out, "--force").stdout
    assert serving.load_model(out).labels == ("Normal", "Inner", "Outer")
