"""Where in an apartment a target is at home, and where it is out of place."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ocdgen.backends.interface import require
from ocdgen.catalog import Home, ObjectClass
from ocdgen.planning.shots import Draft, Place
from ocdgen.scene import Placement, Thing, yaw_matrix
from ocdgen.seeding import Rng, choose, stable_hash

ANY_TURN_DEG = 180.0
WALL_GAP_M, WALL_TURN_DEG = 0.15, 4.0
"""How far from the wall behind it, and how far from square to it, a class that stands against one may be."""
ANCHOR_HEIGHT_M = 0.3
"""How far above or below the support an anchor may end."""
SPOTS_DRAWN = 48
"""At once, round an anchor; the first that is in reach of it is used."""

Kind = tuple[str, str]
"""Of room and of support."""


@dataclass(frozen=True, eq=False)
class Site:
    """Where one of a class's homes is in one apartment."""

    home: Home
    berths: Sequence[tuple[Place, Thing | None]]
    """Each support that it has there, with an anchor at that support."""
    origin: Placement | None = None
    """The one spot of an object that is left where its artist put it."""

    @property
    def name(self) -> str:
        return self.home.name

    def stand(self, draft: Draft, rng: Rng) -> tuple[Place, Placement]:
        """The target at a random spot of its home."""
        place, anchor = choose(rng, self.berths)
        if self.origin:
            return place, self.origin
        against_wall = draft.object_class.against_wall and anchor is not None
        yaw_deg = place[1].yaw_deg + rng.uniform(-1, 1) * (WALL_TURN_DEG if against_wall else self.home.turn_deg)
        if anchor is None:
            return place, draft.stand(place, yaw_deg % 360, rng)
        placement = draft.stand_at(place, self._spot(draft, place, anchor, yaw_deg, rng), yaw_deg % 360)
        if against_wall:
            behind = draft.stage(place[0]).cast(placement.center, -yaw_matrix(yaw_deg)[:, 2])[0][0]
            require(behind - draft.target.size[2] / 2 <= WALL_GAP_M, "not against a wall")
        return place, placement

    def _spot(self, draft: Draft, place: Place, anchor: Thing, yaw_deg: float, rng: Rng) -> Sequence[float]:
        """A point of the support at which the target is where the home says, relative to its anchor."""
        support = place[1]
        low, high = draft.span(support, yaw_deg)
        corners = (np.array([anchor.low, anchor.high]) - support.center) @ yaw_matrix(support.yaw_deg)
        near, far = np.sort(corners[:, ::2], axis=0)
        radius = np.divide(support.size, 2) - high
        if self.home.relation == "on":
            middle, slack = (near + far) / 2, np.maximum((far - near) / 2 - radius, 0)
            first, last = middle - slack, middle + slack
        else:
            first, last = near - radius - self.home.within_m, far + radius + self.home.within_m
        first, last = np.maximum(first, low), np.minimum(last, high)
        require(np.all(first <= last), "no room by its anchor")
        spots = rng.uniform(first, last, (SPOTS_DRAWN, 2))
        gaps = np.maximum(np.maximum(near - spots, spots - far) - radius, 0)
        fits = np.hypot(*gaps.T) <= self.home.within_m
        if self.home.relation != "on":
            fits &= gaps.any(axis=1)
        if self.home.relation == "before":
            fits &= np.any((near < spots) & (spots < far), axis=1)
        require(fits.any(), "no room by its anchor")
        return support.point(*spots[fits.argmax()])


def homes_for(draft: Draft) -> list[Site]:
    """The sites at which to try a base, in order. The first is this set's turn among its class's homes."""
    object_class, config = draft.object_class, draft.config
    turns = [home for home in object_class.homes for _ in range(home.share)]
    first = (stable_hash(config.seed, object_class.name, "home") + draft.index) % max(len(turns), 1)
    homes = list(dict.fromkeys(turns[first:] + turns[:first]))
    likely = Home("likely-support", object_class.rooms, object_class.supports, turn_deg=ANY_TURN_DEG)
    tiers = [homes, [replace(home, anchors=(), turn_deg=ANY_TURN_DEG) for home in homes], [likely]]
    sites = [[site for home in tier if (site := _site(draft, home)).berths] for tier in tiers]
    if draft.target.source is None:
        return next((found for found in sites if found), [])
    # A simulator's apartments were not dressed for our homes, so every lesser choice stays open there.
    return [*_as_found(draft, likely), *sites[0], *sites[2]]


def usual_kinds(object_class: ObjectClass) -> set[Kind]:
    """Where its `normal` images are."""
    homes = object_class.homes or [Home("", object_class.rooms, object_class.supports)]
    return {(room, support) for home in homes for room in home.rooms for support in home.supports}


def is_odd_for(object_class: ObjectClass, kind: Kind) -> bool:
    """Whether a place is odd for a class: it is listed as such, or is an unlikely support in an unusual room."""
    room, support = kind
    unlikely = room in object_class.unusual_rooms and support in object_class.unlikely_supports
    return unlikely or kind in object_class.odd_places


def _as_found(draft: Draft, likely: Home) -> list[Site]:
    """Where the apartment's artist put the target, and then the likely supports of that room."""
    if (origin := draft.target.origin) is None:
        return []
    room = next(room for room in draft.rooms if room.name == origin.room)
    if not _is_allowed(draft, (room, origin.support)):
        return []
    nearby = [berth for berth in _site(draft, likely).berths if berth[0][0] is room]
    found = Site(replace(likely, name="as-found"), [((room, origin.support), None)], origin.placement)
    return [found, Site(likely, nearby)] if nearby else [found]


def _site(draft: Draft, home: Home) -> Site:
    places = [place for place in draft.places(home.rooms, home.supports) if _is_allowed(draft, place)]
    if not home.anchors:
        return Site(home, [(place, None) for place in places])
    return Site(home, [(place, thing) for place in places for thing in place[0].things if _anchors(home, place, thing)])


def _is_allowed(draft: Draft, place: Place) -> bool:
    rooms, supports = draft.config.rooms, draft.config.supports
    return (not rooms or place[0].kind in rooms) and (not supports or place[1].kind in supports)


def _anchors(home: Home, place: Place, thing: Thing) -> bool:
    """Whether the thing is one of the home's anchors, and within reach of the support."""
    if thing.name not in home.anchors:
        return False
    support = place[1]
    nearest = np.clip(support.center, thing.low, thing.high)
    at_its_height = abs(nearest[1] - support.center[1]) <= ANCHOR_HEIGHT_M
    return bool(at_its_height and support.covers([nearest], -home.within_m)[0])
