"""TFFO-CNN's own protocol, which oversamples and then splits, against honest ones.

    jaxfd run tffo_leakage [DATA] --out runs/tffo_leakage [--quick]

`None` is the strictest split that the data allows.
"""

from ml_collections import ConfigDict

import _tffo as tffo


def get_config() -> ConfigDict:
    return ConfigDict(
        dict(
            tffo.STUDY,
            **tffo.SETS["3"],
            title="What the leak in TFFO-CNN is worth",
            cases=[
                dict(split=[None, "time", "window"]),
                dict(split="window", oversample_before_split=True),
            ],
        )
    )
