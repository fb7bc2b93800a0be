"""A panel of judges scores drafts, and every score traces to its evidence.

The public names are listed in `__init__.pyi`. Each loads on first use, so that importing this costs nothing.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
