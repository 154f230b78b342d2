"""What rows must be for distances between them to mean something: dense and finite."""

from typing import Any

import jax
import numpy as np

from jaxfd.arrays import Array
from jaxfd.errors import InputError
from jaxfd.threads import in_blocks


def refuse_sparse(rows: Any) -> None:
    """Raise an InputError for a SciPy sparse matrix, without importing SciPy to find out."""
    if type(rows).__module__.startswith("scipy.sparse"):
        raise InputError("Sparse input is not supported: make it dense with .toarray().")


def refuse_non_finite(rows: Array) -> None:
    """Raise an InputError that names a row with NaN or infinity, unless the rows are traced."""
    if isinstance(rows, jax.core.Tracer) or rows.dtype.kind != "f" or not rows.size:
        return
    rows = np.asarray(rows)

    def inspect(part: slice) -> None:
        if not (finite := np.isfinite(rows[part])).all():
            row = part.start + np.argwhere(~finite)[0, 0]
            kind = "NaN" if np.isnan(rows[row]).any() else "infinity"
            raise InputError(f"Row {row} contains {kind}: drop or impute it first.")

    in_blocks(inspect, len(rows), 1 + 2**21 // rows[0].size)
