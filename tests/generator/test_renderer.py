import gc

import cv2
import numpy as np
import psutil
import pytest
from skimage.metrics import structural_similarity

from ocdgen.backends.builtin import kit
from ocdgen.backends.builtin.objects import make_object
from ocdgen.backends.builtin.pieces import Light
from ocdgen.backends.builtin.renderer.frames import radiance, render_fast, render_reference
from ocdgen.backends.builtin.renderer.world import MAX_REFLECTANCE, Looks
from ocdgen.backends.builtin.rooms import make_room, overview_camera
from ocdgen.backends.builtin.stage import PreparedRoom
from ocdgen.backends.builtin.tracing.bodies import Body, lay_out
from ocdgen.measures import mask_box, measure
from ocdgen.scene import Camera, Placement
from ocdgen.seeding import stream
from tests.generator.helpers import DOWNLIGHT, FILL, TABLE, bare_room, stage_with

FRONT = Camera((2, 1.3, 3.2), (2, 1.3, 2))
SIZE = (160, 128)


def picture(*things, camera=FRONT, size=SIZE, **room):
    return render_fast(bare_room(*things, **room).lit.world(), camera, size)[0].astype(int)


def on_table(lit, xs, samples=256):
    origins = [(x, 0.76, 2) for x in xs]
    return radiance(lit.world(), origins, (0, -1, 0), samples) / lit.gain


def test_direct_light_follows_the_inverse_square_and_cosine_laws():
    lit = bare_room(lights=[Light((2, 1.75, 2), 1, "#ffffff")], wall="#000000", table="#ffffff").lit
    cosines = 1 / np.hypot(1, [0, 0.3, 0.7])
    assert on_table(lit, [2, 2.3, 2.7])[:, 0] == pytest.approx(MAX_REFLECTANCE / np.pi * cosines**4, rel=0.02)


def test_shadows_are_soft():
    blocker = kit.box(0.6, 0.01, 1).move(1.7, 1.25, 2).paint(kit.matte("#000000"))
    lit = bare_room(blocker, lights=[Light((2, 1.75, 2), 1, size=(0.2, 0.2))], wall="#000000").lit
    dark, quarter, half, lit_up = on_table(lit, [1.85, 1.95, 2, 2.12])[:, 0]
    assert (dark / lit_up, quarter / lit_up, half / lit_up) == pytest.approx((0, 0.25, 0.5), abs=0.05)


def test_light_bounces_and_carries_colour():
    ceiling = Camera((2, 1.5, 2.5), (2, 2.6, 2))
    red, green, _ = picture(camera=ceiling, lights=[DOWNLIGHT], table="#e03030").mean(axis=(0, 1))
    assert red > 1.15 * green > 20


def test_textures_are_upright_and_filtered():
    label = kit.Label(64, 64, "#0000ff")
    label.rectangle((0, 0, 0.5, 0.5), "#ff0000")
    image = picture(kit.panel(1, 1).move(2, 0.8, 2).paint(kit.matte(label.texture())))
    assert image[44, 60].argmax() == 0
    assert image[44, 100].argmax() == image[84, 60].argmax() == 2

    fine = kit.matte(kit.Texture.from_floats(np.indices((512, 512)).sum(axis=0) % 2.0))
    assert np.ptp(picture(kit.panel(1, 1).move(2, 0.8, 2).paint(fine))[54:74, 70:90, 0]) < 25


def test_metal_and_gloss_reflect_and_glass_transmits():
    def green_seen(material, side):
        sign = kit.box(3.5, 2.4, 0.01).move(2, 0.1, 2 + 1.6 * side).paint(kit.Material("#00ff00", 1, emission=1))
        slab = kit.box(0.6, 0.6, 0.02).move(2, 1, 2).paint(material)
        red, green, _ = picture(sign, slab, wall="#404040")[56:72, 72:88].mean(axis=(0, 1))
        return green - red

    assert green_seen(kit.metal(roughness=0.02), 1) > 120
    assert 20 < green_seen(kit.glossy("#000000"), 1) < 90
    assert green_seen(kit.glass(), -1) > 120
    assert green_seen(kit.matte("#808080"), -1) < 20


def test_edges_are_anti_aliased():
    slab = kit.box(2, 2, 0.01).move(1, -1, 0).turn(z=10).move(2, 1.3, 2.9).paint(kit.matte("#000000"))
    rows = picture(slab, size=(161, 129))[20:60, 55:100, 1]
    partial = (rows > 30) & (rows < 0.93 * rows[:, :1])
    assert partial.any(axis=1).mean() > 0.4


@pytest.mark.parametrize("size", [(161, 129), (67, 101)])
def test_rays_along_an_axis_hit(size):
    assert picture(size=size, camera=Camera((2, 1.3, 3.2), (2, 0.75, 2))).sum(axis=2).min() > 30


def test_fast_agrees_with_reference_in_a_real_room():
    room = make_room(0, "kitchen")
    world, camera = PreparedRoom(room).lit.world(), overview_camera(room)
    camera = Camera(camera.position, camera.look_at, 9)
    fast, reference = render_fast(world, camera, (128, 96))[0], render_reference(world, camera, (128, 96))
    assert structural_similarity(fast, reference, channel_axis=2) >= 0.93
    assert fast.mean() == pytest.approx(reference.mean(), rel=0.03)


WINDOW = Light((0.05, 1.6, 2.6), 3, "#ffffff", (1.4, 1.2), (1, 0, 0))
ABOVE = Camera((2.1, 1.25, 2.3), (2, 0.75, 2), 20)


