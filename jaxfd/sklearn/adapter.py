"""`fit_resample` for any sampler: read the input, plan in NumPy, and build the rows."""

from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from imblearn.over_sampling.base import BaseOverSampler
from imblearn.utils import check_sampling_strategy
from sklearn.base import clone
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import validate_parameter_constraints
from sklearn.utils.validation import validate_data

from jaxfd import kde
from jaxfd.arrays import per_class
from jaxfd.errors import InputError
from jaxfd.neighbors import host
from jaxfd.samplers import Plan, Pool
from jaxfd.samplers.interpolation import Search
from jaxfd.sklearn.containers import like, read_labels, read_rows, select
from jaxfd.threads import in_blocks

BLOCK_BYTES = 2**18  # rows are built in blocks that stay in one core's cache


class Adapter(BaseOverSampler):
    """The part that all the adapters share.

    Attributes:
        sampling_strategy_: the number of new rows in each class.
        parents_, partners_: for each row returned, the rows of X that made it.
        diagnostics_: the plan's `Diagnostics`, with classes in the order of `classes_`.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Check the input and work out `sampling_strategy_`."""
        self._read(X, y)
        return self

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        """Return X and y, unchanged and in order, followed by the new rows and their labels."""
        rows, parents = self._fit_resample(X, y)
        flat = isinstance(y, np.ndarray) and y.shape[1:] == (1,)
        return self._contain(X, rows), select(y.ravel() if flat else y, parents)

    def _fit_resample(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        pool, wanted = self._read(X, y)
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31)
        rng = np.random.default_rng(seed)
        plan = self._plan(rng, pool, wanted, capacity=int(wanted.sum()))
        self.parents_, self.partners_ = plan.parents, plan.partners
        self.diagnostics_ = plan.diagnostics
        return self._build(rng, pool, plan), plan.parents

    @abstractmethod
    def _plan(self, *task: Any, capacity: int) -> Plan:
        """Call the sampler on `task`, its key, pool and wanted totals, with our options."""

    def _read(self, X: Any, y: Any) -> tuple[Pool, np.ndarray]:
        # As `_validate_params` does, without its slow inspection of the constructor.
        settings = {name: getattr(self, name) for name in self._parameter_constraints}
        validate_parameter_constraints(self._parameter_constraints, settings, type(self).__name__)
        rows = read_rows(X, numeric=self._needs_numbers())
        if y is None:
            raise InputError("Oversampling requires y to be passed, but the target y is None.")
        labels, self.classes_, codes = read_labels(y)
        if len(rows) != len(labels):
            raise InputError(
                f"X and y have inconsistent lengths: {len(rows)} rows and {len(labels)} labels."
            )
        if hasattr(X, "columns") or hasattr(self, "feature_names_in_"):
            validate_data(self, X, skip_check_array=True)
        self.n_features_in_ = rows.shape[1]
        classes, counts = self.classes_.tolist(), per_class(codes, len(self.classes_))
        if isinstance(self.sampling_strategy, str) and len(classes) > 1:
            self.sampling_strategy_ = _to_majority(self.sampling_strategy, classes, counts)
        else:
            strategy, kind = self.sampling_strategy, self._sampling_type
            self.sampling_strategy_ = check_sampling_strategy(strategy, labels, kind)
        extra = [int(self.sampling_strategy_.get(label, 0)) for label in classes]
        return Pool(rows, codes), counts + extra

    def _needs_numbers(self) -> bool:
        return True

    def _contain(self, X: Any, rows: np.ndarray) -> Any:
        return like(X, rows)

    def _build(self, rng: np.random.Generator, pool: Pool, plan: Plan) -> np.ndarray:
        return build(pool, plan, plan.row)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = False
        tags.input_tags.three_d_array = True
        return tags


def _to_majority(strategy: str, classes: list, counts: np.ndarray) -> dict:
    """The new rows that a named strategy asks for, from counts that we have already."""
    everyone, least = set(range(len(classes))), {int(counts.argmin())}
    named = {"all": everyone, "minority": least, "not minority": everyone - least}
    chosen = named.get(strategy, everyone - {int(counts.argmax())})
    return {classes[code]: int(counts.max() - counts[code]) for code in sorted(chosen)}


def build(pool: Pool, plan: Plan, row: Callable[[Pool, Any], np.ndarray]) -> np.ndarray:
    """The real rows as they are, and then `row` of each block of new ones, on every core."""
    real, rows = len(pool.rows), np.empty((len(plan.labels), *pool.rows.shape[1:]), pool.rows.dtype)
    step = 1 + BLOCK_BYTES // rows[0].nbytes

    def fill(part: slice) -> None:
        old = slice(part.start, min(part.stop, real))
        rows[old] = pool.rows[old]
        for start in range(max(part.start, real), part.stop, step):
            new = slice(start, min(start + step, part.stop))
            rows[new] = row(pool, new)

    in_blocks(fill, len(rows), max(16 * step, len(rows) // 32))
    return rows


def build_perturbed(
    rng: np.random.Generator, pool: Pool, plan: Plan, bandwidths: np.ndarray
) -> np.ndarray:
    """Copies of the parents, with noise of each class's bandwidths on the new ones."""
    seed = rng.integers(2**63)

    def row(pool: Pool, part: slice) -> np.ndarray:
        key = np.random.default_rng([seed, part.start])
        return kde.perturb(key, Plan.row(plan, pool, part), bandwidths[plan.labels[part]])

    return build(pool, plan, row)


def as_search(neighbors: Any) -> Search:
    """A number of neighbours as it is; a `NearestNeighbors` as a search with its own metric."""
    if isinstance(neighbors, Integral):
        return int(neighbors)

    def search(queries: np.ndarray, points: np.ndarray, k: int) -> tuple[None, np.ndarray]:
        finder = clone(neighbors).fit(points.reshape(len(points), -1))
        return None, finder.kneighbors(queries.reshape(len(queries), -1), k, return_distance=False)

    # As in imbalanced-learn, the object's count includes the row itself.
    return partial(host.within_groups, k=neighbors.n_neighbors - 1, find=search)
