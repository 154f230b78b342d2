"""The frequencies at which a rolling bearing's faults strike."""

import math
from typing import NamedTuple

from jaxfd.errors import InputError


class Geometry(NamedTuple):
    """A bearing with a fixed outer race. The diameters share any unit; the angle is in degrees."""

    balls: int
    ball_diameter: float
    pitch_diameter: float
    contact_angle: float = 0.0


SKF_6205 = Geometry(9, 7.94, 39.04)


def fault_frequencies(geometry: Geometry, rpm: float) -> dict[str, float]:
    """Strikes a second for each place of damage, without slip (Randall and Antoni, 2011).

    With shaft rate f, n balls and r = (d / D) cos(angle): cage = f (1 - r) / 2, outer = n cage,
    inner = n (f - cage), ball = f (1 - r^2) D / d, as a ball strikes both races in each turn.

    >>> round(fault_frequencies(SKF_6205, 60)["outer"], 3)
    3.585
    """
    shaft, size = rpm / 60, geometry.ball_diameter / geometry.pitch_diameter
    ratio = size * math.cos(math.radians(geometry.contact_angle))
    cage = shaft * (1 - ratio) / 2
    return {
        "cage": cage,
        "outer": geometry.balls * cage,
        "ball": shaft * (1 - ratio**2) / size,
        "inner": geometry.balls * (shaft - cage),
    }


def parse_geometry(text: str) -> Geometry:
    """A geometry from `BALLS,BALL_DIAMETER,PITCH_DIAMETER[,ANGLE]`."""
    try:
        balls, *sizes = text.split(",")
        geometry = Geometry(int(balls), *map(float, sizes))
        fits = 0 < geometry.ball_diameter < geometry.pitch_diameter < math.inf
        if fits and geometry.balls > 2 and 0 <= geometry.contact_angle <= 90:
            return geometry
    except (TypeError, ValueError):
        pass
    raise InputError(
        f"--geometry {text} is no bearing. Give the number of balls, the ball diameter, the pitch "
        "diameter and, if it has one, the contact angle in degrees, as in 9,7.94,39.04."
    )
