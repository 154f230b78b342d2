"""The simulated rig, which needs no download: `sim` or `sim:KEY=VALUE,...`."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import numpy as np

from jaxfd.data.catalog import Catalog, Entry
from jaxfd.data.limits import MAX_CHANNELS, MAX_VALUES
from jaxfd.data.physics import BEARING_FAULTS, GEAR_FAULTS, draw_specimen, vibrate
from jaxfd.data.readers.contents import Contents, signals
from jaxfd.errors import InputError, choose

RIGS = {"bearing": BEARING_FAULTS, "gearbox": GEAR_FAULTS}
_DEFAULT_CLASSES = {"bearing": 6, "gearbox": 10}
_MAX_SAMPLES = 20_000_000  # in one recording, whose making takes some 200 bytes a sample


@dataclass(frozen=True)
class Rig:
    """What to simulate. There is a recording per class, machine, specimen and speed.

    Attributes:
        rig: `bearing` or `gearbox`.
        classes: how many of the rig's classes, counting Normal; by default 6 of 8, or all 10.
        seconds: the length of a fault recording.
        healthy_seconds: the length of a healthy one; by default twice that.
        rpm: one shaft speed or several, which become the conditions.
        axes: channels of the sensor.
        machines: structures, which differ in their resonances.
        specimens: parts of each class on each machine, which become the bearings.
        noise: sensor noise; at 1 it is about as strong as a healthy machine's random vibration.
        rate: samples a second.
        seed: draws new specimens and new signals, on the same machines.
    """

    rig: str = "bearing"
    classes: int | None = None
    seconds: float = 8.0
    healthy_seconds: float | None = None
    rpm: float | Sequence[float] = 1800
    axes: int = 1
    machines: int = 1
    specimens: int = 4
    noise: float = 1.0
    rate: float = 12_800
    seed: int = 0


def list_sim(options: str) -> Catalog:
    """The rig that text such as `rig=gearbox,rpm=900+1800` describes."""
    values: dict[str, Any] = {}
    for option in filter(None, options.split(",")):
        key, _, text = (part.strip() for part in option.partition("="))
        choose("sim option", key, {field.name: None for field in fields(Rig)})
        try:
            numbers = [] if key == "rig" else [float(part) for part in text.split("+")]
        except ValueError:
            raise InputError(f"sim option {key} is {text!r}. Give a number.") from None
        values[key] = text if key == "rig" else numbers[0] if len(numbers) == 1 else numbers
    return list_rig(Rig(**values))


def list_rig(rig: Rig) -> Catalog:
    """An entry per recording, each made only when it is opened."""
    faults = choose("sim rig", rig.rig, RIGS)
    wanted = _DEFAULT_CLASSES[rig.rig] if rig.classes is None else rig.classes
    classes = int(_within("classes", wanted, 2, len(faults), whole=True))
    axes = int(_within("axes", rig.axes, 1, MAX_CHANNELS, whole=True))
    machines = int(_within("machines", rig.machines, 1, 100, whole=True))
    specimens = int(_within("specimens", rig.specimens, 1, 100, whole=True))
    seed = int(_within("seed", rig.seed, 0, 2**32, whole=True))
    noise = _within("noise", rig.noise, 0, 1000)
    rate = _within("rate", rig.rate, 1000, 1e6)
    longest = _MAX_SAMPLES / rate
    seconds = _within("seconds", rig.seconds, 0.01, longest)
    healthy = min(2 * seconds, longest) if rig.healthy_seconds is None else rig.healthy_seconds
    healthy = _within("healthy_seconds", healthy, 0.01, longest)
    speeds = dict.fromkeys(_within("rpm", rpm, 30, 30_000) for rpm in np.ravel(rig.rpm))
    total = ((classes - 1) * seconds + healthy) * rate * axes * machines * specimens * len(speeds)
    if total > MAX_VALUES:
        raise InputError(
            f"This sim has {total:,.0f} samples, over the limit of {MAX_VALUES:,}. Lower `seconds`."
        )

    def make(number: int, label: str, machine: int, part: int, rpm: float, _: None) -> Contents:
        stream = [seed, number, machine, part]
        specimen = draw_specimen(
            np.random.default_rng([0, machine]), np.random.default_rng([1, *stream]), axes
        )
        signal = vibrate(
            np.random.default_rng([2, *stream, round(rpm * 100)]),
            faults[label],
            specimen,
            geared=rig.rig == "gearbox",
            rpm=rpm,
            rate=rate,
            samples=round(rate * (seconds if number else healthy)),
            noise=noise,
        )
        return signals(signal, rate)

    entries = []
    for (number, label), machine, part, rpm in itertools.product(
        enumerate(list(faults)[:classes]), range(machines), range(specimens), speeds
    ):
        bearing = f"{label}-{machine * specimens + part + 1}"
        metadata = {"bearing": bearing, "condition": f"{rpm:g}", "rpm": f"{rpm:g}"}
        if machines > 1:
            metadata["machine"] = f"M{machine + 1}"
        reader = partial(make, number, label, machine, part, rpm)
        entries.append(Entry(None, f"{bearing}_{rpm:g}", label, metadata, reader=reader))
    return Catalog(entries, "sim")


def _within(name: str, value: Any, low: float, high: float, whole: bool = False) -> float:
    if np.ndim(value) or not low <= value <= high or (whole and value != int(value)):
        kind = "whole number" if whole else "number"
        raise InputError(f"sim option {name} is {value}. Give a {kind} from {low:g} to {high:g}.")
    return float(value)
