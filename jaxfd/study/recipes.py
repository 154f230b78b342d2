"""Recipes: named presets of a setting. Any key that is given overrides its part."""

from typing import Any

RECIPES: dict[str, dict[str, Any]] = {
    "default": {
        "sampler": "crops",
        "target": "at_least",
        "target.rows": 100,
        "features": "signature",
        "model": "debiased",
        "max_windows": 1000,
    },
    "kams": {
        "window": 1024,
        "overlap": 0.5,
        "sampler": "kde_adasyn",
        "target": "multiply",
        "features": "fft",
        "model": "mobilenet_se",
    },
    "tffo": {
        "window": 2400,
        "overlap": 400 / 2400,
        "features": "scalogram",
        "oversample": "features",
        "sampler": "smote",
        "model": "cnn2d",
        "epochs": 60,
        "batch_size": 50,
        "learning_rate": 0.001,
        "label_smoothing": 0.0,
        "schedule": "constant",
        "keep": "best",
        "max_windows": 500,  # a scalogram takes a megabyte
    },
    "linear": {"features": "log_spectrum", "sampler": "class_weights", "model": "linear"},
    "loudness": {"features": "loudness", "sampler": "class_weights", "model": "linear"},
}

# Every report is measured against these, which take a moment to fit.
BASELINES = ("linear", "loudness")
