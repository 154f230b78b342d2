"""The adapters against imbalanced-learn, and against what its users have reported."""

from collections import Counter

import imblearn.over_sampling as peers
import jax
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from imblearn.pipeline import make_pipeline
from imblearn.utils import estimator_checks
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_info, threadpool_limits

import jaxfd.sklearn as ours
from jaxfd.sklearn import ADASYN, KDEADASYN, SMOTE, BorderlineSMOTE, RandomOverSampler

ADAPTERS = [getattr(ours, name)(random_state=0) for name in ours.__all__]
ADAPTERS += [
    BorderlineSMOTE(kind="borderline-2", random_state=0),
    RandomOverSampler(shrinkage=1.0, random_state=0),
]
every_adapter = pytest.mark.parametrize("adapter", ADAPTERS, ids=str)
X, Y = make_classification(
    600, 4, n_redundant=0, n_classes=3, n_clusters_per_class=1, weights=[0.7, 0.2], random_state=0
)


@estimator_checks.parametrize_with_checks(ADAPTERS)
def test_imbalanced_learns_own_checks(estimator, check):
    check(estimator)


@every_adapter
def test_parameters_and_column_names_are_validated(adapter):
    estimator_checks.check_param_validation(type(adapter).__name__, adapter)
    estimator_checks.check_dataframe_column_names_consistency(type(adapter).__name__, adapter)


@pytest.mark.parametrize("name", ["SMOTE", "ADASYN", "BorderlineSMOTE", "RandomOverSampler"])
def test_parameters_are_imbalanced_learns(name):
    assert getattr(ours, name)().get_params() == getattr(peers, name)().get_params()


@every_adapter
def test_in_a_pipeline_under_grid_search(adapter):
    pipeline = make_pipeline(adapter, LogisticRegression())
    key = f"{pipeline.steps[0][0]}__sampling_strategy"
    search = GridSearchCV(pipeline, {key: ["minority", "auto"]}, cv=2, error_score="raise")
    assert search.fit(X, Y).best_score_ > 0.8


@pytest.mark.parametrize(
    "strategy",
    [
        "auto",
        "all",
        "minority",
        "not minority",
        "not majority",
        {"c": 99},
        lambda y: {"b": len(y)},
        0.8,
    ],
)
def test_every_strategy_gives_imbalanced_learns_counts(strategy):
    y = np.array(list("abb" if strategy == 0.8 else "abc"))[Y]
    mine, theirs = SMOTE(sampling_strategy=strategy), peers.SMOTE(sampling_strategy=strategy)
    assert Counter(mine.fit_resample(X, y)[1]) == Counter(theirs.fit_resample(X, y)[1])
    assert mine.sampling_strategy_ == theirs.sampling_strategy_


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("SMOTE", {}),
        ("SMOTE", {"k_neighbors": NearestNeighbors(n_neighbors=3, metric="cosine")}),
        ("ADASYN", {}),
        ("BorderlineSMOTE", {}),
        ("BorderlineSMOTE", {"kind": "borderline-2"}),
        ("RandomOverSampler", {"shrinkage": 1.5}),
    ],
)
def test_new_rows_match_imbalanced_learns_in_distribution(name, options):
    def summaries(module):
        state = np.random.RandomState(0)
        sampler = getattr(module, name)(sampling_strategy={1: 8000}, random_state=state, **options)
        new = sampler.fit_resample(X, Y)[0][len(X) :]
        return [*new.T, cdist(new, X[Y == 1]).min(axis=1)]

    for mine, theirs in zip(summaries(ours), summaries(peers), strict=True):
        assert stats.ks_2samp(mine, theirs).pvalue > 0.005


def test_the_rows_in_danger_are_imbalanced_learns():
    mine, theirs = BorderlineSMOTE(), peers.BorderlineSMOTE()
    mine.fit_resample(X, Y), theirs.fit_resample(X, Y)
    assert len(theirs.in_danger_indices) == 2
    np.testing.assert_equal(mine.in_danger_indices, theirs.in_danger_indices)


@every_adapter
def test_float64_rows_are_kept_exactly_and_a_seed_repeats(adapter):
    far = X + 1e9
    rows, labels = clone(adapter).fit_resample(far, Y)
    np.testing.assert_array_equal(rows[: len(X)], far)
    np.testing.assert_array_equal(rows, clone(adapter).fit_resample(far, Y)[0])
    assert abs(rows[len(X) :] - 1e9).max() < 10
    assert len(set(Counter(labels).values())) == 1


@every_adapter
@pytest.mark.parametrize("minority", [1, 2, 5, 20])
def test_tiny_and_nearly_balanced_classes_get_exactly_their_target(adapter, minority):
    y = np.repeat([0, 1], [21, minority])
    sampler = clone(adapter)
    rows, labels = sampler.fit_resample(X[: len(y)], y)
    assert np.bincount(labels).tolist() == [21, 21]
    assert np.isfinite(rows).all()
    assert sampler.diagnostics_.single[1] == (minority == 1)


