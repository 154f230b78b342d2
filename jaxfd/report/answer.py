"""What a study found, in plain words."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from jaxfd.report.intervals import LEVEL, Interval
from jaxfd.report.summary import Outcome, Task
from jaxfd.report.wording import bounds, count, listing, percent

TRIVIAL_ACCURACY = 0.9  # by loudness alone
STANDINGS = "does better", "does as well", "may do as well", "does worse"
BETTER, AS_WELL, PERHAPS, WORSE = STANDINGS
_SIDES = {1: "is above zero", 0: "includes zero", -1: "is below zero"}


class Answer(NamedTuple):
    headline: str
    findings: list[str]


def answer(tasks: list[Task]) -> Answer:
    """The answer for one task, or for several together."""
    scored = [task for task in tasks if task.ranked]
    if not scored:
        return Answer("No setting has a score yet", [])
    # A leak must not vote beside an honest split.
    judged = [task for task in scored if not task.is_leaky] or scored
    headline, findings = _one_task(judged[0]) if len(judged) == 1 else _several_tasks(judged)
    if len(judged) == 1 < len(tasks):
        findings.insert(0, f"This is for {judged[0].name}.")
    if len(judged) < len(scored):
        findings.append(_leak(judged, [task for task in scored if task.is_leaky]))
    return Answer(headline + _qualifiers(judged, tasks) + _reservation(judged), findings)


def _one_task(task: Task) -> Answer:
    best, control, rivals = task.ranked[0], task.control, task.ranked[1:]
    accuracy = best.accuracy
    spread = f" ({LEVEL:.0%} interval {bounds(accuracy)})" if accuracy.seeds > 1 else ""
    score = f"{percent(accuracy.mean)}%{spread} over {count(accuracy.seeds, 'seed')}"
    place = f"had the highest accuracy of {len(task.ranked)} settings," if rivals else "scored"
    findings = [f"{best.name} {place} {score}."]

    # A control that wins is compared with the next best.
    other = rivals[0] if best is control and rivals else control
    gain = best.minus(other)
    if other in rivals and gain.seeds:  # a baseline has its own sentence
        role = "the control" if other is control else "the next best"
        findings.append(f"It is {_gap(gain)} {role}, {other.name}{_evidence(gain)}.")
    if len(rivals) > 1:
        close = [o.name for o in rivals if o is not other and _is_level(best.minus(o))]
        doubt = f"These seeds cannot tell it from {listing(close, most=3)}. " if close else ""
        findings.append(doubt + _flattery(best, other, len(rivals)))
    findings += filter(None, (_baseline(best, baseline) for baseline in task.baselines))

    if len(task.winners) > 1:
        names = listing([o.name for o in task.winners], most=3)
        headline = f"{names} tie at {percent(accuracy.mean)}%"
    elif gain.sign > 0:
        headline = f"{best.name} beats {other.name} by {percent(gain.mean)} points"
    elif other not in rivals or not gain.seeds:
        headline = f"{best.name} scores {percent(accuracy.mean)}%"
    else:
        doubt = "No clear winner" if gain.seeds > 1 else "One seed only"
        headline = f"{doubt}: {best.name} is {_gap(gain)} {other.name}"
    return Answer(headline, findings)


def _several_tasks(tasks: list[Task]) -> Answer:
    total = count(len(tasks), "task")
    wins = Counter(o.name for task in tasks for o in task.winners)
    most = max(wins.values())
    name, *level = [name for name, won in wins.items() if won == most]
    own = [(task, o) for task in tasks for o in task.ranked if o.name == name]
    own.sort(key=lambda pair: pair[1].accuracy.mean)
    (worst_task, worst), (best_task, best) = own[0], own[-1]
    low, high = percent(worst.accuracy.mean), percent(best.accuracy.mean)
    findings = [f"{name} scored from {low}% ({worst_task.name}) to {high}% ({best_task.name})."]

    gains = [o.minus(task.control) for task, o in own if o is not task.control]
    if signs := Counter(_SIDES[gain.sign] for gain in gains if gain.seeds > 1):
        names = listing(sorted({task.control.name for task, o in own if o is not task.control}))
        sides = _tally(signs, _SIDES.values())
        findings.append(f"Against the control, {names}, its paired {LEVEL:.0%} interval {sides}.")
    if all(len(task.ranked) == 1 for task in tasks) and len(wins) == 1:
        headline = f"{name} scores from {low}% to {high}% over {total}"
    else:
        findings.append("Picking the best in each task flatters it, and a lead may be chance.")
        leaders = f"{listing([name, *level], most=3)} each have" if level else f"{name} has"
        headline = f"{leaders} the highest accuracy in {most} of {total}"
    recipes = dict.fromkeys(_recipe(o) for task in tasks for o in task.baselines)
    findings += filter(None, (_baseline_over(tasks, recipe) for recipe in recipes))
    return Answer(headline, findings)


def _gap(difference: Interval) -> str:
    side = "above" if difference.mean > 0 else "below"
    return f"{percent(abs(difference.mean))} points {side}" if difference.mean else "level with"


def _evidence(difference: Interval) -> str:
    if difference.seeds < 2:
        return "; one seed gives no interval, so that may be chance"
    verdict = "excludes" if difference.sign else "includes"
    return f"; the paired interval, {bounds(difference, signed=True)}, {verdict} zero"


def _is_level(difference: Interval) -> bool:
    return difference.seeds > 1 and difference.sign <= 0


def _flattery(best: Outcome, other: Outcome, comparisons: int) -> str:
    text = f"Picking the best of {comparisons + 1} flatters its score"
    if best.minus(other).sign <= 0:
        return f"{text}."
    widened = best.minus(other, level=1 - (1 - LEVEL) / comparisons)  # Bonferroni
    verdict = "still excludes" if widened.sign else "no longer excludes"
    return f"{text}; widened for {comparisons} comparisons, its lead's interval {verdict} zero."


def _baseline(best: Outcome, baseline: Outcome) -> str:
    lead, score = baseline.minus(best), percent(baseline.accuracy.mean)
    if _is_trivial(baseline):
        return (
            f"Loudness alone scores {score}%, so this task is trivial: it cannot show that a "
            "model has learnt anything about faults."
        )
    if not lead.seeds:
        return ""
    gap = f"{_gap(lead)} {best.name}{_evidence(lead)}"
    return f"The {baseline.name} {_standing(lead)}: {score}%, {gap}."


def _baseline_over(tasks: list[Task], recipe: str) -> str:
    pairs = [(task, o) for task in tasks for o in task.baselines if _recipe(o) == recipe]
    if trivial := [task.name for task, o in pairs if _is_trivial(o)]:
        return (
            f"Loudness alone scores {TRIVIAL_ACCURACY:.0%} or more in {len(trivial)} of "
            f"{count(len(pairs), 'task')}, which makes those trivial: {listing(trivial)}."
        )
    leads = (o.minus(task.ranked[0]) for task, o in pairs)
    tally = Counter(_standing(lead) for lead in leads if lead.seeds)
    verdicts = _tally(tally, STANDINGS) if tally else ""
    return verdicts and f"Beside the best setting, the {recipe} baseline {verdicts}."


def _tally(tasks: Counter[str], verdicts: Iterable[str]) -> str:
    return listing([f"{v} in {count(tasks[v], 'task')}" for v in verdicts if tasks[v]])


def _qualifiers(judged: list[Task], tasks: list[Task]) -> str:
    """What is wrong with the numbers in the headline."""
    failed = sum(len(task.ranked[0].failures) for task in judged)
    flaws = {
        "leaky split": judged[0].is_leaky,
        "unfinished study": any(o.missing for task in tasks for o in task.outcomes),
        f"{failed} of the winner's seeds failed": failed,
    }
    text = "; ".join(flaw for flaw, is_present in flaws.items() if is_present)
    return text and f" ({text})"


def _reservation(tasks: list[Task]) -> str:
    """How the baselines take the shine off the headline, if they do."""
    pairs = [(o, o.minus(task.ranked[0])) for task in tasks for o in task.baselines]

    def where(number: int) -> str:
        return f" in {number} of them" if number < len(tasks) else ""

    if trivial := sum(_is_trivial(o) for o, _ in pairs):
        return f", but loudness alone is enough{where(trivial)}"
    standings = [(o.name, _standing(lead)) for o, lead in pairs if lead.seeds]
    for wanted in (BETTER, AS_WELL), (PERHAPS,):
        for name, number in Counter(n for n, s in standings if s in wanted).most_common(1):
            found = [s for s in wanted if (name, s) in standings]
            verdict = f"{AS_WELL} or better" if found[1:] else found[0]
            return f", but the {name} {verdict}{where(number)}"
    return ""


def _leak(honest: list[Task], leaky: list[Task]) -> str:
    def best(tasks: list[Task]) -> str:
        return percent(max(task.ranked[0].accuracy.mean for task in tasks))

    return (
        f"Leaky splits are left out of this answer. The best score on them is {best(leaky)}%, "
        f"against {best(honest)}% without the leak."
    )


def _standing(lead: Interval) -> str:
    """How a baseline does that has this lead over the winner."""
    if lead.mean >= 0:
        return BETTER if lead.sign > 0 else AS_WELL
    return PERHAPS if lead.seeds > 1 and not lead.sign else WORSE


def _is_trivial(baseline: Outcome) -> bool:
    return _recipe(baseline) == "loudness" and baseline.accuracy.mean >= TRIVIAL_ACCURACY


def _recipe(outcome: Outcome) -> str:
    return outcome.entry.method["recipe"]
