"""Where the artist put a target, as a place that the planner can try."""

from dataclasses import replace

from ocdgen.backends.virtualhome.floorplan import WALL_DEPTH_M
from ocdgen.backends.virtualhome.props import Prop
from ocdgen.backends.virtualhome.stage import CONTACT_TOLERANCE_M, VirtualHomeStage
from ocdgen.backends.virtualhome.survey import MAX_SUNK_M
from ocdgen.catalog import ObjectClass
from ocdgen.scene import Origin, Support

MAX_ABOVE_M = 0.3
"""How far above its furniture's surface an object may be, as at the top of a pile."""
MAX_MAT_HEIGHT_M = 0.05
"""Of a mat, a plate or a rug that stands for the furniture beneath it."""


def find_origin(stage: VirtualHomeStage, prop: Prop, object_class: ObjectClass) -> Origin | None:
    """The target at its own spot and turn, set level if it leant. None unless that is a likely place for it."""
    assert prop.shown.found.box
    found, bottom = prop.as_found, prop.shown.found.box.low[1]
    beneath = [
        support
        for support in stage.room.supports
        if support.covers([found.center], -WALL_DEPTH_M)[0] and -MAX_SUNK_M < bottom - support.center[1] < MAX_ABOVE_M
    ]
    likely = (support for support in beneath if _is_likely(object_class, stage.room.kind, support))
    if (support := min(likely, key=lambda support: abs(bottom - support.center[1]), default=None)) is None:
        return None
    gap, ground_y = stage.fall(found)
    if abs(gap) < CONTACT_TOLERANCE_M and CONTACT_TOLERANCE_M / 2 < ground_y - support.center[1] < MAX_MAT_HEIGHT_M:
        support = replace(support, center=(support.center[0], ground_y, support.center[2]))
    placement = stage.rest(support, found.center, found.yaw_deg)
    return Origin(stage.room.name, placement, support) if placement else None


def _is_likely(object_class: ObjectClass, room: str, support: Support) -> bool:
    """Artists also leave a cupcake in a bedroom, which is no `normal` place for it."""
    places = [
        (object_class.rooms, object_class.supports),
        *((home.rooms, home.supports) for home in object_class.homes),
    ]
    listed = any(room in rooms and support.kind in supports for rooms, supports in places)
    return listed and (room, support.kind) not in object_class.odd_places
