"""Rays against the room and the target, which has a small tree of its own and moves by moving the ray."""

from typing import NamedTuple

from ocdgen.backends.builtin.tracing import embree
from ocdgen.backends.builtin.tracing.native import Record, compiled, inlined
from ocdgen.backends.builtin.tracing.vectors import ZERO, Vec, load, scale, step, sub

FAR = 1e4


class Hit(NamedTuple):
    distance: float
    """`FAR` for a miss."""
    on_target: bool
    triangle: int
    u: float
    v: float
    normal: Vec
    """Geometric, outward, of any length."""


@inlined
def from_target(world: Record, a: Vec) -> Vec:
    """Turn a direction from the target's frame to the room's."""
    cos, sin = world.target_cos, world.target_sin
    return cos * a[0] + sin * a[2], a[1], cos * a[2] - sin * a[0]


@inlined
def _to_target(world: Record, a: Vec) -> Vec:
    cos, sin = world.target_cos, world.target_sin
    return scale((cos * a[0] - sin * a[2], a[1], cos * a[2] + sin * a[0]), 1 / world.target_scale)


@inlined
def _aim_at_target(world: Record, ray: Record, origin: Vec, direction: Vec, far: float, mask: int) -> bool:
    """Aim `ray` in the target's frame, unless it misses the target's bounding sphere."""
    offset = sub(origin, load(world.target_center))
    along = -(offset[0] * direction[0] + offset[1] * direction[1] + offset[2] * direction[2])
    x, y, z = step(offset, direction, min(max(along, 0.0), far))
    if mask == 0 or x * x + y * y + z * z > world.target_radius**2:
        return False
    embree.aim(ray, _to_target(world, offset), _to_target(world, direction), far, mask)
    return True


@inlined
def _hit_of(ray: Record, body: Record, on_target: bool, normal: Vec) -> Hit:
    triangle = body.layer_starts[ray.geometry] + ray.primitive
    return Hit(ray.far + 0.0, on_target, triangle, ray.u + 0.0, ray.v + 0.0, normal)


@inlined
def miss() -> Hit:
    return Hit(FAR, False, -1, 0.0, 0.0, ZERO)


@compiled
def trace_room(world: Record, origin: Vec, direction: Vec) -> Hit:
    ray = embree.new_ray()
    embree.aim(ray, origin, direction, FAR, world.room.shown)
    if embree.intersect(world, world.room.bvh, ray):
        return _hit_of(ray, world.room, False, load((ray.nx, ray.ny, ray.nz)))
    return miss()


@inlined
def or_target(world: Record, origin: Vec, direction: Vec, hit: Hit) -> Hit:
    """The target's hit if that is nearer than `hit`. `direction` is a unit vector."""
    ray = embree.new_ray()
    near = _aim_at_target(world, ray, origin, direction, hit.distance, world.target.shown)
    if near and embree.intersect(world, world.target.bvh, ray):
        return _hit_of(ray, world.target, True, from_target(world, load((ray.nx, ray.ny, ray.nz))))
    return hit


@compiled
def trace(world: Record, origin: Vec, direction: Vec) -> Hit:
    return or_target(world, origin, direction, trace_room(world, origin, direction))


@inlined
def lane_hit(world: Record, packet: Record, lane: int) -> tuple[Vec, Hit]:
    """The direction and the hit of one ray of a packet that was traced through the room."""
    origin = load((packet.x[lane], packet.y[lane], packet.z[lane]))
    direction = load((packet.dx[lane], packet.dy[lane], packet.dz[lane]))
    hit = miss()
    if packet.geometry[lane] != embree.MISSED:
        triangle = world.room.layer_starts[packet.geometry[lane]] + packet.primitive[lane]
        distance, u, v = load((packet.far[lane], packet.u[lane], packet.v[lane]))
        hit = Hit(distance, False, triangle, u, v, load((packet.nx[lane], packet.ny[lane], packet.nz[lane])))
    return direction, or_target(world, origin, direction, hit)


@compiled
def shadowed(world: Record, origin: Vec, direction: Vec, far: float, through_glass: bool, by_target: bool) -> bool:
    ray = embree.new_ray()
    mask = (world.target.opaque if through_glass else world.target.shown) if by_target else 0
    if _aim_at_target(world, ray, origin, direction, far, mask) and embree.occluded(world, world.target.bvh, ray):
        return True
    embree.aim(ray, origin, direction, far, world.room.opaque if through_glass else world.room.shown)
    return embree.occluded(world, world.room.bvh, ray)
