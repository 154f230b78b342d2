import json

import pytest
from ml_collections import ConfigDict

from jaxfd.errors import InputError
from jaxfd.study import RECIPES, make_setting, override
from jaxfd.study.counts import fit_counts
from jaxfd.study.design import design

LABELS = "normal", "ball", "outer"


def asked(config):
    return [entry for entry in design(config).manifest.entries if not entry.baseline]


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_setting_comes_back_from_its_description(recipe):
    setting = make_setting({"recipe": recipe, "counts": "ball=3", "snr": 2}, LABELS)
    assert make_setting(json.loads(json.dumps(setting.describe())), LABELS) == setting


def test_lists_are_axes_and_options_reach_only_the_parts_that_have_them(tones):
    sampler = {"name": ["none", "smote"], "k": [3, 5]}
    config = ConfigDict({"window": 64, "sampler": sampler, "counts": ["20,5,5", (20, 9, 9)]})
    entries = asked(override(config, {"data": tones}))
    assert [(e.task["counts"], e.method["sampler"], e.method["sampler.k"]) for e in entries] == [
        (counts, *method)
        for counts in ("20,5,5", "20,9,9")
        for method in [("none", None), ("smote", 3), ("smote", 5)]
    ]


def test_a_change_wins_over_cases_and_over_the_other_unit_of_length(tones):
    config = {"data": tones, "window": 64, "epochs": 3, "cases": [{"snr": 0}, {"snr": 4}]}
    (entry,) = asked(override(config, {"snr": 2, "steps": 7}))
    assert (entry.setting["snr"], entry.setting["steps"], entry.setting["epochs"]) == (2, 7, None)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sampler": "smoet"}, "Unknown --sampler 'smoet'. Did you mean 'smote'"),
        ({"recipe": "x"}, "Unknown --recipe"),
        ({"windw": 3}, "Did you mean 'window'"),
        ({"sampler.kk": 3}, "Did you mean 'sampler.k'"),
        ({"sampler.k": 2.5}, "sampler.k is 2.5"),
        ({"window": 9000}, "has 8000 samples, fewer than one window"),
        ({"window": 4000}, "too little held-out signal"),
        ({"window": "big"}, "--window is 'big'"),
        ({"steps": 0}, "--steps is 0"),
        ({"snr": float("nan")}, "--snr is nan"),
        ({"seeds": 0}, "--seeds is 0"),
        ({"seeds": 10**7}, "the limit is"),
        ({"score_on": "train"}, "--score-on is 'train'"),
        ({"counts": "5,5"}, "has 2 numbers, but the data has 3 classes: normal, ball, outer"),
        ({"counts": "5,0,5"}, "gives 'ball' '0'"),
        ({"counts": "inner=5"}, "Unknown class in --counts"),
        ({"counts": "5,5,999"}, "999 windows of 'outer', but its training signal holds 184"),
        ({"split": "window", "window": [64, 128]}, "needs one --window"),
        ({"oversample_before_split": True}, "is a leak"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(tones, change, message):
    with pytest.raises(InputError, match=message):
        design({"data": tones, "window": 64} | change)


def test_fitted_counts_keep_the_imbalance_where_they_can():
    plenty = dict.fromkeys("habcde", 1000)
    assert [n for _, n in fit_counts((500, 15, 12, 9, 7, 5), plenty)] == [500, 15, 12, 9, 7, 5]
    assert [n for _, n in fit_counts((500, *[50] * 7), dict.fromkeys("hab", 100))] == [100, 10, 10]
    assert fit_counts((500, 50), {"h": 500, "a": 20}) == (("h", 500), ("a", 20))
