"""A lift must read as a lift."""

from dataclasses import replace

import pytest

from ocdgen import load_config
from ocdgen.backends.builtin import kit
from ocdgen.backends.builtin.pieces import Light
from ocdgen.conditions.gravity import Gravity
from ocdgen.conditions.gravity_co_occurrence import GravityCoOccurrence
from ocdgen.planning.preferences import LARGE_ENOUGH_TO_TELL, NOT_MOUNTED, READS_AS_LIFTED, SHOWS_ITS_SHADOW
from ocdgen.planning.sightlines import lines_up_with_ledge, merges_with_a_neighbour
from ocdgen.scene import Thing
from tests.generator.helpers import reason, shot_on, stage_with


def test_a_lift_must_be_plain_to_see():
    def verdict(stage, **view):
        return reason(
            Gravity(0.25, main=True).check, shot_on(stage, lift=0.25, **view), load_config(resolution="1280x1024")
        )

    assert verdict(stage_with()) is None
    # From here, the line through the target's base meets the table at its far edge, z = 1.2.
    assert verdict(stage_with(), offset=(0, 0.23, 0.9)) == "lines up with an edge"
    assert verdict(stage_with(kit.box(0.3, 0.15, 0.02).move(2, 0.75, 2.1))) == "spot beneath out of view"
    sideways = [Light((0.1, 1.3, 2), 3, size=(1.5, 1.5), direction=(1, 0, 0))]
    assert verdict(stage_with(lights=sideways)) == "shadow too faint"
    assert verdict(stage_with(table="#101010")) == "shadow too faint"


@pytest.mark.parametrize("resolution", [(1280, 1024), (320, 256)])
@pytest.mark.parametrize(("top_m", "expected"), [(0.83, False), (0.868, True), (0.92, False)])
def test_a_lifted_target_must_not_seem_to_stand_on_a_thin_ledge(resolution, top_m, expected):
    upstand = kit.box(1.5, top_m - 0.75, 0.012).move(2, 0.75, 1.82)
    shot = shot_on(stage_with(upstand), lift=0.25)
    assert lines_up_with_ledge(shot, resolution) == expected


def test_a_lift_should_be_seen_against_something_upright_and_plain():
    def missed(*things, offset):
        shot = shot_on(stage_with(*things), offset, lift=0.25)
        return [preference.unmet for preference in Gravity(0.25, main=True).unmet(shot, load_config())]

    low, steep = (0, 0.15, 0.9), (0, 0.6, 0.8)
    posts = [kit.box(0.04, 0.5, 0.04).move(x, 0.75, 1.6) for x in (1.95, 2.05)]
    assert missed(offset=low) == []
    assert missed(offset=steep) == ["seen against a level surface"]
    assert missed(*posts, offset=low) == ["merges with a neighbour", "seen against clutter"]
    beside = kit.box(0.04, 0.5, 0.04).move(2.2, 0.75, 1.6)
    assert missed(beside, offset=low) == []


def test_a_lifted_target_must_not_seem_to_be_shown_on_a_screen():
    def merges(name):
        stage = stage_with(
            kit.box(0.6, 0.5, 0.02).move(2, 0.75, 1.6), named=[Thing(name, (1.7, 0.75, 1.59), (2.3, 1.25, 1.61))]
        )
        return merges_with_a_neighbour(shot_on(stage, (0, 0.15, 0.9), lift=0.25), (640, 512))

    assert merges("monitor") and not merges("cupboard")


def test_a_small_lifted_target_has_more_need_of_a_plain_background():
    def missed(side_m):
        stage = stage_with(target=kit.box(side_m, side_m, side_m).paint(kit.matte("#c03030")))
        return list(Gravity(0.25, main=True).unmet(shot_on(stage, (0, 0.6, 0.8), lift=0.25), load_config()))

    assert missed(0.1) == [READS_AS_LIFTED]
    assert missed(0.03) == [READS_AS_LIFTED, LARGE_ENOUGH_TO_TELL]


@pytest.mark.parametrize(
    ("side_m", "yaw_deg", "has_shadow", "seems_mounted"),
    [(0.3, 0, True, True), (0.3, 90, True, True), (0.3, 40, True, False), (0.1, 0, True, False), (0.1, 0, False, True)],
)
def test_a_misplaced_target_in_the_air_must_not_pass_for_a_fitting(side_m, yaw_deg, has_shadow, seems_mounted):
    target = kit.box(side_m, 0.1, 0.1).paint(kit.matte("#c03030"))
    shot = shot_on(stage_with(target=target, table="#b0b0b0" if has_shadow else "#101010"), (0, 0.15, 1.2), lift=0.35)
    shot = replace(shot, placement=replace(shot.placement, yaw_deg=yaw_deg))
    missed = list(GravityCoOccurrence().unmet(shot, load_config()))
    assert (SHOWS_ITS_SHADOW not in missed, NOT_MOUNTED in missed) == (has_shadow, seems_mounted)


def test_a_dose_below_the_main_lift_may_be_hard_to_see():
    config = load_config(lifts_m=[0.15, 0.25, 0.3])
    stage = stage_with(table="#101010")
    verdicts = [
        reason(dose.check, shot_on(stage, (0, 0.6, 0.8), dose.lift_m), config) for dose in Gravity.doses(config)
    ]
    assert verdicts == [None, "shadow too faint", "shadow too faint"]
