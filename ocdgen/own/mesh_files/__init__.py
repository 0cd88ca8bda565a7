"""A mesh file with its materials and textures: found, checked against the limits and hashed, then decoded on demand."""

from importlib import import_module

from ocdgen.errors import OcdError
from ocdgen.own.mesh_files.source import Location, MeshSource

_FORMATS = {".glb": "gltf", ".gltf": "gltf", ".obj": "obj", ".ply": "ply", ".stl": "stl"}
"""The module that reads each. Their libraries are slow to import, and most configs need none."""


def read_mesh(path: Location, forgiving: bool = False) -> MeshSource:
    """Gather a GLB, glTF, OBJ, PLY or STL file, on disk or in a zip, and the files that it names.

    If `forgiving`, an OBJ does without a missing texture, as it does in Sweet Home 3D.
    """
    if path.suffix.lower() not in _FORMATS:
        raise OcdError(f"{path} is not a kind of mesh that can be read. Export it as GLB, glTF, OBJ, PLY or STL.")
    if not path.is_file():
        raise OcdError(f"There is no mesh at {path}. Paths start from the config file's folder.")
    reader = import_module(f"{__name__}.{_FORMATS[path.suffix.lower()]}")
    return MeshSource(path, reader.gather, forgiving)
