import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from jaxfd.data.recording import Dataset, Recording


@pytest.fixture(scope="session")
def real_data():
    """The folder of public recordings, which the project does not ship."""
    folder = os.environ.get("JAXFD_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("JAXFD_TEST_DATA does not name a folder of real recordings")
    return Path(folder)


@pytest.fixture(scope="session", autouse=True)
def own_compilation_cache(tmp_path_factory):
    """Commands under test share a cache, and leave the user's alone."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAX_COMPILATION_CACHE_DIR", str(tmp_path_factory.mktemp("compilations")))
        yield


@pytest.fixture(scope="session")
def start_jaxfd():
    """Start the command line in a process of its own."""

    def start(*arguments, env=None, **options):
        return subprocess.Popen(
            [sys.executable, "-m", "jaxfd", *map(str, arguments)],
            env=os.environ | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )

    return start


@pytest.fixture(scope="session")
def make_dataset():
    """A data set from `(label, signal, metadata)` triples. The first label is the healthy one."""

    def make(triples):
        recordings = []
        for number, (label, signal, metadata) in enumerate(triples):
            signal = np.atleast_2d(signal).astype(np.float32)
            recordings.append(
                Recording(
                    file=f"{label}_{number}.npy",
                    label=label,
                    rate=1000.0,
                    samples=signal.shape[1],
                    channels=tuple(map(str, range(len(signal)))),
                    read=lambda start, stop, signal=signal: signal[:, start:stop],
                    metadata=metadata,
                    fingerprint=str(np.nansum(signal.astype(float) ** 2)),
                )
            )
        healthy, *faults = dict.fromkeys(recording.label for recording in recordings)
        return Dataset(tuple(recordings), (healthy, *sorted(faults)))

    return make


@pytest.fixture(scope="session")
def tones(make_dataset):
    """Three classes that differ in a tone under noise, one recording each."""
    rng = np.random.default_rng(0)
    time = np.arange(8000)
    return make_dataset(
        (label, np.sin(frequency * time) + rng.standard_normal(time.size), {})
        for label, frequency in [("normal", 0.3), ("ball", 1.1), ("outer", 2.2)]
    )
