"""Read arrays, lists and pandas objects, and give results back in the same kind of container."""

from typing import Any

import numpy as np
from imblearn.utils import check_target_type
from sklearn.utils.multiclass import check_classification_targets

from jaxfd.arrays import refuse_sparse
from jaxfd.errors import InputError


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
    if labels.ndim == 1 and labels.dtype == object and set(map(type, labels)) == {str}:
        classes = np.array(sorted(set(labels)), object)
    else:
        if labels.ndim != 1 or labels.dtype.kind not in "iubU":  # these need no slow inspection
            labels = _inspected(labels)
        classes = np.unique(labels, return_counts=True)[0]  # sorting beats NumPy's hashing here
    if labels.dtype.kind == "i" and classes[0] == 0 and classes[-1] == len(classes) - 1:
        return labels, classes, labels.astype(int, copy=False)
    return labels, classes, np.searchsorted(classes, labels)


def _inspected(labels: np.ndarray) -> np.ndarray:
    try:
        check_classification_targets(labels)
        return check_target_type(labels)
    except TypeError:
        raise InputError("y has missing labels, or labels of several types.") from None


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
