"""Oversampling and neighbour search, against imbalanced-learn, scikit-learn and faiss.

The data is two overlapping Gaussian classes in shuffled order. Every figure is the best of several
calls, and the first call, with any compilation, is shown apart. `fit_resample` is timed from NumPy
to NumPy with default parameters. imbalanced-learn gets the fastest of its default set-up, a
parallel neighbour search and a single thread. faiss gets the BLAS kernels that NumPy picked, as its
own OpenBLAS does not know recent processors. The last four sizes were not used to choose any
constant. The hundred seeds grow KAMS's set A with k = 4, and both sides build and keep every row.

The scaling curves are written to docs/images/sampler_scaling.png.
"""

import os
import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import imblearn.over_sampling as peers
import jax
import numpy as np
from matplotlib.figure import Figure
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import ThreadpoolController, threadpool_info

import jaxfd.sklearn as adapters
from benchmarks.harness import Row, main, seconds
from jaxfd.neighbors import knn
from jaxfd.samplers import Pool, smote, targets

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "sampler_scaling.png"
# Majority rows, minority rows, features and type.
TUNED = [
    (500, 15, 1024, "float32"),
    (20_000, 2_000, 1024, "float32"),
    (100_000, 10_000, 32, "float32"),
    (200, 42, 117_600, "float32"),
]
UNTUNED = [
    (3_000, 300, 48, "float64"),
    (60_000, 4_000, 18, "float64"),
    (12_000, 1_500, 300, "float32"),
    (40_000, 2_500, 6, "float64"),
]
# Each estimator's numbers of neighbours, which count the row itself when given as objects.
ESTIMATORS = {
    "SMOTE": {"k_neighbors": 6},
    "ADASYN": {"n_neighbors": 6},
    "BorderlineSMOTE": {"k_neighbors": 6, "m_neighbors": 11},
    "RandomOverSampler": {},
}
SET_A = np.array([500, 15, 12, 9, 7, 5])
MILLION = """
import numpy as np
from {module} import SMOTE
X = np.random.default_rng(0).standard_normal((1_100_000, 32))
SMOTE(random_state=0).fit_resample(X, np.arange(len(X)) % 11 == 0)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def first_and_best(call, budget=0.3):
    """Seconds for the first call, and for the best of the later ones that fit in the budget."""
    time.sleep(0.1)  # lets the last contender's threads stop spinning
    first = seconds(call)
    return first, min(seconds(call) for _ in range(int(np.clip(budget / first, 2, 50))))


def two_classes(majority, minority, features, dtype="float32"):
    rng = np.random.default_rng(0)
    y = rng.permutation(np.repeat([0, 1], [majority, minority]))
    X = rng.standard_normal((len(y), features), dtype)
    X[y == 1] += features**-0.5
    return X, y


def resample(module, name, X, y, **options):
    return getattr(module, name)(**{"random_state": 0, **options}).fit_resample(X, y)


def peer_seconds(name, X, y):
    call = partial(resample, peers, name, X, y)
    best = first_and_best(call)[1]
    if ESTIMATORS[name] and X.shape[1] <= 15:  # only its trees heed n_jobs
        parallel = {
            key: NearestNeighbors(n_neighbors=k, n_jobs=-1) for key, k in ESTIMATORS[name].items()
        }
        best = min(best, first_and_best(partial(call, **parallel))[1])
    if ESTIMATORS[name] and best < 0.05:
        with ThreadpoolController().limit(limits=1):
            best = min(best, first_and_best(call)[1])
    return best


def row(task, timing, peer, peer_best):
    return Row(task, "ms", 1e3 * timing[1], peer, 1e3 * peer_best, first_call=timing[0])


def resampling_rows():
    rows = {name: [] for name in ESTIMATORS}
    for size in TUNED + UNTUNED:
        X, y = two_classes(*size)
        for name in ESTIMATORS:
            timing = first_and_best(partial(resample, adapters, name, X, y))
            task = "{}, {:,} against {:,} rows x {:,}, {}".format(name, *size)
            rows[name].append(row(task, timing, "imbalanced-learn", peer_seconds(name, X, y)))
    for name, own in rows.items():
        yield from own
        for which, some in [("first four", own[: len(TUNED)]), ("all eight", own)]:
            ours = statistics.geometric_mean(each.jaxfd for each in some)
            theirs = statistics.geometric_mean(each.peer_value for each in some)
            yield Row(f"{name}, geometric mean of {which}", "ms", ours, "imbalanced-learn", theirs)


def neighbor_rows():
    kernels = next(each["architecture"] for each in threadpool_info() if "architecture" in each)
    os.environ.setdefault("OPENBLAS_CORETYPE", kernels)
    import faiss

    for queries, points, features in [(2_000, 22_000, 1024), (10_000, 110_000, 32)]:
        X = two_classes(points, 0, features)[0]
        searches = {
            "faiss": partial(faiss.knn, X[:queries], X, 5),
            "scikit-learn": partial(NearestNeighbors().fit(X).kneighbors, X[:queries]),
        }
        times = {name: first_and_best(search, 2)[1] for name, search in searches.items()}
        peer = min(times, key=times.get)
        jitted = jax.jit(knn, static_argnums=2)
        for kind, find, array in [("knn", knn, X), ("knn under jit", jitted, jax.device_put(X))]:
            search = partial(find, array[:queries], array, 5)
            timing = first_and_best(lambda search=search: jax.block_until_ready(search()), 2)
            task = f"{kind}, {queries:,} queries in {points:,} x {features:,}"
            yield row(task, timing, peer, times[peer])


def jitted_smote(X, y, wanted, seeds, build=True, k=5):
    """First and best times of SMOTE under `jit` and `vmap`, from arrays on the device."""

    def one(key, pool):
        plan = smote(key, pool, wanted, capacity=int(wanted.sum()), k=k)
        return plan.rows(pool) if build else plan

    many = jax.jit(jax.vmap(one, (0, None)))
    keys, pool = jax.random.split(jax.random.key(0), seeds), jax.device_put(Pool(X, y))
    return first_and_best(lambda: jax.block_until_ready(many(keys, pool)))


def set_a(policy=targets.multiply):
    y = np.repeat(np.arange(len(SET_A)), SET_A)
    return two_classes(len(y), 0, 1024)[0], y, policy(SET_A)


def seed_loop(module, X, y, wanted, seeds):
    options = {"k_neighbors": 4, "sampling_strategy": dict(enumerate(wanted))}
    call = partial(resample, module, "SMOTE", X, y, **options)

    def best():
        return first_and_best(lambda: [call(random_state=seed) for seed in range(seeds)])[1]

    with ThreadpoolController().limit(limits=1):
        single = best()
    return min(single, best())


def seed_rows():
    for name, policy in [("Table 5's counts", targets.multiply), ("balance", targets.balance)]:
        task, loop = (
            f"100 seeds of SMOTE under vmap, to {name}",
            seed_loop(peers, *set_a(policy), 100),
        )
        yield row(task, jitted_smote(*set_a(policy), 100, k=4), "imbalanced-learn", loop)
        first, best = jitted_smote(*set_a(policy), 100, build=False, k=4)
        yield Row(f"{task}, plans alone", "ms", 1e3 * best, first_call=first)


def memory_row():
    def peak(module):
        return (
            int(subprocess.check_output([sys.executable, "-c", MILLION.format(module=module)]))
            / 1024
        )

    task = "Peak memory of SMOTE, 1,000,000 against 100,000 rows x 32, float64"
    return Row(
        task, "MB", peak("jaxfd.sklearn"), "imbalanced-learn", peak("imblearn.over_sampling")
    )


def curve_point(majority, features):
    X, y = two_classes(majority, majority // 10, features)
    ours = first_and_best(partial(resample, adapters, "SMOTE", X, y))[1]
    jitted = jitted_smote(X, y, np.array([majority, majority]), seeds=1)
    return peer_seconds("SMOTE", X, y), ours, *jitted


def seed_point(seeds):
    loops = (seed_loop(module, *set_a(), seeds) for module in (peers, adapters))
    return *loops, *jitted_smote(*set_a(), seeds=seeds, k=4)


def draw_curves():
    panels = {
        "majority rows (32 features)": {
            n: curve_point(n, 32) for n in (1000, 4000, 16_000, 64_000)
        },
        "features (5,000 against 500 rows)": {d: curve_point(5000, d) for d in (4, 32, 256, 2048)},
        "seeds (KAMS set A)": {seeds: seed_point(seeds) for seeds in (1, 4, 16, 64)},
    }
    lines = {
        "imbalanced-learn": {"color": "0.35"},
        "jaxfd.sklearn": {"color": "C0"},
        "under jit, first call": {"color": "C1", "linestyle": ":"},
        "under jit": {"color": "C1"},
    }
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    axes = figure.subplots(1, 3, sharey=True)
    for axis, (title, points) in zip(axes, panels.items(), strict=True):
        for times, (name, style) in zip(
            np.transpose([*points.values()]), lines.items(), strict=True
        ):
            axis.loglog([*points], 1e3 * times, marker="o", markersize=4, label=name, **style)
        axis.set_xticks([*points], [f"{x:,}" for x in points])
        axis.set_xticks([], minor=True)
        axis.set_xlabel(title)
        axis.grid(alpha=0.25)
    axes[0].set_ylabel("SMOTE, milliseconds")
    figure.legend(
        *axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False
    )
    PICTURE.parent.mkdir(exist_ok=True)
    figure.savefig(PICTURE, dpi=110)


def measure():
    rows = [*resampling_rows(), *seed_rows(), *neighbor_rows(), memory_row()]
    draw_curves()
    return rows


if __name__ == "__main__":
    main(measure)
