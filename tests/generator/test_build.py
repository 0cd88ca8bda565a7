"""Builds are repeatable, and survive what machines and people do to them."""

import json
import os
import resource
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

import ocdgen
from ocdgen.backends.builtin import backend as builtin
from ocdgen.build import dataset
from ocdgen.scene import WORLD_VERSION
from tests.generator.helpers import COMMAND, contents, error_line, ocdgen_command, ocdgen_process

SETTINGS = """
classes = ["apple", "mug"]
sets = 2
splits = ["test", "train"]
train_images = 2
train_apartments = 1
apartments = [0]
resolution = "160x128"
background = "noise"
"""


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    path = tmp_path_factory.mktemp("config") / "tiny.toml"
    path.write_text(SETTINGS)
    return path


@pytest.fixture(scope="module")
def unbroken(config, tmp_path_factory):
    return contents(ocdgen.build_dataset(tmp_path_factory.mktemp("unbroken"), config, workers=1).folder)


@contextmanager
def build_under_way(config, out, workers):
    """A build that has stored its first set."""
    command = [*COMMAND, "build-dataset", "--config", config, "--out", out, "--workers", str(workers)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            ledger = out / "ledger.jsonl"
            while not (ledger.exists() and ledger.read_bytes().endswith(b"\n")):
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.01)
            yield process
        finally:
            process.kill()


def restore(files, folder):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_two_workers_give_the_same_bytes(config, unbroken, tmp_path):
    assert ocdgen_process("build-dataset", "--config", config, "--out", tmp_path, "--workers", 2).returncode == 0
    assert contents(tmp_path) == unbroken


def test_a_busy_folder_is_refused_and_a_killed_build_resumes_to_the_same_bytes(config, unbroken, tmp_path):
    with build_under_way(config, tmp_path, workers=2) as process:
        process.send_signal(signal.SIGSTOP)
        children = psutil.Process(process.pid).children()
        second = ocdgen_command("build-dataset", "--config", config, "--out", tmp_path)
        assert "Another run is writing" in error_line(second)
        process.kill()
    psutil.wait_procs([child for child in children if is_running(child)], timeout=20)
    assert not any(is_running(child) for child in children)
    with pytest.raises(ocdgen.OcdError, match="incomplete"):
        ocdgen.open_dataset(tmp_path)

    with (tmp_path / "ledger.jsonl").open("ab") as ledger:
        ledger.write(b'{"id": "cut sho')
    first = json.loads((tmp_path / "ledger.jsonl").read_bytes().splitlines()[0])["images"][0]["row"]
    finished = tmp_path / first["split"] / first["file_name"]
    written = finished.stat().st_mtime_ns
    ocdgen.build_dataset(tmp_path, config, workers=1)
    assert contents(tmp_path) == unbroken
    assert finished.stat().st_mtime_ns == written


def test_ctrl_c_keeps_finished_work_readable(config, unbroken, tmp_path):
    with build_under_way(config, tmp_path, workers=1) as process:
        process.send_signal(signal.SIGINT)
        errors = process.communicate()[1]
    assert process.returncode == 130 and "Traceback" not in errors and "Finished work is kept" in errors
    items = list(ocdgen.open_dataset(tmp_path, allow_incomplete=True))
    assert items and all(item.path.read_bytes() == unbroken[f"test/{item.row.file_name}"] for item in items)


def test_a_full_disk_damages_nothing(config, unbroken, tmp_path):
    def cap_file_sizes():  # Images fit, and the ledger outgrows it part of the way through.
        limit = len(unbroken["ledger.jsonl"]) * 9 // 10
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    arguments = ("build-dataset", "--config", config, "--out", tmp_path, "--workers", 1)
    assert "The disk is full" in error_line(ocdgen_process(*arguments, preexec_fn=cap_file_sizes))
    assert all(content == unbroken[name] for name, content in contents(tmp_path).items() if name.endswith(".png"))
    assert ocdgen_command(*arguments).exit_code == 0
    assert contents(tmp_path) == unbroken


def test_an_unwritable_folder(unbroken):
    """Root may write anywhere, so it acts as another user from the moment that the folder is opened."""

    user, writing = os.geteuid(), dataset.writing

    @contextmanager
    def writing_unprivileged(*arguments):
        os.seteuid(user or 65534)
        try:
            with writing(*arguments) as writer:
                yield writer
        finally:
            os.seteuid(user)

    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        Path(folder).chmod(0o555)
        patch.setattr(dataset, "writing", writing_unprivileged)
        assert "Change its permissions" in error_line(ocdgen_command("build-dataset", "--out", folder))
        assert not list(Path(folder).iterdir())


def test_nothing_is_overwritten_unasked(config, unbroken, tmp_path):
    restore(unbroken, tmp_path / "built")
    before = contents(tmp_path)
    for arguments, expected in [
        (("build-dataset", "--config", config, "--seed", 1, "--out", tmp_path / "built"), "seed = 0, not 1"),
        (("render", "--condition", "normal", "--out", tmp_path / "built"), "holds a dataset"),
        (("build-dataset", "--out", tmp_path), "not a dataset"),
        (("build-dataset", "--out", tmp_path / "built" / "index.html"), "is a file"),
    ]:
        assert expected in error_line(ocdgen_command(*arguments))
    assert contents(tmp_path) == before

    (tmp_path / "built/test/images/test-mug-00001-gravity.png").unlink()
    (tmp_path / "built/test/metadata.jsonl").unlink()
    ocdgen.build_dataset(tmp_path / "built", config)
    assert contents(tmp_path) == before


