"""KAMS, Figures 8 and 9: the method on four degrees of imbalance.

    jaxfd run kams_sets_e_to_h [DATA] --out runs/kams_sets_e_to_h [--quick]

On hust:FOLDER with --split window, the published figures stand beside the measured ones.
"""

from ml_collections import ConfigDict

import _kams as kams


def get_config() -> ConfigDict:
    return ConfigDict(
        dict(
            kams.HUST,
            title="KAMS on sets E to H (Figures 8 and 9)",
            cases=[kams.SETS[name] for name in "EFGH"],
        )
    )
