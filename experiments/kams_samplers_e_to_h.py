"""KAMS, Table 10: four samplers, and the control that the paper lacks.

    jaxfd run kams_samplers_e_to_h [DATA] --out runs/kams_samplers_e_to_h [--quick]

On hust:FOLDER with --split window, the published figures stand beside the measured ones.
"""

from ml_collections import ConfigDict

import _kams as kams


def get_config() -> ConfigDict:
    return ConfigDict(
        dict(
            kams.HUST,
            title="Samplers on KAMS sets E to H (Table 10)",
            cases=[kams.SETS[name] for name in "EFGH"],
            sampler=["none", *kams.SAMPLERS],
        )
    )
