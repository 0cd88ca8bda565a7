"""What is known beforehand of the player's objects, read from `data/virtualhome.toml`."""

import tomllib
from functools import cache
from importlib import resources

from pydantic import BaseModel

from ocdgen.scene import Vector


class PrefabAxes(BaseModel):
    up: Vector = (0, 1, 0)
    front: Vector = (0, 0, -1)


class Traits(BaseModel):
    flat: frozenset[str]
    fronted: frozenset[str]
    axes: dict[str, PrefabAxes]
    names: dict[str, str]


@cache
def traits() -> Traits:
    text = resources.files("ocdgen").joinpath("data/virtualhome.toml").read_text(encoding="utf-8")
    return Traits.model_validate(tomllib.loads(text))
