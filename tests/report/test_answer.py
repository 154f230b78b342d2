import numpy as np
import pytest

from jaxfd.report import caveats
from jaxfd.report.answer import answer
from jaxfd.report.summary import summarize

SMOTE, CROPS = {"sampler": "smote"}, {"sampler": "crops"}
LINEAR, LOUDNESS = {"recipe": "linear"}, {"recipe": "loudness"}
LOW, HIGH, MIXED = [0.5, 0.7, 0.9], [0.54, 0.75, 0.96], [0.7, 0.6, 0.86]
BEATS = "smote beats no oversampling by 5.0 points"


@pytest.mark.parametrize(
    ("settings", "headline"),
    [
        # The two intervals overlap almost wholly: only pairing shows the gain.
        ([({}, LOW), (SMOTE, HIGH)], BEATS),
        ([({}, LOW), (SMOTE, MIXED)], "No clear winner: smote is 2.0 points above no oversampling"),
        ([({}, HIGH), (SMOTE, LOW)], "no oversampling beats smote by 5.0 points"),
        ([({}, LOW), (SMOTE, LOW[::-1])], "no oversampling and smote tie at 70.0%"),
        (
            [({}, [0.5]), (SMOTE, [0.9])],
            "One seed only: smote is 40.0 points above no oversampling",
        ),
        ([(SMOTE, LOW)], "kams + smote scores 70.0%"),
        ([({}, [None, ...]), (LINEAR, LOW)], "No setting has a score yet"),
        ([({}, [*LOW, 0.6]), (SMOTE, [*HIGH, None])], f"{BEATS} (1 of the winner's seeds failed)"),
        ([({}, [*LOW, 0.6]), (SMOTE, [*HIGH, ...])], f"{BEATS} (unfinished study)"),
        (
            [({"split": "window"}, LOW), (SMOTE | {"split": "window"}, HIGH)],
            f"{BEATS} (leaky split)",
        ),
    ],
)
def test_the_headline(tasks_of, settings, headline):
    assert answer(tasks_of(*settings)).headline == headline


@pytest.mark.parametrize(
    ("baseline", "scores", "reservation"),
    [
        (LINEAR, [0.58, 0.79, 1.0], ", but the linear baseline does better"),
        (LINEAR, HIGH, ", but the linear baseline does as well"),
        (LINEAR, MIXED, ", but the linear baseline may do as well"),
        (LINEAR, LOW, ""),
        (LOUDNESS, [0.95] * 3, ", but loudness alone is enough"),
        (LOUDNESS, LOW, ""),
    ],
)
def test_a_baseline_that_holds_its_own_is_in_the_headline(tasks_of, baseline, scores, reservation):
    found = answer(tasks_of(({}, LOW), (SMOTE, HIGH), (baseline, scores)))
    assert found.headline == BEATS + reservation
    assert f"{100 * np.mean(scores):.1f}%" in found.findings[-1]


@pytest.mark.parametrize(("best", "verdict"), [([0.55, 0.75, 0.951], "still"), (HIGH, "no longer")])
def test_the_best_of_many_is_judged_by_a_wider_interval(tasks_of, best, verdict):
    rivals = [(CROPS | {"window": window}, LOW) for window in range(9)]
    found = answer(tasks_of(({}, LOW), (SMOTE, best), *rivals))
    assert (
        f"widened for 10 comparisons, its lead's interval {verdict} excludes" in found.findings[2]
    )


def test_a_rival_within_the_noise_is_named(tasks_of):
    found = answer(tasks_of(({}, LOW), (SMOTE, HIGH), (CROPS, MIXED)))
    assert "cannot tell it from crops" in found.findings[2]


def test_several_tasks_are_counted_and_not_pooled(tasks_of):
    scores = {0: (LOW, HIGH, LOW), 2: (LOW, MIXED, [1, 1, 1]), 4: (HIGH, LOW, LOW)}
    settings = [
        (keys | {"snr": snr}, seeds)
        for snr, row in scores.items()
        for keys, seeds in zip(({}, SMOTE, LINEAR), row, strict=True)
    ]
    headline, findings = answer(tasks_of(*settings))
    assert headline.startswith("smote has the highest accuracy in 2 of 3 tasks, but the linear")
    assert findings[0] == "smote scored from 70.0% (SNR 4 dB) to 75.0% (SNR 0 dB)."
    assert "above zero in 1 task, includes zero in 1 task and is below zero in 1" in findings[1]
    assert findings[-1].endswith("does as well in 1 task and does worse in 2 tasks.")


def test_a_leaky_split_has_no_say_beside_an_honest_one(tasks_of):
    leak = {"split": "window"}
    found = answer(tasks_of(({}, LOW), (SMOTE, HIGH), (leak, [1, 1, 1]), (SMOTE | leak, LOW)))
    assert found.headline == BEATS
    assert "is 100.0%, against 75.0% without the leak" in found.findings[-1]


def test_failed_seeds_missing_runs_and_shards_are_named(study):
    results = study(({}, [0.5, None, None, 0.7]), (SMOTE, [0.9, ..., 0.9, ...]), shards=4)
    tasks = summarize(results)
    failed, missing = caveats.warnings(results, tasks)
    assert "2 runs failed (the loss is not finite): seeds 1-2 of no oversampling" in failed
    assert "2 runs missing: seeds 1, 3 of smote. Run --shard 1/4 and 3/4" in missing
    assert tasks[0].control.accuracy.mean == 0.6


def test_a_clean_study_has_no_warning_and_precut_data_has_one(study):
    clean, precut = study(({}, LOW)), study(({}, LOW), precut=True)
    assert caveats.warnings(clean, summarize(clean)) == []
    assert "could not be checked" in caveats.warnings(precut, summarize(precut))[0]


def test_precut_windows_are_not_passed_off_as_other_recordings(study):
    results = study(({"split": "recording"}, LOW), precut=True)
    assert "tested on other windows" in caveats.scope(results, summarize(results))[0]


@pytest.mark.parametrize(
    ("ours", "baseline", "headline"),
    [
        (HIGH, LOW, "kams + smote beats linear baseline by 5.0 points"),
        (LOW, HIGH, "kams + smote scores 70.0%, but the linear baseline does better"),
    ],
)
def test_a_baseline_can_be_the_control(study, ours, baseline, headline):
    found = answer(summarize(study((SMOTE, ours), (LINEAR, baseline)), against="linear"))
    assert found.headline == headline
    assert sum("paired interval" in finding for finding in found.findings) == 1
