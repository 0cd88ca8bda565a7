import hashlib
import inspect
import subprocess
import sys
from functools import cache

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from ocdgen.backends.builtin import furniture, kit
from ocdgen.backends.builtin.kit.model import face_normals, unit
from ocdgen.catalog import FURNITURE_SUPPORTS, catalog
from ocdgen.errors import OcdError
from ocdgen.seeding import stream

NAMES = [name for name in furniture.__all__ if name.islower() and name != "make_style"]
WALL_HUNG = {"extractor_hood", "radiator", "towel_rail"}
PROMISED_SUPPORTS = {
    "bathroom_counter": ("bathroomcounter", 0.7, 0.58),
    "bathtub": ("bathtray", 0.25, 0.6),
    "bed": ("bed", 1.4, 1.0),
    "bench": ("bench", 1.2, 0.35),
    "bookshelf": ("bookshelf", 0.75, 0.33),
    "coffee_table": ("coffeetable", 1.0, 0.57),
    "cutting_board": ("cuttingboard", 0.3, 0.2),
    "desk": ("desk", 1.5, 0.67),
    "dishwasher": ("dishwasher", 0.55, 0.55),
    "kitchen_island": ("kitchencounter", 1.5, 0.85),
    "kitchen_counter": ("kitchencounter", 0.6, 0.58),
    "kitchen_table": ("kitchentable", 1.5, 0.9),
    "nightstand": ("nightstand", 0.55, 0.43),
    "sideboard": ("sideboard", 1.0, 0.35),
    "sofa": ("sofa", 0.8, 0.55),
    "stove": ("stove", 0.55, 0.54),
    "toilet": ("toilet", 0.24, 0.28),
    "tv_stand": ("tvstand", 1.8, 0.43),
    "washing_machine": ("washingmachine", 0.55, 0.55),
}
"""The kind of each piece's supports, and their least width and depth."""

seeded = settings(max_examples=12, derandomize=True, deadline=None, database=None, phases=[Phase.generate])
palettes = st.sampled_from(list(furniture.PALETTES))


@cache
def style_of(palette):
    return furniture.make_style(stream("style", palette), palette)


def make(name, palette, seed=0, **options):
    return getattr(furniture, name)(stream(name, palette, seed), style_of(palette), **options)


@cache
def instances(name):
    """In every palette for pieces that carry targets, and in a few for the rest."""
    return [make(name, palette) for palette in list(furniture.PALETTES)[: None if name in PROMISED_SUPPORTS else 6]]


@cache
def mesh_of(piece):
    return piece.model.to_trimesh()


def first_hits(mesh, origins, direction):
    """Distances along the rays, infinite for a miss, and the triangles that they hit."""
    directions = np.broadcast_to(direction, origins.shape)
    triangles = mesh.ray.intersects_first(origins, directions)
    corners = mesh.faces[triangles]
    normals = face_normals(mesh.vertices, corners)
    with np.errstate(divide="ignore", invalid="ignore"):
        distances = ((mesh.vertices[corners[:, 0]] - origins) * normals).sum(1) / (directions * normals).sum(1)
    return np.where(triangles < 0, np.inf, distances), triangles


def check_supports(piece):
    mesh = mesh_of(piece)
    for support in piece.supports:
        x, z = np.meshgrid(*(np.linspace(-side / 2, side / 2, 20) for side in support.size))
        points = np.column_stack([x.ravel(), np.zeros(x.size), z.ravel()]) + support.center
        start = 0.03
        origins = points + np.array([0, start, 0])
        heights = start - first_hits(mesh, origins, (0, -1, 0))[0]
        if support.soft:
            assert np.ptp(heights) <= 0.02 and np.abs(heights).max() <= 0.012, (piece.name, support)
        else:
            assert np.abs(heights).max() < 1e-6, (piece.name, support)
        clearance = start + first_hits(mesh, origins, (0, 1, 0))[0]
        assert clearance.min() == pytest.approx(support.headroom, abs=0.003), (piece.name, support)


def fingerprint(piece):
    digest = hashlib.sha256(repr(piece.supports).encode())
    for part in piece.model.parts:
        digest.update(part.vertices.tobytes() + kit.rgb(part.material.color).tobytes())
        if part.material.texture:
            digest.update(part.material.texture.pixels.tobytes())
    return digest.hexdigest()


@pytest.mark.parametrize("name", NAMES)
def test_pieces_follow_the_convention(name):
    assert name.replace("_", "") not in catalog()
    for piece in instances(name):
        low, high = piece.model.bounds
        assert piece.name == name and not piece.classes
        assert low[0] + high[0] == pytest.approx(0, abs=1e-9)
        if name in WALL_HUNG:
            assert low[2] == pytest.approx(0, abs=1e-9) and low[1] > 0.1
        else:
            assert low[2] + high[2] == pytest.approx(0, abs=1e-9)
            assert low[1] == pytest.approx(0, abs=2e-4)
        assert all(np.isfinite(part.normals).all() and np.isfinite(part.uv).all() for part in piece.model.parts)


