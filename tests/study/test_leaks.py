"""Signal that training may not use is overwritten with NaN, which spoils whatever it reaches."""

from dataclasses import replace

import jax
import numpy as np
import pytest

from jaxfd.data import windows
from jaxfd.study import make_setting, runs
from jaxfd.study.draws import draw, split_for
from jaxfd.training.fitting import fit
from jaxfd.training.seeds import rng_for

SMALL = {"window": 64, "counts": "40,9,6", "steps": 4, "budget": (64, 32)}


def poisoned(dataset, allowed):
    recordings = []
    for number, recording in enumerate(dataset.recordings):
        signal = np.full((1, recording.samples), np.nan, np.float32)
        for span in (span for span in allowed if span.recording == number):
            signal[:, span.start : span.stop] = recording.read(span.start, span.stop)
        recordings.append(replace(recording, read=lambda a, b, signal=signal: signal[:, a:b]))
    return replace(dataset, recordings=tuple(recordings))


def trained(seed, dataset, setting):
    pipeline = setting.pipeline(dataset.rate, len(dataset.labels))
    run = runs.begin(seed, dataset, setting, pipeline, draw(seed, dataset, setting))
    (fitted,) = fit([run.job])
    table = jax.vmap(run.job.data.row)(np.flatnonzero(run.job.data.weights))
    checked = fitted.accuracies if run.draw.validation else []
    return np.concatenate([np.ravel(x) for x in (*jax.tree.leaves(fitted.params), table, checked)])


@pytest.mark.parametrize(
    "change",
    [
        {"sampler": "kde_adasyn", "snr": 0},
        {"sampler": "crops", "keep": "best"},
        {"sampler": "smote", "oversample": "features", "score_on": "validation"},
        {"recipe": "linear", "window": 128},
        {"recipe": "default"},
    ],
    ids=str,
)
def test_only_the_budget_reaches_training(tones, change):
    setting = make_setting(SMALL | change, tones.labels)
    train = split_for(1, tones, setting).train
    budget = windows.budget(rng_for(1, "budget"), tones, train, dict(setting.counts), 64, 32)
    assert [span.length for span in budget[1:]] == [64 + 8 * 32, 64 + 5 * 32]

    blind = poisoned(tones, budget)
    assert np.isnan(windows.read(blind, draw(1, tones, setting).test).rows).all()
    seen = trained(1, blind, setting)
    assert np.isfinite(seen).all()
    np.testing.assert_array_equal(seen, trained(1, tones, setting))


def test_on_request_test_windows_are_parents_but_not_rows(tones):
    leaky = {"sampler": "smote", "split": "window", "oversample_before_split": True}
    setting = make_setting(SMALL | leaky, tones.labels)
    drawn = draw(0, tones, setting)
    run = runs.begin(0, tones, setting, setting.pipeline(tones.rate, 3), drawn)
    is_test = np.isin(run.plan.parents, len(drawn.train) + np.arange(len(drawn.test)))
    used = np.asarray(run.job.data.weights) > 0
    assert (is_test & used & run.plan.synthetic).any()
    assert not (is_test & used & ~run.plan.synthetic).any()


def test_validation_scores_never_touch_the_test_block(tones):
    setting = make_setting(SMALL, tones.labels)
    test = split_for(0, tones, setting).test
    tuning = draw(0, tones, replace(setting, score_on="validation"))
    assert all(w.stop < test[w.recording].start for w in tuning.train + tuning.test)


def test_compared_settings_share_a_seeds_data_and_seeds_redraw_the_faults(tones):
    none, smote = (make_setting(SMALL | {"sampler": s}, tones.labels) for s in ("none", "smote"))
    assert draw(0, tones, none) == draw(0, tones, smote)
    assert draw(0, tones, none).train[-6:] != draw(1, tones, none).train[-6:]
