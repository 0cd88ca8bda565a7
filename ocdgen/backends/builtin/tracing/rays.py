"""Rays against the room and the target, which has a small tree of its own and moves by moving the ray."""

from typing import NamedTuple

from ocdgen.backends.builtin.tracing import embree
from ocdgen.backends.builtin.tracing.lanes import (
    Flags,
    Floats,
    Ints,
    Triples,
    as_flags,
    as_floats,
    as_ints,
    dot,
    maximum,
    minimum,
    some,
    split,
    triple,
    where,
)
from ocdgen.backends.builtin.tracing.native import Struct, compiled, inlined
from ocdgen.backends.builtin.tracing.rows import RowFormat, pick
from ocdgen.backends.builtin.tracing.vectors import grey, spread

FAR = 1e4


class Ray(NamedTuple):
    """A ray and what it hits."""

    origin: Triples
    direction: Triples
    distance: Floats
    """`FAR` for a miss."""
    on_target: Flags
    triangle: Ints
    u: Floats
    v: Floats
    normal: Triples
    """Geometric, outward, of any length."""
    x: Floats
    """For a camera's ray: its place in the picture, in pixels."""
    y: Floats


RAYS = RowFormat(Ray)
read_ray, write_ray = RAYS.read, RAYS.write


@inlined
def from_target(layout: Struct, a: Triples) -> Triples:
    """Turn a direction from the target's frame to the room's."""
    (x, y, z), cos, sin = split(a), layout.target_cos, layout.target_sin
    return triple(x * cos + z * sin, y, z * cos - x * sin)


@inlined
def _to_target(layout: Struct, a: Triples) -> Triples:
    (x, y, z), cos, sin = split(a), layout.target_cos, layout.target_sin
    return triple(x * cos - z * sin, y, z * cos + x * sin) * (1 / layout.target_scale)


@inlined
def _nears_target(layout: Struct, offset: Triples, direction: Triples, far: Floats) -> Flags:
    """Whether a ray that starts at `offset` from the target's centre enters its bounding sphere."""
    nearest = offset + direction * minimum(maximum(-dot(offset, direction), 0.0), far)
    return dot(nearest, nearest) < layout.target_radius**2


@inlined
def untraced(origin: Triples, direction: Triples) -> Ray:
    zero = as_floats(0.0)
    return Ray(origin, direction, zero + FAR, as_flags(False), as_ints(0), zero, zero, grey(zero), zero, zero)


@inlined
def through_pixel(ray: Ray, x: Floats, y: Floats) -> Ray:
    return Ray(ray.origin, ray.direction, ray.distance, ray.on_target, ray.triangle, ray.u, ray.v, ray.normal, x, y)


@compiled
def trace(layout: Struct, ray: Ray, to_room: Flags, to_target: Flags, together: Flags) -> Ray:
    """Fill in the nearest hit along a unit direction. Rays that run `together` are traced several times as fast."""
    packet, coherent, offset = embree.new_packet(), some(together), ray.origin - spread(layout.target_center)
    for on_target in (True, False):  # A ray that ends on the target has little of the room left to search.
        body, origin, direction, active = layout.room, ray.origin, ray.direction, to_room
        if on_target:
            body, origin, direction = layout.target, _to_target(layout, offset), _to_target(layout, direction)
            active = to_target & _nears_target(layout, offset, ray.direction, ray.distance)
        if some(active):
            embree.aim(packet, origin, direction, ray.distance, as_ints(0) + body.shown, active)
            embree.query(layout.intersect, body.bvh, packet, coherent)
            mesh, face, distance, u, v, normal = embree.hits(packet)
            face += pick(body.layer_starts, maximum(mesh, 0))
            normal = from_target(layout, normal) if on_target else normal
            hit = Ray(ray.origin, ray.direction, distance, as_flags(on_target), face, u, v, normal, ray.x, ray.y)
            ray = where(active & (mesh >= 0), hit, ray)
    return ray


@compiled
def unshadowed(
    layout: Struct,
    origin: Triples,
    direction: Triples,
    far: Floats,
    active: Flags,
    through_glass: Flags,
    by_target: Flags,
    together: Flags,
) -> Flags:
    """Which of the `active` rays get as far as `far`."""
    packet, coherent, offset = embree.new_packet(), some(together), origin - spread(layout.target_center)
    for on_target in (True, False):
        body, start, way, asked = layout.room, origin, direction, active
        if on_target:
            body, asked = layout.target, active & by_target & _nears_target(layout, offset, direction, far)
            start, way = _to_target(layout, offset), _to_target(layout, direction)
        if some(asked):
            embree.aim(packet, start, way, far, where(through_glass, body.opaque, body.shown), asked)
            embree.query(layout.occluded, body.bvh, packet, coherent)
            active &= ~embree.blocked(packet)
    return active
