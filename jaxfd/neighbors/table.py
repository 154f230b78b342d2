"""Points laid out so that NumPy scores them at the speed of its matrix product."""

import math

import numpy as np

from jaxfd.neighbors.shortlist import SPARE, pack_size, pick, smallest
from jaxfd.threads import in_blocks

CACHE = 2**17  # numbers that stay in one core's cache
TILE = 256  # points that are scored together
MEMORY = 2**24  # scores that one thread may hold


class Table:
    """Centred points with their squared lengths as a last column, so one product gives scores.

    With few features, writing all the scores to memory would cost more than computing them. So
    the points form packs: only each pack's lowest score leaves the cache, and the best packs are
    scored again.
    """

    def __init__(self, points: np.ndarray, k: int, precision: type) -> None:
        (self.n, d), self.k = points.shape, k
        self.pack = min(32, pack_size(self.n // d, k))
        self.pack = self.pack if self.pack >= 4 else 1
        self.bundle = pack_size(self.n // self.pack, k)  # packs are in turn selected in bundles
        # A tile of `width` packs is scored at once. Its members lie `width` rows apart, which makes
        # the minimum one long loop.
        self.width = TILE // self.pack if self.pack > 1 else 1
        unit = self.pack * max(self.width, self.bundle)
        self.centre = points[:: 1 + self.n // 32].mean(axis=0)
        self.rows: np.ndarray = np.empty((self.n + -self.n % unit, d + 1), precision)
        self.rows[self.n :, :d], self.rows[self.n :, d] = 0, np.finfo(precision).max

        @np.errstate(over="ignore", invalid="ignore")
        def fill(part: slice) -> None:
            centred = self.centred(points[part], self.rows[part, :d])
            np.einsum("nd,nd->n", centred, centred, out=self.rows[part, d])

        in_blocks(fill, self.n, 1 + 4 * CACHE // d)

    def centred(self, rows: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """Rows less the centre, subtracted at their own precision and rounded to the table's."""
        out = np.empty(rows.shape, self.rows.dtype) if out is None else out
        return np.subtract(rows, self.centre, out=out, casting="same_kind")

    def block(self, queries: int) -> int:
        """How many queries to take at a time: all if that is quick, else an even share."""
        if queries * (self.rows.size + 2**16) < 2**26:
            return queries
        most = min(max(512, self.rows.shape[1]), 1 + MEMORY * self.pack // len(self.rows))
        return math.ceil(queries / (2 * math.ceil(queries / (2 * most))))

    def shortlist(self, centred: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each query's k + SPARE best points, and the lowest score left out."""
        factors = np.ones((len(centred), self.rows.shape[1]), self.rows.dtype)
        np.multiply(centred, -2, out=factors[:, :-1])
        if self.pack == 1:
            listed, lowest = self._lowest(self.rows @ factors.T)
        else:
            tile, place = np.divmod(self._lowest(self._minima(factors))[0], self.width)
            members = (tile * TILE + place)[:, :, None] + np.arange(0, TILE, self.width)
            members = members.reshape(len(factors), -1)
            scores = (self.rows.take(members, axis=0) @ factors[:, :, None])[:, :, 0]
            lowest, places = smallest(scores, place.shape[1])
            listed = pick(members, places)
        return np.minimum(listed[:, :-1], self.n - 1), lowest[:, -1]

    def _lowest(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The places of the k + SPARE + 1 lowest scores in each column, and those scores."""
        count, queries = self.k + SPARE + 1, scores.shape[1]
        minima = scores.reshape(self.bundle, -1, queries).min(axis=0)
        members = smallest(minima.T, count)[1][:, :, None] + len(minima) * np.arange(self.bundle)
        members = members.reshape(queries, -1)
        lowest, places = smallest(
            scores.take(members * queries + np.arange(queries)[:, None]), count
        )
        return pick(members, places), lowest

    def _minima(self, factors: np.ndarray) -> np.ndarray:
        """The lowest score in each pack, [packs, queries]."""
        tiles, columns = self.rows.reshape(-1, TILE, self.rows.shape[1]), factors.T.copy()
        step = max(1, CACHE // (TILE * len(factors)))
        minima = np.empty((len(tiles), self.width * len(factors)), factors.dtype)
        for i in range(0, len(tiles), step):
            scores = tiles[i : i + step] @ columns
            scores.reshape(len(scores), self.pack, -1).min(axis=1, out=minima[i : i + step])
        return minima.reshape(-1, len(factors))