def test_the_world_version_alone_decides_whether_a_build_resumes(config, unbroken, tmp_path):
    restore(unbroken, tmp_path)
    (tmp_path / "train/images/train-mug-00001.png").unlink()

    def made_by(release, world_version):
        manifest = json.loads(unbroken["dataset.json"]) | {"world_version": world_version}
        manifest["versions"]["ocdgen"] = release
        (tmp_path / "dataset.json").write_text(json.dumps(manifest))

    for other in (WORLD_VERSION - 1, WORLD_VERSION + 1):
        made_by(ocdgen.__version__, other)
        with pytest.raises(ocdgen.OcdError, match=rf"world version {other}\), and this release draws other pictures"):
            ocdgen.build_dataset(tmp_path, config)
    made_by("7.0.0", WORLD_VERSION)
    ocdgen.build_dataset(tmp_path, config, workers=1)
    assert contents(tmp_path) == unbroken


def test_a_grown_dataset_equals_one_built_at_once_and_nothing_is_drawn_twice(config, unbroken, tmp_path, monkeypatch):
    done, run_jobs = [], dataset.run_jobs
    monkeypatch.setattr(dataset, "run_jobs", lambda *args: done.extend(job.id for job in args[2]) or run_jobs(*args))
    for step in ({"classes": "mug", "sets": 1, "splits": "test"}, {"sets": 1, "train_images": 1}, {}):
        ocdgen.build_dataset(tmp_path, config, workers=1, **step)
    assert contents(tmp_path) == unbroken
    assert len(done) == len(set(done)) == 8


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (("--sets", 1), "sets = 2, not 1"),
        (("--classes", "mug,book"), 'classes = ["apple", "mug"], not'),
        (("--splits", "test"), 'splits = ["test", "train"], not'),
    ],
)
def test_a_dataset_does_not_shrink(config, unbroken, tmp_path, flags, expected):
    restore(unbroken, tmp_path)
    assert expected in error_line(ocdgen_command("build-dataset", "--config", config, "--out", tmp_path, *flags))
    assert contents(tmp_path) == unbroken


def test_a_rejected_set_is_dropped_and_the_next_build_replaces_it(config, unbroken, tmp_path):
    restore(unbroken, tmp_path)
    rejected, why = "test-mug-00001", "<b>The handle</b> is hidden"
    for wrong, expected in [(f"{rejected}-normal", f"Give its set: {rejected}"), ("test-mug-0001", "Did you mean")]:
        assert expected in error_line(ocdgen_command("reject", tmp_path, wrong, "--why", why))
    assert "Say why" in error_line(ocdgen_command("reject", tmp_path, rejected, "--why", " "))
    assert contents(tmp_path) == unbroken

    assert ocdgen_command("reject", tmp_path, rejected, "--why", why).exit_code == 0
    assert not list(tmp_path.rglob(f"{rejected}*")) and ocdgen.verify(tmp_path) == []
    assert len(list(ocdgen.open_dataset(tmp_path).sets())) == 3

    rebuilt = ocdgen.build_dataset(tmp_path, config, workers=1)
    assert rebuilt.manifest.rejected == {rejected: why} and ocdgen.verify(tmp_path) == []
    assert len(list(rebuilt.sets())) == 4
    replacement = rebuilt[f"{rejected}r1-normal"]
    assert replacement.row.instance.encode() not in unbroken["test/metadata.jsonl"]
    pictures = {name: content for name, content in unbroken.items() if name.endswith(".png") and rejected not in name}
    assert pictures.items() <= contents(tmp_path).items()


def test_unrelated_settings_change_nothing(config, unbroken, tmp_path):
    fewer = ocdgen.build_dataset(tmp_path, config, classes="mug", sets=1, splits="test", background="grey")
    for item in fewer:
        same = item.path.read_bytes() == unbroken[f"test/{item.row.file_name}"]
        assert same == (item.row.condition != "no-context")


def test_a_hopeless_request_stops_and_says_why(config, tmp_path):
    with pytest.raises(ocdgen.OcdError, match=r"No set could be made.*gravity: no headroom"):
        ocdgen.build_dataset(tmp_path, config, workers=1, lift_m=2.6, max_attempts=30)


def test_a_shortfall_is_reported_and_the_rest_is_kept(config, tmp_path, monkeypatch):

    make = builtin.make_object
    monkeypatch.setattr(builtin, "make_object", lambda name, rng: make(name, rng).scale(40 if name == "mug" else 1))
    result = ocdgen_command(
        "build-dataset", "--config", config, "--sets", 1, "--splits", "test", "--workers", 1, "--out", tmp_path
    )
    assert "test-mug-00000: set: no unlikely support fits" in error_line(result)
    manifest = json.loads((tmp_path / "dataset.json").read_text())
    assert not manifest["complete"] and manifest["counts"]["test"]["normal"] == 1
    assert [problem.item for problem in ocdgen.verify(tmp_path)] == ["test-mug-00000"]


def test_a_dry_run_counts_and_sizes_without_writing(config, unbroken, tmp_path):
    result = ocdgen_command("build-dataset", "--config", config, "--dry-run", "--out", tmp_path / "out")
    assert "4 matched sets, up to 32 images" in result.stdout and "Train: 4 images" in result.stdout
    assert "Time: about" in result.stdout and not (tmp_path / "out").exists()
    megabytes = float(result.stdout.split("Disk: about ")[1].split(" MB")[0])
    assert 0.5 < megabytes * 1e6 / sum(map(len, unbroken.values())) < 2
