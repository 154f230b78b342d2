"""A trained model, with all that it needs to describe itself."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import jax
import numpy as np
from jaxtyping import Array, Float

from jaxfd.errors import InputError
from jaxfd.serving.atlas import Atlas
from jaxfd.serving.classifier import Classifier, softmax
from jaxfd.serving.estimate import Estimate
from jaxfd.threads import in_blocks
from jaxfd.training.learners import Params
from jaxfd.training.pipeline import PREDICTED_AT_ONCE, predict

_ONE_BY_ONE = 8  # more windows than this are quicker in padded blocks


@dataclass(frozen=True, eq=False)
class Model:
    """What `train` returns and `load_model` reads.

    Attributes:
        labels: the healthy class, then the faults.
        rate: the sampling rate that it works at.
        channels: the names of its channels; numbers stand for places in a file.
        setting: the recipe and every option, as flat keys.
        reading: the `rate` and `channel` that training was told, which new files fall back on.
        temperature: logits are divided by it, so that confidence matches accuracy.
        estimate: how it did on held-out signal. Print it.
    """

    labels: tuple[str, ...]
    rate: float
    channels: tuple[str, ...]
    setting: dict[str, Any] = field(repr=False)
    reading: dict[str, Any] = field(repr=False)
    temperature: float = field(repr=False)
    estimate: Estimate = field(repr=False)
    classifier: Classifier = field(repr=False)
    params: Params = field(repr=False)
    atlas: Atlas = field(repr=False)

    @property
    def window(self) -> int:
        return self.classifier.shape[1]

    def probabilities(
        self, windows: Float[np.ndarray, "n channel length"]
    ) -> Float[np.ndarray, "n classes"]:
        """The calibrated probability of each of `labels`, for raw windows at the model's rate."""
        windows = np.asarray(windows, np.float32)
        if windows.shape[1:] != self.classifier.shape or not len(windows):
            channels, length = self.classifier.shape
            raise InputError(
                f"The windows have the shape {windows.shape}; give [n, {channels}, {length}]."
            )
        if len(windows) <= _ONE_BY_ONE:
            return np.array([np.asarray(self._of_one(window)) for window in windows])
        feature, learner = self.classifier.feature, self.classifier.learner
        logits = np.empty((len(windows), len(self.labels)), np.float32)

        def classify(part: slice) -> None:
            logits[part] = predict(feature, learner, self.params, windows[part])

        in_blocks(classify, len(windows), 2 * PREDICTED_AT_ONCE)
        return softmax(logits / self.temperature).astype(np.float32)

    def forward(self, window: Float[Array, "channel length"]) -> Float[Array, " classes"]:
        """`probabilities` of one window, as a pure JAX function."""
        [logits] = self.classifier.logits(self.params, window[None])
        return jax.nn.softmax(logits / self.temperature)

    @cached_property
    def _of_one(self) -> Callable:
        return self.classifier.learner.jit(self.forward)
