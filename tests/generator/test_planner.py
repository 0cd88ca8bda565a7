"""The planner's rule, on the real rooms, with conditions made for the purpose."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocdgen import load_config
from ocdgen.backends import open_backend
from ocdgen.backends.interface import require
from ocdgen.conditions import Condition
from ocdgen.conditions.normal import Normal
from ocdgen.planning.homes import homes_for
from ocdgen.planning.job import Job
from ocdgen.planning.planner import Planner
from ocdgen.planning.preferences import Preference
from ocdgen.planning.viewpoints import line_of_sight
from ocdgen.scene import Camera

CONFIG = load_config(resolution="100x80", size_bin="large", max_attempts=120)
NEVER_MET = Preference("cannot be pleased", 1)


class Again(Condition):
    name = "again"
    required = True

    def propose(self, base, rng):
        return base.shot


class Plain(Normal):
    """`normal`, with no preferences."""

    lit_alike = False

    def unmet(self, shot, config):
        return iter(())


def looks_east(shot):
    return shot.camera.position[0] < shot.placement.center[0]


@pytest.fixture(scope="module")
def backend():
    return open_backend(CONFIG)


def planned(backend, kind, index=0, config=CONFIG):
    job = Job("test", "apple", index, (0,), small=False)
    planner = Planner(backend, config, job, lambda: [Plain(), kind()])
    return next(iter(planner.run()), None), planner.rejections


@pytest.mark.parametrize("east", [True, False])
def test_a_requirement_is_met_without_leaving_the_home_that_was_drawn(backend, east):
    class Facing(Again):
        def check(self, shot, config):
            require(looks_east(shot) == east, "faces the wrong way")

    found, _ = planned(backend, Facing)
    assert looks_east(found.pictures[0].shot) == east
    assert found.pictures[0].row.home == homes_for(found.darkroom.draft)[0].name


@pytest.mark.parametrize("east", [True, False])
def test_the_view_that_misses_least_is_kept_and_what_it_misses_is_recorded(backend, east):
    class Choosy(Again):
        def unmet(self, shot, config):
            yield NEVER_MET
            if looks_east(shot) != east:
                yield Preference("faces the wrong way", 5)

    found, _ = planned(backend, Choosy)
    assert looks_east(found.pictures[0].shot) == east
    assert found.unmet == ["again: cannot be pleased"]


@pytest.mark.parametrize(("worth_another_home", "missed_everywhere"), [(False, False), (True, False), (True, True)])
def test_a_home_is_left_only_for_a_preference_that_is_worth_it_and_met_elsewhere(
    backend, worth_another_home, missed_everywhere
):
    drawn = planned(backend, Again)[0].pictures[0].row

    class Restless(Again):
        def unmet(self, shot, config):
            if missed_everywhere or shot.stage.room.kind == drawn.room:
                yield Preference("wants to be elsewhere", 1, worth_another_home)

    home = planned(backend, Restless)[0].pictures[0].row.home
    assert (home != drawn.home) == (worth_another_home and not missed_everywhere)


def test_an_impossible_image_leaves_a_gap_or_if_required_no_set_after_bounded_tries(backend):
    class Impossible(Again):
        def check(self, shot, config):
            require(False, "never")

    class Optional(Impossible):
        required = False

    found, _ = planned(backend, Optional)
    assert found.gaps == ["again"] and [picture.row.condition for picture in found.pictures] == ["normal"]
    found, rejections = planned(backend, Impossible, config=CONFIG.model_copy(update={"max_attempts": 10}))
    assert found is None and 0 < rejections["again: never"] < 200


def faint(frame):
    image = np.full_like(frame.image, 120)
    image[:5] = 0
    return replace(frame, image=image)


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (faint, "too faint"),
        (lambda frame: replace(frame, mask=np.roll(frame.mask, 2, axis=1)), "silhouette differs"),
        (lambda frame: frame, "breaks its own rule"),
    ],
)
def test_a_picture_that_fails_a_check_or_its_invariants_is_not_kept(backend, spoil, expected):
    class Spoilt(Again):
        required = False

        def draw(self, shot, config, quality, normal):
            return spoil(normal)

        def invariants(self, image, others):
            yield "breaks its own rule"

    found, rejections = planned(backend, Spoilt)
    assert found.gaps == ["again"] and rejections[f"again: {expected}"] == 1


def test_off_centre_targets_spread_over_the_frame(backend):
    config = CONFIG.model_copy(update={"framing": "off-centre"})
    boxes = np.array([planned(backend, Again, index, config)[0].pictures[0].row.bbox for index in range(10)])
    centres = (boxes[:, :2] + boxes[:, 2:] / 2) / CONFIG.resolution
    assert np.all(centres.min(axis=0) < 0.35) and np.all(centres.max(axis=0) > 0.65)


@given(st.floats(0, 2 * np.pi), st.floats(-0.7, 0), st.floats(-0.8, 0.8), st.floats(-0.8, 0.8))
def test_a_line_of_sight_puts_the_target_at_its_spot(bearing, pitch, right, down):
    towards = np.array([np.cos(pitch) * np.sin(bearing), np.sin(pitch), np.cos(pitch) * np.cos(bearing)])
    camera = Camera((0, 0, 0), tuple(line_of_sight(towards, (right, down), (640, 512))))
    assert camera.project([towards], (640, 512))[0] == pytest.approx((320 * (1 + right), 256 * (1 + down)), abs=1e-4)
