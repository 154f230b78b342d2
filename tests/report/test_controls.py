import pytest

from jaxfd.errors import InputError
from jaxfd.report.summary import summarize
from jaxfd.study.controls import controls

GRID = [
    {"sampler": "smote", "model": "cnn1d", "sampler.k": 3},
    {"sampler": "smote", "model": "cnn1d", "sampler.k": 5},
    {"sampler": "smote", "model": "resnet1d", "sampler.k": 5},
    {"sampler": "none", "model": "cnn1d"},
    {"recipe": "linear", "sampler": "none", "model": "linear"},
]


def chosen(study, settings, against=None, **manifest):
    manifest = study(*((keys, [0.5]) for keys in settings), **manifest).manifest
    return [manifest.entries.index(control) for control in controls(manifest, against)]


@pytest.mark.parametrize(
    ("against", "expected"),
    [(None, 3), ("smote", 0), ("sampler.k=5", 1), ("smote, resnet1d", 2), ("linear", 4)],
)
def test_a_control_is_named_by_any_of_its_values(study, against, expected):
    assert chosen(study, GRID, against) == [expected]


def test_every_name_in_the_report_names_its_own_setting(study):
    results = study(*((keys, [0.5]) for keys in GRID))
    outcomes = summarize(results)[0].outcomes
    assert [o.name for o in outcomes[2:4]] == [
        "smote + resnet1d (sampler.k=5)",
        "no oversampling + cnn1d",
    ]
    for outcome in outcomes:
        assert controls(results.manifest, outcome.name) == [outcome.entry]


def test_the_argument_wins_over_the_manifest_which_wins_over_the_default(study):
    manifest = study(*((keys, [0.5]) for keys in GRID), against="resnet1d").manifest
    assert controls(manifest) == [manifest.entries[2]]
    assert controls(manifest, "linear") == [manifest.entries[4]]


def test_a_baseline_is_never_the_control_by_default(study):
    assert chosen(study, [GRID[4], GRID[1], GRID[0]]) == [1]


def test_a_task_without_the_named_setting_keeps_its_own_control(study):
    noisy = [{"snr": 0, "sampler": "crops"}, {"snr": 0}]
    assert chosen(study, [{}, {"sampler": "smote"}, *noisy], "smote") == [1, 3]


@pytest.mark.parametrize("name", ["smot", "none,resnet1d", "sampler.k=4", ","])
def test_a_name_that_matches_nothing_is_refused(study, name):
    with pytest.raises(InputError, match=r"--against .*Choose from: smote \+ cnn1d"):
        chosen(study, GRID, name)
