"""How a model did on signal that it had not seen, in figures and in words."""

from dataclasses import dataclass, field

from jaxfd.data.splits import LEVELS


@dataclass(frozen=True)
class Estimate:
    """Shares of single windows, from 0 to 1, with every class weighted equally.

    Attributes:
        split: what was held out.
        too_little: why there is no `accuracy`, if there is none.
        interval: 95%, for the chance in a few held-out windows. It says nothing of other machines.
        recall: the accuracy on each class that had signal to hold out.
        false_alarm_rate: healthy windows that were called a fault.
        unfamiliar_rate: held-out windows that were flagged, though their class was known.
        false_alarms_by_machine: the same two rates for each machine, when training lacked it.
        false_alarms_by_date: the same for each machine's latest dates, when training lacked them.
        confounded: the faults that come from one machine only, and that machine.
    """

    split: str
    too_little: str = ""
    accuracy: float | None = None
    interval: list[float] | None = None
    recall: dict[str, float] = field(default_factory=dict)
    false_alarm_rate: float | None = None
    unfamiliar_rate: float | None = None
    false_alarms_by_machine: dict[str, list[float]] = field(default_factory=dict)
    false_alarms_by_date: dict[str, list[float]] = field(default_factory=dict)
    confounded: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        return "\n".join([*self._accuracy_lines(), *self._plant_lines()])

    def _accuracy_lines(self) -> list[str]:
        held_out = f"split level {self.split}: {LEVELS[self.split]}"
        leak = " This split is leaky, so expect less." if self.split == "window" else ""
        between = "{:.0%} to {:.0%}".format(*self.interval) if self.interval else ""
        if self.accuracy is None:
            lines = [f"Too little data to tell the accuracy: {self.too_little}."]
            lines += [f"What could be held out suggests {between} ({held_out})."] * bool(between)
        else:
            lines = [
                f"Estimated accuracy: {self.accuracy:.1%} of windows (95% interval {between}), "
                f"at {held_out}.{leak}",
                "By class: " + ", ".join(f"{k} {v:.0%}" for k, v in self.recall.items()) + ".",
            ]
        if self.false_alarm_rate is not None:
            lines.append(
                f"False alarms: {self.false_alarm_rate:.1%} of held-out healthy windows. "
                f"Flagged as unfamiliar: {self.unfamiliar_rate:.1%} of held-out windows."
            )
        return lines

    def _plant_lines(self) -> list[str]:
        lines = []
        for what, rates in (
            ("a machine whose healthy signal", self.false_alarms_by_machine),
            ("the latest healthy dates, which", self.false_alarms_by_date),
        ):
            if rates:
                lines.append(f"False alarms on {what} training did not see:")
                width = max(map(len, rates))
                lines += [
                    f"  {machine:<{width}}  {alarms:6.1%}  (unfamiliar {unfamiliar:.1%})"
                    for machine, (alarms, unfamiliar) in rates.items()
                ]
        lines += [
            f"Warning: {fault} is confounded with machine {machine}, its only source. The model "
            "may have learnt the machine, and may miss this fault on any other."
            for fault, machine in self.confounded.items()
        ]
        return lines
