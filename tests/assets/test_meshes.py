"""Mesh files as people really have them: what survives, and what is refused."""

import struct
import zlib

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from ocdgen.backends.builtin import kit
from ocdgen.backends.builtin.assets.geometry import outline_of, sized
from ocdgen.backends.builtin.geometry.collision import Solid
from ocdgen.errors import OcdError
from ocdgen.own.mesh_files.patches import triangulate
from tests.assets.looking import caveats, load, quarters, seen
from tests.assets.makers import BLUE, GREEN, QUAD, RED, YELLOW, box, gltf, png, textured_obj, written

PLY_HEADER = "ply\nformat ascii 1.0\n{}element vertex 4\nproperty float x\nproperty float y\nproperty float z\n{}"
PLY_FACE = "element face 1\nproperty list uchar int vertex_indices\n"
PLY_COLOUR = "".join(f"property uchar {name}\n" for name in ("red", "green", "blue"))


def textured_glb(folder):
    trimesh.load(textured_obj(folder, "newmtl paint\nKd 1 1 1\nmap_Kd print.png\n")).export(folder / "card.glb")
    return folder / "card.glb"


def textured_ply(folder):
    written(folder / "print.png", png())
    header = PLY_HEADER.format("comment TextureFile print.png\n", "property float s\nproperty float t\n") + PLY_FACE
    return written(folder / "card.ply", header + "end_header\n0 0 0 0 0\n1 0 0 1 0\n1 1 0 1 1\n0 1 0 0 1\n4 0 1 2 3\n")


@pytest.mark.parametrize("make", [textured_obj, gltf, textured_glb, textured_ply])
def test_a_texture_renders_the_right_way_up(tmp_path, make):
    assert quarters(load(make(tmp_path))) == [RED, GREEN, BLUE, YELLOW]
    assert not caveats(make(tmp_path))


