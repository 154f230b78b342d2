"""One model to keep: training it, saving it, and running it on files and streams."""

import lazy_loader

# `predict` must not wait for the imports of training.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
