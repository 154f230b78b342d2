"""Classifiers that are fitted in one step: two kinds of linear discriminant."""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.scipy.linalg import cho_solve, solve_triangular
from jaxtyping import Array, ArrayLike, Bool, Float, Int

from jaxfd.errors import InputError

ABSENT = -1e30  # the logit of a class that has no rows
_ENOUGH_SUPPORT = 20  # windows, past which a class gets no more say in the covariance
# In-sample spread understates the error of a mean, and overlapping features overstate evidence.
_BIAS = 1.4
_TEMPERATURE = 4.0


class Discriminant(NamedTuple):
    """The logits are `(row - centre) @ directions + offsets`."""

    centre: Float[Array, " features"]
    directions: Float[Array, "features classes"]
    offsets: Float[Array, " classes"]

    def logits(self, row: Float[Array, " ..."]) -> Float[Array, " classes"]:
        centred = row.reshape(-1) - self.centre
        return jnp.matmul(centred, self.directions, precision="highest") + self.offsets


@dataclass(frozen=True)
class Linear:
    """Linear discriminant analysis with a shrunk covariance (Fisher, 1936; Friedman, 1989).

    logit_c(x) = m_c' S^-1 (x - m_c / 2),  S = (1 - shrinkage) W + shrinkage diag(W)

    m_c is the mean of class c and W the covariance within classes, both weighted. Every class has
    the same prior, however rare it is. The shrinkage keeps S invertible with a few rows a class.

    >>> import numpy as np
    >>> rows = np.array([[0.0, 1.0], [0.2, 1.1], [1.0, 0.0], [1.1, 0.2]])
    >>> model = Linear(classes=2)
    >>> params = model.fit(rows, np.array([0, 0, 1, 1]), np.ones(4))
    >>> int(model.logits(params, np.array([0.9, 0.1])).argmax())
    1
    """

    classes: int
    shrinkage: float = 0.7

    def __post_init__(self) -> None:
        if not 0 < self.shrinkage <= 1:
            raise InputError(f"model.shrinkage is {self.shrinkage}; give a value in (0, 1].")

    def fit(
        self,
        rows: Float[Array, "n ..."],
        labels: Int[Array, " n"],
        weights: Float[Array, " n"],
        support: Float[Array, " classes"] | None = None,
    ) -> Discriminant:
        """Fit to weighted rows of any shape. Rows of weight zero, and `support`, are ignored."""
        with jax.default_matmul_precision("highest"):
            moments = _moments(rows, jax.nn.one_hot(labels, self.classes), weights)
            return _discriminant(moments, 1 - self.shrinkage, self.shrinkage)[0]

    def logits(self, params: Discriminant, row: Float[Array, " ..."]) -> Float[Array, " classes"]:
        """Each class's log likelihood, up to a constant."""
        return params.logits(row)


@dataclass(frozen=True)
class Debiased:
    """A linear discriminant for classes whose means rest on a few windows of signal.

    logit_c(x) ∝ m_c' S^-1 (x - m_c / 2) + 1.4 tr(S^-1 W) / (2 n_c),  S = W + ridge diag(W / u)

    A mean m_c of n_c independent windows is off by tr(S^-1 W) / n_c in squared distance, which
    makes every window look further from the scarcest classes. The second term gives that back.
    u is how useful a feature is: the share of its variance that lies between classes, relative to
    the average feature's. Features that only add noise are thus shrunk the most.

    >>> import numpy as np
    >>> rows = np.array([[0.0, 1.0], [0.2, 1.1], [1.0, 0.0], [1.1, 0.2]])
    >>> model = Debiased(classes=2)
    >>> params = model.fit(rows, np.array([0, 0, 1, 1]), np.ones(4), np.array([2.0, 2.0]))
    >>> int(model.logits(params, np.array([0.9, 0.1])).argmax())
    1
    """

    classes: int
    ridge: float = 3.0

    def __post_init__(self) -> None:
        if not self.ridge > 0:
            raise InputError(f"model.ridge is {self.ridge}; give a value above 0.")

    def fit(
        self,
        rows: Float[Array, "n ..."],
        labels: Int[Array, " n"],
        weights: Float[Array, " n"],
        support: Float[Array, " classes"] | None = None,
    ) -> Discriminant:
        """Fit to weighted rows. `support` is n_c; by default, every row counts as independent."""
        with jax.default_matmul_precision("highest"):
            members = jax.nn.one_hot(labels, self.classes)
            support = jnp.maximum((weights > 0) @ members if support is None else support, 1)
            say = jnp.minimum(support, _ENOUGH_SUPPORT) / jnp.maximum(weights @ members, 1e-30)
            moments = _moments(rows, members, weights * (members @ say))

            between = moments.means.var(0, where=moments.present[:, None], ddof=1)
            useful = between / (between + 1) + 1e-3
            fitted, freedom = _discriminant(moments, 1, self.ridge * useful.mean() / useful)
        offsets = fitted.offsets + _BIAS * freedom / (2 * support)
        return Discriminant(fitted.centre, fitted.directions / _TEMPERATURE, offsets / _TEMPERATURE)

    def logits(self, params: Discriminant, row: Float[Array, " ..."]) -> Float[Array, " classes"]:
        """Each class's log likelihood, up to a constant, tempered to be about calibrated."""
        return params.logits(row)


class _Moments(NamedTuple):
    """Classes in the units `(row - centre) * scale`, which give them unit variance within."""

    centre: Float[Array, " d"]
    scale: Float[Array, " d"]
    means: Float[Array, "classes d"]
    residuals: Float[Array, "n d"]  # weighted, so that their Gram matrix is the covariance W
    present: Bool[Array, " classes"]


def _moments(rows: Array, members: Float[Array, "n classes"], weights: Array) -> _Moments:
    rows = jnp.where(weights[:, None] > 0, rows.reshape(len(rows), -1), 0)
    weights = weights / weights.sum()
    centre = weights @ rows
    rows = rows - centre
    mass = weights @ members
    means = (members * weights[:, None]).T @ rows / jnp.maximum(mass, 1e-30)[:, None]
    residuals = (rows - members @ means) * jnp.sqrt(weights)[:, None]
    # The floor serves features that never vary, and classes of one row.
    variance = jnp.square(residuals).sum(0) + 1e-6 * (weights @ rows**2).mean() + 1e-20
    scale = jax.lax.rsqrt(variance)
    return _Moments(centre, scale, means * scale, residuals * scale, mass > 0)


def _discriminant(
    moments: _Moments, share: float, ridge: Float[ArrayLike, "#d"]
) -> tuple[Discriminant, Float[Array, ""]]:
    """The discriminant for S = share W + diag(ridge), and tr(S^-1 share W).

    With R'R = share W in units that make the ridge 1, the system has size min(n, d).
    """
    unit = jnp.asarray(ridge) ** -0.5
    root, means = moments.residuals * unit * share**0.5, (moments.means * unit).T
    is_tall = root.shape[0] >= root.shape[1]
    gram = root.T @ root if is_tall else root @ root.T
    identity = jnp.eye(len(gram))
    factor = jnp.linalg.cholesky(gram + identity), True
    if is_tall:
        solved = cho_solve(factor, means)
    else:  # the Woodbury identity
        solved = means - root.T @ cho_solve(factor, root @ means)
    freedom = len(gram) - jnp.square(solve_triangular(factor[0], identity, lower=True)).sum()
    offsets = jnp.where(moments.present, -0.5 * (means * solved).sum(0), ABSENT)
    return Discriminant(moments.centre, solved * (moments.scale * unit)[:, None], offsets), freedom
