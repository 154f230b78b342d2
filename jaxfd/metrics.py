"""Scores that weight every class equally, so that plentiful healthy data cannot flatter them."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Int

from jaxfd.arrays import namespace


class Scores(NamedTuple):
    """Each from 0 to 1. Precision, recall and F1 are macro averages."""

    accuracy: Float[Array, ""]
    precision: Float[Array, ""]
    recall: Float[Array, ""]
    f1: Float[Array, ""]
    false_alarm_rate: Float[Array, ""]
    missed_fault_rate: Float[Array, ""]


def confusion_matrix(
    labels: Int[ArrayLike, " n"], predictions: Int[ArrayLike, " n"], classes: int
) -> Int[Array, "true predicted"]:
    """Count each pair of true and predicted class. A label of -1 is padding and is not counted."""
    counts = jnp.zeros((classes, classes), jnp.int32)
    return counts.at[labels, predictions].add(jnp.asarray(labels) >= 0)


def scores(confusion: Int[ArrayLike, "true predicted"]) -> Scores:
    """Score a confusion matrix as if every class had equally many examples. Class 0 is healthy.

    A false alarm is a healthy example called any fault; a missed fault is a faulty one called
    healthy. Classes without examples are left out of the averages.

    >>> float(scores(jnp.array([[90, 0], [5, 5]])).accuracy)
    0.75
    """
    xp = namespace(confusion)
    confusion = xp.asarray(confusion)
    support = confusion.sum(1)
    present = support > 0
    shares = _ratio(confusion, support[:, None])
    recall = xp.diagonal(shares)
    precision = _ratio(recall, shares.sum(0))
    f1 = _ratio(2 * precision * recall, precision + recall)
    return Scores(
        accuracy=recall.mean(where=present),
        precision=precision.mean(where=present),
        recall=recall.mean(where=present),
        f1=f1.mean(where=present),
        false_alarm_rate=shares[0, 1:].sum(),
        missed_fault_rate=shares[1:, 0].mean(where=present[1:]),
    )


def _ratio(part: Array, whole: Array) -> Array:
    return part / namespace(whole).where(whole > 0, whole, 1)
