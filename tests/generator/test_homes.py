"""Targets stand at home with their company, are misplaced in odd places, and are lit alike in both."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from ocdgen import load_config
from ocdgen.backends import open_backend
from ocdgen.backends.interface import Rejected
from ocdgen.build.running import plan
from ocdgen.catalog import catalog, is_floor, taken_out_with
from ocdgen.conditions import Draft
from ocdgen.conditions.co_occurrence import CoOccurrence
from ocdgen.planning.homes import homes_for
from ocdgen.planning.job import Job
from ocdgen.scene import yaw_matrix

CONFIG = load_config(resolution="200x160", scales=[])


@pytest.fixture(scope="module")
def backend():
    return open_backend(CONFIG)


def draft_of(backend, name, index=0):
    return Draft(backend, CONFIG, backend.target(name, "test", 0, 0, 0), backend.rooms(0), index)


@pytest.fixture(scope="module")
def drafts(backend):
    """The default build's four turns of each class."""
    firsts = [draft_of(backend, name) for name in catalog()]
    return [replace(first, index=index) for first in firsts for index in range(4)]


def stands(draft, home):
    site, rng, found = next(s for s in homes_for(draft) if s.name == home), np.random.default_rng(0), []
    for _ in range(20):
        with suppress(Rejected):
            found.append(site.stand(draft, rng))
    assert len(found) >= 5
    return found


def gap_to(name, room, points):
    """Seen from above, from the nearest thing of that name."""
    boxes = [(thing.low, thing.high) for thing in room.things if thing.name == name]
    return min(np.linalg.norm((np.clip(points, *box) - points)[:, ::2], axis=1).min() for box in boxes)


def test_sets_take_their_classs_homes_in_turn_and_few_are_on_tables(drafts):
    firsts = [(draft.object_class, homes_for(draft)[0].home) for draft in drafts]
    assert all(home in entry.homes for entry, home in firsts)
    assert sum(count == 4 for count in Counter((entry.name, home) for entry, home in firsts).values()) <= 2
    assert np.mean([not {"kitchentable", "coffeetable"}.isdisjoint(home.supports) for _, home in firsts]) <= 0.4


@pytest.mark.parametrize(("name", "home"), [("microwave", "by-the-toaster"), ("coffeemaker", "by-the-kettle")])
def test_appliances_stand_on_a_counter_with_their_backs_to_the_wall(backend, name, home):
    draft = draft_of(backend, name)
    for (room, support), placement in stands(draft, home):
        width, _, depth = backend.prepared_room(0, room.name).furnished.size
        back = placement.center - yaw_matrix(placement.yaw_deg)[:, 2] * draft.target.size[2] / 2
        assert support.kind == "kitchencounter" and min(back[0], back[2], width - back[0], depth - back[2]) < 0.2


@pytest.mark.parametrize(
    ("name", "home", "anchor", "reach_m"),
    [
        ("toothbrush", "by-the-basin", "sink", 0.25),
        ("keyboard", "at-the-monitor", "monitor", 0.35),
        ("mouse", "on-the-mouse-pad", "mouse_pad", 0),
    ],
)
def test_a_target_stands_by_its_anchor(backend, name, home, anchor, reach_m):
    draft = draft_of(backend, name)
    for (room, _), placement in stands(draft, home):
        assert gap_to(anchor, room, placement.apply(draft.target.outline)) <= reach_m


def test_a_room_without_anchors_still_offers_the_supports_of_the_homes(backend):
    draft = draft_of(backend, "toothbrush")
    sites = homes_for(replace(draft, rooms=[replace(room, things=()) for room in draft.rooms]))
    assert sites[0].name == "usual-support"
    assert {support.kind for (_, support), _ in sites[0].berths} == {"bathroomcounter"}


def test_odd_places_are_in_less_usual_rooms_and_no_kind_has_over_a_quarter_of_the_turns(drafts):
    turns = Counter()
    for draft in drafts:
        condition = CoOccurrence()
        condition.prepare(draft, np.random.default_rng(0))
        turns["floor" if is_floor(condition.kinds[0]) else condition.kinds[0]] += 1
        assert all(draft.object_class.usualness(room.kind) < 2 for room, _ in condition.places)
    assert max(turns.values()) <= len(drafts) / 4


@pytest.mark.parametrize("name", ["apple", "microwave", "mug"])
def test_a_set_is_lit_alike_and_shows_no_look_alike(backend, name):
    (planned,), _ = plan(backend, CONFIG, Job("test", name, 0, (0,), small=False))
    rows = {picture.row.condition: picture.row for picture in planned.pictures}
    normal = rows["normal"]
    for row in (rows["gravity"], rows["co-occurrence"], rows["gravity-co-occurrence"]):
        assert 0.8 <= row.luminance / normal.luminance <= 1.25 and 0.5 <= row.contrast / normal.contrast <= 2
        assert [seen.name for seen in row.objects if name in taken_out_with(seen.name)] == [name]
    assert rows["gravity-co-occurrence"].camera.position[1] <= 2.05
