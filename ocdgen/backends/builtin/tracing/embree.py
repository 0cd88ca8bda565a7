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

from ocdgen.backends.builtin.tracing.lanes import COUNT, Flags, Floats, Ints, Triples, where
from ocdgen.backends.builtin.tracing.native import Struct, address_of, call_c, declare, inlined, on_stack
from ocdgen.backends.builtin.tracing.rows import load_floats, load_ints, load_triples, store
from ocdgen.errors import OcdError
from ocdgen.scene import Array

_PACKET_FIELDS = {"origin": 3, "near": 1, "direction": 3, "time": 1, "far": 1, "mask": 1, "id": 1, "flags": 1}
_PACKET_FIELDS |= {"normal": 3, "u": 1, "v": 1, "face": 1, "mesh": 1, "instance": 2, "active": 1}
new_packet = on_stack(np.dtype([(name, "f4", runs * COUNT) for name, runs in _PACKET_FIELDS.items()]))
"""Embree's `RTCRayHit8`, followed by which of its rays count."""
_new_arguments = on_stack(np.dtype([("flags", "u4"), ("features", "u4"), ("callbacks", "i8", 4)]))

_MISSED = -1
_TRIANGLES, _INDEX_BUFFER, _VERTEX_BUFFER, _UINT3, _FLOAT3 = 0, 0, 1, 0x5003, 0x9003
_ROBUST, _COHERENT, _RAY_MASKS_SUPPORTED = 4, 1 << 16, 64
_DEVICE_SETTINGS = b"threads=1,max_isa=avx2"
"""Embree's AVX-512 code rounds differently, and the light cache's long walks would spread that over the picture."""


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
    device = library.rtcNewDevice(_DEVICE_SETTINGS)
    if not device or not library.rtcGetDeviceProperty(device, _RAY_MASKS_SUPPORTED):
        raise OcdError("This build of Embree cannot run here or lacks ray masks. Reinstall embreex from its wheel.")
    return library, device


@cache
def query_addresses() -> tuple[int | None, ...]:
    """Of the functions that find a packet's nearest hits, and whether its rays are blocked."""
    library, _ = _library()
    return tuple(ctypes.cast(each, ctypes.c_void_p).value for each in (library.rtcIntersect8, library.rtcOccluded8))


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
def aim(packet: Struct, origin: Triples, direction: Triples, far: Floats, mask: Ints, active: Flags) -> None:
    store(address_of(packet.origin), where(active, origin, 0.0))
    # In a coherent packet, a ray with a component of exactly zero can miss everything.
    store(address_of(packet.direction), where(active, direction, 1.0) + 1e-12)
    store(address_of(packet.near), 0.0)
    store(address_of(packet.time), 0.0)
    store(address_of(packet.far), where(active, far, 0.0))
    store(address_of(packet.mask), mask)
    store(address_of(packet.flags), 0)
    store(address_of(packet.mesh), _MISSED)
    store(address_of(packet.instance), _MISSED)
    store(address_of(packet.active), where(active, -1, 0))


@inlined
def query(function: int, bvh: int, packet: Struct, coherent: bool) -> None:
    """Run the function at one of the `query_addresses` on a packet."""
    arguments = _new_arguments()
    arguments.flags, arguments.features = _COHERENT if coherent else 0, 0xFFFFFFFF
    for index in range(4):
        arguments.callbacks[index] = 0
    call_c(function, (address_of(packet.active), bvh, address_of(packet), address_of(arguments)))


@inlined
def hits(packet: Struct) -> tuple[Ints, Ints, Floats, Floats, Floats, Triples]:
    """After `intersect`: the mesh (negative for a miss), its face, the distance, u, v and the normal."""
    return (
        load_ints(address_of(packet.mesh)),
        load_ints(address_of(packet.face)),
        load_floats(address_of(packet.far)),
        load_floats(address_of(packet.u)),
        load_floats(address_of(packet.v)),
        load_triples(address_of(packet.normal)),
    )


@inlined
def blocked(packet: Struct) -> Flags:
    """After `occluded`."""
    return load_floats(address_of(packet.far)) < 0.0
