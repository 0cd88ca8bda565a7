"""The one module that knows Embree.

embreex ships the library, but its Python interface traces one batch of rays at a time. Kernels call
the C interface directly instead, so that a whole light path runs without returning to Python.
"""

import ctypes
import sys
import weakref
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ocdgen.backends.builtin.tracing.native import Record, address_of, call_c, declare, inlined, on_stack
from ocdgen.backends.builtin.tracing.vectors import Vec, add
from ocdgen.errors import OcdError
from ocdgen.scene import Array

PACKET_SIZE = 16
MISSED = -1

_RAY = [(name, "f4") for name in ("x", "y", "z", "near", "dx", "dy", "dz", "time", "far")]
_RAY += [("mask", "u4"), ("id", "u4"), ("flags", "u4")]
_HIT = [("nx", "f4"), ("ny", "f4"), ("nz", "f4"), ("u", "f4"), ("v", "f4"), ("primitive", "i4")]
_HIT += [("geometry", "i4"), ("instance", "i4"), ("instance_primitive", "i4"), ("padding", "i4")]
new_ray = on_stack(np.dtype([*_RAY, *_HIT, ("tail", "i8")]))
new_packet = on_stack(np.dtype([(name, kind, PACKET_SIZE) for name, kind in _RAY + _HIT]))
_new_lanes = on_stack(np.dtype([("active", "i4", PACKET_SIZE)]))
_new_arguments = on_stack(np.dtype([("flags", "u4"), ("features", "u4"), ("callbacks", "i8", 4)]))

FUNCTIONS = [("intersect", "i8"), ("intersect_packet", "i8"), ("occluded", "i8")]
"""Record fields that `bind` fills with the addresses of Embree's queries."""

_TRIANGLES, _INDEX_BUFFER, _VERTEX_BUFFER, _UINT3, _FLOAT3 = 0, 0, 1, 0x5003, 0x9003
_ROBUST, _COHERENT, _RAY_MASKS_SUPPORTED = 4, 1 << 16, 64


@cache
def _library() -> tuple[ctypes.CDLL, int]:
    """Embree and this process's device."""
    from embreex import rtcore_scene

    module = Path(rtcore_scene.__file__)
    # Elsewhere, a module's handle also finds the symbols of the libraries that it links.
    path = next(module.parents[1].glob("embreex*/**/embree4*.dll")) if sys.platform == "win32" else module
    library = ctypes.CDLL(str(path))
    handle, number, size = ctypes.c_void_p, ctypes.c_uint, ctypes.c_size_t
    declare(
        library,
        rtcNewDevice=(handle, [ctypes.c_char_p]),
        rtcGetDeviceProperty=(size, [handle, number]),
        rtcGetDeviceError=(number, [handle]),
        rtcNewScene=(handle, [handle]),
        rtcSetSceneFlags=(None, [handle, number]),
        rtcNewGeometry=(handle, [handle, number]),
        rtcSetNewGeometryBuffer=(handle, [handle, number, number, number, size, size]),
        rtcSetGeometryMask=(None, [handle, number]),
        rtcCommitGeometry=(None, [handle]),
        rtcAttachGeometry=(number, [handle, handle]),
        rtcReleaseGeometry=(None, [handle]),
        rtcCommitScene=(None, [handle]),
        rtcReleaseScene=(None, [handle]),
    )
    device = library.rtcNewDevice(b"threads=1")
    if not device or not library.rtcGetDeviceProperty(device, _RAY_MASKS_SUPPORTED):
        raise OcdError("This build of Embree cannot run here or lacks ray masks. Reinstall embreex from its wheel.")
    return library, device


def bind(record: Record) -> None:
    """Fill a record's `FUNCTIONS` fields."""
    library, _ = _library()
    queries = (library.rtcIntersect1, library.rtcIntersect16, library.rtcOccluded1)
    for (field, _), query in zip(FUNCTIONS, queries, strict=True):
        record[field] = ctypes.cast(query, ctypes.c_void_p).value


class Bvh:
    """Embree's search tree over up to 32 meshes. Bit k of a ray's mask lets it hit mesh k."""

    def __init__(self, meshes: Sequence[tuple[Array, NDArray[np.int32]]]) -> None:
        library, device = _library()
        self.handle: int = library.rtcNewScene(device)
        weakref.finalize(self, library.rtcReleaseScene, self.handle).atexit = False
        library.rtcSetSceneFlags(self.handle, _ROBUST)
        for index, (vertices, faces) in enumerate(meshes):
            geometry = library.rtcNewGeometry(device, _TRIANGLES)
            for kind, layout, values in (
                (_VERTEX_BUFFER, _FLOAT3, np.ascontiguousarray(vertices, np.float32)),
                (_INDEX_BUFFER, _UINT3, np.ascontiguousarray(faces, np.uint32)),
            ):
                buffer = library.rtcSetNewGeometryBuffer(geometry, kind, 0, layout, 12, len(values))
                if not buffer:
                    raise MemoryError("Embree could not allocate a mesh")
                ctypes.memmove(buffer, values.ctypes.data, values.nbytes)
            library.rtcSetGeometryMask(geometry, 1 << index)
            library.rtcCommitGeometry(geometry)
            library.rtcAttachGeometry(self.handle, geometry)
            library.rtcReleaseGeometry(geometry)
        library.rtcCommitScene(self.handle)
        if code := library.rtcGetDeviceError(device):
            raise RuntimeError(f"Embree failed to build a scene (error {code})")


@inlined
def aim(ray: Record, origin: Vec, direction: Vec, far: float, mask: int) -> None:
    ray.x, ray.y, ray.z = origin
    ray.dx, ray.dy, ray.dz = direction
    ray.near, ray.time, ray.far, ray.mask, ray.flags = 0.0, 0.0, far, mask, 0
    ray.geometry = ray.instance = MISSED


@inlined
def aim_lane(packet: Record, lane: int, origin: Vec, direction: Vec, far: float, mask: int) -> None:
    packet.x[lane], packet.y[lane], packet.z[lane] = origin
    # In a coherent packet, a ray with a component of exactly zero can miss everything.
    packet.dx[lane], packet.dy[lane], packet.dz[lane] = add(direction, (1e-12, 1e-12, 1e-12))
    packet.near[lane], packet.time[lane], packet.far[lane] = 0.0, 0.0, far
    packet.mask[lane], packet.flags[lane] = mask, 0
    packet.geometry[lane] = packet.instance[lane] = MISSED


@inlined
def intersect(functions: Record, bvh: int, ray: Record) -> bool:
    """Whether the ray hits; the nearest hit is written into it."""
    call_c(functions.intersect, (bvh, address_of(ray), 0))
    return ray.geometry != MISSED


@inlined
def occluded(functions: Record, bvh: int, ray: Record) -> bool:
    call_c(functions.occluded, (bvh, address_of(ray), 0))
    return ray.far < 0


@inlined
def intersect_packet(functions: Record, bvh: int, packet: Record) -> None:
    """Trace `PACKET_SIZE` neighbouring rays at once."""
    lanes, arguments = _new_lanes(), _new_arguments()
    for lane in range(PACKET_SIZE):
        lanes.active[lane] = -1
    arguments.flags, arguments.features = _COHERENT, 0xFFFFFFFF
    for index in range(4):
        arguments.callbacks[index] = 0
    call_c(functions.intersect_packet, (address_of(lanes), bvh, address_of(packet), address_of(arguments)))
