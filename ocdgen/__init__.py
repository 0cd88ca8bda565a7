"""Matched in- and out-of-context image datasets.

import ocdgen

dataset = ocdgen.build_dataset("my-dataset", classes=["mug"], sets=2, splits=["test"])
table = dataset.dataframe()
"""

import lazy_loader

__version__ = "0.2.0"

# `__init__.pyi` lists the names. Each is imported on first use, so that `--help` answers at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
