"""KAMS, Section 2.4: the size of the depthwise kernels.

jaxfd run kams_kernel_size [DATA] --out runs/kams_kernel_size [--quick]
"""

from ml_collections import ConfigDict

import _kams as kams


def get_config() -> ConfigDict:
    return ConfigDict(
        dict(
            kams.PADERBORN,
            title="Kernel size (KAMS, Section 2.4)",
            cases=[kams.SETS["A"]],
            model=dict(kernel_size=[3, 5, 7, 11, 15]),
        )
    )
