"""A study's report: the answer in words, a page, and tables and figures fit for a paper."""

import lazy_loader

# Importing one module of the report must not import the rest.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
