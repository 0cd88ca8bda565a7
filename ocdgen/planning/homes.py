"""Where in an apartment a target is at home, and where it is out of place."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from ocdgen.catalog import Home, ObjectClass
from ocdgen.planning import standing
from ocdgen.planning.shots import Draft, Place
from ocdgen.scene import Placement, Thing
from ocdgen.seeding import Rng, choose, stable_hash

ANY_TURN_DEG = 180.0
COMPANY_REACH_M = 0.8
"""From a support's edge."""

T = TypeVar("T")
Kind = tuple[str, str]
"""Of room and of support."""
Berth = tuple[Place, Thing | None]
"""A support, and an anchor at it if the home has anchors."""


@dataclass(frozen=True, eq=False)
class Site:
    """Where one of a class's homes is in one apartment."""

    home: Home
    berths: Sequence[Berth]
    against_wall: bool = False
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
        stand = standing.against_a_wall if self.against_wall else standing.in_the_open
        return place, stand(draft, place, self.home, anchor, rng)


def homes_for(draft: Draft) -> list[Site]:
    """The sites at which to try a base, in order. The first is this set's turn among its class's homes.

    Where no home is to be found, it is the supports of those homes without their anchors, and then any likely support.
    """
    object_class = draft.object_class
    homes = _homes_in_turn(draft)
    unanchored = [Home("usual-support", home.rooms, home.supports, turn_deg=ANY_TURN_DEG) for home in homes]
    likely = Home("likely-support", object_class.rooms, object_class.supports, turn_deg=ANY_TURN_DEG)
    tiers = [
        [_site(draft, home, object_class.against_wall) for home in homes],
        [_site(draft, home, object_class.against_wall) for home in dict.fromkeys(unanchored)],
        [_site(draft, likely)],
    ]
    tiers = [[site for site in tier if site.berths] for tier in tiers]
    if draft.target.source is None and any(site.home.anchors for site in tiers[0]):
        return tiers[0]
    # These rooms were not dressed for our homes, so every lesser choice stays open.
    return [*_as_found(draft, likely), *_own_room_first(draft, [site for tier in tiers for site in tier])]


def usual_kinds(object_class: ObjectClass) -> set[Kind]:
    """Where its `normal` images are."""
    homes = object_class.homes or [Home("", object_class.rooms, object_class.supports)]
    return {(room, support) for home in homes for room in home.rooms for support in home.supports}


def is_odd_for(object_class: ObjectClass, kind: Kind) -> bool:
    """Whether a place is odd for a class: it is listed as such, or is an unlikely support in an unusual room."""
    room, support = kind
    unlikely = room in object_class.unusual_rooms and support in object_class.unlikely_supports
    return unlikely or kind in object_class.odd_places


def in_turn(draft: Draft, purpose: str, options: Sequence[T]) -> list[T]:
    """The options, starting at this set's turn, so that a class's sets share them out evenly."""
    first = (stable_hash(draft.config.seed, draft.object_class.name, purpose) + draft.index) % max(len(options), 1)
    return [*options[first:], *options[:first]]


def _homes_in_turn(draft: Draft) -> list[Home]:
    shares = [home for home in draft.object_class.homes for _ in range(home.share)]
    return list(dict.fromkeys(in_turn(draft, "home", shares)))


def _as_found(draft: Draft, likely: Home) -> list[Site]:
    """Where the apartment's artist put the target."""
    if (origin := draft.target.origin) is None:
        return []
    place = (next(room for room in draft.rooms if room.name == origin.room), origin.support)
    site = Site(replace(likely, name="as-found"), [(place, None)], origin=origin.placement)
    return [site] if _is_allowed(draft, place) and not draft.stage(place[0]).collides(origin.placement) else []


def _own_room_first(draft: Draft, sites: list[Site]) -> list[Site]:
    """A target that cannot stay where its artist put it keeps to that room if it can."""
    if (origin := draft.target.origin) is None:
        return sites
    parts = (
        replace(site, berths=[berth for berth in site.berths if (berth[0][0].name == origin.room) == is_own])
        for is_own in (True, False)
        for site in sites
    )
    return [site for site in parts if site.berths]


def _site(draft: Draft, home: Home, against_wall: bool = False) -> Site:
    """Of the home's places, only those with company, if any has it."""
    places = [place for place in draft.places(home.rooms, home.supports) if _is_allowed(draft, place)]
    berths: list[Berth] = [(place, None) for place in places]
    if home.anchors:
        berths = [(place, thing) for place in places for thing in _things_at(place, home.anchors, home.within_m)]
    in_company = [berth for berth in berths if _things_at(berth[0], home.company, COMPANY_REACH_M)]
    return Site(home, in_company or berths, against_wall)


def _is_allowed(draft: Draft, place: Place) -> bool:
    (room, support), config = place, draft.config
    asked_for = room.kind in (config.rooms or [room.kind]) and support.kind in (config.supports or [support.kind])
    return asked_for and (room.kind, support.kind) not in draft.object_class.odd_places


def _things_at(place: Place, names: Sequence[str], reach_m: float) -> list[Thing]:
    room, support = place
    return [thing for thing in room.things if thing.name in names and standing.is_at(support, thing, reach_m)]
