"""The vibration of a simulated machine: forces from its parts, rung through its structure.

A force is a train of strikes or a tone locked to the shaft's angle. The structure is a few damped
modes, each excited more or less according to where the force acts. Bearing faults follow the
model of McFadden and Smith (1984), with the random slip of Ho and Randall (2000).
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from jaxfd.data.bearings import SKF_6205, fault_frequencies

ORDERS = fault_frequencies(SKF_6205, rpm=60)  # strikes per turn of the shaft
PINION_TEETH, WHEEL_TEETH = 23, 37
MODES = np.array([620.0, 1350.0, 2150.0, 2950.0, 3800.0, 4700.0])  # Hz
DAMPING = 0.035
SLIP = 0.015  # of the interval between strikes
REFERENCE_RPM = 1800
# How strongly a force at each place excites each mode.
PATHS = {
    "background": (1.0, 0.9, 0.8, 0.7, 0.6, 0.5),
    "outer": (0.2, 0.3, 0.6, 1.0, 0.4, 0.1),
    "inner": (0.1, 0.2, 0.3, 0.5, 1.0, 0.5),
    "ball": (0.2, 0.4, 1.0, 0.3, 0.2, 0.7),
    "cage": (0.7, 1.0, 0.3, 0.1, 0.1, 0.1),
    "wheel": (0.8, 1.0, 0.7, 0.3, 0.2, 0.1),
    "pinion": (0.3, 0.4, 0.7, 1.0, 0.7, 0.3),
}


class Damage(NamedTuple):
    """`size` scales the strikes; `width` is a spall's length in turns, or a share of the teeth."""

    place: str
    size: float
    width: float = 0.0


class Fault(NamedTuple):
    damages: tuple[Damage, ...] = ()
    wear: float = 0.0  # raises the harmonics of the gear mesh
    runout: float = 0.0  # modulates the mesh once per turn of the wheel


BEARING_FAULTS = {
    "Normal": Fault(),
    "Inner": Fault((Damage("inner", 1.0),)),
    "Outer": Fault((Damage("outer", 1.0),)),
    "Ball": Fault((Damage("ball", 1.0),)),
    "Cage": Fault((Damage("cage", 1.6),)),
    "Combined": Fault((Damage("inner", 1.2), Damage("outer", 1.2), Damage("ball", 1.0))),
    "InnerSpall": Fault((Damage("inner", 2.2, 0.012),)),
    "OuterSpall": Fault((Damage("outer", 2.2, 0.012),)),
}
GEAR_FAULTS = {
    "Normal": Fault(),
    "BrokenWheel": Fault((Damage("wheel", 4.0),)),
    "PittedWheel": Fault((Damage("wheel", 0.8, 0.6),)),
    "BrokenPinion": Fault((Damage("pinion", 4.0),)),
    "PittedPinion": Fault((Damage("pinion", 0.6, 0.6),)),
    "Worn": Fault(wear=1.0),
    "Eccentric": Fault(runout=1.0),
    "BrokenWorn": Fault((Damage("wheel", 4.0),), wear=1.0),
    "PittedWorn": Fault((Damage("pinion", 0.6, 0.6),), wear=1.0),
    "BrokenPitted": Fault((Damage("wheel", 4.0), Damage("pinion", 0.6, 0.6))),
}


class Specimen(NamedTuple):
    """One part as mounted on one machine."""

    modes: np.ndarray  # Hz
    shapes: np.ndarray  # [axis, mode]: what each axis of the sensor sees of each mode
    paths: Mapping[str, np.ndarray]
    severity: float
    gain: float


def draw_specimen(machine: np.random.Generator, part: np.random.Generator, axes: int) -> Specimen:
    """Machines differ much in their modes; parts and their mounting differ a little."""
    count = len(MODES)
    modes = MODES * machine.lognormal(0, 0.04, count) * part.lognormal(0, 0.01, count)
    paths = {place: path * part.lognormal(0, 0.12, count) for place, path in PATHS.items()}
    severity, gain = part.lognormal(0, 0.12), part.lognormal(0, 0.2)
    return Specimen(modes, machine.lognormal(0, 0.2, (axes, count)), paths, severity, gain)


