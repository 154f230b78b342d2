import pytest
from click.testing import CliRunner
from scipy.io import wavfile

from jaxfd import load, serving
from jaxfd.cli import jaxfd, process

RIG = "sim:classes=4,specimens=1,seconds=6,healthy_seconds=6,axes=2,noise=0.3"
RATE = 12_800


@pytest.fixture(scope="session")
def signals():
    """Six seconds of each class. Models see the first three, and never the last class."""
    return {r.label: r.read(0, r.samples) for r in load(RIG).recordings}


@pytest.fixture(scope="session")
def unseen(signals):
    return {label: signal[:, 3 * RATE :] for label, signal in signals.items()}


@pytest.fixture(scope="session")
def folder(signals, tmp_path_factory):
    folder = tmp_path_factory.mktemp("classes")
    for label in list(signals)[:-1]:
        (folder / label).mkdir()
        wavfile.write(folder / label / "recording.wav", RATE, signals[label][:, : 3 * RATE].T)
    return folder


@pytest.fixture(scope="session")
def model(folder):
    return serving.train(folder)


@pytest.fixture(scope="session")
def model_file(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "pump.model"
    serving.save_model(model, path)
    return path


@pytest.fixture
def invoke(monkeypatch):
    """Run a command in this process, which has the compilations already."""
    monkeypatch.setattr(process, "cache_compilations", lambda: None)

    def invoke(*arguments, stdin=None):
        return CliRunner().invoke(jaxfd, list(map(str, arguments)), stdin, catch_exceptions=False)

    return invoke
