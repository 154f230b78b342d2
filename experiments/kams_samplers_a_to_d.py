"""KAMS, Table 6: four samplers, and the control that the paper lacks.

    jaxfd run kams_samplers_a_to_d [DATA] --out runs/kams_samplers_a_to_d [--quick]

On paderborn:FOLDER with --split window, the published figures stand beside the measured ones.
"""

from ml_collections import ConfigDict

import _kams as kams


def get_config() -> ConfigDict:
    return ConfigDict(
        dict(
            kams.PADERBORN,
            title="Samplers on KAMS sets A to D (Table 6)",
            cases=[kams.SETS[name] for name in "ABCD"],
            sampler=["none", *kams.SAMPLERS],
        )
    )
