"""Studies: a config's grid of settings and seeds, run into a folder that can be resumed."""

import lazy_loader

# Reading a folder must not wait for JAX.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
