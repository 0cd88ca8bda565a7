"""Planted faults are rejected, each for its own reason."""

from dataclasses import replace

import numpy as np
import pytest

from ocdgen import load_config
from ocdgen.backends.builtin import kit
from ocdgen.backends.builtin.pieces import Light, Piece
from ocdgen.backends.interface import Rejected
from ocdgen.planning.checks import Shot, check_clear_of_ledges, check_frame, check_geometry, check_lift_is_visible
from ocdgen.records import BackendRecord
from ocdgen.scene import Camera
from tests.generator.helpers import TABLE, stage_with

CONFIG = load_config(resolution=(240, 192))
BACKEND = BackendRecord(name="builtin", contact_tolerance_m=0.001, scale_tolerance=0.001)


def shot_on(stage, offset=(0, 0.4, 0.8), lift=0.0, scale=1.0, z=2.0):
    resting = stage.rest(TABLE, (2, 0.75, z), 0, scale)
    placement = replace(resting, center=(2, resting.center[1] + lift, z))
    return Shot(stage, placement, Camera(tuple(np.add(placement.center, offset)), placement.center), TABLE.kind, lift)


def frame_of(shot):
    return shot.stage.render(shot.placement, shot.camera, CONFIG.resolution, "fast")


def reason(check, *arguments):
    try:
        check(*arguments)
    except Rejected as rejection:
        return str(rejection)
    return None


def test_a_clean_shot_passes():
    shot = shot_on(stage_with())
    assert reason(check_geometry, shot, CONFIG) is None
    assert reason(check_frame, shot, frame_of(shot), CONFIG, BACKEND, None) is None


@pytest.mark.parametrize(
    ("planted", "expected"),
    [
        (kit.box(0.01, 0.3, 0.01).move(2, 0.75, 2.2), "occluded"),
        (kit.box(0.2, 0.3, 0.004).move(2, 0.75, 2.2).paint(kit.glass()), "occluded"),
        (kit.box(0.1, 0.02, 0.1).move(2.08, 0.8, 2), "collision"),
        (kit.box(0.01, 0.01, 0.01).move(2, 0.8, 2), "collision"),
        (kit.box(0.1, 0.1, 0.1).move(2, 1.15, 2.9), "camera not in free space"),
        (kit.box(0.8, 0.8, 0.8).move(2, 0.8, 2.9), "camera not in free space"),
        (kit.box(0.5, 0.8, 0.02).move(2.33, 0.75, 2.6), "view blocked"),
        (kit.box(1.5, 1.2, 0.01).move(2, 0.75, 1.8).paint(kit.metal(roughness=0)), "seen twice, in a mirror"),
    ],
    ids=["pole", "pane", "overlap", "inside the target", "lamp", "camera in a cupboard", "screen", "mirror"],
)
def test_planted_things(planted, expected):
    assert reason(check_geometry, shot_on(stage_with(planted)), CONFIG) == expected


def test_a_target_wholly_inside_a_concave_solid_collides_and_one_in_its_hollow_does_not():
    ell = kit.extrude([(0, 0), (1, 0), (1, 0.4), (0.4, 0.4), (0.4, 1), (0, 1)], 0.5).move(1.5, 1, 1.5)
    stage = stage_with(ell)
    placement = stage.rest(TABLE, TABLE.center, 0)
    assert stage.collides(replace(placement, center=(1.7, 1.25, 1.7)))
    assert not stage.collides(replace(placement, center=(2.2, 1.25, 2.2)))


def test_the_visible_share_is_measured():
    shot = shot_on(stage_with(kit.box(0.2, 0.3, 0.01).move(2.1, 0.75, 2.1)))
    assert shot.stage.visible_fraction(shot.placement, shot.camera) == pytest.approx(0.5, abs=0.02)
    assert frame_of(shot).visible_fraction == pytest.approx(0.5, abs=0.02)


def test_clutter_of_the_targets_class_is_neither_seen_nor_felt():
    block = kit.box(0.4, 0.4, 0.6).move(2, 0.751, 2.1).paint(kit.matte("#00ff00"))
    shot = shot_on(stage_with(Piece("mugs", block, classes=frozenset({"mug"}))))
    assert reason(check_geometry, shot, CONFIG) is None
    assert np.array_equal(frame_of(shot).mask, frame_of(shot_on(stage_with())).mask)
    assert (frame_of(shot).image[..., 1].astype(int) - frame_of(shot).image[..., 2]).max() < 40


def test_clipped_and_tiny_targets():
    assert reason(check_geometry, shot_on(stage_with(), (0, 0.2, 0.4), scale=4), CONFIG) == "clipped"
    speck = stage_with(target=kit.box(0.01, 0.01, 0.01))
    assert reason(check_geometry, shot_on(speck), CONFIG) == "too small"


def test_a_target_cannot_rest_off_the_support_or_across_a_step():
    stage = stage_with(kit.box(0.2, 0.002, 0.2).move(2.1, 0.75, 2))
    assert stage.rest(TABLE, (2.79, 0.75, 2), 0) is None
    assert stage.rest(TABLE, (2, 0.75, 2), 0) is None
    assert stage.rest(TABLE, (2.7, 0.75, 2), 0, scale=4) is not None


def test_a_lift_must_be_plain_to_see():
    def verdict(stage, **view):
        return reason(check_lift_is_visible, shot_on(stage, lift=0.25, **view), 0.25, (1280, 1024))

    assert verdict(stage_with()) is None
    # From here, the line through the target's base meets the table at its far edge, z = 1.2.
    assert verdict(stage_with(), offset=(0, 0.23, 0.9)) == "lines up with an edge"
    assert verdict(stage_with(kit.box(0.3, 0.15, 0.02).move(2, 0.75, 2.1))) == "spot beneath out of view"
    sideways = [Light((0.1, 1.3, 2), 3, size=(1.5, 1.5), direction=(1, 0, 0))]
    assert verdict(stage_with(lights=sideways)) == "shadow too faint"
    assert verdict(stage_with(table="#101010")) == "shadow too faint"


@pytest.mark.parametrize("resolution", [(1280, 1024), (320, 256)])
@pytest.mark.parametrize(("top_m", "expected"), [(0.83, None), (0.868, "lines up with a ledge"), (0.92, None)])
def test_a_lifted_target_must_not_seem_to_stand_on_a_thin_ledge(resolution, top_m, expected):
    upstand = kit.box(1.5, top_m - 0.75, 0.012).move(2, 0.75, 1.82)
    shot = shot_on(stage_with(upstand), lift=0.25)
    assert reason(check_clear_of_ledges, shot, resolution) == expected


def test_pictures_are_checked_against_what_was_asked():
    shot = shot_on(stage_with())
    frame = frame_of(shot)

    def verdict(silhouette=None, **changes):
        return reason(check_frame, shot, replace(frame, **changes), CONFIG, BACKEND, silhouette)

    faint = np.full_like(frame.image, 120)
    faint[:20] = 0
    assert verdict(image=np.full_like(frame.image, 128)) == "blank frame"
    assert verdict(image=faint) == "too faint"
    assert verdict(image=frame.image.swapaxes(0, 1), mask=frame.mask.T) == "wrong image size"
    assert verdict(mask=np.zeros_like(frame.mask)) == "target not in the picture"
    assert verdict(mask=np.roll(frame.mask, 30, axis=1)) == "mask disagrees with geometry"
    assert verdict(lift_m=0.004) == "lift not as asked"
    assert verdict(scale=1.05) == "scale not as asked"
    assert verdict(silhouette=np.roll(frame.mask, 2, axis=1)) == "silhouette differs"
