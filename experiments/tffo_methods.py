"""TFFO-CNN, Figures 13 and 14: SMOTE, a GAN, an LSTM and no oversampling, under noise.

jaxfd run tffo_methods [DATA] --out runs/tffo_methods [--quick]
"""

from ml_collections import ConfigDict

import _tffo as tffo


def get_config() -> ConfigDict:
    return ConfigDict(
        dict(
            tffo.STUDY,
            title="Four methods under noise (TFFO-CNN, Figures 13 and 14)",
            cases=[tffo.SETS["3"]],
            sampler=tffo.METHODS,
            snr=tffo.SNRS,
            quick=tffo.QUICK | dict(snr=[-4, 4]),
        )
    )
