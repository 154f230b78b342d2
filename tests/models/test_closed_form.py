import jax
import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from jaxfd.errors import InputError
from jaxfd.models.closed_form import Linear


def blobs(per_class, features, classes=3):
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(classes), per_class)
    rows = rng.normal(size=(classes, features))[labels] + rng.normal(size=(len(labels), features))
    return (rows * rng.uniform(0.1, 10, features) + 20).astype(np.float32), labels


def fitted_logits(model, rows, labels, weights, queries):
    @jax.jit
    def run(rows, labels, weights, queries):
        params = model.fit(rows, labels, weights)
        return jax.vmap(lambda row: model.logits(params, row))(queries)

    return np.asarray(run(rows, labels, weights, queries))


@pytest.mark.parametrize(("per_class", "features"), [(40, 8), (5, 200)])
def test_linear_matches_scikit_learn(per_class, features):
    rows, labels = blobs(per_class, features)
    ours = fitted_logits(Linear(3, 0.4), rows, labels, np.ones(len(rows)), rows)

    # With unit variance within classes, its shrinkage toward the identity is ours.
    means = np.stack([rows[labels == c].mean(0) for c in range(3)])
    scaled = rows / (rows - means[labels]).std(0, dtype=np.float64)
    peer = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.4).fit(scaled, labels)
    theirs = peer.decision_function(scaled)
    np.testing.assert_allclose(ours - ours[:, :1], theirs - theirs[:, :1], rtol=2e-3, atol=1e-2)


def test_padding_is_ignored_and_a_class_without_rows_is_never_chosen():
    rows, labels = blobs(5, 12)
    rows = rows.reshape(-1, 2, 6)
    plain = fitted_logits(Linear(3), rows, labels, np.ones(15), rows)
    padded = fitted_logits(
        Linear(4),
        np.concatenate([rows, np.full((3, 2, 6), 1e30, np.float32)]),
        np.r_[labels, -1, -1, 0],
        np.r_[np.ones(15), np.zeros(3)],
        rows,
    )
    np.testing.assert_allclose(padded[:, :3], plain, rtol=1e-3, atol=1e-3)
    assert (padded.argmax(1) == labels).all()


def test_one_row_a_class_and_a_constant_feature():
    rows, labels = blobs(1, 6)
    rows[:, 0] = 3
    logits = fitted_logits(Linear(3), rows, labels, np.ones(3), rows)
    assert np.isfinite(logits).all()
    assert (logits.argmax(1) == labels).all()


def test_no_shrinkage_is_refused():
    with pytest.raises(InputError, match="shrinkage"):
        Linear(3, 0.0)