@pytest.mark.parametrize("sampler", [ADASYN(), KDEADASYN(), BorderlineSMOTE()], ids=str)
def test_a_class_with_no_foreign_neighbour_grows_evenly_and_is_flagged(sampler):
    y = np.repeat([0, 1], [60, 30])
    sampler.fit_resample(X[:90] + 100 * y[:, None], y)
    assert sorted(sampler.parents_[90:]) == list(range(60, 90))
    assert sampler.diagnostics_.uniform.tolist() == [False, True]


def test_uint8_images_neither_wrap_nor_truncate_and_name_their_parents():
    images = np.random.default_rng(0).integers(256, size=(50, 4, 4, 3), dtype=np.uint8)
    sampler = SMOTE(random_state=0)
    new = sampler.fit_resample(images, np.arange(50) < 10)[0][50:]
    parents, partners = (
        images[i[50:]].astype(float) for i in (sampler.parents_, sampler.partners_)
    )
    fractions = abs(new - parents).sum(axis=(1, 2, 3)) / abs(partners - parents).sum(axis=(1, 2, 3))
    np.testing.assert_allclose(new, parents + fractions.reshape(-1, 1, 1, 1) * (partners - parents))
    assert ((fractions > 0) & (fractions < 1)).all()


def test_frames_keep_their_columns_and_label_types_but_whole_numbers_become_floats():
    frame = pd.DataFrame({"a": X[:, 0].astype("float32"), "b": (9 * X[:, 1]).astype(int)})
    y = pd.Series(np.array(["ok", "worn", "bent"])[Y], dtype="category", name="state")
    frame.index = y.index = np.arange(len(y))[::-1]
    rows, labels = SMOTE().fit_resample(frame.astype({"b": "Int64"}), y)
    assert rows.dtypes.to_dict() == {"a": np.float32, "b": np.float64}
    assert (rows["b"] % 1).any()
    assert (labels.dtype, labels.name) == (y.dtype, "state")
    assert rows.index.equals(labels.index)
    mixed = frame.assign(text=y.astype(str))
    copies, labels = RandomOverSampler().fit_resample(mixed, y)
    assert copies.dtypes.equals(mixed.dtypes)
    assert copies["text"].tolist() == labels.tolist()


@pytest.mark.parametrize("bandwidth", [0.3, "scott", "silverman", "cv"])
def test_kernel_noise_follows_each_columns_units(bandwidth):
    table = X * [1e-6, 1, 1e6, 0] + 0.1
    sampler = KDEADASYN(bandwidth=bandwidth, sampling_strategy={1: 5000}, random_state=0)
    noise = (sampler.fit_resample(table, Y)[0] - table[sampler.parents_])[len(X) :]
    relative = noise[:, :3].std(axis=0) / table[Y == 1, :3].std(axis=0)
    np.testing.assert_allclose(relative, relative.mean(), rtol=0.05)
    assert 0.2 < relative.mean() < 0.8
    assert not noise[:, 3].any()


def test_new_shapes_compile_nothing(caplog):
    with jax.log_compiles():
        for adapter, n in zip(ADAPTERS, range(500, 600), strict=False):
            clone(adapter).fit_resample(X[:n], Y[:n])
        assert not caplog.records
        jax.jit(lambda x: x + 1)(0)
        assert caplog.records


@pytest.mark.parametrize("sampler", [ADASYN(random_state=0), KDEADASYN(random_state=0)], ids=str)
def test_the_number_of_threads_changes_nothing_and_is_left_as_it_was(sampler):
    rng, before = np.random.default_rng(0), threadpool_info()
    rows, y = rng.standard_normal((9000, 64)), rng.random(9000) < 0.2
    result = sampler.fit_resample(rows, y)[0]
    assert threadpool_info() == before
    with threadpool_limits(1):
        np.testing.assert_array_equal(sampler.fit_resample(rows, y)[0], result)


@every_adapter
@pytest.mark.parametrize(
    ("rows", "labels", "strategy", "cause"),
    [
        (np.where(X > 2, np.nan, X), Y, "auto", "NaN"),
        (np.where(X > 2, np.inf, X), Y, "auto", "infinity"),
        (X, Y * 0, "auto", "1 class"),
        (X, Y[1:], "auto", "lengths"),
        (scipy.sparse.csr_array(X), Y, "auto", "Sparse"),
        (X, Y, {0: 10}, "greater or equal to the original"),
        (X[:, 0], Y, "auto", "reshape"),
        (X, np.array(["a", "b", None])[Y], "auto", "missing labels"),
    ],
)
def test_bad_input_is_named(adapter, rows, labels, strategy, cause):
    with pytest.raises(ValueError, match=cause):
        clone(adapter).set_params(sampling_strategy=strategy).fit_resample(rows, labels)
