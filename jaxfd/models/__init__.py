"""Classifiers of one example: Flax networks, and models that are fitted in closed form."""

import lazy_loader

# Flax is imported with the first network, so closed-form models do not wait for it.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

MODELS: dict[str, str] = {
    "mobilenet_se": "MobileNetSE",
    "cnn2d": "CNN2D",
    "cnn1d": "CNN1D",
    "cnn1d_g": "CNN1DG",
    "resnet1d": "ResNet1D",
    "shufflenet1d": "ShuffleNet1D",
    "inception_v2": "InceptionV2",
    "linear": "Linear",
    "debiased": "Debiased",
}
