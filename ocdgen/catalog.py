"""The object classes and where each belongs, read from `data/classes.toml` and `data/homes.toml`."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib import resources
from types import MappingProxyType
from typing import Any, Literal

SURVEYED_ROOMS = ("kitchen", "livingroom", "bedroom", "bathroom")
ROOMS = (*SURVEYED_ROOMS, "study")
FURNITURE_SUPPORTS = (
    "bathroomcounter",
    "bathtray",
    "bed",
    "bench",
    "bookshelf",
    "coffeetable",
    "cuttingboard",
    "desk",
    "dishwasher",
    "kitchencounter",
    "kitchentable",
    "nightstand",
    "sideboard",
    "sofa",
    "stove",
    "toilet",
    "tvstand",
    "washingmachine",
)
SUPPORTS = (*FURNITURE_SUPPORTS, *(f"floor_{room}" for room in ROOMS))
LANDMARKS = {
    "kitchen": ("stove", "kitchentable", "kitchencounter"),
    "livingroom": ("sofa", "tvstand"),
    "bedroom": ("bed",),
    "bathroom": ("bathroomcounter", "bathtray", "toilet", "washingmachine"),
    "study": ("desk",),
}
"""The furniture by which each room is known; model-labelled."""


@dataclass(frozen=True)
class Home:
    """A kind of place where a class usually is; `data/homes.toml` explains each field."""

    name: str
    rooms: tuple[str, ...]
    supports: tuple[str, ...]
    anchors: tuple[str, ...] = ()
    relation: Literal["near", "before", "on"] = "near"
    within_m: float = 0.0
    company: tuple[str, ...] = ()
    turn_deg: float = 45.0
    share: int = 1
    """Of its class's images, against the shares of the class's other homes."""


@dataclass(frozen=True)
class ObjectClass:
    """A class of target. A room or support in none of its lists is unknown, never unlikely."""

    name: str
    names: tuple[str, ...]
    """Everyday names, model-labelled. The first is the one for zero-shot prompts."""
    rooms: tuple[str, ...]
    unusual_rooms: tuple[str, ...]
    supports: tuple[str, ...]
    unlikely_supports: tuple[str, ...]
    coco_name: str | None = None
    coco_id: int | None = None
    homes: tuple[Home, ...] = ()
    """The most usual first. A class with none stands on its likely supports, in its usual rooms."""
    against_wall: bool = False
    odd_places: tuple[tuple[str, str], ...] = ()
    """Kinds of room and support. A class with none is misplaced on its unlikely supports."""
    look_alikes: tuple[str, ...] = ()
    """The names of things that could be taken for it."""

    def usualness(self, room: str) -> int:
        """2 for a kind of room that holds one of its homes, 0 for an unusual one, and 1 for any other."""
        if any(room in home.rooms for home in self.homes):
            return 2
        return 0 if room in self.unusual_rooms else 1


def is_floor(support: str) -> bool:
    """Whether a kind of support is some room's floor."""
    return support.startswith("floor_")


@cache
def catalog() -> Mapping[str, ObjectClass]:
    """The paper's 36 classes by name, in alphabetical order."""
    homes = _read("homes.toml")
    return MappingProxyType({name: _merge(name, entry, homes) for name, entry in _read("classes.toml").items()})


@cache
def taken_out_with(thing: str) -> frozenset[str]:
    """The classes for which a thing of that name leaves the room: its own, and those that it looks like."""
    return frozenset(name for name, entry in catalog().items() if thing == name or thing in entry.look_alikes)


def _read(file: str) -> dict[str, Any]:
    return tomllib.loads(resources.files("ocdgen").joinpath("data", file).read_text(encoding="utf-8"))


def _home(name: str, entry: dict[str, Any], share: int) -> Home:
    fields: dict[str, Any] = {key: tuple(value) if isinstance(value, list) else value for key, value in entry.items()}
    return Home(name, share=share, **fields)


def _merge(name: str, entry: dict[str, Any], homes: dict[str, Any]) -> ObjectClass:
    added = entry.get("model_labelled", {})
    surveyed_unusual = (room for room in SURVEYED_ROOMS if room not in entry["rooms"])
    return ObjectClass(
        name=name,
        names=tuple(entry["names"]),
        rooms=(*entry["rooms"], *added.get("rooms", ())),
        unusual_rooms=(*surveyed_unusual, *added.get("unusual_rooms", ())),
        supports=(*entry["supports"], *added.get("supports", ())),
        unlikely_supports=(*entry["unlikely_supports"], *added.get("unlikely_supports", ())),
        coco_name=entry.get("coco", {}).get("name"),
        coco_id=entry.get("coco", {}).get("id"),
        homes=tuple(_home(home, homes[home], share) for home, share in added.get("homes", {}).items()),
        against_wall=added.get("against_wall", False),
        odd_places=tuple((room, kind) for room, kinds in added.get("odd_places", {}).items() for kind in kinds),
        look_alikes=tuple(added.get("look_alikes", ())),
    )
