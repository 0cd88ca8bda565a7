"""All that a glTF file can say about how a model looks is honoured, or named."""

import DracoPy
import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from ocdgen.backends.builtin.assets.decoding.cutting import cut
from ocdgen.backends.builtin.assets.decoding.images import straddling
from ocdgen.backends.builtin.studio import portrait
from ocdgen.own.mesh_files.looks import Look
from ocdgen.own.mesh_files.patches import Patch
from tests.assets.looking import caveats, load, quarters, seen
from tests.assets.makers import BLUE, GREEN, RED, YELLOW, Gltf, box, png

QUARTERS = [RED, GREEN, BLUE, YELLOW]
CLEAR = {"KHR_materials_transmission": {"transmissionFactor": 1}}
CORNERS = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])
UV = np.array([(0, 1), (1, 1), (1, 0), (0, 0)])


@pytest.fixture
def file():
    return Gltf()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.gltf"


def texels(model, places=((0.25, 0.75), (0.75, 0.75), (0.25, 0.25), (0.75, 0.25))):
    return [seen(model, x, y)[1] for x, y in places]


@pytest.mark.parametrize(("dtype", "full"), [("uint8", 255), ("uint16", 65535), ("int16", 32767)])
def test_quantised_vertices_are_scaled_back(file, path, dtype, full):
    file.tree["extensionsRequired"] = ["KHR_mesh_quantization"]
    padded = file.view(np.column_stack([CORNERS * 100, np.ones(4)]).astype("int8").tobytes(), byteStride=4)
    stored = {
        "POSITION": file.accessor(CORNERS, "int8", bufferView=padded),
        "TEXCOORD_0": file.accessor(UV * full, dtype, normalized=True),
    }
    file.node(file.square(file.material(texture=file.texture()), **stored), scale=[0.01] * 3)
    assert texels(load(file.write(path))) == QUARTERS


def test_draco_gives_the_mesh_with_its_texture(file, path):
    packed = DracoPy.encode(CORNERS.astype(float), np.array([(0, 1, 2), (0, 2, 3)]), tex_coord=UV.astype(float))
    ids = {one["data"].shape[1]: one["unique_id"] for one in DracoPy.decode(packed).attributes}
    primitive = file.square(file.material(texture=file.texture()))
    for accessor in file.tree["accessors"]:
        del accessor["bufferView"]
    draco = {"bufferView": file.view(packed), "attributes": {"POSITION": ids[3], "TEXCOORD_0": ids[2]}}
    file.node(primitive | {"extensions": {"KHR_draco_mesh_compression": draco}})
    assert quarters(load(file.write(path))) == QUARTERS


def test_an_exporters_draco_files_have_the_sizes_that_they_state(shared_data):
    assert load(shared_data / "draco/pie/model.gltf").size == pytest.approx((0.951, 0.15, 0.951), abs=0.002)


@pytest.mark.parametrize(("mode", "order"), [(5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])])
def test_strips_and_fans_face_one_way(file, path, mode, order):
    file.node(file.square() | {"mode": mode, "indices": file.accessor(order, "uint16")})
    mesh = load(file.write(path)).to_trimesh()
    assert mesh.area == pytest.approx(1) and mesh.face_normals.tolist() == [[0, 0, 1]] * 2


def test_a_sparse_morph_target_takes_the_nodes_weight(file, path):
    rows = {"bufferView": file.view(bytes([2, 3])), "componentType": 5121}
    values = {"bufferView": file.view(np.array([(0, 4, 0)] * 2, "float32").tobytes())}
    sparse = {"count": 2, "indices": rows, "values": values}
    target = file.add("accessors", count=4, type="VEC3", componentType=5126, sparse=sparse)
    file.node(file.square() | {"targets": [{"POSITION": target}]}, weights=[0.5])
    file.tree["meshes"][0]["weights"] = [1]
    assert load(file.write(path)).size == pytest.approx((1, 3, 0))


def test_a_skin_follows_its_joints_and_not_its_node(file, path):
    joints = [file.node(), file.node(translation=[0, 3, 0])]
    binds = file.accessor([trimesh.transformations.translation_matrix((0, y, 0)).T for y in (0, -1)])
    bound = {
        "JOINTS_0": file.accessor([(0, 1, 0, 0)] * 4, "uint8"),
        "WEIGHTS_0": file.accessor([(1, 0, 0, 0)] * 2 + [(0.5, 0.5, 0, 0)] * 2),
    }
    file.node(file.square(**bound), skin=file.add("skins", joints=joints, inverseBindMatrices=binds), scale=[9, 9, 9])
    assert load(file.write(path)).bounds == pytest.approx(np.array([(0, 0, 0), (1, 2, 0)]))


