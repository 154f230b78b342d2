"""A chunk of points, laid out so that NumPy scores them at the speed of its matrix product."""

import math

import numpy as np

from jaxfd.neighbors.shortlist import pack_size, pick, smallest

CACHE = 2**17  # numbers that stay in one core's cache
CHUNK = 2**22  # numbers in an array that the allocator reuses, where a larger one needs new pages
FAN = 8  # scores that each level of the selection treats as one
TILE = 256  # points that are scored together


class Table:
    """Centred points with their squared lengths as a last column, so one product gives scores.

    With few features, writing all the scores to memory would cost more than computing them. So
    the points form packs: only each pack's lowest score leaves the cache, and the best packs are
    scored again.
    """

    def __init__(self, points: np.ndarray, centre: np.ndarray, count: int, precision: type) -> None:
        (self.n, d), self.count = points.shape, count
        self.pack = min(32, pack_size(self.n // d, count))
        self.pack = self.pack if self.pack >= 4 and self.n >= 8 * TILE else 1
        self.levels = max(0, math.ceil(math.log(self.n / self.pack / (2 * FAN * count), FAN)))
        unit = max(TILE * (self.pack > 1), self.pack * FAN**self.levels)
        self.rows: np.ndarray = np.empty((self.n + -self.n % unit, d + 1), precision)
        self.rows[self.n :, :d], self.rows[self.n :, d] = 0, np.finfo(precision).max
        centred = np.subtract(points, centre, out=self.rows[: self.n, :d], casting="same_kind")
        np.einsum("nd,nd->n", centred, centred, out=self.rows[: self.n, d])

    def shortlist(self, factors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The `count` lowest scores and their points, for queries given as rows [-2 q, 1]."""
        step = min(1 + CHUNK * self.pack // len(self.rows), 1024 if self.pack == 1 else 512)
        blocks = np.array_split(factors, -(-len(factors) // step))
        lowest, listed = map(np.concatenate, zip(*map(self._of_block, blocks), strict=True))
        return lowest, np.minimum(listed, self.n - 1)

    def _of_block(self, factors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.pack == 1:
            return _lowest(self.rows @ factors.T, self.count, self.levels)
        # A pack's members lie `width` rows apart in a tile, which makes the minimum one long loop.
        width = TILE // self.pack
        packs = _lowest(self._minima(factors), self.count, self.levels)[1]
        tile, place = np.divmod(packs, width)
        members = (tile * TILE + place)[:, :, None] + np.arange(0, TILE, width)
        members = members.reshape(len(factors), -1)
        scores = (self.rows.take(members, axis=0) @ factors[:, :, None])[:, :, 0]
        lowest, places = smallest(scores, self.count)
        return lowest, pick(members, places)

    def _minima(self, factors: np.ndarray) -> np.ndarray:
        """The lowest score in each pack, [packs, queries]."""
        tiles, columns = self.rows.reshape(-1, TILE, self.rows.shape[1]), factors.T.copy()
        step = max(1, CACHE // (TILE * len(factors)))
        minima = np.empty((len(tiles), TILE // self.pack * len(factors)), factors.dtype)
        for i in range(0, len(tiles), step):
            scores = tiles[i : i + step] @ columns
            scores.reshape(len(scores), self.pack, -1).min(axis=1, out=minima[i : i + step])
        return minima.reshape(-1, len(factors))


def _lowest(scores: np.ndarray, count: int, levels: int) -> tuple[np.ndarray, np.ndarray]:
    """The `count` lowest scores in each column and their places, through `levels` of minima."""
    if not levels:
        return smallest(scores.T, count)
    queries = scores.shape[1]
    minima = scores.reshape(FAN, -1, queries).min(axis=0)
    best = _lowest(minima, count, levels - 1)[1]
    members = best.repeat(FAN, axis=1) + np.tile(len(minima) * np.arange(FAN), count)
    lowest, places = smallest(scores.take(members * queries + np.arange(queries)[:, None]), count)
    return lowest, pick(members, places)
