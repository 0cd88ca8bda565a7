"""What each view shows, pixel by pixel."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from ocd_benchmarks.recognition.sources.load import load_targets
from ocd_benchmarks.runs.showing import crop_edges, picture_key, seen_as, show, shown_box
from ocd_benchmarks.runs.views import VIEW_KINDS, View, views_for
from ocdgen.errors import OcdError

CONDITIONS = (("normal", 0, 1), ("co-occurrence", 0, 1), ("gravity", 0.25, 1), ("size", 0, 2))
X, Y, SIDE = 73, 57, 14
BOX = np.s_[Y : Y + SIDE, X : X + SIDE]


@pytest.fixture(scope="module")
def data(make_dataset, tmp_path_factory):
    """The second mug is round and speckled, differently in each image, and has another outline in `gravity`."""
    folder = make_dataset(tmp_path_factory.mktemp("views"), ("mug", "pie"), train=0, conditions=CONDITIONS)
    data, rng = load_targets(folder), np.random.default_rng(1)
    for target in data.targets:
        if target.set_id == "test-mug-1" and target.condition != "size":
            mask = Image.new("L", target.image_size)
            ImageDraw.Draw(mask).ellipse((X, Y + 6 * (target.condition == "gravity"), X + SIDE - 1, Y + SIDE - 1), 255)
            mask.save(target.mask_path)
            Image.fromarray(rng.integers(256, size=(128, 160, 3), dtype=np.uint8)).save(target.path)
    return data


def mug(data, condition, view):
    return next(t for t in seen_as(data, view) if t.set_id == "test-mug-1" and t.condition == condition)


def pixels(data, condition, *view, **doses):
    return np.asarray(show(mug(data, condition, View(*view, **doses))).image)


def mask(data):
    return np.asarray(Image.open(mug(data, "normal", View()).mask_path)) > 0


def test_a_crop_is_the_box_and_a_margin_widens_it_about_its_centre(data):
    whole = pixels(data, "normal", "whole")
    assert np.array_equal(pixels(data, "normal"), whole[BOX])
    assert np.array_equal(pixels(data, "normal", margin=3), whole[Y - SIDE : Y + 2 * SIDE, X - SIDE : X + 2 * SIDE])
    assert np.array_equal(pixels(data, "normal", margin=99), whole)


def test_the_masked_view_is_grey_outside_the_mask(data):
    shown, inside = pixels(data, "normal", "masked"), mask(data)[BOX]
    assert np.array_equal(shown[inside], pixels(data, "normal")[inside])
    assert (~inside).any() and (shown[~inside] == 128).all()


def test_the_mark_lies_round_the_box_and_covers_none_of_it(data):
    whole, marked = pixels(data, "normal", "whole"), pixels(data, "normal", "marked")
    changed = (whole != marked).any(axis=2)
    assert not changed[BOX].any() and changed[Y - 1, X : X + SIDE].all() and (marked[changed] == (255, 0, 0)).all()


def test_the_context_view_hides_every_class_behind_one_patch(data):
    hidden = [target for target in seen_as(data, View("context")) if target.condition != "size"]
    assert len({target.box for target in data.targets if target.condition != "size"}) > 1
    [(x, y, width, height)] = {show(target).box for target in hidden}
    expected = pixels(data, "normal", "whole").copy()
    expected[y : y + height, x : x + width] = 128
    assert np.array_equal(pixels(data, "normal", "context"), expected) and (expected[BOX] == 128).all()


def test_the_same_target_is_normals_inside_the_mask_and_nowhere_else(data):
    normal, own = pixels(data, "normal", "whole"), pixels(data, "co-occurrence", "whole")
    pasted = pixels(data, "co-occurrence", "whole", same_target=True)
    assert np.array_equal(pasted, np.where(mask(data)[..., None], normal, own))


@pytest.mark.parametrize("condition", ["gravity", "size"])
def test_another_silhouette_keeps_its_own_pixels(data, condition):
    assert not mug(data, condition, View(same_target=True)).matched
    assert np.array_equal(pixels(data, condition, same_target=True), pixels(data, condition))


def test_blur_leaves_only_so_many_samples_of_the_box_in_the_crop_and_in_the_scene(data):
    sharp, scene = pixels(data, "normal", "whole"), pixels(data, "normal", "whole", blur=2)
    outside = np.ones(sharp.shape[:2], bool)
    outside[BOX] = False
    assert np.array_equal(scene[outside], sharp[outside])
    assert np.array_equal(scene[BOX], pixels(data, "normal", blur=2))
    assert np.abs(pixels(data, "normal", blur=1) - sharp[BOX].mean(axis=(0, 1))).max() <= 1
    assert np.linalg.matrix_rank(scene[BOX][..., 0], tol=5) == 2 < np.linalg.matrix_rank(sharp[BOX][..., 0], tol=5)


def test_a_pictures_key_and_box_are_known_without_drawing_it(data):
    views = [View(kind) for kind in VIEW_KINDS] + views_for("crop", "1,2.5", "0,3", None)
    pictures = {}
    for target in (target for view in views for target in seen_as(data, view)):
        image, box = show(target)
        assert box == shown_box(target)
        assert pictures.setdefault(picture_key(target), image.tobytes()) == image.tobytes()


@given(st.tuples(st.floats(-1, 99), st.floats(-1, 49), st.floats(0.1, 99), st.floats(0.1, 49)), st.floats(1, 20))
def test_a_crop_has_pixels_and_stays_in_the_image(box, margin):
    left, top, right, bottom = crop_edges(box, (100, 50), margin)
    assert 0 <= left < right <= 100 and 0 <= top < bottom <= 50


def test_doses_may_be_numpys():
    assert views_for("crop", np.float32(2), np.array([0, 3])) == [View("crop", 2), View("crop", 2, np.int64(3))]
    assert type(View(blur=np.int64(3)).blur) is int


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("marked", 3), "Add --view crop"),
        (("crop", 0.5), "Give 1"),
        (("crop", None, 2.5), "whole number"),
        (("crop", None, "much"), "Give a number"),
        (("context", None, 3), "hides the target"),
    ],
)
def test_options_that_do_not_go_together_are_refused(options, message):
    with pytest.raises(OcdError, match=message):
        views_for(*options)


def test_views_that_the_data_cannot_give_are_refused(data, coco_file, tmp_path):
    photographs = load_targets(coco_file())
    for view, message in ((View("masked"), "ocdgen built"), (View(same_target=True), "no matched sets")):
        with pytest.raises(OcdError, match=message):
            seen_as(photographs, view)
    with pytest.raises(OcdError, match="has no mask"):
        show(replace(mug(data, "normal", View("masked")), mask_path=tmp_path / "gone.png"))