def test_instances_are_drawn_and_hidden_nodes_are_not(file, path):
    copies = {"attributes": {"TRANSLATION": file.accessor([(0, 0, 0), (2, 0, 0)])}}
    file.node(file.square(), extensions={"EXT_mesh_gpu_instancing": copies})
    file.node(file.square(), translation=[0, 5, 0], extensions={"KHR_node_visibility": {"visible": False}})
    assert load(file.write(path)).size == pytest.approx((3, 1, 0))


def test_the_files_normals_turn_with_a_stretched_mirrored_node(file, path):
    file.node(file.square(NORMAL=file.accessor([(0.6, 0, 0.8)] * 4)), scale=[-0.75, 1, 1])
    assert load(file.write(path)).parts[0].normals == pytest.approx(np.tile((-1, 0, 1), (4, 1)) / np.sqrt(2))


@pytest.mark.parametrize(
    ("wrap", "top_row", "left_column"),
    [
        (10497, [RED, GREEN, RED, GREEN], [RED, BLUE, RED, BLUE]),
        (33071, [RED, GREEN, GREEN, GREEN], [RED, BLUE, BLUE, BLUE]),
        (33648, [RED, GREEN, GREEN, RED], [RED, BLUE, BLUE, RED]),
    ],
)
def test_a_texture_repeats_clamps_or_mirrors(file, path, wrap, top_row, left_column):
    file.node(file.square(file.material(texture=file.texture(wrapS=wrap, wrapT=wrap)), tiles=2))
    model, steps = load(file.write(path)), (np.arange(4) + 0.5) / 4
    assert texels(model, [(x, steps[-1]) for x in steps]) == top_row
    assert texels(model, [(steps[0], y) for y in steps[::-1]]) == left_column


@pytest.mark.parametrize("mode", ["MASK", "BLEND", "OPAQUE"])
def test_alpha_cuts_a_disc_out_of_a_card(file, path, mode):
    inside = np.hypot(*np.mgrid[-31.5:32, -31.5:32]) < 16
    image = png(np.where(inside[..., None], (*GREEN, 255), 0), zoom=1)
    file.node(file.square(file.material(texture=file.texture(image), alphaMode=mode)))
    model = load(file.write(path))
    side, area = (1, 1) if mode == "OPAQUE" else (0.5, np.pi / 16)
    assert (*model.size, model.to_trimesh().area) == pytest.approx((side, side, 0, area), abs=0.01)
    assert mode == "OPAQUE" or (model.parts[0].material.texture.pixels == GREEN).all()


def test_a_painted_shadow_is_left_out_but_a_cut_out_mat_is_not(file, path):
    fading = np.clip(200 - 14 * np.hypot(*np.mgrid[-15.5:16, -15.5:16]), 0, 255)
    shadow = file.material(texture=file.texture(png(fading[..., None] * (0, 0, 0, 1), zoom=1)), alphaMode="BLEND")
    file.node(file.solid(box((1, 1, 1), (1.5, 0.5, 1.5))))
    file.node(file.square(shadow), scale=[3, 3, 3], rotation=[0.5**0.5, 0, 0, 0.5**0.5])
    assert load(file.write(path)).size == pytest.approx((1, 1, 1)) and "shadow" in min(caveats(path))
    file.tree["materials"][shadow]["alphaMode"] = "MASK"
    assert load(file.write(path)).size.min() == 1 and len(load(path).parts) == 2


def test_an_outline_shell_is_left_out(file, path):
    shell = box((1.1, 1.1, 1.1))
    shell.invert()
    file.node(file.solid(box((1, 1, 1))))
    file.node(file.solid(shell, file.material((0, 0, 0, 1))))
    assert load(file.write(path)).size == pytest.approx((1, 1, 1))


@pytest.mark.parametrize("how", [{"extensions": CLEAR}, {"alphaMode": "BLEND"}])
def test_a_textured_pane_shows_what_is_behind_it(file, path, how):
    file.node(file.square(file.material(texture=file.texture())))
    pane = file.material(texture=file.texture(png([[(255, 255, 255, 50)]])), **how)
    file.node(file.square(pane), translation=[0, 0, 0.05])
    assert quarters(load(file.write(path))) == QUARTERS


