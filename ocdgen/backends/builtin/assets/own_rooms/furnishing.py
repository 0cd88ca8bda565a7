"""A surveyed room with the names that its table gives, as the backend takes any other."""

from collections.abc import Mapping
from dataclasses import replace

from ocdgen.backends.builtin.assets.own_rooms.enclosure import enclosure
from ocdgen.backends.builtin.assets.own_rooms.lighting import added_lights, file_lights
from ocdgen.backends.builtin.assets.own_rooms.survey import NodeNames, RoomSurvey
from ocdgen.backends.builtin.assets.own_rooms.things import classes_by_node, in_our_spelling, listed_as, named_after
from ocdgen.backends.builtin.pieces import FurnishedRoom, Piece
from ocdgen.catalog import LANDMARKS, ObjectClass
from ocdgen.errors import OcdError, unknown_name
from ocdgen.own.rooms import OwnRoom
from ocdgen.scene import Room, Thing, vector

_SEE_THEM = "See them with 'ocdgen assets preview own-rooms --config FILE'"


def check_names(own: OwnRoom, survey: RoomSurvey) -> None:
    """Refuse a table that names a node which the room lacks, or a support with nothing flat on it."""
    nodes = {name for names in survey.nodes for name in names}
    for kind, names in own.supports.items():
        for name in names:
            if any(surface.is_named(name) for surface in survey.surfaces):
                continue
            if name in nodes:
                raise OcdError(f"{name!r} has no flat surface to be a {kind}. {_SEE_THEM}, and check `up`.")
            labels = [surface.label for surface in survey.surfaces]
            raise OcdError(f"{unknown_name('flat surface', name, labels)} {_SEE_THEM}.")
    for name in (name for names in own.things.values() for name in names if name not in nodes):
        raise unknown_name("node", name, nodes)


def support_kind(own: OwnRoom, names: NodeNames, label: str = "") -> str | None:
    """What the table calls a surface or a node: by its label, or else by the innermost node that it lists."""
    return listed_as(own.supports, (*names, label))


def furnish(
    name: str, own: OwnRoom, apartment: int, survey: RoomSurvey, classes: Mapping[str, ObjectClass], caveats: set[str]
) -> FurnishedRoom:
    """`classes` are all that could be a target."""
    named = [(support_kind(own, surface.nodes, surface.label), surface.support) for surface in survey.surfaces]
    supports = [replace(support, kind=kind) for kind, support in named if kind]
    supports += [replace(floor, kind=f"floor_{own.kind}") for floor in survey.floors]
    holding = {surface.nodes for surface, (kind, _) in zip(survey.surfaces, named, strict=True) if kind}
    listed = in_our_spelling(own.things, classes)
    leaving, pieces, things = classes_by_node(survey, listed, classes, holding), [], []
    for names, model in survey.nodes.items():
        known = listed_as(listed, names) or support_kind(own, names) or named_after(names, classes)
        pieces.append(Piece(known or names[-1], model, classes=leaving[names]))
        if known:
            things.append(Thing(known, *map(vector, model.bounds)))
    lights = (file_lights(survey, caveats) if own.lights == "file" else []) or added_lights(survey, supports)
    *closing, outermost = enclosure(survey)
    size = vector(survey.interior.bounds[1])
    backdrops = (*survey.bare_walls, *(opening.backdrop for opening in survey.openings))
    landmarks = tuple(thing for thing in things if thing.name in LANDMARKS[own.kind])
    description = Room(apartment, name, own.kind, 0.0, size[1], tuple(supports), backdrops, tuple(things), landmarks)
    pieces += [*closing, replace(outermost, lights=tuple(lights), credit=own.credit)]
    return FurnishedRoom(description, size, tuple(pieces))
