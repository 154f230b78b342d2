"""Running what a study's folder still lacks."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import Timeout
from tqdm import tqdm

from jaxfd.compilation import on_cpu
from jaxfd.study import exhibits, runs
from jaxfd.study.costs import Cost, cost
from jaxfd.study.design import Design, design, differences, environment
from jaxfd.study.draws import draw
from jaxfd.study.folder import Folder
from jaxfd.study.results import Entry, Results, schedule
from jaxfd.training import devices
from jaxfd.training.checkpoints import Checkpoints
from jaxfd.training.fitting import fit
from jaxfd.training.pipeline import Pipeline

Task = tuple[Entry, int]  # a setting and a seed
log = logging.getLogger(__name__)


def run_study(
    config: Any, out: str | Path, *, shard: tuple[int, int] = (0, 1), progress: bool = False
) -> Results:
    """Run every setting and seed of `config` that the folder `out` does not hold yet.

    `shard=(i, n)` runs one nth of them. Any number of processes may share `out`.
    """
    devices.require_granted_gpu()
    folder = Folder(Path(out))
    folder.check_usable()
    study = design(config)
    for note in study.manifest.notes:
        log.info(note)
    mine = schedule(study.manifest)[shard[0] :: shard[1]]
    tasks = [task for task in mine if not folder.result(*task)]

    batched = not on_cpu() if study.config["vmap"] is None else study.config["vmap"]
    rate, classes = study.dataset.rate, len(study.dataset.labels)
    settings = {entry.id: study.settings[entry.id] for entry, _ in tasks}
    pipelines = {
        id: s.pipeline(rate, classes, sequential=not batched) for id, s in settings.items()
    }
    costs = {id: cost(study.dataset, settings[id], pipelines[id]) for id in settings}
    largest = max((c.bytes for c in costs.values()), default=1)
    workers = devices.workers(largest)
    _open(folder, study, shard[1])
    log.info(_announcement(study, tasks, len(mine), costs, len(workers)))

    layout = "{percentage:3.0f}%|{bar}| {elapsed} gone, {remaining} left"
    total = sum(costs[entry.id].seconds for entry, _ in tasks)
    with tqdm(
        total=total, bar_format=layout, smoothing=0.05, disable=None if progress and tasks else True
    ) as bar:

        def advance(entry: Entry, share: float) -> None:
            bar.update(min(share * costs[entry.id].seconds, total - bar.n))

        def work(wave: Sequence[Task], stop: threading.Event) -> None:
            _run_wave(study, folder, pipelines, wave, advance, stop)

        while tasks:
            size = devices.wave_size(largest, len(tasks), workers) if batched else 1
            # One at a time, seeds go first, so that an unfinished study is already a paired one.
            tasks = tasks if batched else sorted(tasks, key=lambda task: task[1])
            devices.spread(work, [tasks[i : i + size] for i in range(0, len(tasks), size)], workers)
            tasks = [task for task in tasks if not folder.result(*task)]
            if tasks:  # another process has them: wait for it, and take over if it dies
                with folder.lock(*tasks[0]):
                    pass
    return folder.merge()


def _open(folder: Folder, study: Design, shards: int) -> None:
    with folder.lock():
        if folder.exists() and (reasons := differences(folder.manifest(), study.manifest)):
            log.warning(
                "Since %s was last run, %s. The runs that this affects are done anew; their old "
                "results stay in the folder, outside its tables.",
                folder.path,
                "; ".join(reasons),
            )
        folder.save_manifest(replace(study.manifest, shards=shards))


def _run_wave(
    study: Design,
    folder: Folder,
    pipelines: dict[str, Pipeline],
    wave: Sequence[Task],
    advance: Callable[[Entry, float], None],
    stop: threading.Event,
) -> None:
    dataset = study.dataset
    with ExitStack() as locks:
        claimed = []
        for entry, seed in wave:
            with suppress(Timeout):
                locks.enter_context(folder.lock(entry, seed).acquire(blocking=False))
                if not folder.result(entry, seed):
                    claimed.append((entry, seed))

        begun, jobs = [], []
        for entry, seed in claimed:
            setting = study.settings[entry.id]
            run = runs.begin(
                seed, dataset, setting, pipelines[entry.id], draw(seed, dataset, setting)
            )
            store = Checkpoints(folder.checkpoints(entry, seed), study.config["checkpoint_seconds"])
            begun.append(run)
            jobs.append(run.job._replace(checkpoints=store))
        fits = fit(jobs, on_progress=lambda job, share: advance(claimed[job][0], share), stop=stop)

        for (entry, seed), run, job, fitted in zip(claimed, begun, jobs, fits, strict=True):
            test = runs.read(seed, dataset, run.setting, run.draw.test)
            result = runs.score(dataset, run, fitted, test)
            if result.failure:
                log.warning("Seed %d of %s failed: %s.", seed, _name(entry), result.failure)
            elif seed == 0 and not entry.baseline:
                arrays = exhibits.examples(run)
                if study.config["tsne"] and run.setting.is_network:
                    arrays |= exhibits.layers(job.pipeline, fitted.params, test)
                folder.save_exhibits(entry, arrays)
            folder.save_result(entry, replace(result, environment=environment()))
            assert job.checkpoints
            job.checkpoints.remove()


def _announcement(
    study: Design, tasks: list[Task], planned: int, costs: dict[str, Cost], workers: int
) -> str:
    if not tasks:
        return f"All {planned} runs are done."
    asked = [entry for entry, _ in tasks if not entry.baseline]
    examples = sum(costs[entry.id].examples for entry in asked)
    text = f"To do: {len(asked)} runs ({examples:,} training examples)"
    text += f" and {len(tasks) - len(asked)} baseline fits" if len(tasks) > len(asked) else ""
    text += f"; {planned - len(tasks)} are done" if planned > len(tasks) else ""
    if not on_cpu():
        return f"{text}, on {workers} accelerators."
    seconds = sum(costs[entry.id].seconds for entry, _ in tasks) / min(workers, len(tasks))
    samplers = {study.settings[entry.id].sampler for entry in asked}
    fitted = sorted(
        {s.name for s in samplers if not s.thing.jittable or "steps" in dict(s.options)}
    )
    extra = f" and fitting {', '.join(fitted)}" if fitted else ""
    return f"{text}. About {_duration(seconds)} on {workers} cores, plus compilation{extra}."


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def _name(entry: Entry) -> str:
    return ", ".join(f"{key}={value}" for key, value in entry.method.items() if value is not None)
