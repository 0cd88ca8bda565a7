"""Clutter in its usual company. A group is a few pieces about the origin that are put down together."""

from dataclasses import replace

import numpy as np

from ocdgen.backends.builtin import kit
from ocdgen.backends.builtin.kit import Model
from ocdgen.backends.builtin.objects import generators, make_object
from ocdgen.backends.builtin.pieces import Piece
from ocdgen.backends.builtin.rooms.contact import GAP_M, PlacedMesh, free_travel
from ocdgen.catalog import taken_out_with
from ocdgen.scene import Array
from ocdgen.seeding import Rng, choose

Group = tuple[Piece, ...]


class Stock:
    """One instance of each target class for a room, made when first asked for."""

    def __init__(self, rng: Rng) -> None:
        self._rng = rng
        self._made: dict[tuple[str, int], Group] = {}

    def __call__(self, class_name: str, variant: int = 0) -> Group:
        """Empty for a class that has no generator."""
        if class_name not in generators():
            return ()
        if (class_name, variant) not in self._made:
            model = make_object(class_name, self._rng.spawn(1)[0])
            self._made[class_name, variant] = (Piece(class_name, model, classes=taken_out_with(class_name)),)
        return self._made[class_name, variant]


def bounds_of(group: Group) -> Array:
    """(2, 3)"""
    corners = np.concatenate([piece.model.bounds for piece in group])
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def moved(group: Group, x: float = 0, y: float = 0, z: float = 0, yaw_deg: float = 0) -> Group:
    return tuple(piece.placed(x, y, z, yaw_deg) for piece in group)


def lengthwise(group: Group) -> Group:
    """Turned, if need be, so that its long side runs from front to back."""
    if not group:
        return ()
    width, _, depth = np.ptp(bounds_of(group), axis=0)
    return moved(group, yaw_deg=90) if width > depth else group


def row(*groups: Group, gap: float = 0.025) -> Group:
    """Side by side, from left to right."""
    pieces: Group = ()
    edge = 0.0
    for group in filter(None, groups):
        left, right = bounds_of(group)[:, 0]
        pieces += moved(group, edge - left)
        edge += right - left + gap
    return moved(pieces, (gap - edge) / 2)


def _dropped_into(heap: Group, piece: Piece) -> Group:
    """The heap with a piece let down onto it; as it was, if the piece would miss."""
    fall = bounds_of(heap)[1, 1] + 2 * GAP_M
    share = free_travel(piece.model.move(y=fall), (0, -fall, 0), [PlacedMesh(below.model) for below in heap])
    if share is None or share == 1:
        return heap
    classes = piece.classes.union(*(below.classes for below in heap))
    return (*heap, replace(piece.placed(y=fall * (1 - share)), classes=classes))


def pile(rng: Rng, *groups: Group) -> Group:
    """One on top of another, a little askew."""
    pieces = [piece.placed(yaw_deg=rng.uniform(-12, 12)) for group in groups for piece in group]
    heap = tuple(pieces[:1])
    for piece in pieces[1:]:
        heap = _dropped_into(heap, piece)
    return heap


def fruit_bowl(rng: Rng, stock: Stock) -> Group:
    """A wide bowl, with a ring of one kind of fruit."""
    fruit = stock(choose(rng, ("apple", "apple", "peach", "lime", "plum")))
    if not fruit:
        return ()
    reach = np.linalg.norm(fruit[0].model.vertices[:, ::2], axis=1).max() + 0.001
    count = 4 if reach > 0.036 else 5
    ring = reach / np.sin(np.pi / count)
    foot, rim, floor = ring + reach, ring + reach + 0.025, 0.005
    side = kit.curve([(foot, 0), (0.3 * foot + 0.7 * rim, 0.022), (rim, 0.058)], 3)
    profile = np.vstack([(0, 0), side, side[::-1] + np.array([-0.004, floor]), (0, floor)])
    dish = kit.lathe(profile, 28).paint(kit.glossy(choose(rng, ("#f1efe8", "#46688c", "#b9855a", "#39393c"))))
    bowl = Piece("dishbowl", dish, classes=taken_out_with("dishbowl"))
    one = replace(fruit[0], classes=fruit[0].classes | bowl.classes)
    return (bowl, *(one.placed(x, floor + GAP_M, z, rng.uniform(0, 360)) for x, z in kit.arc(ring, 0, 360, count)[:-1]))


