"""The player's models of each class, read from `data/virtualhome.toml`."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import resources

from ocdgen.backends.interface import Rejected
from ocdgen.backends.virtualhome.coordinates import upright
from ocdgen.errors import OcdError
from ocdgen.scene import Array

KNOWN_FRONT_TURN_DEG = 50.0
MIN_TO_SPLIT = 2


class UnusablePrefab(Rejected, OcdError):
    """This player cannot show a model. A build counts it as a rejection; anything else stops."""


@dataclass(frozen=True)
class Prefab:
    class_name: str
    name: str | None
    """None for the player's first of the class."""
    up: str = "+y"
    front: str | None = None
    """Its local axis that must face the camera, if any."""

    @property
    def standing(self) -> Array:
        return upright(self.up, self.front or ("-z" if self.up[1] != "z" else "-y"))

    @property
    def max_turn_deg(self) -> float:
        return KNOWN_FRONT_TURN_DEG if self.front else 180.0


@cache
def prefabs() -> Mapping[str, tuple[Prefab, ...]]:
    """By class."""
    table = tomllib.loads(resources.files("ocdgen").joinpath("data/virtualhome.toml").read_text(encoding="utf-8"))
    return {
        class_name: tuple(Prefab(class_name, name, **table["axes"].get(name, {})) for name in names or [None])
        for class_name, names in table["prefabs"].items()
    }


def for_split(class_name: str, split: str) -> Sequence[Prefab]:
    """The first half of a class's models for `test` and the rest for training. A single model serves both."""
    models = prefabs()[class_name]
    half = (len(models) + 1) // 2
    return models[:half] if split == "test" or len(models) < MIN_TO_SPLIT else models[half:]