def test_a_texture_transform_is_applied(tmp_path):
    def top_row_only(tree):
        texture = tree["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]
        texture["extensions"] = {"KHR_texture_transform": {"offset": [0.5, 0], "scale": [1, 0.5]}}

    assert quarters(load(gltf(tmp_path, top_row_only))) == [GREEN, RED, GREEN, RED]


def test_nested_and_mirrored_nodes_keep_their_places_and_colours(tmp_path):
    def two_by_two(tree):
        colours = [(1, 0, 0, 1), (0, 0, 0.2140, 1)]
        tree["materials"] = [{"pbrMetallicRoughness": {"baseColorFactor": colour}} for colour in colours]
        tree["meshes"] = [{"primitives": [{"attributes": {"POSITION": 0}, "material": index}]} for index in (0, 1)]
        tree["nodes"] = [
            {"children": [1, 2], "scale": [2, 1, 1]},
            {"mesh": 0, "translation": [0, 1, 0], "scale": [-1, 1, 1], "children": [3]},
            {"mesh": 1, "translation": [-1, 0, 0]},
            {"mesh": 0, "translation": [0, 0, -0.1]},
        ]

    model = load(gltf(tmp_path, two_by_two))
    assert model.bounds == pytest.approx(np.array([[-2, 0, -0.1], [0, 2, 0]]))
    assert sorted(np.round(part.material.color, 3).tolist() for part in model.parts) == [[0, 0, 0.5], [1, 0, 0]]
    assert len({round(normal) for part in model.parts for normal in part.normals[:, 2]}) == 1
    assert quarters(model) == [RED, RED, BLUE, BLUE]


@pytest.mark.parametrize("name", ["a.ply", "a.obj", "a.glb"])
def test_vertex_colours_survive(tmp_path, name):
    mesh = box((1, 1, 1))
    mesh.visual.vertex_colors = np.where(mesh.vertices[:, 1:2] > 0, (255, 0, 0), (0, 0, 255)).astype(np.uint8)
    mesh.export(tmp_path / name)
    assert quarters(load(tmp_path / name)) == [RED, RED, BLUE, BLUE]


def test_face_colours_stay_sharp(tmp_path):
    mesh = box()
    mesh.visual.face_colors = [(255, 0, 0), (0, 0, 255)] * 6
    mesh.export(tmp_path / "a.ply")
    (part,) = load(tmp_path / "a.ply").parts
    assert part.colors[part.faces].tolist() == [[[1, 0, 0]] * 3, [[0, 0, 1]] * 3] * 6


def test_a_coloured_quad_in_a_ply_keeps_its_colour(tmp_path):
    header = PLY_HEADER.format("", "") + PLY_FACE + PLY_COLOUR
    text = header + "end_header\n0 0 0\n1 0 0\n1 1 0\n0 1 0\n4 0 1 2 3 0 255 0\n"
    assert quarters(load(written(tmp_path / "a.ply", text))) == [GREEN] * 4


def tiled_ply(sides, encoding):
    """A red, a green, a blue and a yellow regular polygon, one in each quarter."""
    points, faces = [], []
    for count, centre in zip(sides, [(-1, 1), (1, 1), (-1, -1), (1, -1)], strict=True):
        faces.append(range(len(points), len(points) + count))
        angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
        points += [(centre[0] + np.cos(angle), centre[1] + np.sin(angle), 0) for angle in angles]
    rows = [("<3f", point) for point in points]
    for face, colour in zip(faces, (RED, GREEN, BLUE, YELLOW), strict=True):
        rows.append((f"<B{len(face)}i3B", (len(face), *face, *colour)))
    header = PLY_HEADER.format("", "").replace("vertex 4", f"vertex {len(points)}").replace("ascii", encoding)
    header += PLY_FACE.replace("face 1", "face 4") + PLY_COLOUR + "end_header\n"
    if encoding == "ascii":
        return header + "".join(" ".join(map(str, values)) + "\n" for _, values in rows)
    return header.encode() + b"".join(struct.pack(layout, *values) for layout, values in rows)


@pytest.mark.parametrize(
    ("sides", "encoding"),
    [
        *(([count] * 4, encoding) for count in (3, 4, 6) for encoding in ("ascii", "binary_little_endian")),
        ([6, 4, 3, 4], "ascii"),
        ([6, 4, 3, 4], "binary_little_endian"),
    ],
)
def test_each_polygon_of_a_ply_keeps_its_own_colour(tmp_path, sides, encoding):
    assert quarters(load(written(tmp_path / "a.ply", tiled_ply(sides, encoding)))) == [RED, GREEN, BLUE, YELLOW]


def test_a_binary_ply_may_mix_polygons_and_have_concave_ones(tmp_path):
    points = [(0, 0, 0), (2, 0, 0), (2, 1, 0), (1, 1, 0), (1, 2, 0), (0, 2, 0), (3, 0, 0), (3, 1, 0), (4, 0, 0)]
    faces = [(2, 3, 4, 5, 0, 1), (1, 6, 7, 2), (6, 8, 7)]
    header = PLY_HEADER.format("", "").replace("vertex 4", "vertex 9").replace("ascii", "binary_big_endian")
    header += PLY_FACE.replace("face 1", "face 3") + "end_header\n"
    body = np.array(points, ">f4").tobytes() + b"".join(struct.pack(f">B{len(f)}i", len(f), *f) for f in faces)
    assert load(written(tmp_path / "a.ply", header.encode() + body)).to_trimesh().area == pytest.approx(4.5)


def test_each_face_of_a_ply_may_have_its_own_texture(tmp_path):
    for name, colour in (("a.png", RED), ("b.png", BLUE)):
        written(tmp_path / name, png([[colour]]))
    header = PLY_HEADER.format("comment TextureFile a.png\ncomment TextureFile b.png\n", "")
    header += PLY_FACE.replace("face 1", "face 2") + "property list uchar float texcoord\nproperty int texnumber\n"
    body = "0 0 0\n1 0 0\n1 1 0\n0 1 0\n3 0 1 2 6 0 0 1 0 1 1 1\n3 0 2 3 6 0 0 1 1 0 1 0\n"
    model = load(written(tmp_path / "a.ply", f"{header}end_header\n{body}"))
    assert (seen(model, 0.2, 0.8)[1], seen(model, 0.8, 0.2)[1]) == (RED, BLUE)


@pytest.mark.parametrize(("names", "kind", "full"), [("diffuse_{}", "uchar", 255), ("{}", "float", 1.0)])
def test_a_plys_colours_go_by_other_names_and_types(tmp_path, names, kind, full):
    colours = "".join(f"property {kind} {names.format(name)}\n" for name in ("red", "green", "blue"))
    rows = "".join(f"{x} {y} 0 0 {full} 0\n" for x, y in ((0, 0), (1, 0), (1, 1), (0, 1)))
    text = PLY_HEADER.format("", colours) + PLY_FACE + f"end_header\n{rows}4 0 1 2 3\n"
    (part,) = load(written(tmp_path / "a.ply", text.replace("\n", "\r\n"))).parts
    assert part.colors.tolist() == [[0, 1, 0]] * 4


def test_an_obj_with_one_material_need_not_name_it(tmp_path):
    path = textured_obj(tmp_path)
    assert quarters(load(written(path, path.read_text().replace("usemtl paint\n", "")))) == [RED, GREEN, BLUE, YELLOW]


@pytest.mark.parametrize(
    ("said", "stored"),
    [("print.png", "materials/Textures/print.png"), ("E:\\work\\skins\\print.png", "meshes/skins/print.png")],
)
def test_a_texture_is_found_where_collections_keep_it(tmp_path, said, stored):
    (tmp_path / "meshes").mkdir()
    path = textured_obj(tmp_path / "meshes", f"newmtl paint\nmap_Kd {said}\n")
    (tmp_path / stored).parent.mkdir(parents=True)
    (tmp_path / "meshes" / "print.png").rename(tmp_path / stored)
    assert load(path).parts[0].material.texture.pixels[0, 0].tolist() == list(RED)


def test_each_of_two_faces_that_lie_back_to_back_shows_its_own_colour(tmp_path):
    """The back is listed first, and is cut along the other diagonal."""
    written(tmp_path / "a.mtl", "newmtl paint\nKd 1 0 0\nnewmtl back\nKd 0 0 1\n")
    text = "mtllib a.mtl\n" + QUAD.replace("usemtl", "usemtl back\nf 4 3 2 1\nusemtl")
    model = load(written(tmp_path / "a.obj", text))
    assert (quarters(model), quarters(model.turn(y=180))) == ([RED] * 4, [BLUE] * 4)


@pytest.mark.parametrize(
    ("lines", "normals"),
    [
        ("f 1 2 3\nf 1 3 4", 3),
        ("s off\nf 1 2 3\nf 1 3 4", 2),
        ("vn 0 0.6 -0.8\nf 1//1 2//1 3//1\nf 1//1 3//1 4//1", 1),
    ],
)
def test_an_objs_normals_and_smoothing_are_followed(tmp_path, lines, normals):
    (part,) = load(written(tmp_path / "a.obj", f"v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0.2\n{lines}\n")).parts
    assert len(np.unique(part.normals.round(3), axis=0)) == normals
    assert (part.normals[part.faces] @ kit.model.face_normals(part.vertices, part.faces)[0] > 0).all()


@pytest.mark.parametrize(
    ("lines", "material"),
    [
        ("Kd 0 0 0\nKe 0 1 0", {"color": (0, 1, 0), "emission": 1}),
        ("Kd 0 0 0\nKs 1 0.8 0.3\nillum 3", {"color": (1, 0.8, 0.3), "metallic": True}),
        ("Kd 1 0 0\nPm 1\nPr 0.25", {"metallic": True, "roughness": 0.25}),
        ("Kd 1 1 1\nTr 0.8", {"glass": True}),
        ("Kd 1 1 1\nTr 1", {"glass": False}),
        ("Kd 1 1 1\nNs 900\nillum 1", {"roughness": 0.9}),
    ],
)
def test_a_material_file_sets_the_finish(tmp_path, lines, material):
    (part,) = load(textured_obj(tmp_path, f"newmtl paint\n{lines}\n")).parts
    assert {key: getattr(part.material, key) for key in material} == material


def test_a_mask_cuts_an_obj(tmp_path):
    written(tmp_path / "mask.png", png(((255, 255), (255, 0))))
    model = load(textured_obj(tmp_path, "newmtl paint\nmap_Kd print.png\nmap_d mask.png\n"))
    assert model.to_trimesh().area == pytest.approx(0.75, abs=0.01) and seen(model, 0.75, 0.25) is None


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda f: without(textured_obj(f), "card.mtl"), "'card.mtl' is missing"),
        (lambda f: textured_obj(f, "newmtl other\nKd 1 0 0\n"), "'paint' is not defined"),
        (lambda f: textured_obj(f, "newmtl paint\nmap_Bump -bm 2 lost.png\n"), "bump and normal maps"),
        (lambda f: textured_obj(f, "newmtl paint\nmap_Tr print.png\n"), "map_Tr"),
        (lambda f: textured_obj(f, "newmtl paint\nmap_Kd -mm 0.2 0.5 print.png\n"), "-mm"),
        (lambda f: written(f / "a.obj", QUAD.replace("usemtl paint", "l 1 2")), "lines and points"),
        (lambda f: written(f / "a.stl", box().export(file_type="stl")[:-2] + b"\x1f\x80"), "colours"),
    ],
)
def test_what_is_not_drawn_is_named(tmp_path, make, words):
    (caveat,) = caveats(make(tmp_path))
    assert words in caveat


