"""GoalZero, its baselines, our own agents, and campaigns.

`__init__.pyi` lists the public names. Each is imported when it is first used, so that a campaign
starts without JAX.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
