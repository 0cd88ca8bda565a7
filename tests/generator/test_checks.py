"""Planted faults are rejected, each for its own reason."""

from dataclasses import replace

import numpy as np
import pytest

from ocdgen import load_config
from ocdgen.backends.builtin import kit
from ocdgen.backends.builtin.pieces import Piece
from ocdgen.measures import measure
from ocdgen.planning.checks import check_appearance, check_frame, check_geometry
from ocdgen.records import BackendRecord
from tests.generator.helpers import TABLE, reason, shot_on, stage_with

CONFIG = load_config(resolution=(240, 192))
BACKEND = BackendRecord(name="builtin", contact_tolerance_m=0.001, scale_tolerance=0.001)


def frame_of(shot):
    return shot.stage.render(shot.placement, shot.camera, CONFIG.resolution, "fast")


def test_a_clean_shot_passes():
    shot = shot_on(stage_with())
    assert reason(check_geometry, shot, CONFIG) is None
    assert reason(check_frame, shot, frame_of(shot), CONFIG, BACKEND) is None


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


def test_pictures_are_checked_against_what_was_asked():
    shot = shot_on(stage_with())
    frame = frame_of(shot)

    def verdict(**changes):
        return reason(check_frame, shot, replace(frame, **changes), CONFIG, BACKEND)

    assert verdict(image=np.full_like(frame.image, 128)) == "blank frame"
    assert verdict(image=frame.image.swapaxes(0, 1), mask=frame.mask.T) == "wrong image size"
    assert verdict(mask=np.zeros_like(frame.mask)) == "target not in the picture"
    assert verdict(lift_m=0.004) == "lift not as asked"
    assert verdict(scale=1.05) == "scale not as asked"
    shifted = measure(frame.image, np.roll(frame.mask, 30, axis=1))
    assert reason(check_appearance, shot, shifted, CONFIG, BACKEND) == "mask disagrees with geometry"