def test_dark_glass_is_dark(file, path):
    file.node(file.solid(box((1, 1, 0.05)), file.material((0.02, 0.02, 0.02, 1), extensions=CLEAR)))
    model = load(file.write(path))
    assert model.parts[0].material.glass and portrait(model, 64, 0, 5)[24:40, 24:40].mean() < 70


def test_a_glowing_texture_shows_on_black(file, path):
    file.node(file.square(file.material((0, 0, 0, 1), emissiveFactor=[1, 1, 1], emissiveTexture=file.texture())))
    assert quarters(load(file.write(path))) == QUARTERS


def test_a_screen_glows_and_its_frame_does_not(file, path):
    screen = file.texture(png([[(0, 0, 0), BLUE]]))
    file.node(file.square(file.material((1, 0, 0, 1), emissiveFactor=[1, 1, 1], emissiveTexture=screen)))
    (frame, _), (lit, texel) = (seen(load(file.write(path)), x, 0.5) for x in (0.25, 0.75))
    assert (frame.emission, frame.color, lit.emission, texel) == (0, pytest.approx((1, 0, 0)), 1, BLUE)


def test_a_metal_map_on_its_own_coordinates_divides_a_surface(file, path):
    finish = {"metallicRoughnessTexture": file.texture(png([[(0, 51, 255), (0, 204, 0)]])) | {"texCoord": 1}}
    file.node(file.square(file.material(pbrMetallicRoughness=finish), TEXCOORD_1=file.accessor(1 - UV)))
    left, right = (seen(load(file.write(path)), x, 0.5)[0] for x in (0.25, 0.75))
    assert (left.metallic, right.metallic) == (False, True)
    assert (left.roughness, right.roughness) == pytest.approx((0.8, 0.2), abs=0.02)


@pytest.mark.parametrize(
    ("diffuse", "specular", "metallic"), [((0, 0, 0, 1), (1, 0, 0), True), ((1, 0, 0, 1), (0.04,) * 3, False)]
)
def test_specular_and_glossiness_give_metal_or_paint(file, path, diffuse, specular, metallic):
    finish = {"diffuseFactor": diffuse, "specularFactor": specular, "glossinessFactor": 0.75}
    file.node(file.square(file.material(extensions={"KHR_materials_pbrSpecularGlossiness": finish})))
    material = load(file.write(path)).parts[0].material
    assert (material.color, material.roughness, material.metallic) == (pytest.approx((1, 0, 0)), 0.25, metallic)


def test_all_that_is_not_drawn_is_named(file, path):
    extensions = {"KHR_materials_clearcoat": {}, "KHR_materials_ior": {"ior": 2.4}}
    file.node(file.square(file.material(normalTexture=file.texture(), extensions=extensions)))
    file.node(file.square() | {"mode": 1})
    file.tree |= {"animations": [{"channels": [], "samplers": []}], "extensionsUsed": ["ACME_fur"]}
    named = caveats(file.write(path))
    assert len(named) == 6
    assert all(words in " ".join(named) for words in ("clearcoat", "refraction", "normal", "lines", "anim", "ACME_fur"))


@given(arrays(int, (4, 3, 3), elements=st.integers(-9, 9)), st.floats(-9, 9))
def test_a_cut_keeps_the_area_and_puts_each_piece_on_its_side(corners, level):
    patch = Patch(Look(), {"position": corners.astype(float)})
    below, above = cut(patch, patch.positions[..., 0] - level)
    assert (below.positions[..., 0] <= level + 1e-9).all() and (above.positions[..., 0] >= level - 1e-9).all()
    for measure in (lambda normals: normals.sum(axis=0), lambda normals: np.linalg.norm(normals, axis=1).sum()):
        whole = measure(patch.area_normals())
        assert measure(below.area_normals()) + measure(above.area_normals()) == pytest.approx(whole, abs=1e-6)


@given(arrays(bool, (3, 4)), arrays(int, (3, 2), elements=st.integers(-6, 6)))
def test_a_triangle_straddles_an_edge_if_its_box_holds_both_kinds_of_texel(inside, corners):
    columns, rows = (np.arange(low, high + 1) for low, high in zip(corners.min(0), corners.max(0), strict=True))
    covered = inside[np.ix_(rows % 3, columns % 4)]
    assert straddling(inside, corners[None]) == (covered.any() and not covered.all())
