"""A study's report: the answer in words, a page, and tables and figures fit for a paper."""

import lazy_loader

# Matplotlib is imported only when something is drawn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
