import csv
import errno
import logging
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import flax.linen as nn
import numpy as np
import pytest

from jaxfd.errors import InputError
from jaxfd.report import write_report
from jaxfd.study import Folder, load_config, run_study, runner
from jaxfd.training.checkpoints import Checkpoints

TRACES = []


class Small(nn.Module):
    classes: int
    width: int = 8

    @nn.compact
    def __call__(self, x, train=False):
        hidden = nn.relu(nn.Dense(self.width)(x.ravel()))
        return nn.Dense(self.classes)(nn.Dropout(0.2, deterministic=not train)(hidden))


class Counted(Small):
    def __call__(self, x, train=False):
        TRACES.append(train)
        return super().__call__(x, train)


@pytest.fixture(scope="module")
def config(tones):
    return {
        "data": tones,
        "window": 64,
        "model": Small,
        "sampler": ["none", "smote"],
        "counts": "60,5,4",
        "steps": 40,
        "seeds": 3,
        "baselines": [],
    }


@pytest.fixture(scope="module")
def finished(config, tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    run_study(config, folder)
    return folder


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "moved")


@pytest.fixture
def trained(monkeypatch):
    """The seeds of the runs that are trained from here on."""
    seeds, fit = [], runner.fit

    def spy(jobs, **options):
        seeds.extend(job.seed for job in jobs)
        return fit(jobs, **options)

    monkeypatch.setattr(runner, "fit", spy)
    return seeds


def table(folder):
    return (folder / "results.csv").read_text()


def test_results_have_the_documented_shape_and_the_model_learns(finished):
    rows = list(csv.DictReader(table(finished).splitlines()))
    assert [(row["sampler"], row["seed"]) for row in rows] == [
        (sampler, seed) for sampler in ("none", "smote") for seed in "012"
    ]
    assert ",".join(rows[0]).endswith(
        "split,seed,steps,accuracy,precision,recall,f1,false_alarm_rate,missed_fault_rate,status"
    )
    assert {(row["split"], row["steps"], row["status"]) for row in rows} == {("time", "40", "ok")}
    assert np.mean([float(row["accuracy"]) for row in rows]) > 0.7  # chance is a third


def test_seeds_samplers_imbalance_and_noise_share_one_trace(config, tmp_path):
    axes = {"counts": ["60,5,4", "60,30,20"], "snr": [None, 0], "learning_rate": [0.01, 0.02]}
    run_study(config | axes | {"model": Counted, "seeds": 2, "steps": 2}, tmp_path)
    assert TRACES.count(True) == 1


def test_a_moved_study_grows_by_its_new_runs_alone(config, finished, copy, trained):
    run_study(config, copy)
    assert trained == []
    run_study(config | {"seeds": 4, "sampler": ["none", "smote", "crops"]}, copy)
    assert sorted(trained) == [0, 1, 2, 3, 3, 3]
    assert set(table(finished).splitlines()) < set(table(copy).splitlines())


def test_a_changed_setting_is_named_and_only_its_runs_are_redone(config, copy, trained, caplog):
    run_study(config | {"sampler.k": 2}, copy)
    assert "sampler.k was 5 and is now 2" in caplog.text
    assert sorted(trained) == [0, 1, 2]


def test_changed_data_is_never_mixed_with_old_results(config, tones, copy, trained, caplog):
    first, *rest = tones.recordings
    other = replace(tones, recordings=(replace(first, fingerprint="edited"), *rest))
    run_study(config | {"data": other}, copy)
    assert "the data changed" in caplog.text
    assert len(trained) == 6


OWN_SAMPLER = """
import numpy as np

def jitter(rng, shape):
    return {scale} * rng.standard_normal(shape)  # {comment}

def mine(rng, rows, labels, wanted):
    faults = np.flatnonzero(labels > 0)
    return rows[faults] + jitter(rng, rows[faults].shape), labels[faults]

def get_config():
    return dict(sampler=["none", mine])
"""


def test_an_edit_to_a_users_code_redoes_its_runs(config, copy, tmp_path, trained, caplog):
    def runs_after(name, scale, comment):
        trained.clear()
        (tmp_path / name).write_text(OWN_SAMPLER.format(scale=scale, comment=comment))
        run_study(config | load_config(tmp_path / name), copy)
        return len(trained)

    assert runs_after("a.py", 0.1, "first") == 3
    assert runs_after("b.py", 0.1, "only the comment and the file's name differ") == 0
    assert runs_after("b.py", 0.25, "a helper is edited") == 3
    assert "the code of the sampler mine changed" in caplog.text


