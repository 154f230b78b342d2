"""Training at one speed to test at another, which neither paper does.

    jaxfd run new_speed [DATA] --out runs/new_speed [--quick]

DATA needs a `condition` for each recording. With two conditions, each seed trains on one and tests
on the other; the time split, which trains on both, is the reference.
"""

from ml_collections import ConfigDict

import _kams as kams
import _tffo as tffo


def get_config() -> ConfigDict:
    return ConfigDict(
        dict(
            title="Training at one speed, testing at another",
            data="sim:rpm=1500+1800",
            recipe=["kams", "tffo", "default"],
            counts=kams.COUNTS["C"],
            fit_counts=True,
            split=["time", "condition"],
            quick=tffo.QUICK,
        )
    )
