"""KAMS, Figures 6 and 7: the method on four degrees of imbalance.

    jaxfd run kams_sets_a_to_d [DATA] --out runs/kams_sets_a_to_d [--quick]

On paderborn:FOLDER with --split window, the published figures stand beside the measured ones.
"""

from ml_collections import ConfigDict

import _kams as kams


def get_config() -> ConfigDict:
    return ConfigDict(
        dict(
            kams.PADERBORN,
            title="KAMS on sets A to D (Figures 6 and 7)",
            cases=[kams.SETS[name] for name in "ABCD"],
        )
    )