@pytest.mark.parametrize("name", NAMES)
def test_no_surface_is_seen_from_behind(name):
    rng = stream("rays")
    for piece in instances(name)[:4]:
        mesh = mesh_of(piece)
        directions = unit(rng.normal(size=(400, 3)))
        origins = rng.uniform(*piece.model.bounds, directions.shape) - mesh.scale * directions
        distances, triangles = first_hits(mesh, origins, directions)
        facing = (face_normals(mesh.vertices, mesh.faces[triangles]) * directions).sum(axis=1)
        assert (facing[np.isfinite(distances)] < 0).all()


@pytest.mark.parametrize("name", NAMES)
def test_supports_lie_on_the_mesh_with_true_headroom(name):
    for piece in instances(name):
        if piece.supports:
            check_supports(piece)
        kinds = {support.kind for support in piece.supports} - {"other"}
        assert kinds == ({PROMISED_SUPPORTS[name][0]} if name in PROMISED_SUPPORTS else set())


def test_every_kind_of_support_exists():
    assert {kind for kind, _, _ in PROMISED_SUPPORTS.values()} == set(FURNITURE_SUPPORTS)


@pytest.mark.parametrize("name", PROMISED_SUPPORTS)
def test_supports_are_roomy_and_light_enough_to_show_a_shadow(name):
    kind, width, depth = PROMISED_SUPPORTS[name]
    for piece in instances(name):
        mesh, parts = mesh_of(piece), piece.model.parts
        owners = np.repeat(np.arange(len(parts)), [len(part.faces) for part in parts])
        for support in (support for support in piece.supports if support.kind == kind):
            assert support.size[0] >= width and support.size[1] >= depth
            _, [triangle] = first_hits(mesh, np.add([support.center], (0, 0.03, 0)), (0, -1, 0))
            material = parts[owners[triangle]].material
            texel = material.texture.pyramid[-3:] / 255 if material.texture else 1
            assert (kit.rgb(material.color) * texel).mean() > (0.2 if kind == "stove" else 0.38)


@seeded
@given(
    palettes,
    st.floats(0.7, 4.5),
    st.booleans(),
    st.sampled_from([0, 0.2, 0.45, 0.8, 1]),
    st.sampled_from([-1, 1]),
    st.sampled_from([0, 0.08, 0.6]),
)
def test_kitchen_counters_of_any_plan_have_true_supports(palette, length, sink, cupboards, side, backsplash):
    piece = make(
        "kitchen_counter",
        palette,
        length=length,
        sink=sink,
        cupboards=cupboards,
        cupboard_side=side,
        backsplash=backsplash,
    )
    assert piece.model.size[[0, 2]] == pytest.approx([length, 0.64])
    check_supports(piece)


@seeded
@given(palettes, st.integers(0, 99), st.floats(1.3, 2.3))
def test_pieces_of_any_length_have_true_supports(palette, seed, length):
    for name in ("bathroom_counter", "bench", "desk", "kitchen_island", "sofa", "tv_stand"):
        piece = make(name, palette, seed, length=length)
        assert piece.model.size[0] == pytest.approx(length, abs=1e-3), name
        check_supports(piece)
    check_supports(make("bed", palette, seed, width=length - 0.4))
    check_supports(make("bookshelf", palette, seed, tall=False, width=length - 0.6))


@pytest.mark.parametrize(("name", "depth"), [("kitchen_counter", 0.15), ("bathroom_counter", 0.1), ("bathtub", 0.4)])
def test_basins_are_hollow(name, depth):
    for piece in instances(name):
        low, high = piece.model.bounds
        x = np.linspace(low[0] + 0.01, high[0] - 0.01, 200)
        origins = np.column_stack([x, np.full_like(x, 1.0), np.full_like(x, 0.12)])
        distances = first_hits(mesh_of(piece), origins, (0, -1, 0))[0]
        assert np.ptp(distances[np.isfinite(distances)]) > depth


@pytest.mark.parametrize(
    "room",
    [
        "kitchen_counter kitchen_counter kitchen_island stove extractor_hood dishwasher fridge kitchen_table bench"
        + 4 * " dining_chair",
        "sofa armchair armchair coffee_table tv_stand television bookshelf sideboard radiator",
        "bed nightstand nightstand wardrobe dresser bench radiator",
        "bathroom_counter toilet bathtub shower washing_machine towel_rail laundry_basket waste_bin",
    ],
    ids=["kitchen", "livingroom", "bedroom", "bathroom"],
)
def test_a_full_room_keeps_to_its_triangle_budget(room):
    assert sum(max(len(piece.model.faces) for piece in instances(name)) for name in room.split()) < 60_000


def test_another_process_makes_the_same_pieces_in_any_order():
    script = f"""
import hashlib
from ocdgen.backends.builtin import furniture, kit
from ocdgen.seeding import stream
{inspect.getsource(fingerprint)}
style = furniture.make_style(stream("style", "sage"), "sage")
for name in {NAMES[::-1]}:
    print(fingerprint(getattr(furniture, name)(stream(name, "sage", 0), style)))
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert output.split()[::-1] == [fingerprint(make(name, "sage")) for name in NAMES]


def test_styles_vary_within_a_palette_and_share_their_textures():
    first, second = (furniture.make_style(stream(seed), "Navy") for seed in (1, 2))
    assert first.name == second.name == "navy" and first.palette.wood != second.palette.wood
    assert first.upholstery.texture is first.accent.texture


def test_an_unknown_palette_names_the_nearest():
    with pytest.raises(OcdError, match="Did you mean 'walnut'"):
        furniture.make_style(stream(0), "wallnut")