def vibrate(
    rng: np.random.Generator,
    fault: Fault,
    specimen: Specimen,
    *,
    geared: bool,
    rpm: float,
    rate: float,
    samples: int,
    noise: float,
) -> np.ndarray:
    """Acceleration as `[axis, samples]`. `noise` is the sensor's, relative to the machine's own."""
    time = np.arange(samples) / rate
    drift = rng.uniform(0.2, 0.6)  # Hz: the speed wanders by 0.3% and the load by 10%
    wander = _sine(drift * time + rng.random())
    turns = rpm / 60 * (time + 0.003 / (2 * np.pi * drift) * (wander - wander[0]))
    load = (1 + 0.1 * wander) * np.float32(rpm / REFERENCE_RPM)

    forces = {"background": rng.standard_normal(samples, np.float32) * load}
    for damage in fault.damages:
        strikes = _bearing_strikes if damage.place in ORDERS else _tooth_strikes
        angles, sizes = strikes(rng, damage, turns[-1])
        scale = damage.size * specimen.severity * np.sqrt(rate / 45)
        forces[damage.place] = _impulses(np.interp(angles, turns, time) * rate, sizes, samples)
        forces[damage.place] *= scale * load

    signal = _ring(forces, specimen, rate)
    signal += _tones(rng, fault, turns, geared, nyquist=rate / 2 / (rpm / 60)) * load
    signal += 0.25 * noise * rng.standard_normal(signal.shape, np.float32)
    return signal * np.float32(specimen.gain)


def _bearing_strikes(
    rng: np.random.Generator, damage: Damage, last_turn: float
) -> tuple[np.ndarray, np.ndarray]:
    """The shaft angles, in turns, at which the damage strikes, and how hard."""
    # A broken cage lets each ball knock as it passes the gap, once per turn of the cage.
    order = ORDERS["outer"] if damage.place == "cage" else ORDERS[damage.place]
    count = int(last_turn * order * 1.1) + 2
    angles = (np.cumsum(rng.normal(1, SLIP, count)) - rng.random()) / order
    sizes = rng.lognormal(0, 0.25, count)
    if damage.place != "outer":  # damage that turns passes in and out of the load zone
        carrier = angles if damage.place == "inner" else angles * ORDERS["cage"]
        sizes *= 0.45 + 0.55 * np.maximum(_sine(carrier + rng.random()), 0) * 1.8
    if damage.width:  # a ball drops into a spall and hits its far edge
        angles, sizes = np.append(angles, angles + damage.width), np.append(-0.6 * sizes, sizes)
    return angles[angles < last_turn], sizes[angles < last_turn]


def _tooth_strikes(
    rng: np.random.Generator, damage: Damage, last_turn: float
) -> tuple[np.ndarray, np.ndarray]:
    """One tooth, or a share of them, strikes each time it meshes."""
    teeth = WHEEL_TEETH if damage.place == "wheel" else PINION_TEETH
    harm = np.zeros(teeth)
    hit = rng.choice(teeth, max(1, round(damage.width * teeth)), replace=False)
    harm[hit] = rng.lognormal(0, 0.3, len(hit)) if damage.width else 1
    meshes = np.arange(int(last_turn * PINION_TEETH))
    meshes = meshes[harm[meshes % teeth] > 0]
    return meshes / PINION_TEETH, harm[meshes % teeth] * rng.lognormal(0, 0.1, len(meshes))


def _impulses(places: np.ndarray, sizes: np.ndarray, samples: int) -> np.ndarray:
    return np.bincount(places.round().astype(int), sizes, samples)[:samples].astype(np.float32)


def _ring(forces: Mapping[str, np.ndarray], specimen: Specimen, rate: float) -> np.ndarray:
    """Pass each force through the modes that the sampling rate can show."""
    samples = len(forces["background"])
    padded = -(-samples // 4096) * 4096  # a length with a fast FFT
    ratio = (np.fft.rfftfreq(padded, 1 / rate) / specimen.modes[:, None]).astype(np.float32)
    damping = 2j * DAMPING * ratio
    responses = damping / (1 - ratio**2 + damping)
    excitation = sum(
        specimen.paths[place].astype(np.float32)[:, None] * np.fft.rfft(force, padded)
        for place, force in forces.items()
    )
    spectrum = np.einsum("am,mf->af", specimen.shapes.astype(np.float32), responses * excitation)
    return np.fft.irfft(spectrum, padded)[:, :samples]


def _tones(
    rng: np.random.Generator, fault: Fault, turns: np.ndarray, geared: bool, nyquist: float
) -> np.ndarray:
    """Unbalance, misalignment and, in a gearbox, the mesh. `nyquist` is in shaft orders."""
    tones = 0.2 * _sine(turns + rng.random()) + 0.1 * _sine(2 * turns + rng.random())
    if geared:
        wheel = _sine(turns * PINION_TEETH / WHEEL_TEETH + rng.random()) * (0.1 + fault.runout)
        for harmonic in range(1, min(7, int(nyquist / PINION_TEETH) + 1)):
            size = (0.4 / harmonic**2 + 0.3 * fault.wear) * rng.lognormal(0, 0.15)
            phase = harmonic * (PINION_TEETH * turns + 0.5 * wheel) + rng.random()
            tones += size * (1 + 0.6 * wheel) * _sine(phase)
    return tones


def _sine(cycles: np.ndarray) -> np.ndarray:
    """The phase needs double precision; the sine is several times faster in single."""
    return np.sin(2 * np.pi * (cycles - np.floor(cycles)).astype(np.float32))
