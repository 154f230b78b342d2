"""The one compiled function of a model: raw windows in, logits and signatures out."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxfd.features.signature import signature
from jaxfd.training.learners import Params
from jaxfd.training.pipeline import Bound

_SAMPLES_AT_ONCE = 2**15
_IMAGES_AT_ONCE = 2
_IMAGE_FEATURES = "scalogram", "stft"


class Outputs(NamedTuple):
    logits: Float[np.ndarray, "n classes"]
    signatures: Float[np.ndarray, "n d"]


@dataclass(frozen=True)
class Classifier:
    """A recipe's features and learner, for windows of one `shape`, `[channel, length]`."""

    feature: Bound
    learner: Any
    shape: tuple[int, int]

    @property
    def batch(self) -> int:
        """Windows in a call. A live stream pays for a whole batch, however few have arrived."""
        if getattr(self.feature.function, "__name__", "") in _IMAGE_FEATURES:
            return _IMAGES_AT_ONCE
        return max(4, min(32, _SAMPLES_AT_ONCE // self.shape[1]))

    def logits(
        self, params: Params, windows: Float[Array, "n channel length"]
    ) -> Float[Array, "n classes"]:
        """Pure, for use under `jit`."""
        indices = jnp.arange(windows.shape[0])
        return self.learner.predict(params, lambda index: self.feature(windows[index]), indices)

    def __call__(self, params: Params, windows: Float[np.ndarray, "n channel length"]) -> Outputs:
        """Run any number of windows through the one compilation."""
        results = [_compiled(self)(params, batch) for batch in self._batches(windows)]
        return Outputs(
            *(np.concatenate(part)[: len(windows)] for part in zip(*results, strict=True))
        )

    def _batches(self, windows: np.ndarray) -> Iterator[np.ndarray]:
        for start in range(0, len(windows), self.batch):
            batch = np.asarray(windows[start : start + self.batch], np.float32)
            missing = self.batch - len(batch)
            yield np.pad(batch, ((0, missing), (0, 0), (0, 0))) if missing else batch


@cache
def _compiled(classifier: Classifier) -> Callable:
    def assess(params: Params, windows: Array) -> tuple[Array, Array]:
        signatures = jax.vmap(lambda window: signature(window, 0.0).ravel())(windows)
        if classifier.feature.function is signature:
            indices = jnp.arange(len(windows))
            rows = signatures.reshape(*windows.shape[:2], -1)
            return classifier.learner.predict(params, rows.__getitem__, indices), signatures
        return classifier.logits(params, windows), signatures

    return classifier.learner.jit(assess)


def softmax(logits: Float[np.ndarray, "n classes"]) -> Float[np.ndarray, "n classes"]:
    odds = np.exp(logits - logits.max(-1, keepdims=True), dtype=np.float64)
    return odds / odds.sum(-1, keepdims=True)
