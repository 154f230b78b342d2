"""Read arrays, lists and pandas objects, and give results back in the same kind of container."""

from typing import Any

import numpy as np
from imblearn.utils import check_target_type
from sklearn.utils.multiclass import check_classification_targets

from jaxfd.errors import InputError
from jaxfd.neighbors.inputs import refuse_sparse


def read_rows(X: Any, numeric: bool) -> np.ndarray:
    """X as a C-ordered array: of floats if `numeric`, else of whatever it holds."""
    refuse_sparse(X)
    rows = np.asarray(X)
    if rows.ndim < 2 or not rows.size:
        raise InputError(
            f"X must have rows and features, not the shape {rows.shape}. "
            "For a single feature, use X.reshape(-1, 1)."
        )
    if rows.dtype.kind == "c":
        raise InputError("Complex data not supported: give real and imaginary parts as features.")
    if not numeric:
        return np.ascontiguousarray(rows)
    try:
        if rows.dtype == object and hasattr(X, "iloc"):
            rows = X.to_numpy(float, na_value=np.nan)
        return np.ascontiguousarray(rows, np.float32 if rows.dtype == np.float32 else float)
    except (TypeError, ValueError) as error:
        raise InputError(f"X must be numeric, so encode its other columns ({error}).") from None


def read_labels(y: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """y as one label a row, the sorted classes, and each row's index among them."""
    refuse_sparse(y)
    labels = np.asarray(y)
    if labels.dtype == object and {isinstance(label, str) for label in labels.flat} == {
        True,
        False,
    }:
        raise InputError("y has missing labels, or mixes text with other labels.")
    if labels.ndim != 1 or not _plainly_classes(labels):
        check_classification_targets(labels)
        labels = check_target_type(labels)
    if labels.dtype == object:
        classes = np.array(sorted(set(labels)), object)
    else:
        classes = np.unique(labels, return_counts=True)[0]  # which sorts: quicker than hashing
    if (
        labels.dtype.kind == "i"
        and len(classes)
        and classes[0] == 0
        and classes[-1] == len(classes) - 1
    ):
        return labels, classes, labels.astype(int, copy=False)
    return labels, classes, np.searchsorted(classes, labels)


def _plainly_classes(labels: np.ndarray) -> bool:
    """Whether scikit-learn's slow inspection of the labels can be spared."""
    if labels.dtype.kind == "f":
        return bool(np.isfinite(labels).all() and (labels == labels.round()).all())
    return labels.dtype.kind in "iubU" or all(isinstance(label, str) for label in labels[:1])


def select(original: Any, indices: np.ndarray) -> Any:
    """The rows of `original` at `indices`, with its columns, types and name."""
    if hasattr(original, "iloc"):
        return original.take(indices).reset_index(drop=True)
    chosen = np.asarray(original).take(indices, axis=0)
    return chosen.tolist() if isinstance(original, list) else chosen


def like(original: Any, rows: np.ndarray) -> Any:
    """`rows` in the kind of container that `original` is. Whole-number columns become floats."""
    if not hasattr(original, "iloc"):
        return rows.tolist() if isinstance(original, list) else rows
    frame = type(original)(rows, columns=original.columns, copy=False)
    floats = {name: dtype for name, dtype in original.dtypes.items() if dtype.kind == "f"}
    other = {name: dtype for name, dtype in floats.items() if dtype != rows.dtype}
    return frame.astype(other) if other else frame
