"""A trained model, with all that it needs to describe itself."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from jaxtyping import Float

from jaxfd.errors import InputError
from jaxfd.serving.atlas import Atlas
from jaxfd.serving.classifier import Classifier, softmax
from jaxfd.serving.estimate import Estimate
from jaxfd.training.learners import Params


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
        windows = np.asarray(windows)
        if windows.shape[1:] != self.classifier.shape or not len(windows):
            channels, length = self.classifier.shape
            raise InputError(
                f"The windows have the shape {windows.shape}; give [n, {channels}, {length}]."
            )
        return softmax(self.classifier(self.params, windows).logits / self.temperature)
