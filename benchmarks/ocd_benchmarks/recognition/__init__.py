"""Object recognition in and out of context: data, training, scoring and reports."""

import lazy_loader

# `__init__.pyi` lists the names. Each is imported on first use, so that scoring and `--help` need no torch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
