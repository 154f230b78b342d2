"""TFFO-CNN, Table 3: three degrees of imbalance at five levels of noise.

jaxfd run tffo_noise [DATA] --out runs/tffo_noise [--quick]
"""

from ml_collections import ConfigDict

import _tffo as tffo


def get_config() -> ConfigDict:
    return ConfigDict(
        dict(
            tffo.STUDY,
            title="TFFO-CNN by imbalance and noise (Table 3)",
            cases=list(tffo.SETS.values()),
            snr=tffo.SNRS,
        )
    )