def test_things_that_are_not_the_target_have_contact_shadows():
    pencil = kit.box(0.2, 0.014, 0.012).move(2, 0.75, 2).paint(kit.matte("#303030"))
    world = bare_room(pencil, lights=[WINDOW]).lit.world()
    fast, ids = render_fast(world, ABOVE, (96, 80))
    distances = cv2.distanceTransform((ids != ids.max()).astype(np.uint8), cv2.DIST_L2, 3)
    beside, away = (distances > 1) & (distances < 3), (distances > 10) & (distances < 14)
    ours, true = (
        1 - image[beside].mean() / image[away].mean() for image in (fast, render_reference(world, ABOVE, (96, 80)))
    )
    assert true > 0.04 and ours == pytest.approx(true, rel=0.25)


def test_a_hot_spot_beside_a_lamp_leaves_no_specks():
    bulb = Light((1, 2.55, 3), 3, "#ffffff", (0.06, 0.06), None)
    wall = picture(lights=[bulb], camera=Camera((2, 1.6, 2), (2, 1.6, 0), 30)).astype(np.uint8)
    assert cv2.absdiff(wall, cv2.medianBlur(wall, 9)).max() <= 3


@pytest.mark.parametrize("name", ["mug", "wineglass"])
@pytest.mark.parametrize(("fov_deg", "resolution"), [(30, (400, 320)), (85, (640, 512))], ids=["large", "small"])
def test_hollow_and_glass_targets_match_the_reference(name, fov_deg, resolution):
    stage = stage_with(target=make_object(name, stream(1)), lights=[DOWNLIGHT, FILL, WINDOW])
    placement = stage.rest(TABLE, TABLE.center, 0)
    camera = Camera((2.1, 1.3, 2.9), placement.center, fov_deg)
    frame = stage.render(placement, camera, resolution, "fast")
    x, y, width, height = mask_box(frame.mask)
    box = x - 8, y - 8, width + 16, height + 16
    reference = render_reference(stage._world(placement), camera, resolution, box=box)[8:-8, 8:-8]
    assert structural_similarity(frame.image[y : y + height, x : x + width], reference, channel_axis=2) >= 0.95


def test_another_target_changes_nothing_away_from_it():
    camera, frames = Camera((2, 1.5, 3.7), (2, 0.9, 2)), []
    for model in (kit.box(0.06, 0.1, 0.06).paint(kit.matte("#000000")), kit.sphere(0.04).paint(kit.metal())):
        stage = stage_with(target=model, lights=[DOWNLIGHT])
        frames.append(stage.render(stage.rest(TABLE, TABLE.center, 0), camera, (320, 256), "fast"))
    change = cv2.absdiff(frames[0].image, frames[1].image).max(axis=2)
    distances = cv2.distanceTransform((~(frames[0].mask | frames[1].mask)).astype(np.uint8), cv2.DIST_L2, 3)
    assert change.max() > 50 and change[distances > 40].max() <= 2
    assert not change[:100].any()


@pytest.mark.parametrize("quality", ["fast", "reference"])
def test_glass_alone_shows_the_background_and_not_the_room(quality):
    pane = kit.box(0.2, 0.2, 0.01).paint(kit.glass())
    stage = stage_with(kit.box(1, 0.8, 0.01).move(2, 0.75, 1.7).paint(kit.matte("#ff0000")), target=pane)
    placement, camera = stage.rest(TABLE, TABLE.center, 0), Camera((2, 0.87, 2.8), (2, 0.87, 2), 24)
    frame, blue = stage.render(placement, camera, (48, 48), "fast"), np.full((48, 48, 3), (60, 60, 180), np.uint8)
    alone = stage.render_alone(placement, camera, blue, quality)
    assert frame.image[24, 24].argmax() == 0
    assert np.median(alone[frame.mask], axis=0) == pytest.approx((60, 60, 180), abs=22)
    assert (alone[~frame.mask] == blue[0, 0]).all()


def test_memory_stays_flat():
    room, process, mug = bare_room(), psutil.Process(), make_object("mug", stream(0))

    def held_after(renders):
        for _ in range(renders):
            body = Body([(mug, frozenset())])
            render_fast(
                room.lit.world(lay_out(room.body, target=body, placement=Placement((2, 1.2, 2))), Looks(body)),
                FRONT,
                (64, 64),
            )
        gc.collect()
        return process.memory_info().rss

    settled = held_after(10)
    assert held_after(60) - settled < 5e6


def test_a_rough_picture_has_the_exact_mask_and_nearly_the_contrast():
    stage = stage_with()
    placement = stage.rest(TABLE, TABLE.center, 30)
    camera = Camera((2.3, 1.2, 2.9), (2.1, 0.85, 2))
    rough, fast = (stage.render(placement, camera, (640, 512), quality) for quality in ("rough", "fast"))
    assert fast.mask.any() and np.array_equal(rough.mask, fast.mask)
    contrasts = [measure(frame.image, frame.mask).contrast for frame in (rough, fast)]
    assert contrasts[0] == pytest.approx(contrasts[1], rel=0.1)


@pytest.mark.parametrize("resolution", [(321, 257), (67, 1025)])
def test_light_reaches_the_last_row_and_column(resolution):
    stage, camera = stage_with(), Camera((2.3, 1.2, 2.9), (2, 0.8, 2))
    image = stage.render(stage.rest(TABLE, TABLE.center, 0), camera, resolution, "fast").image.astype(float)
    for edge, inner in ((image[-1], image[-5]), (image[:, -1], image[:, -5])):
        assert edge.mean() == pytest.approx(inner.mean(), rel=0.05)
