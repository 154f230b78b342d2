"""TFFO-CNN, Table 4: batch size, learning rate and dropout, one at a time.

    jaxfd run tffo_hyperparameters [DATA] --out runs/tffo_hyperparameters [--quick]

This is tuning, so it is scored on validation data.
"""

from ml_collections import ConfigDict

import _tffo as tffo


def get_config() -> ConfigDict:
    return ConfigDict(
        dict(
            tffo.STUDY,
            **tffo.SETS["3"],
            title="Hyper-parameters of TFFO-CNN (Table 4)",
            learning_rate=0.01,
            score_on="validation",
            cases=[
                dict(batch_size=[50, 30, 40, 60, 70]),
                dict(learning_rate=[0.0001, 0.001, 0.1, 1.0]),
                dict(model=dict(dropout=[0.0, 0.3, 0.7, 0.9])),
            ],
        )
    )
