"""Matched in- and out-of-context image datasets.

import ocdgen

dataset = ocdgen.build_dataset("my-dataset", classes=["mug"], sets=2, splits=["test"])
table = dataset.dataframe()
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.1"

if TYPE_CHECKING:
    from ocdgen.backends.builtin.assets.listing import list_assets
    from ocdgen.backends.builtin.assets.store import install_assets
    from ocdgen.backends.builtin.previews import preview_assets
    from ocdgen.build.dataset import ShortfallError, build_dataset
    from ocdgen.build.estimate import estimate
    from ocdgen.build.samples import render
    from ocdgen.config import Config, load_config
    from ocdgen.dataset.exports import export
    from ocdgen.dataset.reader import Dataset, Item, MatchedSet, open_dataset
    from ocdgen.dataset.verify import verify
    from ocdgen.doctor import diagnose
    from ocdgen.errors import OcdError

__all__ = [
    "Config",
    "Dataset",
    "Item",
    "MatchedSet",
    "OcdError",
    "ShortfallError",
    "build_dataset",
    "diagnose",
    "estimate",
    "export",
    "install_assets",
    "list_assets",
    "load_config",
    "open_dataset",
    "preview_assets",
    "render",
    "verify",
]
_MODULES = (
    "errors",
    "doctor",
    "config",
    "dataset.reader",
    "dataset.verify",
    "dataset.exports",
    "build.dataset",
    "build.estimate",
    "build.samples",
    "backends.builtin.assets.store",
    "backends.builtin.assets.listing",
    "backends.builtin.previews",
)


def __getattr__(name: str) -> Any:
    """Import on first use, lightest module first, so that `--help` answers at once."""
    if name in __all__:
        for module in _MODULES:
            if found := getattr(import_module(f"ocdgen.{module}"), name, None):
                return found
    raise AttributeError(f"module 'ocdgen' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *__all__]
