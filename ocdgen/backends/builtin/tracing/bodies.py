"""What rays can hit: a room, less what is left out of it, and a target somewhere in it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ocdgen.backends.builtin.kit import Model, Part
from ocdgen.backends.builtin.tracing import embree
from ocdgen.backends.builtin.tracing.native import Struct, new_record
from ocdgen.scene import Placement

MAX_LAYERS = 32

BODY = np.dtype([("bvh", "i8"), ("layer_starts", "i4", MAX_LAYERS), ("shown", "i8"), ("opaque", "i8")])
"""The room or the target. `shown` and `opaque` are masks of its layers."""
LAYOUT = np.dtype(
    [
        ("intersect", "i8"),
        ("occluded", "i8"),
        ("room", BODY),
        ("target", BODY),
        ("target_center", "f8", 3),
        ("target_radius", "f8"),
        ("target_cos", "f8"),
        ("target_sin", "f8"),
        ("target_scale", "f8"),
    ]
)
"""All that the functions of `rays.py` read."""


class Body:
    """Models, ready to trace. Each is tagged with the classes for which it is left out."""

    def __init__(self, models: Iterable[tuple[Model, frozenset[str]]]) -> None:
        layers: dict[tuple[frozenset[str], bool], list[Part]] = {}
        owners: dict[Part, int] = {}
        for number, (model, classes) in enumerate(models):
            for part in model.parts:
                layers.setdefault((classes, part.material.glass), []).append(part)
                owners[part] = number
        if len(layers) > MAX_LAYERS:
            raise ValueError(f"a room holds at most {MAX_LAYERS} mixes of classes and glass, not {len(layers)}")
        self._layers = list(layers)
        meshes = [Model(tuple(parts)) for parts in layers.values()]
        self._starts = np.cumsum([0] + [len(mesh.faces) for mesh in meshes[:-1]])
        self._bvh = embree.Bvh([(mesh.vertices, mesh.faces) for mesh in meshes])
        self.bounds = np.array([np.min([m.bounds[0] for m in meshes], 0), np.max([m.bounds[1] for m in meshes], 0)])
        self.radius = 1.001 * float(np.linalg.norm(np.abs(self.bounds).max(axis=0)))
        """Of a sphere round the origin that holds it."""
        self.model = Model(tuple(part for mesh in meshes for part in mesh.parts))
        """All its parts, in the order in which hits number their triangles."""
        parts = self.model.parts
        self.model_of_triangle = np.repeat([owners[part] for part in parts], [len(part.faces) for part in parts])

    def describe(self, record: Struct, hidden: frozenset[str] = frozenset()) -> None:
        """Fill a `BODY` record, leaving out what shows any of the `hidden` classes."""
        shown = [(bit, glass) for bit, (classes, glass) in enumerate(self._layers) if not classes & hidden]
        record["bvh"] = self._bvh.handle
        record["layer_starts"][: len(self._starts)] = self._starts
        record["shown"] = sum(1 << bit for bit, _ in shown)
        record["opaque"] = sum(1 << bit for bit, glass in shown if not glass)


@dataclass(frozen=True)
class Layout:
    """A `LAYOUT` record, together with the bodies that it points to."""

    record: Struct
    room: Body
    target: Body | None


def lay_out(
    room: Body, hidden: frozenset[str] = frozenset(), target: Body | None = None, placement: Placement | None = None
) -> Layout:
    """The room without the clutter of the `hidden` classes, and with a target, whose model is centred on the origin."""
    record = new_record(LAYOUT)
    record["intersect"], record["occluded"] = embree.query_addresses()
    room.describe(record["room"], hidden)
    record["target_scale"] = 1
    if target and placement:
        target.describe(record["target"])
        record["target_center"], record["target_scale"] = placement.center, placement.scale
        record["target_radius"] = placement.scale * target.radius
        yaw = math.radians(placement.yaw_deg)
        record["target_cos"], record["target_sin"] = math.cos(yaw), math.sin(yaw)
    return Layout(record, room, target)
