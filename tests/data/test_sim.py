"""The simulated rig against the kinematics that it claims, measured with SciPy."""

import numpy as np
import pytest
from scipy.signal import butter, hilbert, sosfilt, welch
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from jaxfd.data import load, simulate
from jaxfd.data.bearings import Geometry, fault_frequencies
from jaxfd.data.splits import default_level
from jaxfd.errors import InputError

# Multiples of the shaft rate for a 6205 bearing, as Case Western Reserve University lists them.
ORDERS = {"inner": 5.4152, "outer": 3.5848, "cage": 0.39828, "ball": 4.7135}


def signal_of(dataset, label):
    recording = next(r for r in dataset.recordings if r.label == label)
    return recording.read(0, recording.samples)[0]


def prominence(signal, rate, frequency, envelope=True):
    """The power near a frequency over the usual power around it."""
    if envelope:
        signal = np.abs(hilbert(sosfilt(butter(4, 1000, "high", fs=rate, output="sos"), signal)))
    frequencies, power = welch(signal, rate, nperseg=int(rate))
    distance = np.abs(frequencies - frequency)
    return power[distance < 1.5].max() / np.median(power[distance < 40])


def test_fault_frequencies_match_the_published_ones():
    found = fault_frequencies(Geometry(9, 0.3126, 1.537), rpm=60)
    assert found == pytest.approx(ORDERS, rel=1e-4)


@pytest.mark.parametrize("rpm", [1200, 1800])
def test_each_fault_strikes_at_its_own_frequency(rpm):
    dataset = simulate(rpm=rpm, seconds=4, specimens=1)
    for place, order in ORDERS.items():
        frequency = order * rpm / 60
        assert prominence(signal_of(dataset, place.title()), dataset.rate, frequency) > 8
        assert prominence(signal_of(dataset, "Normal"), dataset.rate, frequency) < 3
    sideband = (ORDERS["inner"] + 1) * rpm / 60  # the inner race turns through the load zone
    assert prominence(signal_of(dataset, "Inner"), dataset.rate, sideband) > 8


def test_gears_mesh_and_a_broken_tooth_strikes_once_a_turn():
    dataset = simulate(rig="gearbox", seconds=4, specimens=1)
    assert len(dataset.labels) == 10
    assert prominence(signal_of(dataset, "Normal"), dataset.rate, 23 * 30, envelope=False) > 8
    for label, turns in ("BrokenPinion", 30), ("BrokenWheel", 30 * 23 / 37):
        assert prominence(signal_of(dataset, label), dataset.rate, 2 * turns) > 8
        assert prominence(signal_of(dataset, "Normal"), dataset.rate, 2 * turns) < 3


def test_few_windows_teach_a_linear_model_much_but_not_all():
    dataset = load("sim")

    def spectra(recording):
        windows = recording.read(0, 102_400).reshape(-1, 1024)
        return np.log(welch(windows / windows.std(axis=1, keepdims=True), nperseg=128)[1][:, 1:])

    train, test = (np.array([spectra(r) for r in dataset.recordings[n::4]]) for n in (0, 1))
    model = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")
    model.fit(np.vstack(train[:, :6]), np.repeat(range(6), 6))
    assert 0.6 < model.score(np.vstack(test), np.repeat(range(6), 100)) < 0.98
    assert default_level(dataset) == "bearing"


def test_options_and_metadata():
    dataset = load("sim:classes=8,seconds=0.1,rpm=900+1500,axes=3,machines=2,specimens=1,rate=8000")
    assert (len(dataset.labels), len(dataset.recordings), dataset.rate) == (8, 32, 8000)
    assert dataset.recordings[-1].read(0, 800).shape == (3, 800)
    assert {r.metadata["condition"] for r in dataset.recordings} == {"900", "1500"}
    assert default_level(dataset) == "machine"


def test_a_recording_depends_on_the_seed_and_not_on_its_neighbours():
    def fingerprints(**options):
        return {r.fingerprint for r in simulate(seconds=0.1, **options).recordings}

    assert fingerprints(classes=3, specimens=2) < fingerprints(rpm=[900, 1800])
    assert not fingerprints(seed=1) & fingerprints()


@pytest.mark.parametrize(
    "options",
    ["speed=9", "rig=pump", "classes=9", "axes=1.5", "noise=x", "seconds=1e9", "seed=1+2", "rpm=0"],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(InputError, match=options.partition("=")[0]):
        load(f"sim:{options}")
