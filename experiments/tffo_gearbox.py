"""TFFO-CNN, Table 7: four methods on a gearbox with nine faults.

jaxfd run tffo_gearbox [DATA] --out runs/tffo_gearbox [--quick]
"""

from ml_collections import ConfigDict

import _tffo as tffo


def get_config() -> ConfigDict:
    return ConfigDict(
        dict(
            tffo.STUDY,
            title="Four methods on a gearbox (TFFO-CNN, Table 7)",
            data="sim:rig=gearbox",
            window=1200,
            overlap=0.0,
            counts=(200, *[42] * 9),
            sampler=tffo.METHODS,
        )
    )
