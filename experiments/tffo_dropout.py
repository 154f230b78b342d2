"""TFFO-CNN, Table 5: dropout on the smallest data set.

    jaxfd run tffo_dropout [DATA] --out runs/tffo_dropout [--quick]

This is tuning, so it is scored on validation data.
"""

from ml_collections import ConfigDict

import _tffo as tffo


def get_config() -> ConfigDict:
    return ConfigDict(
        dict(
            tffo.STUDY,
            title="Dropout in TFFO-CNN (Table 5)",
            cases=[tffo.SETS["1"]],
            learning_rate=0.01,
            score_on="validation",
            model=dict(dropout=[0.0, 0.3, 0.5, 0.7, 0.9]),
        )
    )
