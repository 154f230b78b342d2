import numpy as np
import pytest
from scipy.io import savemat

from jaxfd.study import load_config, override, quick, run_study
from jaxfd.study.config import studies
from jaxfd.study.design import design

DATA = "sim:classes=3,seconds=1,specimens=2,rpm=1500+1800"


def tiny(name):
    """Two steps on short windows, with the last case and the last value of every axis."""
    config = quick(load_config(name))
    config = override(config, {"data": DATA, "seeds": 1, "window": 256, "baselines": []})
    entries = design(config).manifest.entries
    assert len({entry.id for entry in entries}) > 1

    config["cases"] = config.get("cases", [{}])[-1:]
    for keys in config, *config["cases"]:
        keys |= {k: v[-1] for k, v in keys.items() if isinstance(v, list) and v and k != "cases"}
    if config.get("recipe") != "tffo":
        config = {k: v for k, v in config.items() if not k.startswith("features.")}
    generator = {"sampler.steps": 2} if config.get("sampler") in ("gan", "lstm") else {}
    return override(config, {"steps": 2} | generator)


@pytest.mark.parametrize("name", studies())
def test_every_study_runs(name, tmp_path):
    rows = run_study(tiny(name), tmp_path).rows()
    assert rows
    assert all(0 <= row["accuracy"] <= 1 for row in rows)


@pytest.fixture(scope="module")
def paderborn(tmp_path_factory):
    """Noise in the layout of the Paderborn data, long enough for set A."""
    folder, rng = tmp_path_factory.mktemp("paderborn"), np.random.default_rng(0)
    for code in "K001", "K002", "KA03", "KA05", "KA07", "KI01", "KI03":
        (folder / code).mkdir()
        for run in 1, 2:
            name = f"N15_M07_F10_{code}_{run}"
            signal = rng.standard_normal((1, 270_000 if code == "K001" else 60_000))
            channels = np.array(
                [("force", signal[:, :99]), ("vibration_1", signal)], [("Name", "O"), ("Data", "O")]
            )
            savemat(folder / code / f"{name}.mat", {name: {"Y": channels}})
    return f"paderborn:{folder}"


def test_published_figures_stand_only_beside_the_papers_own_data_and_protocol(paderborn):
    def published(**changes):
        config = override(load_config("kams_samplers_a_to_d"), {"seeds": 1} | changes)
        entries = design(config).manifest.entries
        return {(e.task["set"], e.method["sampler"]): e.published for e in entries if e.published}

    own = published(data=paderborn, split="window")
    assert len(own) == 16
    assert own["A", "kde_adasyn"] == {"accuracy": pytest.approx(0.9038)}
    assert own["D", "gan"] == {"accuracy": pytest.approx(0.9883)}
    assert not published(data=paderborn)
    assert not published(data=paderborn, split="window", steps=400)
    assert not published(split="window")


def test_a_study_tells_the_papers_counts_and_those_it_uses():
    notes = design(override(load_config("tffo_noise"), {"data": DATA, "seeds": 1})).manifest.notes
    assert any(
        "the paper has 500,50,50,50,50,50,50,50" in note and "uses" in note for note in notes
    )
