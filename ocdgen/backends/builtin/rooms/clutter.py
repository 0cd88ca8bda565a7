"""Putting clutter on supports, by the priors, while leaving most of each support free for a target."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ocdgen.backends.builtin.pieces import Piece
from ocdgen.backends.builtin.rooms.contact import GAP_M
from ocdgen.backends.builtin.rooms.floorplan import Floorplan
from ocdgen.backends.builtin.rooms.frames import FloorFrame
from ocdgen.backends.builtin.rooms.groups import Group, Stock, bounds_of, moved
from ocdgen.catalog import FURNITURE_SUPPORTS, catalog
from ocdgen.scene import Array, Support, Vector
from ocdgen.seeding import choose

FREE_SHARE = 0.57
"""Of a target's support, in one rectangle that reaches its front edge."""
MAX_CLASS_MIXES = 25
"""The renderer tells apart only so many mixes of classes and glass; a few more are kept for other pieces."""
MAX_TRIANGLES = 140_000
_SPACING_M = 0.025
_GRID_M = 0.03
_PLACES, _TRIES = 80, 6
_SOFT_DROP_M = 0.08
_APPLIANCE_SIZE_M = 0.22
"""Nothing is put in front of things wider and taller than this."""

Wish = str | Callable[..., Piece] | Group
"""A target class, a maker of props, or a ready group."""


