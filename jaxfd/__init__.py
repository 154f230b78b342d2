"""Fault diagnosis of rotating machinery from vibration, when fault examples are rare."""

import lazy_loader

# Nothing is imported until it is used, so the command line starts at once. See __init__.pyi.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
