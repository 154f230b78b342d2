"""KAMS's own split into random overlapping windows, against honest ones.

    jaxfd run kams_leakage [DATA] --out runs/kams_leakage [--quick]

`None` is the strictest split that the data allows.
"""

from ml_collections import ConfigDict

import _kams as kams


def get_config() -> ConfigDict:
    return ConfigDict(
        dict(
            kams.PADERBORN,
            title="What the leak in KAMS is worth",
            cases=[kams.SETS[name] for name in "AD"],
            split=[None, "time", "window"],
        )
    )
