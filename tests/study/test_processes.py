"""The command line in real processes: signals, devices, ranks and mistakes."""

import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

STUDY = (
    *("compare", "sim:classes=3,seconds=1,specimens=2", "--window", 64, "--sampler", "none,smote"),
    *("--counts", "60,5,4", "--steps", 400, "--seeds", 2, "--set", "baselines=none"),
)


def finish(process):
    out, err = process.communicate(timeout=300)
    assert process.returncode == 0, err
    return out, err


@pytest.fixture(scope="module")
def expected(start_jaxfd, tmp_path_factory):
    folder = tmp_path_factory.mktemp("uninterrupted")
    out, _ = finish(start_jaxfd(*STUDY, "--out", folder))
    assert str(folder / "report.html") in out
    return (folder / "results.csv").read_bytes()


def test_signals_cost_nothing_but_time(start_jaxfd, expected, tmp_path):
    def checkpoints():
        return {path for path in tmp_path.glob("runs/*/*.checkpoints/*") if path.name.isdigit()}

    for number in signal.SIGKILL, signal.SIGTERM, signal.SIGINT:
        before = checkpoints()
        process = start_jaxfd(*STUDY, "--out", tmp_path, "--set", "checkpoint_seconds=0")
        while checkpoints() <= before and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(number)
        _, err = process.communicate(timeout=300)
        assert process.returncode == (-number if number == signal.SIGKILL else 128 + number)
        assert "Traceback" not in err
    assert checkpoints()
    out, _ = finish(start_jaxfd("report", tmp_path))
    assert "report.html" in out
    finish(start_jaxfd(*STUDY, "--out", tmp_path))
    assert (tmp_path / "results.csv").read_bytes() == expected


def test_four_devices_write_the_same_results(start_jaxfd, expected, tmp_path):
    finish(start_jaxfd(*STUDY, "--out", tmp_path, env={"JAX_NUM_CPU_DEVICES": "4"}))
    assert (tmp_path / "results.csv").read_bytes() == expected


def test_two_ranks_share_the_work_and_write_the_same_results(start_jaxfd, expected, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    slurm = {
        "SLURM_JOB_ID": "1",
        "SLURM_STEP_NODELIST": "127.0.0.1",
        "SLURM_NTASKS": "2",
        "SLURM_STEP_NUM_TASKS": "2",
        "JAX_COORDINATOR_ADDRESS": address,
        "JAX_COORDINATOR_BIND_ADDRESS": address,
    }
    options = "--out", tmp_path, "--set", "checkpoint_seconds=0.05"
    ranks = [
        start_jaxfd(*STUDY, *options, env=slurm | {"SLURM_PROCID": rank, "SLURM_LOCALID": rank})
        for rank in "01"
    ]
    assert all("To do: 2 runs" in finish(rank)[1] for rank in ranks)
    assert (tmp_path / "results.csv").read_bytes() == expected


def test_a_truncated_compilation_is_replaced(start_jaxfd, expected, tmp_path):
    cache = Path(os.environ["JAX_COMPILATION_CACHE_DIR"])
    entries = list(cache.glob("jit__tabulate-*-cache"))
    assert entries
    for entry in entries:
        entry.write_bytes(b"part")
    _, err = finish(start_jaxfd(*STUDY, "--out", tmp_path))
    assert "Warning" not in err
    assert all(entry.read_bytes() != b"part" for entry in entries if entry.exists())
    assert (tmp_path / "results.csv").read_bytes() == expected


@pytest.mark.parametrize(
    ("options", "env", "message"),
    [
        (("--model", "cnn2d"), {}, "CNN2D takes"),
        (("--shard", "4/3"), {}, "--shard"),
        (("--against", "nobody"), {}, "nobody"),
        (("--set", "sampler.k=0"), {}, "k must be"),
        ((), {"SLURM_JOB_GPUS": "0", "CUDA_VISIBLE_DEVICES": "-1", "JAX_PLATFORMS": ""}, "GPU"),
    ],
)
def test_a_mistake_is_one_message_and_status_2(start_jaxfd, tmp_path, options, env, message):
    process = start_jaxfd(*STUDY, *options, "--out", tmp_path / "out", env=env)
    out, err = process.communicate(timeout=300)
    assert (process.returncode, out) == (2, "")
    assert message in err.splitlines()[-1]
    assert not (tmp_path / "out").exists()


def test_help_imports_nothing_heavy():
    code = "import sys, jaxfd.cli; print({'jax', 'numpy', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
