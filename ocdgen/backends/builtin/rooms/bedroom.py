"""Bedrooms: a made bed with nightstands, a bench and a wardrobe."""

from ocdgen.backends.builtin import furniture
from ocdgen.backends.builtin.rooms import decor, dressing, groups, openings, suites
from ocdgen.backends.builtin.rooms.clutter import Wish
from ocdgen.backends.builtin.rooms.dressing import Decorator
from ocdgen.backends.builtin.rooms.floorplan import WALL_GAP_M, Floorplan, Spot, needed
from ocdgen.backends.builtin.rooms.frames import FloorFrame
from ocdgen.seeding import choose

_BEDSIDE_M = 0.75
"""Kept clear along each side of the bed."""


def centred(plan: Floorplan) -> None:
    """A wide bed in the middle of the back wall and the bench at its foot, all on one rug."""
    width = choose(plan.rng, (1.6, 1.8))
    rug = plan.make(decor.rug, width + 1.75, 3.0)
    head = plan.back.at(plan.back.length / 2).shifted(ahead=WALL_GAP_M)
    top = suites.lay_rug(plan, head.shifted(ahead=rug.model.size[2] / 2), rug)
    bed = _add_bed(plan, width, head.shifted(up=top.origin[1]))
    _add_foot_bench(plan, bed)
    _finish(plan, bed)


def off_centre(plan: Floorplan) -> None:
    """The bed to one side, which leaves the far wall for the wardrobe and a desk."""
    bed = _add_bed(plan, choose(plan.rng, (1.4, 1.6)), plan.back.at(1.75).shifted(ahead=WALL_GAP_M))
    _add_foot_bench(plan, bed)
    runner = plan.make(decor.rug, 1.7, 0.8)
    suites.lay_rug(plan, bed.frame.shifted(bed.width / 2 + 0.45, 0.35, turn_deg=90), runner)
    _finish(plan, bed)


def bench_aside(plan: Floorplan) -> None:
    """A rug at the bed's foot, and the bench against the wall beside it."""
    bed = _add_bed(plan, 1.6, plan.back.at(plan.back.length / 2 - 0.1).shifted(ahead=WALL_GAP_M))
    needed(plan.against(plan.make(furniture.bench), plan.left, plan.left.length - 1.75))
    suites.lay_rug(plan, bed.frame.shifted(ahead=bed.depth / 2 + 0.6), plan.make(decor.rug, 1.9, 1.1))
    _finish(plan, bed)


def _add_bed(plan: Floorplan, width: float, head: FloorFrame) -> Spot:
    """The bed and a nightstand on each side, with their backs at `head`."""
    piece, nightstand = plan.make(furniture.bed, width), plan.make(furniture.nightstand)
    bed = needed(plan.stand(piece, head.shifted(ahead=piece.model.size[2] / 2)))
    stand_width, _, stand_depth = nightstand.model.size
    for side in (-1, 1):
        needed(plan.stand(nightstand, head.shifted(side * (bed.width + stand_width + 0.06) / 2, stand_depth / 2)))
    return bed


def _add_foot_bench(plan: Floorplan, bed: Spot) -> None:
    bench = plan.make(furniture.bench, bed.width - 0.35)
    needed(plan.stand(bench, bed.frame.shifted(ahead=(bed.depth + bench.model.size[2]) / 2 + 0.05), 0.65))


def _finish(plan: Floorplan, bed: Spot) -> None:
    decorator = Decorator(plan)
    decorator.on_floor(decorator.stock("slippers"), bed, -bed.width / 2 - 0.28, 0.1)
    reach = bed.width / 2 + _BEDSIDE_M
    for side in (-1, 1):
        beside = bed.frame.shifted(side * (reach - _BEDSIDE_M / 2), 0.2, turn_deg=side * 90)
        plan.offer_floor(beside, bed.depth - 0.8, _BEDSIDE_M)
    plan.keep_clear(bed.frame.box((-reach, reach), (0.5 - bed.depth / 2, bed.depth / 2 + 0.5), (0, 2)))
    wardrobe = plan.make(furniture.wardrobe, plan.rng.uniform(1.4, 1.9))
    needed(plan.along_walls(wardrobe, 0.65, walls=(plan.right, plan.front)))
    openings.add_doorway(plan)
    openings.add_windows(plan, choose(plan.rng, (1, 2)))
    dressing.keep_a_wall_bare(plan)
    if plan.chance(0.5):
        suites.add_work_corner(plan)
    chest = plan.along_walls(plan.make(furniture.dresser), 0.6, bed.frame.origin)
    plan.along_walls(plan.make(furniture.armchair), 0.5)
    dressing.add_floor_plant(plan)
    plan.along_walls(plan.make(furniture.laundry_basket))
    dressing.hang_pictures(plan, 2, above=bed)
    _dress(decorator, bed, chest)


def _dress(decorator: Decorator, bed: Spot, chest: Spot | None) -> None:
    cushion, linen = decorator.stock("pillow"), decorator.plan.style.cloth("#f4f2ee")
    for sheet in decorator.surfaces("other", bed):
        pillow = groups.bed_pillow(cushion, min(sheet.width / 2 - 0.04, 0.72), linen)
        for side in (-1, 1):
            sheet.prop_up(pillow, side * sheet.width / 4, 38)
            sheet.prop_up(cushion, side * 0.19 * sheet.width, 52, ahead=0.42)
    lamp = (decorator.plan.make(decor.table_lamp),)
    extras: list[Wish] = [furniture.alarm_clock, "mug"]
    for top, extra in zip(decorator.surfaces("nightstand"), extras, strict=False):
        far = -top.end_towards(bed.frame.origin)
        top.put_at_back(lamp, far, 0)
        top.put_at_back(extra, far, 0.3)
    decorator.hang_shelf(["book", furniture.photo_frame, decorator.pot_plant, "candle"])
    decorator.equip_desks()
    decorator.scatter("bench", 1, ["towel", "book"])
    decorator.scatter("other", 4, [furniture.photo_frame, furniture.vase, decorator.pot_plant, "candle", "book"], chest)
