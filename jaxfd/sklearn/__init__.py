"""The samplers under imbalanced-learn's names, so that moving over is a change of one import.

>>> import numpy as np
>>> X, y = np.arange(12.0).reshape(6, 2), np.array(["ok"] * 4 + ["worn"] * 2)
>>> SMOTE(random_state=0).fit_resample(X, y)[1].tolist()
['ok', 'ok', 'ok', 'ok', 'worn', 'worn', 'worn', 'worn']
"""

from importlib.util import find_spec

if find_spec("imblearn") is None:
    raise ImportError("jaxfd.sklearn needs imbalanced-learn: pip install 'jaxfd[sklearn]'")

from jaxfd.sklearn.estimators import (
    ADASYN,
    BEGSMOTE,
    KDEADASYN,
    SMOTE,
    BorderlineSMOTE,
    RandomOverSampler,
)

__all__ = ["ADASYN", "BEGSMOTE", "KDEADASYN", "SMOTE", "BorderlineSMOTE", "RandomOverSampler"]
