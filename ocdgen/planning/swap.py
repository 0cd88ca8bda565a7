"""The swap design: two sets, each of which is misplaced in the other's `normal` scene."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice, product

import numpy as np

from ocdgen.backends.interface import Rejected, require
from ocdgen.catalog import ObjectClass
from ocdgen.planning.checks import check_position
from ocdgen.planning.homes import Kind, Site, homes_for, is_odd_for
from ocdgen.planning.job import INSTANCES
from ocdgen.planning.planner import Candidate, Planner
from ocdgen.planning.preferences import LIKE_LIGHT, SWAPPED_ALIKE
from ocdgen.planning.ranking import Judgement, best_first
from ocdgen.planning.search import Search, Vantage, judge
from ocdgen.planning.shots import Base, Draft, Place, Shot
from ocdgen.scene import Placement, vector, yaw_matrix
from ocdgen.seeding import Rng

SWAPPED = "co-occurrence"
PARTNER_ATTEMPTS, PARTNERS_PER_VIEW = 24, 6
"""Spots of the partner's home to try for one view, and how many usable ones to keep."""
PAIRS_TRIED = 100
"""For each two homes."""
FRUITLESS_VIEWS = 20
"""After so many views in a row without a usable spot, two homes are taken not to suit each other."""
MAX_SLIP_SHARE = 0.012
"""Soft supports let two objects sink by different amounts. Beyond this share of its shortest side, the partner would
lose its silhouette."""


class SwapPlanner(Planner):
    """Plans `job` and `job.partner` together. Both are seen from one offset, and stand at the same two spots."""

    patience = 4
    redraws = 4 * INSTANCES  # Two homes suit each other far less often than one suits its target.

    def _views_by_home(self, redraw: int) -> Iterator[Iterable[Candidate]]:
        one, other = self._job.members
        first, second = self._search(one, redraw, (other.class_name,)), self._search(other, redraw, (one.class_name,))
        homes, partner_homes = _homes_odd_for(first, second), _homes_odd_for(second, first)
        require(bool(homes and partner_homes), "no two homes can be swapped")
        for home, partner_home in product(homes, partner_homes):
            yield islice(self._pairs(first, home, second, partner_home), PAIRS_TRIED)

    def _judge(self, candidate: Candidate) -> Judgement:
        """A swapped shot cannot be drawn again elsewhere, so its light must be right from the start."""
        yield from judge(candidate)
        for view in candidate:
            for condition, option in view.options.items():
                if condition.name == SWAPPED and LIKE_LIGHT in option.unmet:
                    yield from option.noting(iter([SWAPPED_ALIKE]))

    def _pair_id(self) -> str:
        return "+".join(member.id for member in self._job.members)

    def _pairs(self, first: Search, home: Site, second: Search, partner_home: Site) -> Iterator[Candidate]:
        """Partners are sought only for views that would do for the first alone, which keeps the search short."""
        views = first.views(home, also_showing=[second.draft.target])
        fruitless = 0
        for view in best_first(((view, judge([view])) for view in views), Planner.patience):
            key, found = (*view.key, partner_home.name), 0
            rng = second.stream(*key)
            for attempt in range(PARTNER_ATTEMPTS):
                try:
                    one, other = _swap(view.base, second, partner_home, rng)
                except Rejected as reason:
                    self.rejections[f"{SWAPPED}: {reason}"] += 1
                    continue
                yield [Vantage(second, other, (*key, attempt)), Vantage(first, one, (*key, attempt), view.unmet)]
                if (found := found + 1) == PARTNERS_PER_VIEW:
                    break
            if (fruitless := 0 if found else fruitless + 1) == FRUITLESS_VIEWS:
                return


def is_unlikely_for(object_class: ObjectClass, kind: Kind) -> bool:
    """Whether a place is odd for a class, on an unlikely support, or in an unusual room and on no likely one."""
    room, support = kind
    astray = room in object_class.unusual_rooms and support not in object_class.supports
    return astray or support in object_class.unlikely_supports or is_odd_for(object_class, kind)


def _homes_odd_for(search: Search, visitor: Search) -> list[Site]:
    """The parts of a target's homes that are large enough for the visitor, and odd for it, or else unlikely."""

    def where(is_out_of_place: Callable[[ObjectClass, Kind], bool]) -> list[Site]:
        def suits(place: Place) -> bool:
            kind = (place[0].kind, place[1].kind)
            fits = any(place[1] == support for _, support in visitor.draft.places(kind[:1], kind[1:]))
            return fits and is_out_of_place(visitor.draft.object_class, kind)

        sites = [replace(site, berths=[b for b in site.berths if suits(b[0])]) for site in homes_for(search.draft)]
        return [site for site in sites if site.berths]

    return where(is_odd_for) or where(is_unlikely_for)


def _swap(base: Base, partner: Search, partner_home: Site, rng: Rng) -> tuple[Base, Base]:
    """Both bases, each with its shot in the other's scene settled."""
    here = (base.shot.stage.room, base.support)
    there, partner_at_home = partner_home.stand(partner.draft, rng)
    away = base.moved_to(there[0], _in_place_of(base.draft, there, partner.draft, partner_at_home), there[1].kind)
    partner_shot = Shot(partner.draft.stage(there[0]), partner_at_home, away.camera, there[1].kind)
    partner_base = Base(partner.draft, partner_shot, there[1], partner_home.name)
    check_position(partner_shot, partner.draft.config)

    visiting = _in_place_of(partner.draft, here, base.draft, base.shot.placement)
    partner_away = partner_base.moved_to(here[0], visiting, here[1].kind)
    slip = np.subtract(partner_away.camera.position, base.shot.camera.position)
    require(np.linalg.norm(slip) <= MAX_SLIP_SHARE * min(partner.draft.target.size), "they sink differently")
    partner_away = replace(partner_away, camera=base.shot.camera)
    return replace(base, settled={SWAPPED: away}), replace(partner_base, settled={SWAPPED: partner_away})


def _in_place_of(visitor: Draft, place: Place, host: Draft, at: Placement) -> Placement:
    """Centre on centre; or back on back if either stands against a wall, which the deeper one would cut."""
    by_backs = visitor.object_class.against_wall or host.object_class.against_wall
    forward_m = (visitor.target.size[2] - host.target.size[2]) / 2 if by_backs else 0.0
    return visitor.stand_at(place, vector(at.center + forward_m * yaw_matrix(at.yaw_deg)[:, 2]), at.yaw_deg)
