"""The kinds of place that rooms offer, which tell where a class can go before any room is furnished."""

from collections.abc import Iterable

from ocdgen.catalog import ObjectClass

FURNITURE_BY_ROOM = {
    "kitchen": ("bench", "cuttingboard", "dishwasher", "kitchencounter", "kitchentable", "sideboard", "stove"),
    "livingroom": ("bench", "bookshelf", "coffeetable", "desk", "sideboard", "sofa", "tvstand"),
    "bedroom": ("bed", "bench", "desk", "nightstand"),
    "bathroom": ("bathroomcounter", "bathtray", "toilet", "washingmachine"),
    "study": ("bookshelf", "coffeetable", "desk", "sofa"),
}
"""The supports that a built-in room has in some or all apartments, beside its floor."""

PlaceKinds = set[tuple[str, str]]
"""Kinds of room and support."""


def built_in_places(rooms: Iterable[str]) -> PlaceKinds:
    return {(room, support) for room in rooms for support in (*FURNITURE_BY_ROOM[room], f"floor_{room}")}


def can_host(object_class: ObjectClass, places: PlaceKinds) -> bool:
    """Whether the class has both a likely place and an unlikely one among them."""
    likely = any(room in object_class.rooms and support in object_class.supports for room, support in places)
    return likely and any(support in object_class.unlikely_supports for _, support in places)
