"""One small class for each sampler: imbalanced-learn's parameters, mapped to jaxfd's options."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import HasMethods, Interval, StrOptions

from jaxfd import kde, samplers
from jaxfd.errors import InputError
from jaxfd.samplers import Plan, Pool
from jaxfd.samplers.moments import moments
from jaxfd.sklearn.adapter import Adapter, as_search, build_perturbed
from jaxfd.sklearn.containers import like, select

_COUNT = Interval(Integral, 1, None, closed="left")
_AMOUNT = Interval(Real, 0, None, closed="left")
_NEIGHBORS = [_COUNT, HasMethods(["kneighbors", "kneighbors_graph"])]


class SMOTE(Adapter):
    """New rows on the segments between same-class neighbours: `jaxfd.samplers.smote`."""

    _parameter_constraints: ClassVar = {**Adapter._parameter_constraints, "k_neighbors": _NEIGHBORS}

    def __init__(
        self, *, sampling_strategy: Any = "auto", random_state: Any = None, k_neighbors: Any = 5
    ) -> None:
        super().__init__(sampling_strategy)
        self.random_state = random_state
        self.k_neighbors = k_neighbors

    def _plan(self, *task: Any, capacity: int) -> Plan:
        return samplers.smote(*task, capacity=capacity, k=as_search(self.k_neighbors))


class BorderlineSMOTE(Adapter):
    """SMOTE from the rows near other classes: `jaxfd.samplers.borderline1` and `borderline2`."""

    _parameter_constraints: ClassVar = {
        **SMOTE._parameter_constraints,
        "m_neighbors": _NEIGHBORS,
        "kind": [StrOptions({"borderline-1", "borderline-2"})],
    }

    def __init__(
        self,
        *,
        sampling_strategy: Any = "auto",
        random_state: Any = None,
        k_neighbors: Any = 5,
        m_neighbors: Any = 10,
        kind: str = "borderline-1",
    ) -> None:
        super().__init__(sampling_strategy)
        self.random_state = random_state
        self.k_neighbors = k_neighbors
        self.m_neighbors = m_neighbors
        self.kind = kind

    def _plan(self, *task: Any, capacity: int) -> Plan:
        sampler = samplers.borderline1 if self.kind == "borderline-1" else samplers.borderline2
        k, m = as_search(self.k_neighbors), as_search(self.m_neighbors)
        plan = sampler(*task, capacity=capacity, k=k, m=m)
        rows = np.flatnonzero(plan.diagnostics.shares)
        self.in_danger_indices = {
            self.classes_[code]: rows[plan.labels[rows] == code]
            for code in np.unique(plan.labels[rows])
            if not plan.diagnostics.uniform[code]
        }
        return plan


class ADASYN(Adapter):
    """SMOTE with more rows where other classes are near: `jaxfd.samplers.adasyn`."""

    _parameter_constraints: ClassVar = {**Adapter._parameter_constraints, "n_neighbors": _NEIGHBORS}

    def __init__(
        self, *, sampling_strategy: Any = "auto", random_state: Any = None, n_neighbors: Any = 5
    ) -> None:
        super().__init__(sampling_strategy)
        self.random_state = random_state
        self.n_neighbors = n_neighbors

    def _plan(self, *task: Any, capacity: int) -> Plan:
        return samplers.adasyn(*task, capacity=capacity, k=as_search(self.n_neighbors))


class KDEADASYN(Adapter):
    """Draws from a weighted kernel density: `jaxfd.samplers.kde_adasyn`."""

    _parameter_constraints: ClassVar = {
        **ADASYN._parameter_constraints,
        "bandwidth": [_AMOUNT, StrOptions(set(kde.BANDWIDTHS))],
    }

    def __init__(
        self,
        *,
        sampling_strategy: Any = "auto",
        random_state: Any = None,
        n_neighbors: Any = 5,
        bandwidth: float | str = 0.1,
    ) -> None:
        super().__init__(sampling_strategy)
        self.random_state = random_state
        self.n_neighbors = n_neighbors
        self.bandwidth = bandwidth

    def _plan(self, *task: Any, capacity: int) -> Plan:
        k = as_search(self.n_neighbors)
        plan = samplers.kde_adasyn(*task, capacity=capacity, k=k, bandwidth=self.bandwidth)
        self.bandwidths_ = plan.bandwidths
        return plan

    def _build(self, rng: np.random.Generator, pool: Pool, plan: Plan) -> np.ndarray:
        return build_perturbed(rng, pool, plan, self.bandwidths_)


class BEGSMOTE(Adapter):
    """SMOTE by cluster, reinforced at an SVM's boundary: `jaxfd.samplers.begsmote`."""

    _parameter_constraints: ClassVar = {
        **SMOTE._parameter_constraints,
        "max_clusters": [_COUNT],
        "boost": [_AMOUNT],
    }

    def __init__(
        self,
        *,
        sampling_strategy: Any = "auto",
        random_state: Any = None,
        k_neighbors: Any = 5,
        max_clusters: int = 3,
        boost: float = 2.0,
    ) -> None:
        super().__init__(sampling_strategy)
        self.random_state = random_state
        self.k_neighbors = k_neighbors
        self.max_clusters = max_clusters
        self.boost = boost

    def _plan(self, *task: Any, capacity: int) -> Plan:
        options: dict = {"clusters": self.max_clusters, "boost": self.boost}
        return samplers.begsmote(*task, capacity=capacity, k=as_search(self.k_neighbors), **options)


class RandomOverSampler(Adapter):
    """Copies of real rows, which may hold text: `jaxfd.samplers.duplicate`.

    With `shrinkage`, one number or one for each class, the copies get Gaussian noise of that many
    times Silverman's bandwidth: a smoothed bootstrap.
    """

    _parameter_constraints: ClassVar = {
        **Adapter._parameter_constraints,
        "shrinkage": [_AMOUNT, dict, None],
    }

    def __init__(
        self, *, sampling_strategy: Any = "auto", random_state: Any = None, shrinkage: Any = None
    ) -> None:
        super().__init__(sampling_strategy)
        self.random_state = random_state
        self.shrinkage = shrinkage

    def _plan(self, *task: Any, capacity: int) -> Plan:
        plan = samplers.duplicate(*task, capacity=capacity)
        self.sample_indices_ = plan.parents
        return plan

    def _build(self, rng: np.random.Generator, pool: Pool, plan: Plan) -> np.ndarray:
        self.shrinkage_ = self.shrinkage
        if self.shrinkage is None:
            return super()._build(rng, pool, plan)
        if not isinstance(self.shrinkage, Mapping):
            self.shrinkage_ = dict.fromkeys(self.sampling_strategy_, self.shrinkage)
        if unset := [c for c in self.sampling_strategy_ if self.shrinkage_.get(c, -1) < 0]:
            raise InputError(f"shrinkage needs a factor of zero or more for the classes {unset}.")
        _, spreads = moments(pool, len(self.classes_), kept=pool.rows.ndim - 1)
        rule = kde.silverman(pool.rows.reshape(len(pool.rows), -1), pool.labels >= 0)
        factors = np.array([rule * self.shrinkage_.get(label, 0) for label in self.classes_])
        return build_perturbed(rng, pool, plan, (spreads.T * factors).T)

    def _needs_numbers(self) -> bool:
        return self.shrinkage is not None

    def _contain(self, X: Any, rows: np.ndarray) -> Any:
        copied_frame = self.shrinkage is None and hasattr(X, "iloc")
        return select(X, self.parents_) if copied_frame else like(X, rows)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = self.shrinkage is None
        tags.sampler_tags.sample_indices = True
        return tags
