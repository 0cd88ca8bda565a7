"""Walls, floor, ceiling and skirting, and what they are finished with."""

from itertools import pairwise

from ocdgen.backends.builtin import kit
from ocdgen.backends.builtin.kit import Material, Model
from ocdgen.backends.builtin.pieces import Piece
from ocdgen.backends.builtin.rooms import paintings
from ocdgen.backends.builtin.rooms.floorplan import Floorplan
from ocdgen.backends.builtin.rooms.frames import Span, Wall
from ocdgen.seeding import choose

WALL_THICKNESS_M = 0.18
CEILING_PAINT = kit.matte("#f4f3ef")
_SKIRTING_HEIGHT_M, _SKIRTING_DEPTH_M = 0.1, 0.014

Bands = list[tuple[float, Material]]
"""A wall's finishes from the floor up, each with the height where it starts."""


def block(across: Span, up: Span, ahead: Span, bevel: float = 0.0) -> Model:
    """A box between the given x, y and z."""
    box = kit.box(abs(across[1] - across[0]), up[1] - up[0], ahead[1] - ahead[0], bevel)
    return box.move(sum(across) / 2, up[0], sum(ahead) / 2)


def build_shell(plan: Floorplan) -> list[Piece]:
    """The pieces that enclose a furnished plan. They overlap where they meet, so that no ray slips through."""
    width, height, depth = plan.size
    edge = WALL_THICKNESS_M
    slab = block((-edge, width + edge), (0, edge), (-edge, depth + edge))
    usual, feature = _wall_finishes(plan)
    return [
        Piece("floor", slab.move(y=-edge).paint(_floor_finish(plan))),
        Piece("ceiling", slab.move(y=height).paint(CEILING_PAINT)),
        *(_wall(plan, wall, feature if wall is plan.back else usual) for wall in plan.walls),
        *(piece for wall in plan.walls for piece in _skirting(plan, wall)),
    ]


def _wall(plan: Floorplan, wall: Wall, bands: Bands) -> Piece:
    """PlacedMesh boxes around the openings, cut wherever the finish changes."""
    edge, hand = WALL_THICKNESS_M, plan.hand
    holes = [opening for opening in plan.openings if opening.wall is wall]
    blocks = []
    for left, right in pairwise(sorted([-edge, wall.length + edge, *(x for hole in holes for x in hole.along)])):
        gaps = [hole.up for hole in holes if hole.along[0] < (left + right) / 2 < hole.along[1]]
        cuts = {plan.size[1] + edge / 2, *(start for start, _ in bands), *(y for gap in gaps for y in gap)}
        for low, high in pairwise(sorted(cuts)):
            if not any(bottom <= low < top for bottom, top in gaps):
                finish = next(material for start, material in reversed(bands) if start <= low)
                footing = -edge / 2 if low == 0 else low
                blocks.append(block((hand * left, hand * right), (footing, high), (-edge, 0)).paint(finish))
    return wall.frame.place(Piece("wall", kit.join(blocks)))


def _skirting(plan: Floorplan, wall: Wall) -> list[Piece]:
    """Boards wherever no fitted unit or door frame meets the wall."""
    pieces, up = [], (0, _SKIRTING_HEIGHT_M)
    for start, end in plan.bare_stretches(wall, up, _SKIRTING_DEPTH_M + 0.001, 0.05):
        across = (
            plan.hand * (start + 0.001),
            plan.hand * (min(end, wall.length - _SKIRTING_DEPTH_M) - 0.001),
        )
        board = block(across, up, (0, _SKIRTING_DEPTH_M), 0.004).paint(plan.style.trim)
        pieces.append(wall.frame.place(Piece("skirting", board)))
    return pieces


def _wall_finishes(plan: Floorplan) -> tuple[Bands, Bands]:
    """For three walls, and for the back wall."""
    style, rng = plan.style, plan.rng
    if plan.kind == "bathroom":
        above = choose(rng, (style.wall, style.feature_wall))
        tiled: Bands = [(0, style.wall_tiles), (choose(rng, (1.6, 2.2)), above)]
        return tiled, choose(rng, (tiled, [(0, style.backsplash)]))
    plain: Bands = [(0, style.wall)]
    if plan.kind == "kitchen":
        return plain, choose(rng, (plain, [(0, style.feature_wall)]))
    paper = kit.matte(paintings.wallpaper(rng, style.palette.feature_wall), rng.uniform(0.2, 0.32))
    feature = choose(rng, (style.feature_wall, paper))
    if style.look == "classic" and plan.chance(0.5):
        boards = kit.plastic(kit.textures.stripes([*["#efede7"] * 15, "#c9c6bd"], 2), 0.12)
        panelled: Bands = [(0, boards), (0.9, style.trim), (0.95, feature)]
        return panelled, panelled
    return plain, [(0, feature)]


def _floor_finish(plan: Floorplan) -> Material:
    style, rng = plan.style, plan.rng
    if plan.kind in ("kitchen", "bathroom") and style.look != "modern" and plan.chance(0.35):
        dark = paintings.mix(style.palette.cabinet, "#8d8d8a", 0.6)
        chequers = kit.textures.tiles(rng, "#e6e2d8", "#b0aca4", second=dark, size=384)
        return kit.plastic(chequers, 1.2 if plan.kind == "kitchen" else 0.8)
    if plan.kind == "bathroom" or (plan.kind == "kitchen" and plan.chance(0.65)):
        return style.floor_tiles
    if plan.kind in ("bedroom", "study") and style.variant(f"{plan.kind} carpet", 3) == 0:
        pile = paintings.mix(style.palette.upholstery, "#b8b0a4", 0.7)
        return kit.matte(kit.textures.mottled(rng, kit.shade(pile, 0.85), kit.shade(pile, 1.1), 48), 0.7)
    return style.floor