def test_an_obj_saved_on_another_machine_reads_alike(tmp_path):
    (tmp_path / "Maps").mkdir()
    written(tmp_path / "Maps" / "My Print.PNG", png())
    written(
        tmp_path / "my card.mtl", "\ufeffnewmtl paint\r\n\tKd 0,5 0,5 0,5\r\n\tmap_Kd -bm 1.0 maps\\my print.png\r\n"
    )
    relative = QUAD.replace("1/1 2/2 3/3 4/4", "-4/-4 -3/-3\t-2/-2 \\\n -1/-1 # a face") + "v 9 9 9\n"
    text = "\ufeffmtllib C:\\Users\\x\\my card.mtl\n" + relative
    assert quarters(load(written(tmp_path / "CARD.OBJ", text.replace("\n", "\r\n")))) == [RED, GREEN, BLUE, YELLOW]


@given(st.lists(st.floats(0.2, 1), min_size=4, max_size=12), st.booleans())
def test_concave_polygons_keep_their_area_and_side(radii, backwards):
    angles = np.linspace(0, 2 * np.pi, len(radii), endpoint=False) * (-1 if backwards else 1)
    polygon = np.column_stack([radii * np.cos(angles), np.zeros(len(radii)), radii * np.sin(angles)])
    a, b, c = polygon[triangulate(polygon[None])].transpose(1, 0, 2)
    areas, whole = np.cross(b - a, c - a)[:, 1], np.cross(polygon, np.roll(polygon, -1, axis=0))[:, 1].sum()
    assert areas.sum() == pytest.approx(whole)
    assert np.abs(areas).sum() == pytest.approx(abs(whole))


