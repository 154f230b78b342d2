"""KAMS, Section 2.4: where the squeeze-and-excitation block goes, if anywhere.

jaxfd run kams_se_position [DATA] --out runs/kams_se_position [--quick]
"""

from ml_collections import ConfigDict

import _kams as kams


def get_config() -> ConfigDict:
    return ConfigDict(
        dict(
            kams.PADERBORN,
            title="The position of the SE block (KAMS, Section 2.4)",
            cases=[kams.SETS["A"]],
            model=dict(se=["none", "depthwise1", "pointwise1", "depthwise2", "pointwise2"]),
        )
    )
