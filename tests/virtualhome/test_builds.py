"""Whole builds on each build of the player, checked against what the stand-in really drew."""

from collections import Counter
from contextlib import closing

import pytest

import ocdgen
from ocdgen.backends import Connection, open_backend
from ocdgen.backends.virtualhome import cameras
from ocdgen.cli.reports import describe_dataset
from ocdgen.records import CONDITIONS
from tests.generator.helpers import contents, error_line, ocdgen_command
from tests.virtualhome.support import (
    SMALL,
    SMALL_FLAGS,
    assert_rows_are_true,
    build,
    held_port,
    real_apartments,
    standin,
)


@pytest.mark.parametrize(
    ("dialect", "extension", "classes", "simulator"),
    [
        ("2.3", False, "toothbrush,wineglass", "2.3"),
        ("lab", False, "coffeemaker,microwave", "Kreiman lab"),
        ("2.2", True, "mug", "2.2 with extension 1.0.0"),
    ],
)
def test_all_six_conditions_build_and_verify(tmp_path, dialect, extension, classes, simulator):
    with standin(dialect, extension) as server:
        dataset = build(tmp_path / "out", server, classes=classes)
    assert ocdgen.verify(dataset.folder) == []
    assert set(dataset.manifest.counts["test"]) == set(CONDITIONS)
    assert dataset.manifest.backend.simulator == simulator
    assert_rows_are_true(dataset, server.player)
    methods = {item.row.methods for item in dataset if item.row.condition == "normal"}
    collision = "Unity colliders, then depth" if extension else "graph boxes, then depth"
    assert [(m.resting, m.collision, m.visibility) for m in methods] == [("depth", collision, "mask against free air")]
    assert ({"ocd_overlap", "ocd_raycast"} <= set(server.player.actions)) == extension


def test_the_released_player_gives_a_set_of_every_class_that_the_real_apartments_hold(tmp_path, shared_data):
    blueprints = real_apartments(shared_data)
    held = sorted({node["class_name"] for blueprint in blueprints for node in blueprint.movable.values()})
    with standin(blueprints=blueprints) as server:
        dataset = build(tmp_path / "out", server, apartments=range(5), classes=held, max_attempts=400)
    print(describe_dataset(dataset))
    assert ocdgen.verify(dataset.folder) == []
    assert sorted(item.row.class_name for item in dataset if item.row.condition == "normal") == held
    assert len(held) == 35
    enlarged = {item.row.class_name for item in dataset if item.row.condition == "size"}
    assert len(enlarged) >= 30 and "toothbrush" in enlarged  # Doubled, a microwave fits on no crowded counter.
    assert sum(item.row.home == "as-found" for item in dataset if item.row.condition == "normal") >= 10
    assert {item.row.target_source for item in dataset} == {"moved"}
    assert {item.row.apartment for item in dataset} == set(range(5))
    assert len(server.player.actions) <= 15 * len(dataset)  # The trials at start-up and the surveys included.
    assert_rows_are_true(dataset, server.player)


@pytest.mark.parametrize("player", [{"dialect": "2.2"}, {"ignores_scale": True}])
def test_a_player_that_cannot_rescale_is_refused_before_any_work(tmp_path, player):
    with standin(**player) as server, pytest.raises(ocdgen.OcdError, match=r"cannot rescale.*scales = \[\]"):
        build(tmp_path / "out", server, classes="mug")
    assert not (tmp_path / "out").exists()


def test_2_2_builds_the_other_five_conditions_with_that_remedy(tmp_path):
    (tmp_path / "five.toml").write_text("scales = []\n")
    with standin("2.2") as server:
        dataset = build(tmp_path / "out", server, classes="plate", config=tmp_path / "five.toml")
    assert ocdgen.verify(dataset.folder) == []
    assert set(dataset.manifest.counts["test"]) == set(CONDITIONS) - {"size"}
    assert_rows_are_true(dataset, server.player)
    assert [thing.name for thing in server.player.house.things if thing.name in ("plate", "cupcake")] == [
        "plate",
        "cupcake",
    ]


