import jax
import numpy as np
import pytest
from sklearn import metrics as reference
from sklearn.utils.class_weight import compute_sample_weight

from jaxfd.metrics import confusion_matrix, scores


@pytest.mark.parametrize("seed", range(5))
def test_scores_are_scikit_learns_with_balanced_weights(seed):
    rng = np.random.default_rng(seed)
    labels = rng.choice(4, 300, p=[0.7, 0.15, 0.1, 0.05])
    predictions = np.where(rng.random(300) < 0.6, labels, rng.integers(3, size=300))
    confusion = confusion_matrix(labels, predictions, 4)
    np.testing.assert_array_equal(confusion, reference.confusion_matrix(labels, predictions))

    weights = compute_sample_weight("balanced", labels)
    expected = reference.precision_recall_fscore_support(
        labels, predictions, average="macro", sample_weight=weights, zero_division=0
    )
    got = scores(confusion)
    assert got.accuracy == pytest.approx(reference.balanced_accuracy_score(labels, predictions))
    np.testing.assert_allclose([got.precision, got.recall, got.f1], expected[:3], rtol=1e-5)
    assert got.false_alarm_rate == pytest.approx(np.mean(predictions[labels == 0] != 0))
    missed = [np.mean(predictions[labels == fault] == 0) for fault in (1, 2, 3)]
    assert got.missed_fault_rate == pytest.approx(np.mean(missed))


def test_padding_is_not_counted_under_jit_and_vmap():
    labels = np.array([[0, 1, -1], [1, 1, 0]])
    predictions = np.array([[0, 1, 0], [0, 1, 1]])
    accuracy = jax.jit(jax.vmap(lambda a, b: scores(confusion_matrix(a, b, 2)).accuracy))
    np.testing.assert_allclose(accuracy(labels, predictions), [1, 0.25])
