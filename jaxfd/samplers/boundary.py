"""BEGSMOTE: SMOTE within the clusters of a Gaussian mixture, reinforced at an SVM's boundary."""

import jax
import numpy as np
from jaxtyping import Int

from jaxfd.arrays import Array, Key, generator
from jaxfd.samplers.allocation import growing
from jaxfd.samplers.checks import check, positive
from jaxfd.samplers.interpolation import Search, SegmentPlan, interpolate, nearest
from jaxfd.samplers.plan import Pool

COMPONENTS = 16  # principal components that the mixture and the SVM see
SVM_ROWS = 2000  # the most rows the SVM is fitted to, as its cost is quadratic in them
LEVELS = 1000  # scores are whole numbers up to this


def begsmote(
    key: Key,
    pool: Pool,
    wanted: Int[Array, " classes"],
    *,
    capacity: int,
    k: Search = 5,
    clusters: int = 3,
    boost: float = 2.0,
) -> SegmentPlan:
    """Plan SMOTE's points by cluster and boundary. It fits models first, outside `jit`.

    This is an interpretation of the abstract of doi:10.1093/jcde/qwad081. For each class:

    1. A Gaussian mixture splits it into up to `clusters` clusters, by the lowest BIC.
    2. A row's score is its cluster's spacing, radius / size^(1/d): sparse clusters get more.
    3. The score is multiplied by `boost` for rows within the margin of an RBF SVM that parts the
       class from its neighbours of other classes.
    4. A partner is one of the parent's `k` nearest rows in its cluster.
    """
    positive(k=k, clusters=clusters)
    check(pool, wanted, capacity, boost=boost)
    rng, pool, wanted = generator(key), jax.tree.map(np.asarray, pool), np.asarray(wanted)
    asking = growing(pool, wanted)
    neighbors = nearest(pool, asking, k)
    groups, scores = np.full(len(asking), -1), np.zeros(len(asking), int)
    for label in np.unique(pool.labels[asking]):
        own = np.flatnonzero(pool.labels == label)
        rivals = np.setdiff1d(neighbors[own], np.append(own, -1))
        seed = int(rng.integers(2**31))
        rows = _principal(pool.rows[np.append(own, rivals)], seed)
        cluster = _cluster(rows[: len(own)], clusters, seed)
        score = _spacing(rows[: len(own)], cluster)
        score[_in_margin(rows, len(own), rng)] *= boost
        groups[own] = label * clusters + cluster
        scores[own] = np.ceil(LEVELS * score / score.max()) if score.max() > 0 else 0
    partners = nearest(pool, asking, k, groups)
    return interpolate(rng, pool, wanted, capacity, scores, partners)


def _principal(rows: np.ndarray, seed: int) -> np.ndarray:
    """The rows' leading principal components, scaled together so that units do not matter."""
    from sklearn.utils.extmath import randomized_svd

    rows = rows.reshape(len(rows), -1)
    rows = rows - rows.mean(axis=0)
    if min(rows.shape) > COMPONENTS:
        left, sizes, _ = randomized_svd(rows, COMPONENTS, n_iter=2, random_state=seed)
        rows = left * sizes
    elif rows.shape[1] > COMPONENTS:
        rows = np.transpose(np.linalg.qr(rows.T, mode="r"))
    rows = rows.astype(float)
    return rows / (rows.std() or 1)


def _cluster(rows: np.ndarray, most: int, seed: int) -> np.ndarray:
    from sklearn.mixture import GaussianMixture

    most = min(most, len(np.unique(rows, axis=0)) // 3)
    if most < 2:
        return np.zeros(len(rows), int)
    mixtures = [
        GaussianMixture(count, covariance_type="diag", random_state=seed).fit(rows)
        for count in range(1, most + 1)
    ]
    # A component on one or two rows has almost no variance, and would win on likelihood alone.
    sound = [mixture for mixture in mixtures if mixture.weights_.min() * len(rows) > 2.5]
    return min(sound, key=lambda mixture: mixture.bic(rows)).predict(rows)


def _spacing(rows: np.ndarray, cluster: np.ndarray) -> np.ndarray:
    spacing = np.zeros(len(rows))
    for members in (cluster == number for number in np.unique(cluster)):
        radius = np.sqrt(rows[members].var(axis=0).sum())
        spacing[members] = radius / members.sum() ** (1 / rows.shape[1])
    return spacing


def _in_margin(rows: np.ndarray, own: int, rng: np.random.Generator) -> np.ndarray:
    """Which of the first `own` rows an SVM cannot put clearly on their side of the rest."""
    from sklearn.svm import SVC

    if own == len(rows):
        return np.zeros(own, bool)
    sides = np.split(np.arange(len(rows)), [own])
    used = np.concatenate([rng.permutation(side)[: SVM_ROWS // 2] for side in sides])
    svm = SVC(class_weight="balanced").fit(rows[used], used < own)
    return svm.decision_function(rows[:own]) < 1 + svm.tol
