"""Seeded apartments. Each room is a closed scene of its own: a shell, furniture, clutter and light."""

import numpy as np

from ocdgen.backends.builtin.pieces import FurnishedRoom
from ocdgen.backends.builtin.rooms import survey
from ocdgen.backends.builtin.rooms.apartments import ApartmentPlan, apartment_of
from ocdgen.backends.builtin.rooms.contact import overlapping
from ocdgen.backends.builtin.rooms.floorplan import Floorplan, NoSpaceError, Substitute
from ocdgen.backends.builtin.rooms.lighting import light_room
from ocdgen.backends.builtin.rooms.shell import build_shell
from ocdgen.catalog import ROOMS, is_floor
from ocdgen.errors import OcdError
from ocdgen.scene import Camera, Room, vector
from ocdgen.seeding import stream

__all__ = ["Substitute", "make_room", "overview_camera"]

_ATTEMPTS = 40
_GROWTH_M = 0.1
"""A plan that does not fit is drawn again in a room this much wider and deeper."""
_HEAD_ROOM = np.array([[-0.2, -0.2, -0.2], [0.2, 0.2, 0.2]])
_FOREGROUND = np.array([[-0.55, -0.75, -0.55], [0.55, 0.2, 0.55]])


def make_room(apartment: int, kind: str, substitute: Substitute | None = None) -> FurnishedRoom:
    """One room, the same for the same apartment and kind. Apartments 0 to 6 are the test apartments.

    `substitute` sees every piece of furniture and decor in its own frame, and may return a smaller one.
    """
    if kind not in ROOMS:
        raise OcdError(f"There is no kind of room named {kind!r}. Choose from {', '.join(ROOMS)}.")
    if apartment < 0:
        raise OcdError(f"There is no apartment {apartment}. Apartments are numbered from 0.")
    flat = apartment_of(int(apartment))
    for attempt in range(_ATTEMPTS):
        try:
            return _attempt(flat, int(apartment), kind, attempt, substitute)
        except NoSpaceError:
            continue
    raise OcdError(f"The furniture of apartment {apartment} fits in no {kind}. Use smaller models.")


def _attempt(flat: ApartmentPlan, number: int, kind: str, attempt: int, substitute: Substitute | None) -> FurnishedRoom:
    rng, layout = stream("room", number, kind, attempt), flat.layouts[kind]
    width, depth = (round(rng.uniform(*span) + _GROWTH_M * attempt, 2) for span in (layout.width, layout.depth))
    plan = Floorplan(kind, (width, flat.ceiling_m, depth), flat.style, rng, substitute)
    layout.furnish(plan)
    supports, backdrops = survey.supports(plan), survey.backdrops(plan)
    contents = [
        member for piece in light_room(plan, supports, backdrops, flat.ambience) for member in piece.taken_apart()
    ]
    description = Room(number, kind, kind, 0.0, flat.ceiling_m, supports, backdrops, survey.things(contents))
    return FurnishedRoom(description, plan.size, (*build_shell(plan), *contents))


def overview_camera(room: FurnishedRoom) -> Camera:
    """A wide view towards the main furniture, from the free place by the walls that sees the most of it."""
    width, _, depth = room.size
    supports = [support for support in room.description.supports if not is_floor(support.kind)]
    centres = np.array([support.center for support in supports])
    middle = np.average(centres, axis=0, weights=[np.prod(support.size) for support in supports])
    bounds = np.array([piece.model.bounds for piece in room.pieces if piece.name != "wall"])
    eyes = [np.array([x, 1.85, z]) for x in np.linspace(0.3, width - 0.3, 9) for z in np.linspace(0.3, depth - 0.3, 9)]

    def merit(eye: np.ndarray) -> float:
        distance = float(np.linalg.norm(middle - eye))
        ahead = eye + (middle - eye) * 0.6 / max(distance, 0.6)
        blocked = overlapping(bounds, eye + _HEAD_ROOM).any()
        in_the_way = overlapping(bounds, ahead + _FOREGROUND).any()
        return min(distance, 3.9) + 0.4 * eye[2] - 100 * blocked - 1.5 * in_the_way

    eye = max(eyes, key=merit)
    aim = 0.6 * middle + 0.4 * np.array([width / 2, 0, depth / 2])
    return Camera(vector(eye), vector((aim[0], 0.75, aim[2])), 66)
