"""What the training signal looked like, so that new signal can be found unlike it.

The atlas keeps the mean signature of short stretches of every class. It is separate from the
classifier, which must pick some class for anything, and so it serves every recipe.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

STRETCH = 23  # half-overlapping windows

_DIRECTIONS = 16  # of harmless variation, which count for less
_SOFTENING = 3.0
_DRIFT = 0.05  # of a window's variance, which no averaging removes
# Signal is unfamiliar past _REACH * (its distance from the second nearest class) ** _EXPONENT.
_REACH, _EXPONENT = 0.88, 0.6
_NEAREST, _FURTHEST = 1.4, 10.0
_TAIL = 2.0  # the distances of single windows have a long tail
_LOUD, _QUIET = 2.0, 0.25


class Comparison(NamedTuple):
    unfamiliar: Bool[np.ndarray, " n"]
    loud: Bool[np.ndarray, " n"]  # twice the healthy signal that it resembles, on some channel
    quiet: Bool[np.ndarray, " n"]  # a quarter of anything in training, on every channel


class Atlas(NamedTuple):
    """Stretches of known signal, in units that put a window at distance 1 from its own stretch."""

    centre: Float[np.ndarray, " d"]
    scale: Float[np.ndarray, " d"]
    directions: Float[np.ndarray, "d k"]  # taken out of a scaled signature, in part
    places: Float[np.ndarray, "stretch d"]
    labels: Int[np.ndarray, " stretch"]
    support: Float[np.ndarray, " stretch"]  # in windows that do not overlap
    levels: Float[np.ndarray, "stretch channel"]  # RMS
    noise: Float[np.ndarray, "#one d"]  # white noise's place; empty if a class is white noise

    @property
    def baseline(self) -> Float[np.ndarray, " channel"]:
        """The usual RMS of healthy signal."""
        return np.median(self.levels[self.labels == 0], axis=0)

    def place(self, signatures: Float[np.ndarray, "n d"]) -> Float[np.ndarray, "n d"]:
        scaled = (signatures - self.centre) * self.scale
        return scaled - scaled @ self.directions @ self.directions.T

    def compare(
        self,
        signatures: Float[np.ndarray, "n d"],
        levels: Float[np.ndarray, "n channel"],
        support: float,
    ) -> Comparison:
        """Judge signatures that are each the mean of `support` windows' worth of signal.

        distance = |x - stretch|² / (1 / support + 1 / the stretch's support + drift)

        That is near 1 for more of the same signal, however much of it there is on either side.
        """
        places = self.place(signatures)
        squared = _squared_distances(places, self.places)
        distances = squared / (1 / support + 1 / self.support + _DRIFT)
        nearest, label = distances.min(1), self.labels[distances.argmin(1)]
        second = np.where(self.labels == label[:, None], np.inf, distances).min(1)
        reach = np.clip(_REACH * second**_EXPONENT, _NEAREST + _TAIL / support, _FURTHEST)
        to_noise = _squared_distances(places, self.noise).min(1, initial=np.inf)
        unfamiliar = (nearest > reach) | (to_noise < (squared - 1 / self.support).min(1))

        is_healthy = self.labels == 0
        healthy = distances[:, is_healthy]
        alike = healthy <= healthy.min(1, keepdims=True) + _NEAREST
        usual = (alike[:, :, None] * self.levels[is_healthy]).max(1)
        return Comparison(
            unfamiliar,
            loud=(levels > _LOUD * usual).any(1),
            quiet=(levels < _QUIET * self.levels.min(0)).all(1),
        )


class Stretch(NamedTuple):
    """Neighbouring windows of one class."""

    label: int
    signatures: Float[np.ndarray, "n d"]
    level: Float[np.ndarray, " channel"]
    support: float


def chart(stretches: list[Stretch], noise: Float[np.ndarray, "n d"]) -> Atlas:
    """Make the atlas of some stretches, given the signatures of white noise."""
    labels = np.array([stretch.label for stretch in stretches])
    support = np.array([stretch.support for stretch in stretches], np.float32)
    means = np.stack([stretch.signatures.mean(0) for stretch in stretches])
    # Every class has the same say once it has a few stretches' worth of signal.
    totals = np.bincount(labels, support)
    weights = support * (np.minimum(totals, 20) / totals)[labels]
    weights /= weights.sum()
    within = np.concatenate(
        [
            (s.signatures - mean)
            * (weight / len(s.signatures) / max(1 - 1 / s.support, 0.2)) ** 0.5
            for s, mean, weight in zip(stretches, means, weights.tolist(), strict=True)
        ]
    )
    scale = (np.square(within).sum(0) + 1e-4) ** -0.5
    class_means = np.stack([means[labels == label].mean(0) for label in range(len(totals))])
    between = (means - class_means[labels]) * np.sqrt(weights, dtype=np.float32)[:, None]
    within *= scale
    directions = _softened_directions(np.concatenate([within, between * scale]))
    spread = np.square(within - within @ directions @ directions.T).sum()
    levels = np.stack([stretch.level for stretch in stretches])

    scale /= max(spread, 1) ** 0.5
    atlas = Atlas(means.mean(0), scale, directions, means, labels, support, levels, means[:0])
    places, white = atlas.place(means), atlas.place(noise.mean(0, keepdims=True))
    expected = 1 / len(noise) + 1 / support + _DRIFT
    is_distinct = (_squared_distances(white, places) > _NEAREST * expected).all()
    return atlas._replace(places=places, noise=white if is_distinct else white[:0])


def _softened_directions(deviations: Float[np.ndarray, "n d"]) -> Float[np.ndarray, "d k"]:
    """D such that x - x D D' has little more variance along the leading axes than elsewhere."""
    axes = np.random.default_rng(0).standard_normal((deviations.shape[1], _DIRECTIONS), np.float32)
    for _ in range(6):
        axes = np.linalg.qr(deviations.T @ (deviations @ axes))[0]
    variances = np.maximum(np.square(deviations @ axes).sum(0), 1)
    return axes * np.sqrt(1 - np.sqrt((1 + _SOFTENING) / (variances + _SOFTENING)))


def _squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    squared = np.einsum("nd,nd->n", a, a)[:, None] + np.einsum("nd,nd->n", b, b) - 2 * a @ b.T
    return np.maximum(squared, 0)
