"""TFFO-CNN, Section 4.1.3: how long each method takes to oversample.

    jaxfd run tffo_oversampling_time [DATA] --out runs/tffo_oversampling_time [--quick]

The times are in the report's table of costs, and in timings.csv.
"""

from ml_collections import ConfigDict

import _tffo as tffo


def get_config() -> ConfigDict:
    return ConfigDict(
        dict(
            tffo.STUDY,
            title="Time to oversample (TFFO-CNN, Section 4.1.3)",
            cases=[tffo.SETS["3"]],
            sampler=["smote", "gan", "lstm"],
            seeds=3,
        )
    )
