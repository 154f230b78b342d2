"""Classifiers that are fitted in one step."""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from jaxfd.errors import InputError

ABSENT = -1e30  # the logit of a class that has no rows


class Discriminant(NamedTuple):
    """The logits are `(row - centre) @ directions + offsets`."""

    centre: Float[Array, " features"]
    directions: Float[Array, "features classes"]
    offsets: Float[Array, " classes"]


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
        self, rows: Float[Array, "n ..."], labels: Int[Array, " n"], weights: Float[Array, " n"]
    ) -> Discriminant:
        """Fit to weighted rows of any shape. Rows of weight zero are ignored."""
        with jax.default_matmul_precision("highest"):
            rows = jnp.where(weights[:, None] > 0, rows.reshape(len(rows), -1), 0)
            weights = weights / weights.sum()
            centre = weights @ rows
            rows = rows - centre
            members = jax.nn.one_hot(labels, self.classes)
            mass = weights @ members
            means = (members * weights[:, None]).T @ rows / jnp.maximum(mass, 1e-30)[:, None]
            residuals = (rows - members @ means) * jnp.sqrt(weights)[:, None]

            # The floor serves features that never vary, and classes of one row.
            variance = jnp.square(residuals).sum(0) + 1e-6 * (weights @ rows**2).mean() + 1e-20
            scale = jax.lax.rsqrt(variance)
            solved = solve_shrunk(residuals * scale, (means * scale).T, self.shrinkage)
            directions = solved * scale[:, None]
            offsets = -0.5 * (means.T * directions).sum(0)
        return Discriminant(centre, directions, jnp.where(mass > 0, offsets, ABSENT))

    def logits(self, params: Discriminant, row: Float[Array, " ..."]) -> Float[Array, " classes"]:
        """Each class's log likelihood, up to a constant."""
        centred = row.reshape(-1) - params.centre
        return jnp.matmul(centred, params.directions, precision="highest") + params.offsets


def solve_shrunk(
    residuals: Float[Array, "n d"], right: Float[Array, "d k"], shrinkage: float
) -> Float[Array, "d k"]:
    """Solve ((1 - shrinkage) R'R + shrinkage I) x = right, as a system of size min(n, d)."""
    n, d = residuals.shape
    root = residuals * (1 - shrinkage) ** 0.5
    if d <= n:
        return jax.scipy.linalg.solve(root.T @ root + shrinkage * jnp.eye(d), right, assume_a="pos")
    gram = root @ root.T + shrinkage * jnp.eye(n)  # the Woodbury identity
    inner = jax.scipy.linalg.solve(gram, root @ right, assume_a="pos")
    return (right - root.T @ inner) / shrinkage