def on_mat(mat: Piece, *groups: Group) -> Group:
    """A mat, with things lying on it."""
    return (mat, *(piece for group in groups for piece in moved(group, y=mat.model.bounds[1, 1] + GAP_M)))


def bed_pillow(cushion: Group, width: float, linen: kit.Material) -> Group:
    """A cushion, stretched to a bed pillow's shape and put in a plain case."""
    return tuple(
        replace(piece, model=piece.model.scale(*((width, 0.16, 0.46) / piece.model.size)).paint(linen))
        for piece in cushion
    )


def papers(rng: Rng) -> Group:
    """A few printed sheets, with a pen on top."""
    page = kit.Label(128, 180, "#f8f8f5")
    page.rectangle((0.12, 0.08, 0.6, 0.11), "#3c4650")
    page.small_print(rng, (0.12, 0.17, 0.88, 0.92), "#80858b", 20)
    sheet = kit.box(0.21, 0.001, 0.297)
    under = sheet.turn(y=rng.uniform(4, 9)).paint(kit.matte("#efefeb"))
    pen = kit.sweep([(0.02, 0.006, 0.07), (0.07, 0.006, -0.05)], 0.0045, 8).paint(kit.plastic("#23407a"))
    return (Piece("papers", under + sheet.move(y=0.0008).paint(kit.matte(page.texture())) + pen),)


class BookRows:
    """Rows of shelved books: plain boxes that share one picture of spines."""

    _TITLES = 24

    def __init__(self, rng: Rng) -> None:
        self._rng = rng
        spines = kit.Label(24 * (self._TITLES + 1), 192, "#eee6d2")
        for title in range(self._TITLES):
            self._draw_spine(spines, title / (self._TITLES + 1), 1 / (self._TITLES + 1))
        self._print = kit.Material(texture=spines.texture(), roughness=0.6)

    def row(self, length: float, headroom: float, depth: float) -> Group:
        """As many upright books as fit in `length`, with their spines in line towards +z. A row is one piece."""
        tallest, books, edge = min(headroom - 0.02, self._rng.uniform(0.23, 0.29)), [], 0.0
        while edge + (width := self._rng.uniform(0.018, 0.042)) < length:
            height = tallest * self._rng.uniform(0.72, 1)
            deep = min(0.7 * height, depth - 0.01)
            books.append(self._book(width - 0.001, height, deep).move(edge + width / 2, 0, -deep / 2))
            edge += width
        if not books:
            return ()
        return (Piece("book", kit.join(books).merged().grounded(), classes=taken_out_with("book")),)

    def _book(self, width: float, height: float, depth: float) -> Model:
        """The spine shows a title, the boards its ground colour, and the top the pages."""
        (part,) = kit.box(width, height, depth).parts
        facing = np.abs(part.normals[part.faces[:, 0]]).argmax(axis=1)
        title = self._rng.integers(self._TITLES)
        uv = part.uv * (0.8, 0.98) + (title + 0.1, 0.01)
        uv[facing == 0], uv[facing == 1] = (title + 0.5, 0.03), (self._TITLES + 0.5, 0.5)
        return Model((replace(part, uv=uv / (self._TITLES + 1, 1), material=self._print),))

    def _draw_spine(self, spines: kit.Label, left: float, width: float) -> None:
        rng = self._rng
        cloths = ("#8c2f2b", "#27466b", "#2f5d48", "#d8cdb4", "#c98a2e", "#26262b", "#e9e6de", "#5f8ba3")
        cloth = kit.vary(rng, choose(rng, cloths), 0.2)
        ink = "#33302c" if np.mean(cloth) > 0.55 else choose(rng, ("#e2c77c", "#f0ece2"))
        spines.rectangle((left, 0, left + width, 1), cloth)
        for y in choose(rng, ((0.07, 0.88), (0.07, 0.11, 0.85), (0.8,))):
            spines.rectangle((left, y, left + width, y + 0.012), ink)
        for y in np.arange(0.2, rng.uniform(0.4, 0.7), 0.035):
            spines.rectangle((left + 0.35 * width, y, left + rng.uniform(0.55, 0.7) * width, y + 0.018), ink)
