"""glTF 2, as text or as a GLB container."""

from ocdgen.own.mesh_files.gltf.document import Document
from ocdgen.own.mesh_files.gltf.materials import read_look
from ocdgen.own.mesh_files.gltf.nodes import NodeTree
from ocdgen.own.mesh_files.source import Decoder, MeshSource


def gather(source: MeshSource) -> Decoder:
    document = Document(source)
    tree = NodeTree(document)
    source.check_triangles(tree.triangle_count())
    source.lamps = tree.lamps()
    looks = {index: read_look(document, index) for index in sorted(tree.materials())}
    return lambda: tree.patches(looks)
