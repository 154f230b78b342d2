"""KAMS, Table 8: parameters, memory, inference time and accuracy of six networks.

    jaxfd run kams_networks [DATA] --out runs/kams_networks [--quick]

On paderborn:FOLDER with --split window, the published figures stand beside the measured ones.
"""

from ml_collections import ConfigDict

import _kams as kams


def get_config() -> ConfigDict:
    return ConfigDict(
        dict(
            kams.PADERBORN,
            title="Networks on KAMS set D (Table 8)",
            cases=[kams.SETS["D"]],
            model=["mobilenet_se", *kams.NETWORKS],
        )
    )
