"""Points laid out so that NumPy scores them at the speed of its matrix product."""

import math

import numpy as np

from jaxfd.neighbors.shortlist import SPARE, bundle_size, pick, shortlist, smallest
from jaxfd.threads import in_blocks

CACHE = 2**17  # numbers that stay in one core's cache
MEMORY = 2**24  # scores that one thread may hold
SIDE = 64  # BLAS multiplies matrices this small without first copying them


class Table:
    """Centred points with their squared lengths as a last column, so one product gives scores.

    With few features, writing all the scores to memory would cost more than computing them. So
    the points form packs: only each pack's lowest score leaves the cache, and the best packs are
    scored again.
    """

    def __init__(self, points: np.ndarray, k: int, precision: type) -> None:
        (self.n, d), self.k = points.shape, k
        self.pack = min(32, bundle_size(max(self.n // d, k + SPARE + 1), k))
        self.pack = self.pack if self.pack >= 4 else 1
        self.bundle = bundle_size(self.n // self.pack, k)
        unit = self.bundle if self.pack == 1 else self.pack * max(self.bundle, SIDE)
        self.centre = points[:: 1 + self.n // 32].mean(axis=0)
        self.rows: np.ndarray = np.empty((self.n + -self.n % unit, d + 1), precision)
        self.rows[self.n :, :d], self.rows[self.n :, d] = 0, np.finfo(precision).max

        @np.errstate(over="ignore", invalid="ignore")
        def fill(part: slice) -> None:
            centred = self.centred(points[part], self.rows[part, :d])
            np.einsum("nd,nd->n", centred, centred, out=self.rows[part, d])

        in_blocks(fill, self.n, 1 + 2 * CACHE // d)

    def centred(self, rows: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """Rows less the centre, subtracted at their own precision and rounded to the table's."""
        out = np.empty(rows.shape, self.rows.dtype) if out is None else out
        return np.subtract(rows, self.centre, out=out, casting="same_kind")

    def block(self, queries: int) -> int:
        """How many queries to take at a time, in an even number of equal blocks."""
        packs, d = len(self.rows) // self.pack, self.rows.shape[1]
        most = min(max(2 * d, 4 * SIDE), 1024, 1 + MEMORY // packs)
        if self.pack > 1:
            return max(most // SIDE, 1) * SIDE
        return (
            queries
            if queries <= min(most, SIDE * 4)
            else math.ceil(queries / (2 * math.ceil(queries / (2 * most))))
        )

    def shortlist(self, centred: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each query's k + SPARE best points, and the lowest score left out."""
        factors = np.ones((len(centred), self.rows.shape[1]), self.rows.dtype)
        np.multiply(centred, -2, out=factors[:, :-1])
        if self.pack == 1:
            listed, lowest = shortlist(self.rows @ factors.T, self.k, self.bundle)
        else:
            packs = self.rows.reshape(-1, self.pack, self.rows.shape[1])
            parts = (factors[i : i + SIDE] for i in range(0, len(factors), SIDE))
            best = np.concatenate([self._best_packs(packs, part) for part in parts])
            scores = packs.take(best, axis=0).reshape(len(best), -1, packs.shape[2])
            scores = (scores @ factors[:, :, None])[:, :, 0]
            lowest, places = smallest(scores, best.shape[1])
            listed = pick(best, places // self.pack) * self.pack + places % self.pack
        return np.minimum(listed[:, :-1], self.n - 1), lowest[:, -1]

    def _best_packs(self, packs: np.ndarray, factors: np.ndarray) -> np.ndarray:
        tiles = packs.reshape(-1, SIDE, *packs.shape[1:]).transpose(2, 0, 1, 3)
        columns, step = factors.T.copy(), max(1, CACHE // (self.pack * SIDE * SIDE))
        minima = np.empty((tiles.shape[1], SIDE, len(factors)), factors.dtype)
        for i in range(0, len(minima), step):
            (tiles[:, i : i + step] @ columns).min(axis=0, out=minima[i : i + step])
        return shortlist(minima.reshape(len(packs), -1), self.k, self.bundle)[0]
