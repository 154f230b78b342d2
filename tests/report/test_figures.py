import itertools
import math

import numpy as np
import pytest

from jaxfd.report import canvas, exhibits, sweeps

LABELS = "Normal", "Inner", "Outer"


def points(sweep):
    return [{x: o.accuracy.mean for x, o in line.items()} for line in sweep.lines]


def test_a_grid_is_swept_along_snr_and_along_imbalance(tasks_of):
    grid = itertools.product(["100,50,50", "100,20,10"], [0, None], ["none", "smote"])
    settings = [
        ({"counts": counts, "snr": snr, "sampler": sampler}, [number / 10])
        for number, (counts, snr, sampler) in enumerate(grid)
    ]
    found = {(s.key, s.title): points(s) for s in sweeps.sweeps(tasks_of(*settings))}
    assert found == {
        ("counts", "SNR 0 dB"): [{2: 0.1, 10: 0.5}, {2: 0.0, 10: 0.4}],
        ("counts", "no added noise"): [{2: 0.3, 10: 0.7}, {2: 0.2, 10: 0.6}],
        ("snr", "counts 100,50,50"): [{0: 0.1, math.inf: 0.3}, {0: 0.0, math.inf: 0.2}],
        ("snr", "counts 100,20,10"): [{0: 0.5, math.inf: 0.7}, {0: 0.4, math.inf: 0.6}],
    }


def test_only_one_thing_changes_along_a_line(tasks_of):
    cases = [(0.01, 50, 0.5), (0.1, 50, 0.6), (0.01, 10, 0.7)]
    settings = [({"learning_rate": r, "batch_size": b}, [score]) for r, b, score in cases]
    found = {sweep.key: points(sweep) for sweep in sweeps.sweeps(tasks_of(*settings))}
    assert found == {"learning_rate": [{0.01: 0.5, 0.1: 0.6}], "batch_size": [{50: 0.5, 10: 0.7}]}


def test_counts_of_equal_imbalance_are_swept_by_size(tasks_of):
    tasks = tasks_of(({"counts": "9,9,9"}, [0.5]), ({"counts": "90,90,90"}, [0.8]))
    (sweep,) = sweeps.sweeps(tasks)
    assert points(sweep) == [{9: 0.5, 90: 0.8}]


def test_samplers_alone_make_no_sweep(tasks_of):
    assert not list(sweeps.sweeps(tasks_of(({}, [0.5]), ({"sampler": "smote"}, [0.6]))))


def test_a_label_that_no_font_draws_is_numbered():
    with canvas.style():
        assert canvas.class_names(["Wälzkörper $x", "𒀀"]) == ["Wälzkörper $x", "class 2"]


@pytest.mark.parametrize("shape", [(2, 64), (2, 8, 16)])
def test_examples_are_drawn_as_curves_or_as_images(tasks_of, shape):
    (task,) = tasks_of(({}, [0.5]))
    real, synthetic = np.random.default_rng(0).random((2, *shape))
    arrays = {"example_labels": np.array([1, 2]), "real": real, "synthetic": synthetic}
    with canvas.style():
        svg = exhibits.examples(task, task.control, arrays, LABELS).svg.decode()
    assert ("<image" in svg) == (len(shape) == 3)
    assert [label in svg for label in LABELS] == [False, True, True]


def test_every_layer_is_embedded_even_a_dead_one(tasks_of):
    (task,) = tasks_of(({}, [0.5]))
    labels = np.arange(12) % 3
    arrays = {"layer_names": np.array(["dead", "logits"]), "layer_labels": labels}
    arrays |= {"layer_0": np.zeros((12, 4)), "layer_1": np.eye(3)[labels] + np.eye(12, 3) / 9}
    with canvas.style():
        dead, logits = exhibits.embeddings(task, task.control, arrays, LABELS)
    assert b">dead, " in dead.svg
    assert b">logits, " in logits.svg
