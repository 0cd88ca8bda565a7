"""Networks and their losses, as plain `torch.nn` modules."""

import lazy_loader

# `__init__.pyi` lists the names. Each is imported on first use, so that one model does not load the libraries of all.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