class Tabletop:
    """A support that is being dressed. Clutter gathers along its back and at one end."""

    def __init__(self, plan: Floorplan, stock: Stock, support: Support) -> None:
        self.support, self.end = support, choose(plan.rng, (-1, 1))
        self.width, self.depth = support.size
        self.frame = FloorFrame(support.center, support.yaw_deg)
        self._plan, self._stock = plan, stock
        self._taken = np.empty((0, 2, 2))

    def offer(self, *wishes: Wish, turn_deg: float = 14) -> int:
        """Put down, turned a little, each wish that belongs here and leaves enough free. Returns how many."""
        count = 0
        for group in filter(None, map(self._group, wishes)):
            turned = moved(group, yaw_deg=self._plan.rng.uniform(-turn_deg, turn_deg))
            count += self._gather(turned) or self._gather(group)
        return count

    def offer_some(self, count: int, wishes: Sequence[Wish]) -> None:
        """Offer `count` of the wishes, drawn at random."""
        self.offer(*(wishes[index] for index in self._plan.rng.permutation(len(wishes))[:count]))

    def put(self, wish: Wish, x: float, z: float, yaw_deg: float = 0) -> bool:
        """Put something as near to (x, z) as the support's edges let it, however little that leaves free."""
        group = moved(self._group(wish), yaw_deg=yaw_deg)
        if not group:
            return False
        bounds = bounds_of(group)[:, ::2]
        slack = (self.support.size - np.ptp(bounds, axis=0)) / 2
        offset = np.clip((x, z), -slack, slack) - bounds.mean(axis=0)
        return bool(slack.min() >= 0) and self._set_down(group, offset, bounds + offset)

    def end_towards(self, point: Vector) -> int:
        """-1 or 1: the end that is nearer to a point."""
        return min((-1, 1), key=lambda end: math.dist(self.frame.point(end), point))

    def reach_to(self, point: Vector) -> float:
        """How far a point is from the nearer end."""
        return math.dist(self.frame.point(self.end_towards(point) * self.width / 2), point)

    def put_at_back(self, wish: Wish, end: int, inward: float, yaw_deg: float = 0) -> bool:
        """Put something against the back, with its middle `inward` metres from one end."""
        return self.put(wish, end * (self.width / 2 - inward), -self.depth, yaw_deg)

    def prop_up(self, cushion: Group, x: float, lean_deg: float, ahead: float = 0.1) -> None:
        """Raise a flat cushion, and push it back from `ahead` of the support's back until it leans on something."""
        for piece in filter(self._belongs, cushion):
            upright = replace(piece, model=piece.model.turn(x=lean_deg).grounded())
            start = self.frame.shifted(x, upright.model.size[2] / 2 + ahead - self.depth / 2, _SOFT_DROP_M)
            backward = np.subtract(start.point(ahead=-0.25 - ahead), start.origin)
            leaning = self._plan.slide(start.place(upright), tuple(backward))
            if leaning and self._let_sink(leaning):
                footprint = upright.model.bounds[:, ::2] + (x, (upright.model.size[2] - self.depth) / 2)
                self._taken = np.concatenate([self._taken, footprint[None]])

    def _group(self, wish: Wish) -> Group:
        if isinstance(wish, str):
            return self._stock(wish) if self._is_usual(wish) else ()
        group = wish if isinstance(wish, tuple) else (self._plan.make(wish),)
        return group if all(map(self._belongs, group)) else ()

    def _belongs(self, piece: Piece) -> bool:
        return piece.name not in catalog() or self._is_usual(piece.name)

    def _is_usual(self, class_name: str) -> bool:
        priors, kind = catalog()[class_name], self.support.kind
        return self._plan.kind in priors.rooms and kind not in priors.unlikely_supports

    def _gather(self, group: Group) -> bool:
        bounds = bounds_of(group)[:, ::2]
        places = self._places(np.ptp(bounds, axis=0))
        return any(
            self._set_down(group, footprint[0] - bounds[0], footprint)
            for footprint, _ in zip(places, range(_TRIES), strict=False)
        )

    def _places(self, size: Array) -> Iterator[Array]:
        """(2, 2) footprints that meet no other clutter and leave enough free, the most tucked away first."""
        slack = (self.support.size - size) / 2
        if slack.min() < 0:
            return
        inward, forward = np.meshgrid(*(np.arange(0, 2 * side + 1e-9, _GRID_M) for side in slack))
        middles = np.column_stack([self.end * (slack[0] - inward.ravel()), forward.ravel() - slack[1]])
        footprints = middles[:, None] + np.array([-size / 2, size / 2])
        apart = (footprints[:, None, 0] > self._taken[:, 1] + _SPACING_M) | (
            footprints[:, None, 1] < self._taken[:, 0] - _SPACING_M
        )
        exposure = (inward + 1.5 * forward).ravel() + self._plan.rng.uniform(0, 0.07, len(middles))
        vacant = np.flatnonzero(apart.any(axis=2).all(axis=1))
        for index in vacant[np.argsort(exposure[vacant], kind="stable")][:_PLACES:2]:
            if self.support.kind not in FURNITURE_SUPPORTS or self._free_share(footprints[index]) >= FREE_SHARE:
                yield footprints[index]

    def _free_share(self, footprint: Array) -> float:
        """The largest rectangle on the front edge that one more footprint would leave free."""
        taken = np.concatenate([self._taken, footprint[None]])
        edges = np.sort([-self.width / 2, self.width / 2, *taken[..., 0].ravel()])
        left, right = edges[:, None, None], edges[None, :, None]
        between = (taken[:, 0, 0] < right) & (taken[:, 1, 0] > left)
        reach = np.where(between, taken[:, 1, 1], -self.depth / 2).max(axis=2)
        return float(((right - left)[..., 0] * (self.depth / 2 - reach)).max() / (self.width * self.depth))

    def _set_down(self, group: Group, offset: Array, footprint: Array) -> bool:
        lift = _SOFT_DROP_M if self.support.soft else GAP_M
        frame, height = self.frame.shifted(offset[0], offset[1], lift), bounds_of(group)[1, 1]
        space = self.frame.box(tuple(footprint[:, 0]), tuple(footprint[:, 1]), (lift, lift + height))
        if height > self.support.headroom or not self._plan.misses_meshes(space) or not self._affordable(group):
            return False
        for piece in group:
            if self.support.soft:
                self._let_sink(frame.place(piece))
            else:
                self._plan.add(frame.place(piece))
        self._taken = np.concatenate([self._taken, footprint[None]])
        if min(height, np.ptp(footprint[:, 0])) > _APPLIANCE_SIZE_M:
            self._taken[-1, 1, 1] = self.depth / 2
        return True

    def _let_sink(self, piece: Piece) -> bool:
        """Add a piece where it lands on the upholstery below it."""
        fall = 3 * _SOFT_DROP_M
        landed = self._plan.slide(piece, (0, -fall, 0))
        if landed is None or piece.model.bounds[0, 1] - landed.model.bounds[0, 1] > fall - GAP_M:
            return False
        if not self._plan.holds(landed.model.bounds) or not self._affordable((landed,)):
            return False
        self._plan.add(landed)
        return True

    def _affordable(self, group: Group) -> bool:
        """A pack's finer models are not counted, or they would leave a room bare of clutter."""
        pieces = (*self._plan.pieces, *group)
        mixes = {
            (piece.classes, part.material.glass) for piece in pieces if piece.classes for part in piece.model.parts
        }
        triangles = sum(len(piece.model.faces) for piece in pieces if not piece.credit)
        return len(mixes) <= MAX_CLASS_MIXES and triangles <= MAX_TRIANGLES
