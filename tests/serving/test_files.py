import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from jaxfd import InputError, serving

RECIPES = {
    "default": {},
    "kams": {"steps": 3, "window": 256},
    "tffo": {"steps": 3, "window": 256, "features": {"height": 32, "hop": 8}},
}
WITHOUT_JAXFD = """
import sys, jax, numpy
function = jax.export.deserialize(bytearray(open("model.hlo", "rb").read()))
numpy.save("probabilities.npy", function.call(numpy.load("input.npy")))
assert "jaxfd" not in sys.modules
"""


def rewritten(source, target, name, content):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for member in old.namelist():
            new.writestr(member, content if member == name else old.read(member))
    return target


@pytest.mark.parametrize("recipe", RECIPES)
def test_every_recipe_is_saved_monitored_and_exported(recipe, folder, unseen, tmp_path):
    model, signal = (
        serving.train(folder, recipe=recipe, **RECIPES[recipe]),
        unseen["Inner"][:, :4096],
    )
    serving.save_model(model, tmp_path / "model")
    loaded, verdict = serving.load_model(tmp_path / "model"), serving.predict(model, signal)
    assert serving.predict(loaded, signal) == verdict
    assert loaded.estimate == model.estimate
    monitored = serving.monitor(loaded, np.array_split(signal, 3, axis=1))
    assert [r["confidence"] for r in monitored] == [w["confidence"] for w in verdict.windows]

    # A blend of two classes, whose probabilities are far from 0 and 1.
    windows = np.stack(np.split(0.5 * signal + unseen["Normal"][:, :4096], 4, 1))[
        ..., : model.window
    ]
    batched = recipe != "kams"
    notes = serving.export(loaded, tmp_path / "model.hlo", batched=batched)
    np.save(tmp_path / "input.npy", windows if batched else windows[0])
    subprocess.run([sys.executable, "-c", WITHOUT_JAXFD], cwd=tmp_path, check=True)
    exported = np.atleast_2d(np.load(tmp_path / "probabilities.npy"))
    np.testing.assert_allclose(exported, model.probabilities(windows)[: len(exported)], atol=1e-3)
    assert json.loads(notes.read_text())["labels"] == list(model.labels)


def test_a_model_of_format_1_opens():
    model = serving.load_model(Path(__file__).with_name("format_1.model"))
    time, rng = np.arange(4000), np.random.default_rng(1)
    verdict = serving.predict(model, np.sin(1.1 * time) + rng.standard_normal(4000))
    assert (verdict.label, verdict.status) == ("ball", "fault")


def test_a_later_format_is_refused(model_file, tmp_path):
    later = rewritten(model_file, tmp_path / "later", "model.json", '{"format": 99}')
    with pytest.raises(InputError, match="format 99"):
        serving.load_model(later)


def test_a_pickle_is_never_loaded(model_file, tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "sprung",)

    np.save(content := io.BytesIO(), np.array([Trap()]))
    trapped = rewritten(model_file, tmp_path / "trap", "params/centre.npy", content.getvalue())
    with pytest.raises(InputError, match="damaged"):
        serving.load_model(trapped)
    assert not (tmp_path / "sprung").exists()


def test_other_weights_are_noticed(model, model_file, tmp_path):
    np.save(content := io.BytesIO(), -np.asarray(model.params.directions))
    other = rewritten(model_file, tmp_path / "other", "params/directions.npy", content.getvalue())
    with pytest.raises(InputError, match="no longer computes"):
        serving.load_model(other)


@pytest.mark.parametrize("share", [0, 0.5, 0.999])
def test_a_truncated_model_gets_one_message(model_file, tmp_path, share):
    content = model_file.read_bytes()
    (tmp_path / "cut").write_bytes(content[: int(share * len(content))])
    with pytest.raises(InputError, match="cut is not a jaxfd model"):
        serving.load_model(tmp_path / "cut")


def test_an_export_replaces_nothing_unasked(invoke, model_file, tmp_path):
    invoke("export", model_file, tmp_path / "model.mlir")
    assert "stablehlo." in (tmp_path / "model.mlir").read_text()
    with pytest.raises(InputError, match="--force"):
        invoke("export", model_file, tmp_path / "model.mlir")
    with pytest.raises(InputError, match="the model itself"):
        invoke("export", model_file, model_file, "--force")