@pytest.mark.parametrize("file_type", ["stl", "stl_ascii"])
def test_an_inside_out_stl_is_welded_shaded_and_solid(tmp_path, file_type):
    mesh = trimesh.creation.cylinder(1, 2, sections=24)
    mesh.invert()
    model = load(written(tmp_path / "a.stl", mesh.export(file_type=file_type)))
    (part,) = model.parts
    side = np.abs(part.normals[:, 2]) < 0.5
    assert (side.sum(), len(part.vertices)) == (48, 98)
    assert part.normals[side, :2] == pytest.approx(part.vertices[side, :2], abs=0.05)
    assert Solid(model).holds_any(np.zeros((1, 3)))


def test_a_level_sheet_gets_a_height():
    assert sized(kit.panel(1, 2).turn(x=-90), 0.2).size == pytest.approx((0.1, 0.001, 0.2))


def test_an_outline_has_the_models_extent_and_covers_wide_faces():
    model = kit.box(0.3, 0.1, 0.2).turn(y=20)
    outline = outline_of(model)
    assert np.array([outline.min(axis=0), outline.max(axis=0)]) == pytest.approx(model.bounds)
    assert np.linalg.norm(outline, axis=1).min() < 0.015


def without(path, name):
    (path.parent / name).unlink()
    return path


def replaced(path, name, content):
    written(path.parent / name, content)
    return path


def huge_png():
    """Only its header says so."""
    header = b"IHDR" + struct.pack(">IIBBBBB", 14_000, 12_500, 8, 2, 0, 0, 0)
    return png()[:12] + header + struct.pack(">I", zlib.crc32(header)) + png()[33:]


