"""Driving runs to their end, with progress, validation and checkpoints between pure chunks."""

import math
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float

from jaxfd.compilation import light_jit
from jaxfd.data.windows import Windows
from jaxfd.training.checkpoints import Checkpoints
from jaxfd.training.learners import Params, Schedule, State, TrainingSet, build_row
from jaxfd.training.pipeline import AS_GIVEN, Pipeline, predict
from jaxfd.training.seeds import key_for

CHUNK_SECONDS = 1.0  # chunks grow until they take this long


class Job(NamedTuple):
    """One run. With `validation`, it keeps the parameters of the best of its `checks`."""

    seed: int
    pipeline: Pipeline
    data: TrainingSet
    schedule: Schedule
    checks: int = 20
    validation: Windows | None = None  # with features for rows
    checkpoints: Checkpoints | None = None


class Fitted(NamedTuple):
    """The kept parameters, and at each of `steps` the training loss and validation accuracy."""

    params: Params
    steps: list[int]
    losses: Float[np.ndarray, " checks"]
    accuracies: Float[np.ndarray, " checks"]  # NaN without validation
    seconds: float

    @property
    def diverged(self) -> bool:
        return not np.isfinite(self.losses).all()


class Stopped(Exception):
    """Training was asked to stop, and has saved its work."""


class _Record(NamedTuple):
    """What a run remembers beside its state."""

    best: Params
    merit: float
    losses: np.ndarray
    accuracies: np.ndarray
    seconds: float


def fit(
    jobs: Sequence[Job],
    *,
    on_progress: Callable[[int, float], None] = lambda job, share: None,
    stop: threading.Event | None = None,
) -> list[Fitted]:
    """Train every job, from its checkpoint if it has one. Jobs that are alike share a `vmap`.

    `on_progress(job number, share)` hears of each further share of a job that is done.
    """
    starts = [_start(job) for job in jobs]
    alike = defaultdict(list)
    for number, (job, (state, _)) in enumerate(zip(jobs, starts, strict=True)):
        leaves, structure = jax.tree.flatten(job.data)
        shapes = tuple(leaf.shape for leaf in leaves)
        timetable = int(state.step), *_checks(job)
        alike[job.pipeline.learner, structure, shapes, timetable].append(number)

    fitted: dict[int, Fitted] = {}
    for numbers in alike.values():

        def report(share: float, numbers: list[int] = numbers) -> None:
            for number in numbers:
                on_progress(number, share)

        wave = [jobs[n] for n in numbers], [starts[n] for n in numbers]
        results = _fit_wave(*wave, report, stop or threading.Event())
        fitted.update(zip(numbers, results, strict=True))
    return [fitted[number] for number in range(len(jobs))]


def initial_state(seed: int, learner: Any, shape: tuple[int, ...]) -> State:
    """Depends on the seed and the model alone, so compared settings start from the same weights."""
    return _initialiser(learner)(key_for(seed, "weights"), shape)


def _fit_wave(
    jobs: list[Job],
    starts: list[tuple[State, _Record]],
    report: Callable[[float], None],
    stop: threading.Event,
) -> list[Fitted]:
    size, checks, store = len(jobs), _checks(jobs[0]), jobs[0].checkpoints
    advance = _advancer(jobs[0].pipeline.learner, batched=size > 1)
    keys = _stack([key_for(job.seed, "batches") for job in jobs])
    data, schedule = _stack([job.data for job in jobs]), _stack([job.schedule for job in jobs])
    state, records = _stack([state for state, _ in starts]), [record for _, record in starts]
    step, stride, saved_at = int(starts[0][0].step), 1, time.monotonic()
    report(step / checks[-1])

    while step < checks[-1]:
        check = int(np.searchsorted(checks, step, "right"))
        until = min(checks[check], step + stride)
        began = time.monotonic()
        state = jax.block_until_ready(advance(keys, state, data, schedule, until))
        elapsed = time.monotonic() - began
        stride = min(4 * stride, checks[-1]) if elapsed < CHUNK_SECONDS else stride
        records = [r._replace(seconds=r.seconds + elapsed / size) for r in records]
        report((until - step) / checks[-1])
        step = until

        if step == checks[check]:
            runs = zip(jobs, _unstack(state, size), records, strict=True)
            records = [_checked(job, run, record, check) for job, run, record in runs]
            state = state._replace(total_loss=np.zeros_like(state.total_loss))
        stopping = stop.is_set()
        is_due = store and (stopping or time.monotonic() - saved_at >= store.seconds)
        if is_due and step < checks[-1]:
            for job, run, record in zip(jobs, _unstack(state, size), records, strict=True):
                assert job.checkpoints
                job.checkpoints.save(step, (run, record))
            saved_at = time.monotonic()
        if stopping and step < checks[-1]:
            raise Stopped

    return [Fitted(r.best, checks, r.losses, r.accuracies, float(r.seconds)) for r in records]


def _start(job: Job) -> tuple[State, _Record]:
    shape = build_row.eval_shape(job.data.row, np.int32(0)).shape
    state = initial_state(job.seed, job.pipeline.learner, shape)
    blank = np.full(len(_checks(job)), np.nan)
    fresh = state, _Record(state.params, -math.inf, blank, blank, 0.0)
    return job.checkpoints.restore(fresh) if job.checkpoints else fresh


def _checks(job: Job) -> list[int]:
    """The steps after which the run is looked at. They do not depend on how it is chunked."""
    steps = int(np.asarray(job.schedule.steps))
    return sorted({math.ceil(steps * (i + 1) / job.checks) for i in range(job.checks)})


def _checked(job: Job, state: State, record: _Record, check: int) -> _Record:
    losses, accuracies = record.losses.copy(), record.accuracies.copy()
    losses[check] = float(state.total_loss) / np.diff([0, *_checks(job)])[check]
    merit = float(check)  # without validation, later is better
    if job.validation is not None:
        labels = job.validation.labels
        weights = 1 / np.bincount(labels)[labels]
        logits = predict(AS_GIVEN, job.pipeline.learner, state.params, job.validation.rows)
        accuracies[check] = np.average(logits.argmax(1) == labels, weights=weights)
        likelihoods = np.exp(
            logits[np.arange(len(labels)), labels] - np.logaddexp.reduce(logits, 1)
        )
        # A few windows a class tie often, and confidence in the right class breaks the tie.
        merit = accuracies[check] + 1e-4 * np.average(likelihoods, weights=weights)
    record = record._replace(losses=losses, accuracies=accuracies)
    return record._replace(best=state.params, merit=merit) if merit > record.merit else record


@cache
def _initialiser(learner: Any) -> Callable:
    return light_jit(learner.init, static_argnums=1)


@cache
def _advancer(learner: Any, *, batched: bool) -> Callable:
    advance = jax.vmap(learner.advance, (0, 0, 0, 0, None)) if batched else learner.advance
    return learner.jit(advance)


def _stack(trees: list) -> Any:
    """A single run keeps its own arrays: stacking would copy its training set."""
    return jax.tree.map(lambda *leaves: jnp.stack(leaves), *trees) if trees[1:] else trees[0]


def _unstack(tree: Any, size: int) -> list:
    if size == 1:
        return [tree]
    on_host = jax.device_get(tree)
    return [jax.tree.map(lambda leaf, i=i: leaf[i], on_host) for i in range(size)]
