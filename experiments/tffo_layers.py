"""TFFO-CNN, Figures 9 to 12: synthetic scalograms, curves, confusion and t-SNE per layer.

jaxfd run tffo_layers [DATA] --out runs/tffo_layers [--quick]
"""

from ml_collections import ConfigDict

import _tffo as tffo


def get_config() -> ConfigDict:
    return ConfigDict(
        dict(
            tffo.STUDY,
            title="TFFO-CNN layer by layer (Figures 9 to 12)",
            cases=list(tffo.SETS.values()),
            sampler=["none", "smote"],
            tsne=True,
        )
    )