def sparse(path):
    with path.open("wb") as file:
        file.truncate(1001 * 10**6)
    return path


def nan_stl(folder):
    content = box().export(file_type="stl")
    return written(folder / "a.stl", content[:96] + np.float32("nan").tobytes() + content[100:])


REFUSALS = [
    (lambda f: without(textured_obj(f), "print.png"), "texture 'print.png', which is missing"),
    (lambda f: without(gltf(f), "the print.png"), "texture 'the print.png'"),
    (lambda f: without(gltf(f), "card.bin"), "buffer 'card.bin'"),
    (lambda f: without(textured_ply(f), "print.png"), "texture 'print.png'"),
    (lambda f: replaced(textured_obj(f), "print.png", png()[:60]), "unreadable"),
    (lambda f: replaced(textured_obj(f), "print.png", huge_png()), "170 megapixels"),
    (lambda f: gltf(f, lambda tree: tree["meshes"][0]["primitives"][0]["attributes"].popitem()), "coordinates"),
    (lambda f: gltf(f, lambda tree: tree.update(extensionsRequired=["EXT_meshopt_compression"])), "Draco or no"),
    (lambda f: gltf(f, lambda tree: tree["accessors"][0].update(count=10**9)), "limit is 2,000,000"),
    (lambda f: gltf(f, lambda tree: tree["scenes"][0].update(nodes=[])), "empty"),
    (lambda f: written(f / "a.gltf", '{"asset": {"version": "1.0"}, "meshes": {"box": {}}}'), "not glTF 2"),
    (lambda f: written(f / "a.obj", ""), "empty"),
    (lambda f: written(f / "a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\n"), "empty"),
    (lambda f: written(f / "a.obj", "v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\n"), "empty"),
    (lambda f: written(f / "a.stl", bytes(84)), "empty"),
    (lambda f: written(f / "a.obj", QUAD.replace("v 1 1 0", "v 1 nan 0")), "NaN"),
    (lambda f: written(f / "a.obj", QUAD.replace("v 1 1 0", "v 1 inf 0")), "infinite"),
    (lambda f: written(f / "a.ply", trimesh.PointCloud(box().vertices).export(file_type="ply")), "only points"),
    (lambda f: gltf(f, lambda tree: tree["nodes"][0].update(children=[0])), "damaged"),
    (nan_stl, "NaN"),
    (lambda f: written(f / "a.obj", QUAD + "f 1 2 9\n"), "damaged"),
    (lambda f: written(f / "a.obj", QUAD + "f 1 2 3\n" * 2_000_001), "limit is 2,000,000"),
    (lambda f: written(f / "a.glb", box().export(file_type="glb")[:-40]), "cut short"),
    (lambda f: written(f / "a.stl", box().export(file_type="stl")[:-40]), "cut short"),
    (lambda f: written(f / "a.ply", box().export(file_type="ply")[:-40]), "cut short"),
    (lambda f: written(f / "a.ply", box().export(file_type="ply", encoding="ascii")[:-40]), "cut short"),
    (lambda f: sparse(f / "a.stl"), "1,000 MB"),
    (lambda f: written(f / "a.fbx", "x"), "GLB, glTF, OBJ, PLY or STL"),
    (lambda f: f / "a.glb", "no mesh at"),
]


@pytest.mark.parametrize(("make", "words"), REFUSALS)
def test_a_bad_mesh_is_refused_by_name(tmp_path, make, words):
    path = make(tmp_path)
    with pytest.raises(OcdError, match=words) as refusal:
        load(path)
    assert path.name in str(refusal.value) and "\n" not in str(refusal.value)


@pytest.mark.parametrize("file_type", ["glb", "obj", "ply", "stl"])
@settings(max_examples=40)
@given(st.floats(0, 0.999), st.integers(0, 255))
def test_a_changed_byte_gives_a_model_or_a_message(tmp_path_factory, file_type, where, value):
    content = box().export(file_type=file_type)
    content = bytearray(content.encode() if isinstance(content, str) else content)
    content[int(where * len(content))] = value
    try:
        model = load(written(tmp_path_factory.getbasetemp() / f"changed.{file_type}", bytes(content)))
    except OcdError as error:
        assert "changed" in str(error)
    else:
        assert np.isfinite(model.vertices).all() and model.size.max() > 0