def test_a_diverging_seed_is_reported_and_stops_no_other(config, tmp_path):
    results = run_study(config | {"sampler": "none", "learning_rate": [1e30, 0.02]}, tmp_path)
    statuses = [(row["status"][:6], row["accuracy"] is None) for row in results.rows()]
    assert statuses == [("failed", True)] * 3 + [("ok", False)] * 3


def test_shards_add_up_to_the_whole_and_name_the_missing(config, finished, tmp_path):
    assert run_study(config, tmp_path, shard=(1, 3)).missing_shards() == [0, 2]
    assert run_study(config, tmp_path, shard=(2, 3)).missing_shards() == [0]
    run_study(config, tmp_path, shard=(0, 3))
    assert table(tmp_path) == table(finished)


def test_two_runners_on_one_folder_do_each_run_once(config, finished, tmp_path, trained):
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: run_study(config, tmp_path), range(2)))
    assert len(trained) == 6
    assert table(tmp_path) == table(finished)


def test_a_full_disk_costs_only_the_work_since_the_last_checkpoint(config, tmp_path, monkeypatch):
    config = config | {"sampler": "smote", "seeds": 1, "keep": "best", "steps": 8}
    whole = run_study(config, tmp_path / "whole")
    saved, save = [], Checkpoints.save

    def save_until_full(self, step, tree):
        saved.append(step)
        if len(saved) == 4:
            raise OSError(errno.ENOSPC, "No space left on device")
        save(self, step, tree)

    monkeypatch.setattr(Checkpoints, "save", save_until_full)
    with pytest.raises(OSError, match="No space"):
        run_study(config | {"checkpoint_seconds": 0}, tmp_path / "full")
    resumed = run_study(config | {"checkpoint_seconds": 0}, tmp_path / "full")
    assert saved == [1, 2, 3, 4, 4, 5, 6, 7]
    ((before,),), ((after,),) = whole.runs.values(), resumed.runs.values()
    assert replace(after, seconds={}) == replace(before, seconds={})
    assert not list((tmp_path / "full").rglob("*.checkpoints"))


def test_a_damaged_result_is_computed_again(config, finished, copy, trained):
    next(copy.glob("runs/*/1.json")).write_text('{"seed": 1, "sp')
    run_study(config, copy)
    assert (trained, table(copy)) == ([1], table(finished))


def test_the_vmapped_path_agrees_with_the_sequential_one(config, tmp_path):
    config = config | {"seeds": 10, "keep": "best"}
    means = [
        np.mean(
            [row["accuracy"] for row in run_study(config | {"vmap": v}, tmp_path / str(v)).rows()]
        )
        for v in (False, True)
    ]
    assert means[1] == pytest.approx(means[0], abs=0.01)


def test_baselines_are_fitted_but_kept_out_of_the_results(config, finished, copy):
    results = run_study(config | {"baselines": None, "vmap": True}, copy)
    assert table(copy) == table(finished)
    linear = [row for row in results.rows(baselines=True) if row["recipe"] == "linear"]
    assert len(linear) == 3
    assert min(row["accuracy"] for row in linear) > 0.8


def test_the_cap_and_the_cost_are_announced(config, tmp_path, caplog):
    caplog.set_level(logging.INFO, "jaxfd")
    run_study(config | {"counts": "ball=5,outer=4", "max_windows": 60, "seeds": 1}, tmp_path)
    assert "normal is capped at 60 training windows" in caplog.text
    assert "2 runs (2,560 training examples)" in caplog.text


def test_other_peoples_files_and_newer_formats_are_left_alone(config, copy, tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(InputError, match="not a study's"):
        run_study(config, tmp_path)
    manifest = copy / "study.json"
    manifest.write_text(manifest.read_text().replace('"format": 1', '"format": 99'))
    with pytest.raises(InputError, match="format 99"):
        Folder(copy).results()


def test_a_folder_of_format_1_opens_whole(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format_1.zip"), tmp_path)
    saved = (tmp_path / "results.csv").read_bytes()
    (tmp_path / "results.csv").unlink()
    assert "over 2 seeds" in write_report(tmp_path).replace("\n", " ")
    assert (tmp_path / "results.csv").read_bytes() == saved
