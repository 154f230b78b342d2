"""What a run will take, in seconds and in memory."""

import math
import time
from functools import cache
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxfd.data.recording import Dataset
from jaxfd.errors import InputError
from jaxfd.study.draws import class_counts, draw
from jaxfd.study.settings import Setting
from jaxfd.training.fitting import initial_state
from jaxfd.training.pipeline import (
    AS_GIVEN,
    PREDICTED_AT_ONCE,
    TABLE_BYTES,
    Bound,
    Pipeline,
    feature_shape,
    predict,
    try_sampler,
)

CLOSED_FORM_SECONDS = 0.1
FORWARD_PASSES_A_STEP = 3  # the backward pass costs about two
ACTIVATIONS_AN_INPUT = 400  # held for the backward pass, by the widest of the networks


class Cost(NamedTuple):
    examples: int  # that training will look at
    seconds: float
    bytes: int


def cost(dataset: Dataset, setting: Setting, pipeline: Pipeline) -> Cost:
    """Estimate a run. This also tries its features and network, so that a misfit stops it now."""
    drawn = draw(0, dataset, setting)
    counts = class_counts(dataset, drawn.train)
    window = len(dataset.channels), setting.window
    try:
        shape = feature_shape(pipeline.feature, window)
    except jax.errors.JAXTypeError as error:
        raise InputError(
            f"The feature {setting.features.name} cannot be traced: write it with jax.numpy."
        ) from error
    size, (room, capacity) = math.prod(shape), pipeline.capacities(counts)
    if setting.sampler.is_tuned and pipeline.sampler.jittable:
        try_sampler(pipeline, counts, window)
    raw = (2 * room + len(drawn.test)) * math.prod(window)
    pool = (room * pipeline.features_first + len(drawn.validation)) * size
    if not setting.batch_size:
        return Cost(0, CLOSED_FORM_SECONDS, 4 * (raw + pool + 4 * capacity * size))

    examples = int(np.asarray(setting.timetable(counts)[0].steps)) * setting.batch_size
    each_step = (AS_GIVEN, shape) if pipeline.features_first else (pipeline.feature, window)
    seconds = examples * FORWARD_PASSES_A_STEP * _forward_seconds(pipeline.learner, *each_step)
    at_once = 1 if pipeline.learner.sequential else setting.batch_size
    table = min(capacity * size, TABLE_BYTES // 4)
    return Cost(examples, seconds, 4 * (raw + pool + table + at_once * size * ACTIVATIONS_AN_INPUT))


@cache
def _forward_seconds(learner: Any, feature: Bound, window: tuple[int, ...]) -> float:
    """Time a forward pass. The runs need the same two compilations, so little is lost."""
    params = initial_state(0, learner, feature_shape(feature, window)).params
    noise = np.random.default_rng(0).standard_normal((PREDICTED_AT_ONCE, *window), np.float32)
    predict(feature, learner, params, noise)
    began = time.perf_counter()
    predict(feature, learner, params, noise)
    return (time.perf_counter() - began) / len(noise)