def test_scenes_load_only_when_needed_and_wear_changes_no_image(tmp_path, monkeypatch):
    settings = {"classes": "mug", "sets": 2, "scales": 2, "train_images": 2, "splits": "test,train"}
    with standin() as server:
        dataset = build(tmp_path / "once", server, train_apartments=1, **settings)
    actions = Counter(server.player.actions)
    assert actions["environment"] == 4  # Each of the two apartments: to see what it holds, and to draw in it.
    assert dataset.requests_per_image * len(dataset) == pytest.approx(actions.total(), abs=25)
    assert dataset.manifest.split_overlap == {"instances": ["Flat_mug_1"]}

    monkeypatch.setattr(cameras, "MAX_PIXELS", 300_000)
    with standin() as server:
        build(tmp_path / "worn", server, train_apartments=1, **settings)
    assert server.player.actions.count("environment") > 5
    assert contents(tmp_path / "worn") == contents(tmp_path / "once")


def test_the_commands_take_an_address_and_report_requests(tmp_path):
    (tmp_path / "one.toml").write_text("apartments = [0]\nscales = [2]\n")
    with standin() as server:
        shared = ["--simulator-url", server.url, "--config", tmp_path / "one.toml"]
        flags = [*shared, *SMALL_FLAGS, "--classes", "mug", "--out", tmp_path / "out"]
        assert "Time: about" in ocdgen_command("build-dataset", *flags, "--dry-run").stdout
        assert "simulator requests per image" in ocdgen_command("build-dataset", *flags).stdout
        result = ocdgen_command(
            "render", "--condition", "gravity", *shared, *SMALL_FLAGS[:4], "--out", tmp_path / "one"
        )
    assert "mug, gravity: apartment 0" in result.stdout
    assert server.url not in (tmp_path / "out" / "dataset.json").read_text()
    with standin("lab") as other:
        flags[1] = other.url
        assert "simulator '2.3', not 'Kreiman lab'" in error_line(ocdgen_command("build-dataset", *flags))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "needs a simulator"),
        ("--simulator-url URL --quality reference", "has one quality"),
        ("--simulator-url URL --backend builtin", "uses no simulator"),
        ("--simulator-url URL --simulator-exe player", "not both"),
        ("--simulator-url URL --simulator-url URL/", "given twice"),
        ("--simulator-url URL --workers 2", "2 workers need 2 simulators"),
        ("--simulator-url URL/simulator", "not a simulator's address"),
        ("--simulator-exe no-such-player", "no program at"),
    ],
)
def test_bad_requests_get_one_line_before_anything_is_sent(tmp_path, flags, message):
    with held_port(listening=False) as url:
        arguments = [*SMALL_FLAGS, *flags.replace("URL", url).split(), "--out", tmp_path / "out"]
        assert message in error_line(ocdgen_command("build-dataset", *arguments))
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("dialect", "tested", "spare"), [("2.3", (), range(7, 50)), ("lab", (0, 1), range(2, 7))])
def test_training_uses_apartments_that_testing_does_not(dialect, tested, spare):
    config = ocdgen.load_config(**SMALL | {"apartments": tested, "train_apartments": 120, "val_apartments": 12})
    with standin(dialect) as server, closing(open_backend(config, Connection.of(server.url))) as backend:
        assert sorted([*backend.apartments("train"), *backend.apartments("val")]) == list(spare)


@pytest.mark.parametrize(
    ("player", "class_name", "prefab"),
    [
        ({}, "towel", "Towel1"),
        ({"rebuilt": True}, "apple", "PRE_PRO_Apple_01"),
        ({"dialect": "lab"}, "pie", "PRE_PRO_Pie_01"),
    ],
)
def test_a_class_that_no_apartment_holds_is_spawned_where_the_player_can(tmp_path, player, class_name, prefab):
    with standin(**player) as server:
        dataset = build(tmp_path / "out", server, classes=class_name, scales=2)
    assert {(item.row.instance, item.row.target_source) for item in dataset} == {(prefab, "spawned")}
    assert ocdgen.verify(dataset.folder) == []
    assert_rows_are_true(dataset, server.player)
