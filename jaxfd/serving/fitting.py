"""Fitting one setting to some spans of a data set, through the studies' pipeline."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from jaxfd.data import windows
from jaxfd.data.recording import Dataset
from jaxfd.data.splits import Span
from jaxfd.data.windows import Windows
from jaxfd.errors import InputError
from jaxfd.serving.atlas import STRETCH, Atlas, Stretch, chart
from jaxfd.serving.classifier import Classifier
from jaxfd.study import runs
from jaxfd.study.draws import Draw, training_windows
from jaxfd.study.settings import Setting
from jaxfd.training.fitting import fit
from jaxfd.training.learners import Params
from jaxfd.training.pipeline import Pipeline
from jaxfd.training.seeds import rng_for

_STRETCHES = 96  # of a class: a regime that takes 2% of the time is sure to be among them
_NOISE_WINDOWS = 64


class Fit(NamedTuple):
    params: Params
    atlas: Atlas


class Trial(NamedTuple):
    """What a fit made of held-out windows."""

    labels: Int[np.ndarray, " n"]
    logits: Float[np.ndarray, "n classes"]
    unfamiliar: Bool[np.ndarray, " n"]
    support: Float[np.ndarray, " classes"]


@dataclass(frozen=True)
class Fitter:
    """Fits a setting again and again, to whichever spans it is given."""

    dataset: Dataset
    setting: Setting
    seed: int
    on_progress: Callable[[float], None]

    @cached_property
    def pipeline(self) -> Pipeline:
        return self.setting.pipeline(self.dataset.rate, len(self.dataset.labels))

    @cached_property
    def classifier(self) -> Classifier:
        shape = len(self.dataset.channels), self.setting.window
        return Classifier(self.pipeline.feature, self.pipeline.learner, shape)

    def holds_every_class(self, spans: Sequence[Span]) -> bool:
        classes = windows.by_class(self.dataset, spans).values()
        return all(any(s.length >= self.setting.window for s in members) for members in classes)

    def fit(self, spans: Sequence[Span]) -> Fit:
        """Fit the classifier and chart the atlas. No sample outside `spans` is read."""
        setting = self._within(spans)
        drawn = Draw("", *training_windows(self.seed, self.dataset, setting, spans), [])
        job = runs.begin(self.seed, self.dataset, setting, self.pipeline, drawn).job
        [fitted] = fit([job], on_progress=lambda _, share: self.on_progress(share))
        noise = rng_for(0, "noise").standard_normal((_NOISE_WINDOWS, *self.classifier.shape))
        on_noise = self.classifier(fitted.params, noise)
        if fitted.diverged or not np.isfinite(on_noise.logits).all():
            raise InputError("Training diverged. Lower it with --set learning_rate=RATE.")
        stretches = list(self._stretches(fitted.params, spans))
        return Fit(fitted.params, chart(stretches, on_noise.signatures))

    def try_on(self, fitted: Fit, spans: Sequence[Span]) -> Trial | None:
        """Classify a sample of the windows in `spans`, if they hold any."""
        caps = dict.fromkeys(self.dataset.labels, self.setting.test_windows)
        size = self.setting.window, self.setting.hop
        cut = windows.cut(rng_for(self.seed, "test"), self.dataset, spans, *size, caps, run=1)
        if not cut:
            return None
        test = self._read(cut)
        logits, signatures = self.classifier(fitted.params, test.rows)
        unfamiliar = fitted.atlas.compare(signatures, test.rows.std(-1), 1).unfamiliar
        return Trial(test.labels, logits, unfamiliar, test.support(len(caps)))

    def _within(self, spans: Sequence[Span]) -> Setting:
        """The setting, asking for no more windows than `spans` hold."""
        classes = windows.by_class(self.dataset, spans)
        size = self.setting.window, self.setting.hop
        counts = tuple(
            (label, min(count, int(windows.fitting(classes[label], *size).sum())))
            for label, count in self.setting.counts
        )
        return replace(self.setting, counts=counts)

    def _read(self, cut: Sequence[Span]) -> Windows:
        return runs.read(self.seed, self.dataset, self.setting, cut)

    def _stretches(self, params: Params, spans: Sequence[Span]) -> Iterator[Stretch]:
        window, classes = self.setting.window, len(self.dataset.labels)
        caps = dict.fromkeys(self.dataset.labels, _STRETCHES * STRETCH)
        rng = rng_for(self.seed, "atlas")
        cut = windows.cut(rng, self.dataset, spans, window, window // 2, caps, run=STRETCH)
        for label, members in enumerate(windows.by_class(self.dataset, cut).values()):
            for neighbours in _neighbours(members):
                read = self._read(neighbours)
                # A dropout is no example of its class.
                alive = np.ptp(read.rows, axis=-1).all(-1)
                if alive.any():
                    rows = read.rows[alive]
                    signatures = self.classifier(params, rows).signatures
                    support = max(1, read.support(classes)[label] * alive.mean())
                    yield Stretch(label, signatures, np.sqrt(rows.var(-1).mean(0)), support)


def _neighbours(cut: Sequence[Span]) -> Iterator[list[Span]]:
    """Unbroken runs of windows. Where most are too short to show a spread, any in a row."""
    recordings, starts, stops = np.array(cut).T
    breaks = (np.diff(recordings) != 0) | (starts[1:] > stops[:-1])
    unbroken = np.split(np.arange(len(cut)), np.flatnonzero(breaks) + 1)
    if np.median([len(run) for run in unbroken]) < 3:
        unbroken = [np.arange(len(cut))]
    for run in unbroken:
        for part in np.array_split(run, max(1, round(len(run) / STRETCH))):
            yield [cut[i] for i in part.tolist()]
