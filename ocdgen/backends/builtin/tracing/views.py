"""A camera as kernels see it."""

import numpy as np

from ocdgen.backends.builtin.tracing import embree
from ocdgen.backends.builtin.tracing.native import Record, compiled, inlined, new_record
from ocdgen.backends.builtin.tracing.rays import FAR
from ocdgen.backends.builtin.tracing.vectors import Vec, load, normalized, step
from ocdgen.scene import Camera, Resolution

Box = tuple[int, int, int, int]
"""Left, top, width and height."""

TILE = 4
"""Camera rays go through Embree in packets of TILE × TILE."""
LARGE_HEIGHT_PX = 1000
"""From here up, lighting every third pixel is as fine as every second is at two thirds of the size."""
VIEW = np.dtype(
    [
        ("eye", "f8", 3),
        ("corner", "f8", 3),
        ("right", "f8", 3),
        ("down", "f8", 3),
        ("pixel_angle", "f8"),
        ("coarse_step", "f8"),
    ]
)
"""The ray through pixel position (x, y) runs along corner + x × right + y × down. `coarse_step` is the pixels
between the samples of the coarse lighting pass."""


def view_of(camera: Camera, resolution: Resolution) -> Record:
    """The `VIEW` record of a camera."""
    view = new_record(VIEW)
    right, down, forward = camera.axes()
    view.eye, view.pixel_angle = camera.position, 1 / camera.focal_px(resolution)
    view.right, view.down = right * view.pixel_angle, down * view.pixel_angle
    view.corner = forward - view.right * resolution[0] / 2 - view.down * resolution[1] / 2
    view.coarse_step = 3 if resolution[1] >= LARGE_HEIGHT_PX else 2
    return view


@inlined
def pixel_ray(view: Record, x: float, y: float) -> Vec:
    return normalized(step(step(load(view.corner), load(view.right), x), load(view.down), y))


@compiled
def trace_tile(world: Record, view: Record, packet: Record, x: float, y: float, pitch: float) -> None:
    """Trace the room along a square of rays, `pitch` pixels apart, from the pixel position (x, y)."""
    for lane in range(embree.PACKET_SIZE):
        direction = pixel_ray(view, x + lane % TILE * pitch, y + lane // TILE * pitch)
        embree.aim_lane(packet, lane, load(view.eye), direction, FAR, world.room.shown)
    embree.intersect_packet(world, world.room.bvh, packet)
