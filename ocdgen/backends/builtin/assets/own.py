"""Target instances from a user's meshes."""

from collections.abc import Mapping

from ocdgen.backends.builtin.assets.geometry import outline_of, sized
from ocdgen.backends.builtin.assets.meshes import decode_mesh
from ocdgen.backends.builtin.kit import Model
from ocdgen.backends.builtin.targets import TargetModel
from ocdgen.errors import OcdError
from ocdgen.mesh_files import read_mesh
from ocdgen.own_classes import Mesh, OwnClass

FURNITURE_BY_ROOM = {
    "kitchen": ("bench", "dishwasher", "kitchencounter", "kitchentable", "stove"),
    "livingroom": ("bench", "bookshelf", "coffeetable", "desk", "sofa", "tvstand"),
    "bedroom": ("bed", "bench", "desk", "nightstand"),
    "bathroom": ("bathroomcounter", "washingmachine"),
    "study": ("bookshelf", "coffeetable", "desk", "sofa"),
}
"""The supports that a kind of room has in some or all apartments, beside its floor."""
_UPRIGHT: Mapping[str, Mapping[str, float]] = {
    "y": {},
    "z": {"x": -90},
    "x": {"z": 90},
    "-y": {"z": 180},
    "-z": {"x": 90},
    "-x": {"z": -90},
}
"""The turn that takes each axis to +y. From z-up it also takes Blender's front, -y, to ours."""


def instance_id(class_name: str, mesh: Mesh) -> str:
    """The same for the same mesh in every split, so that an overlap shows."""
    return f"{class_name}-{mesh.sha256[:12]}"


def check_own_class(name: str, own: OwnClass) -> None:
    """Refuse a class that has nowhere to stand, or any mesh of it that cannot be drawn."""
    present = {support for room in own.rooms for support in (*FURNITURE_BY_ROOM[room], f"floor_{room}")}
    if not present & set(own.supports):
        raise OcdError(
            f"Class {name}: there is no {' or '.join(own.supports)} in a {' or '.join(own.rooms)}. "
            f"Add a room, or one of these supports: {', '.join(sorted(present))}."
        )
    for mesh in own.meshes:
        own_model(name, own, mesh)


def own_model(name: str, own: OwnClass, mesh: Mesh) -> Model:
    """Upright, at the class's size and standing over the origin."""
    try:
        source = read_mesh(mesh.path) if mesh.path else None
        if source is None or source.sha256 != mesh.sha256:
            raise OcdError(
                f"{mesh.file} is not as it was when the config was read. Restore it, or load the config again."
            )
        return sized(decode_mesh(source).turn(**_UPRIGHT[own.up]), own.size_m)
    except OcdError as error:
        raise OcdError(f"Class {name}: {error}") from None


def own_target(name: str, own: OwnClass, instance: str) -> TargetModel:
    model = own_model(name, own, next(mesh for mesh in own.meshes if instance_id(name, mesh) == instance))
    return TargetModel(name, instance, model, own.max_turn_deg, outline=outline_of(model))
