"""Rational Speech Acts models on real referring expressions.

`__init__.pyi` lists the public names. Each is imported when it is first used, so that no command
waits for the others' code.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
