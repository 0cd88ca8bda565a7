"""Bathrooms: a vanity, toilet, bath and washing machine, close enough to be seen together."""

from ocdgen.backends.builtin import furniture
from ocdgen.backends.builtin.rooms import decor, dressing, openings, suites
from ocdgen.backends.builtin.rooms.contact import GAP_M
from ocdgen.backends.builtin.rooms.dressing import Decorator
from ocdgen.backends.builtin.rooms.floorplan import Floorplan, Spot, needed
from ocdgen.backends.builtin.rooms.frames import Wall
from ocdgen.scene import Vector
from ocdgen.seeding import choose

_ELBOW_ROOM_M = 0.22
_FITTED_M = 2 * GAP_M


def bath_on_the_left(plan: Floorplan) -> None:
    """The bath runs out from the back wall, along which follow the vanity and the toilet."""
    bath = _add_bath(plan, plan.left)
    vanity, toilet = _add_vanity_and_toilet(plan, plan.back, bath.depth + 0.12)
    _finish(plan, bath, vanity, toilet, washer_near=bath.frame.point(-1.3))


def bath_at_the_back(plan: Floorplan) -> None:
    """The bath and the washing machine share the back wall; vanity and toilet are on the right one."""
    bath = _add_bath(plan, plan.back)
    vanity, toilet = _add_vanity_and_toilet(plan, plan.right, bath.depth + 0.12)
    _finish(plan, bath, vanity, toilet, washer_near=bath.frame.point(-1.3))


def facing(plan: Floorplan) -> None:
    """The washing machine, vanity and toilet along the back wall, and the bath along the right one."""
    washer = needed(plan.against(plan.make(furniture.washing_machine), plan.back, 0.4, clearance=0.7))
    vanity, toilet = _add_vanity_and_toilet(plan, plan.back, 0.48 + washer.width / 2)
    bath = _add_bath(plan, plan.right)
    _finish(plan, bath, vanity, toilet, washer_near=None)


def _add_bath(plan: Floorplan, wall: Wall) -> Spot:
    """In the corner where the wall ends."""
    bath = plan.make(furniture.bathtub)
    along = bath.model.size[0] / 2 + _FITTED_M
    return needed(plan.against(bath, wall, wall.length - along, gap=_FITTED_M))


def _add_vanity_and_toilet(plan: Floorplan, wall: Wall, start: float) -> tuple[Spot, Spot]:
    counter = plan.make(furniture.bathroom_counter, min(wall.length - start - 1.0, 1.8))
    vanity, toilet = plan.line_up([counter, plan.make(furniture.toilet)], wall, start, _ELBOW_ROOM_M, _FITTED_M)
    for spot in (vanity, toilet):
        front = spot.depth / 2
        plan.keep_clear(spot.frame.box((-spot.width / 2, spot.width / 2), (front, front + 0.7), (0, 2)))
    return vanity, toilet


def _finish(plan: Floorplan, bath: Spot, vanity: Spot, toilet: Spot, washer_near: Vector | None) -> None:
    if washer_near:
        needed(plan.along_walls(plan.make(furniture.washing_machine), 0.7, washer_near))
    openings.add_doorway(plan)
    if plan.chance(0.7):
        plan.along_walls(plan.make(furniture.shower), 0.6)
    openings.add_windows(plan, 1)
    dressing.keep_a_wall_bare(plan)
    dressing.hang(plan, plan.make(decor.toilet_paper), toilet.frame.point(0.4), within=0.6)
    for spot in (bath, vanity):
        dressing.hang(plan, plan.make(decor.towel_bar), spot.frame.origin)
    dressing.hang(plan, plan.make(furniture.towel_rail))
    washer = next(piece for piece in plan.pieces if piece.name == "washing_machine")
    plan.along_walls(plan.make(furniture.laundry_basket), near=tuple(washer.model.bounds.mean(axis=0)))
    plan.along_walls(plan.make(furniture.waste_bin), near=toilet.frame.point(0.5))
    dressing.add_floor_plant(plan)
    mat = plan.make(decor.bath_mat)
    for spot in (vanity, bath):
        suites.lay_rug(plan, spot.frame.shifted(ahead=spot.depth / 2 + 0.33), mat)
    _dress(Decorator(plan), bath, vanity, toilet)


def _dress(decorator: Decorator, bath: Spot, vanity: Spot, toilet: Spot) -> None:
    """What is used at the basin lies behind the space beside it, and toiletries stand at the far end."""
    stock = decorator.stock
    for counter in decorator.surfaces("bathroomcounter")[:1]:
        basin = counter.end_towards(vanity.frame.origin)
        counter.put_at_back(furniture.soap_dispenser, basin, 0)
        counter.put_at_back(furniture.cosmetics, -basin, 0)
        counter.put_at_back(stock("toothpaste"), basin, 0.2)
        counter.put_at_back(stock("toothbrush"), basin, 0.42)
        counter.put_at_back(decorator.pot_plant, -basin, 0.37)
    for tray in decorator.surfaces("bathtray"):
        tray.put_at_back(furniture.rubber_duck, tray.end, 0.07, decorator.rng.uniform(-120, -60))
        tray.put_at_back(choose(decorator.rng, ("barsoap", "candle")), -tray.end, 0)
    for top in decorator.surfaces("washingmachine"):
        top.offer("towel", turn_deg=4)
    decorator.hang_shelf([furniture.soap_dispenser, "candle", decorator.pot_plant], toilet.frame.origin, 1.4)
    decorator.scatter("other", 1, ["candle", furniture.soap_dispenser], bath)
