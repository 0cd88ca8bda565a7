"""The last touches that several kinds of room share: full shelves, cushions, pictures and plants."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ocdgen.backends.builtin import furniture
from ocdgen.backends.builtin.pieces import Piece
from ocdgen.backends.builtin.rooms import decor, groups, survey
from ocdgen.backends.builtin.rooms.clutter import Tabletop, Wish
from ocdgen.backends.builtin.rooms.contact import GAP_M
from ocdgen.backends.builtin.rooms.floorplan import Floorplan, Spot
from ocdgen.backends.builtin.rooms.groups import BookRows, Group, Stock
from ocdgen.backends.builtin.rooms.plants import plant
from ocdgen.scene import Vector, yaw_matrix
from ocdgen.seeding import Rng, choose

_TARGET_SHELVES_M = (0.62, 1.3)
"""Shelves lower or higher than this cannot be seen into from above, so they are filled instead."""
_HIGHEST_BOOKS_M = 1.75
_SCREEN_FROM_END_M, _MOUSE_REACH_M = 0.7, 0.53


def bookcase(plan: Floorplan, tall: bool = True) -> Piece:
    """A bookshelf that offers targets only the shelves at a handy height."""
    piece, (low, high) = plan.make(furniture.bookshelf, tall=tall), _TARGET_SHELVES_M
    handy = [low <= shelf.center[1] <= high for shelf in piece.supports]
    shelves = (
        shelf if keep or not any(handy) else replace(shelf, kind="other")
        for shelf, keep in zip(piece.supports, handy, strict=True)
    )
    return replace(piece, supports=tuple(shelves))


def _pot_plant(rng: Rng, style: furniture.Style) -> Piece:
    """A plant for a shelf or a table."""
    return plant(rng, style, rng.uniform(0.2, 0.3))


def add_floor_plant(plan: Floorplan, near: Vector | None = None) -> None:
    plan.along_walls(plan.make(plant, plan.rng.uniform(1.0, 1.55)), near=near)


def keep_a_wall_bare(plan: Floorplan) -> None:
    """Save a stretch of wall as a backdrop from the furniture and pictures still to come."""
    middle = plan.size[1] / 2
    for wall, (start, end) in survey.bare_walls(plan)[:1]:
        width = min(survey.BACKDROP_WIDTH_M + 0.3, end - start)
        start = choose(plan.rng, (start + min(0.5, end - start - width), max(end - width - 0.5, start)))
        plan.keep_clear(wall.frame.box((start, start + width), (0, 0.62), (middle - 0.27, middle + 0.27)))


def hang(
    plan: Floorplan, piece: Piece, near: Vector | None = None, within: float = np.inf, room: float = 0.04
) -> Spot | None:
    """Hang a piece on bare wall, with `room` above it.

    It goes nearest to `near`, if that is `within` reach, or else amid the longest stretch.
    """
    width, (low, high) = piece.model.size[0] + 0.16, piece.model.bounds[:, 1]
    places = []
    for wall in plan.walls:
        for start, end in plan.bare_stretches(wall, (low - 0.04, high + room), 0.3, width):
            for along in np.arange(start + width / 2, end - width / 2, 0.06):
                frame = wall.at(along).shifted(ahead=GAP_M)
                cost = -min(along - start, end - along)
                if near is not None:
                    cost = np.hypot(frame.origin[0] - near[0], frame.origin[2] - near[2])
                places.append((cost, frame))
    places.sort(key=lambda place: place[0])
    spot = next(filter(None, (plan.stand(piece, frame) for cost, frame in places if cost <= within)), None)
    if spot:
        plan.keep_clear(spot.piece.model.bounds + np.array([[0, 0, 0], [0, room, 0]]))
    return spot


def hang_pictures(plan: Floorplan, count: int, above: Spot | None = None) -> None:
    """A wide one above a piece of furniture, and others where the walls are barest."""
    if above:
        wide = plan.make(decor.picture, plan.rng.uniform(0.9, 1.25), plan.rng.uniform(0.6, 0.75), 1.65)
        hang(plan, wide, above.frame.point(ahead=-above.depth / 2), within=0.3)
    for _ in range(count):
        hang(plan, plan.make(decor.picture, plan.rng.uniform(0.42, 0.7), plan.rng.uniform(0.5, 0.7)))


class Decorator:
    """Puts the usual clutter on a plan's furniture."""

    def __init__(self, plan: Floorplan) -> None:
        self.plan, self.rng = plan, plan.rng
        self.stock = Stock(plan.rng)

    @cached_property
    def pot_plant(self) -> Group:
        return (self.plan.make(_pot_plant),)

    def surfaces(self, kind: str, *spots: Spot | None) -> list[Tabletop]:
        """The supports of a kind, largest first: on the given furniture, or else on all of it."""
        pieces = [spot.piece for spot in spots if spot] if spots else self.plan.pieces
        supports = [support for piece in pieces for support in piece.supports if support.kind == kind]
        supports.sort(key=lambda support: -round(support.size[0] * support.size[1], 4))
        return [Tabletop(self.plan, self.stock, support) for support in supports]

    def scatter(self, kind: str, count: int, wishes: Sequence[Wish], *spots: Spot | None) -> None:
        """Offer `count` of the wishes to each support of a kind."""
        for surface in self.surfaces(kind, *spots):
            surface.offer_some(count, wishes)

    def book_pile(self) -> Group:
        return groups.pile(self.rng, self.stock("book"), self.stock("book", 1))

    def fill_shelves(self, ornaments: Sequence[Wish]) -> None:
        """Books from one end of each shelf, and an ornament beside them."""
        library = BookRows(self.rng)
        ornaments = [
            (self.plan.make(wish),) if callable(wish) else wish for wish in (*ornaments, furniture.storage_box)
        ]
        for case in [piece for piece in self.plan.pieces if piece.name == "bookshelf"]:
            for shelf in case.supports:
                surface = Tabletop(self.plan, self.stock, shelf)
                share = self.rng.uniform(0.45, 0.99) if shelf.kind == "other" else self.rng.uniform(0.3, 0.38)
                books = library.row(share * surface.width, shelf.headroom, surface.depth)
                if shelf.center[1] < _HIGHEST_BOOKS_M:
                    surface.put(books, surface.end * surface.width, surface.depth / 8)
                surface.offer_some(2 if shelf.kind == "other" else 1, ornaments)

    def cushion_sofas(self) -> None:
        """A cushion in each corner."""
        for sofa in [piece for piece in self.plan.pieces if piece.name == "sofa"]:
            seats = [support for support in sofa.supports if support.kind == "sofa"]
            for side in (-1, 1) if seats and (cushion := self.stock("pillow")) else ():
                outward = yaw_matrix(seats[0].yaw_deg) @ (side, 0, 0)
                outermost = seats[np.argmax([outward @ seat.center for seat in seats])]
                x = side * (outermost.size[0] / 2 - cushion[0].model.size[0] / 2 - 0.01)
                Tabletop(self.plan, self.stock, outermost).prop_up(cushion, x, self.rng.uniform(58, 70))

    def equip_desks(self) -> None:
        """A screen, a keyboard and a mouse on its pad, with papers and a lamp to the left.

        They stand far enough apart for a keyboard of twice the size.
        """
        for desk in self.surfaces("desk"):
            left, x = -desk.width / 2, desk.width / 2 - _SCREEN_FROM_END_M
            screen = (self.plan.make(furniture.monitor),)
            if not desk.put(screen, x, -desk.depth):
                desk.put(screen, x, -0.2 * desk.depth)
            desk.put(self.stock("keyboard"), x, 0.13)
            desk.put(groups.on_mat(self.plan.make(furniture.mouse_pad), self.stock("mouse")), x + _MOUSE_REACH_M, 0.13)
            desk.put(decor.desk_lamp, left, -desk.depth, 30)
            desk.put(groups.papers(self.rng), left, 0.14, self.rng.uniform(-6, 6))
            desk.put_at_back(furniture.pen_holder, -1, 0.3)
            extras: list[Wish] = ["mug", self.pot_plant]
            desk.put_at_back(choose(self.rng, extras), 1, 0.14)

    def on_floor(self, group: Group, spot: Spot, across: float, ahead: float) -> None:
        """Leave something on the floor near a piece of furniture, if nothing is there."""
        for piece in group:
            self.plan.stand(piece, spot.frame.shifted(across, ahead, GAP_M, self.rng.uniform(-25, 25)))

    def hang_shelf(self, wishes: Sequence[Wish], near: Vector | None = None, height: float = 1.62) -> None:
        """A wall shelf with things along it."""
        shelf = hang(self.plan, self.plan.make(decor.wall_shelf, self.rng.uniform(0.8, 1.0), height), near, room=0.4)
        self.scatter("other", len(wishes), wishes, shelf)
