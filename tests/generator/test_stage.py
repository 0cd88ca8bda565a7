"""What the built-in stage does beyond the contract that all backends keep."""

from dataclasses import replace

import pytest

from ocdgen.backends.builtin.geometry import space
from ocdgen.measures import mask_box, measure
from ocdgen.scene import Camera, Placement
from tests.generator.helpers import TABLE, stage_with

CAMERA, SIZE = Camera((2.3, 1.2, 2.9), (2, 0.85, 2)), (96, 80)


def test_geometry_lights_no_room():
    stage = stage_with(lights=[])
    placement = stage.rest(TABLE, TABLE.center, 0)
    assert not stage.collides(placement) and stage.collides(replace(placement, center=TABLE.center))
    assert stage.cast((2, 1, 2), (0, -1, 0))[0] == pytest.approx([0.25])
    assert stage.camera_is_free(CAMERA.position) and stage.visible_fraction(placement, CAMERA) == 1
    assert (stage.maps(placement, CAMERA, SIZE)["instance"] == 1).any()
    with pytest.raises(ValueError, match="lights"):
        stage.render(placement, CAMERA, SIZE, "rough")


def test_scale_and_centre_are_measured_from_what_was_drawn(monkeypatch):
    stage, asked, drawn = stage_with(), Placement((2, 0.9, 2), 40, 1.5), Placement((2.02, 0.91, 2), 70, 1.2)
    frame = stage.render(asked, CAMERA, SIZE, "fast")
    assert (*frame.center, frame.scale) == pytest.approx((*asked.center, asked.scale), abs=1e-5)

    lay_out = space.lay_out
    monkeypatch.setattr(space, "lay_out", lambda room, hidden, target, _: lay_out(room, hidden, target, drawn))
    frame = stage.render(asked, CAMERA, SIZE, "fast")
    assert (*frame.center, frame.scale) == pytest.approx((*drawn.center, drawn.scale), abs=1e-5)


def test_a_frame_lists_what_its_instance_map_shows():
    stage = stage_with()
    placement = stage.rest(TABLE, TABLE.center, 0)
    frame, instances = stage.render(placement, CAMERA, SIZE, "fast"), stage.maps(placement, CAMERA, SIZE)["instance"]
    assert [(thing.id, thing.name) for thing in frame.objects] == [(1, "mug"), (2, "shell"), (3, "table")]
    for thing in frame.objects:
        assert (thing.bbox, thing.pixels) == (mask_box(instances == thing.id), (instances == thing.id).sum())
    assert (frame.mask == (instances == 1)).all()


def test_a_glance_predicts_luminance_and_contrast():
    stage = stage_with()
    for place in (TABLE.center, (2.7, 0.75, 2.7)):
        placement = stage.rest(TABLE, place, 0)
        camera = Camera((place[0] + 0.3, 1.2, place[2] + 0.9), placement.center, 12)
        frame = stage.render(placement, camera, (128, 128), "fast")
        guess, truth = measure(*stage.glance(placement, camera, (26, 26))), measure(frame.image, frame.mask)
        assert (guess.luminance, guess.contrast) == pytest.approx((truth.luminance, truth.contrast), rel=0.1)
