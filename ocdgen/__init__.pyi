from .backends.builtin.assets.listing import list_assets as list_assets
from .backends.builtin.assets.store import install_assets as install_assets
from .backends.builtin.previews import preview_assets as preview_assets
from .build.dataset import ShortfallError as ShortfallError
from .build.dataset import build_dataset as build_dataset
from .build.estimate import estimate as estimate
from .build.samples import redraw as redraw
from .build.samples import render as render
from .config import Config as Config
from .config import load_config as load_config
from .dataset.exports import export as export
from .dataset.reader import Dataset as Dataset
from .dataset.reader import Item as Item
from .dataset.reader import MatchedSet as MatchedSet
from .dataset.reader import open_dataset as open_dataset
from .dataset.rejecting import reject as reject
from .dataset.verify import verify as verify
from .dataset.write_up import methods as methods
from .doctor import diagnose as diagnose
from .errors import OcdError as OcdError

__version__: str
