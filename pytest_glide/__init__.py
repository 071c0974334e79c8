"""Tells you whether a confidence-interval method is correct.

pytest imports this in every session, so whatever needs NumPy is loaded on first use.
PYTEST_DONT_REWRITE spares a warning when it was imported before pytest started.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
