"""What the numbers were tested on, and what is wrong with them or missing from them."""

from jaxfd.data.splits import LEVELS
from jaxfd.report.summary import LEAKY, Outcome, Task
from jaxfd.report.wording import count, listing, seeds
from jaxfd.study.results import Results

MOST_NAMED = 6  # settings in a warning; the table of seeds names them all
_PRECUT_LEVELS = {"recording": "other windows, which may be cut from the same recordings"}


def scope(results: Results, tasks: list[Task]) -> list[str]:
    """What each honest split level held out."""
    levels = dict.fromkeys(level for task in tasks for level in task.levels if level != LEAKY)
    held_out = LEVELS | (_PRECUT_LEVELS if results.manifest.data["precut"] else {})
    lines = [f"Split level {level}: tested on {held_out[level]}." for level in levels]
    if any(task.control.entry.task["score_on"] == "validation" for task in tasks):
        lines.append("Scores on validation are for tuning; they leave the test block untouched.")
    return lines


def leaks(results: Results, tasks: list[Task]) -> list[str]:
    """How training may have seen the test data."""
    lines = []
    if any(task.is_leaky for task in tasks):
        lines.append(
            f"Split level {LEAKY} is leaky: it tests on {LEVELS[LEAKY]}. Its scores overstate "
            "what a model would do on new data."
        )
    if results.manifest.data["precut"]:
        lines.append(
            "The data came already cut into windows, so overlap between training and test windows "
            "could not be checked. If they overlap, the scores are too high."
        )
    return lines


def warnings(results: Results, tasks: list[Task]) -> list[str]:
    """What a reader must know before trusting the answer."""
    manifest, lines = results.manifest, leaks(results, tasks)
    outcomes = [(task, outcome) for task in tasks for outcome in task.outcomes]
    if failed := [
        (task, o, [run.seed for run in o.failures]) for task, o in outcomes if o.failures
    ]:
        runs = count(sum(len(o.failures) for _, o in outcomes), "run")
        reasons = sorted({run.failure for _, o, _ in failed for run in o.failures})
        lines.append(
            f"{runs} failed ({listing(reasons)}): {_named(failed)}. A failed seed has no score, so "
            "the mean of the rest flatters its setting."
        )
    if missing := results.missing():
        waiting = [(task, o, o.missing) for task, o in outcomes if o.missing]
        shards = [f"{shard}/{manifest.shards}" for shard in results.missing_shards()]
        remedy = f"--shard {listing(shards, most=40)}" if manifest.shards > 1 else "the study again"
        lines.append(
            f"The study is unfinished, with {count(len(missing), 'run')} missing: "
            f"{_named(waiting)}. Run {remedy} to finish it."
        )
    return lines


def _named(items: list[tuple[Task, Outcome, list[int]]]) -> str:
    names = [
        f"{seeds(numbers)} of {outcome.name}" + (f" ({task.name})" if task.name else "")
        for task, outcome, numbers in items
    ]
    return listing(names, MOST_NAMED)
