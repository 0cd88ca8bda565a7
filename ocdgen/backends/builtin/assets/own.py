"""Target instances from a user's meshes."""

import numpy as np

from ocdgen.backends.builtin.assets.decoding.meshes import decode_mesh
from ocdgen.backends.builtin.assets.geometry import outline_of, sized
from ocdgen.backends.builtin.assets.places import built_in_places
from ocdgen.backends.builtin.kit import Model
from ocdgen.backends.builtin.objects import make_object
from ocdgen.backends.builtin.targets import TargetModel
from ocdgen.catalog import catalog
from ocdgen.config import Config
from ocdgen.errors import OcdError
from ocdgen.own.classes import OwnClass
from ocdgen.own.mesh_files.source import MeshSource
from ocdgen.own.tables import MeshFile, about, upright
from ocdgen.seeding import stream

MOST_SIZE_RATIO = 3
"""A further instance of a built-in class that is further than this from the usual size is not in metres."""
_SIZE_SAMPLES = 3


def check_own_class(name: str, config: Config) -> None:
    """Refuse a class that has nowhere to stand, or any mesh of it that cannot be drawn. Warn of what is not drawn."""
    own = config.own_classes[name]
    with about(f"Class {name}"):
        present = {support for room, support in built_in_places(own.rooms)}
        present |= {kind for room in config.own_rooms.values() if room.kind in own.rooms for kind in room.support_kinds}
        if name not in catalog() and not present & set(own.supports):
            raise OcdError(
                f"there is no {' or '.join(own.supports)} in a {' or '.join(own.rooms)}. "
                f"Add a room, or one of these supports: {', '.join(sorted(present))}."
            )
        for mesh in own.meshes:
            model = _standing(own, source := mesh.read())
            if own.size_m is None:
                _check_in_metres(name, mesh, model)
            source.warn_of_caveats()


def own_model(name: str, own: OwnClass, mesh: MeshFile) -> Model:
    """Upright, at its size and standing over the origin."""
    with about(f"Class {name}"):
        return _standing(own, mesh.read())


def own_target(name: str, own: OwnClass, mesh: MeshFile) -> TargetModel:
    model = own_model(name, own, mesh)
    return TargetModel(name, mesh.instance_of(name), model, own.max_turn_deg, own.credit, outline_of(model))


def _standing(own: OwnClass, source: MeshSource) -> Model:
    model = decode_mesh(source).transform(upright(own.up))
    return sized(model, own.size_m or float(model.size.max()))


def _check_in_metres(name: str, mesh: MeshFile, model: Model) -> None:
    usual = np.median([make_object(name, stream("usual size", draw)).size.max() for draw in range(_SIZE_SAMPLES)])
    if not 1 / MOST_SIZE_RATIO <= model.size.max() / usual <= MOST_SIZE_RATIO:
        raise OcdError(
            f"{mesh.file} is {model.size.max():.3g} units long, and ours are about {usual:.2g} m. "
            "Give its longest side in metres as size_m."
        )
