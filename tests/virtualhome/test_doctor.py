import os

import numpy as np
import pytest
from PIL import Image

from ocdgen import doctor
from tests.generator.helpers import ocdgen_command, ocdgen_process
from tests.virtualhome.support import held_port, real_apartments, standin


@pytest.fixture
def quick(monkeypatch):
    """Loading every native library in another process is slow, and one test does it."""
    monkeypatch.setattr(doctor, "NATIVE_MODULES", ("zlib",))


def statuses(result):
    return {line[5:23].strip(): line[:5].strip() for line in result.stdout.splitlines()}


def test_the_install_is_reported_and_nothing_is_written(tmp_path):
    result = ocdgen_command("doctor", "--out", tmp_path / "out")
    assert result.exit_code == 0, result.output
    assert f"numpy {np.__version__}" in result.stdout
    assert (statuses(result)["native code"], statuses(result)["simulator"]) == ("ok", "no")
    assert not (tmp_path / "out").exists()


def test_it_still_reports_when_a_library_does_not_load(tmp_path, monkeypatch):
    (tmp_path / "cv2.py").write_text("raise ImportError('libGL.so.1 is missing')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    result = ocdgen_process("doctor")
    assert (result.returncode, statuses(result)["native code"]) == (1, "FAIL")
    assert "libGL.so.1 is missing" in result.stdout
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(
    ("dialect", "extension", "absent"),
    [("2.3", True, {"spawning", "classes"}), ("2.2", False, {"lift and rescale", "clock", "extension"})],
)
def test_each_capability_is_tried_and_a_picture_is_added(tmp_path, quick, dialect, extension, absent):
    (tmp_path / "simulator-1.png").write_text("an earlier picture")
    with standin(dialect, extension) as server:
        result = ocdgen_command("doctor", "--simulator-url", server.url, "--out", tmp_path)
    assert result.exit_code == 0, result.output
    assert f"VirtualHome {dialect} at {server.url}" in result.stdout
    found = statuses(result)
    assert {name for name in list(found)[list(found).index("simulator") :] if found[name] != "ok"} == absent
    assert (tmp_path / "simulator-1.png").read_text() == "an earlier picture"
    assert np.asarray(Image.open(tmp_path / "simulator-2.png")).std() > 20


def test_the_released_player_passes_and_each_apartments_classes_are_listed(tmp_path, quick, shared_data):
    with standin(blueprints=real_apartments(shared_data)) as server:
        result = ocdgen_command("doctor", "--simulator-url", server.url, "--out", tmp_path)
    assert result.exit_code == 0, result.output
    details = {line[5:23].strip(): line[23:] for line in result.stdout.splitlines()}
    assert [number for number in range(7) if "milkshake" in details[f"apartment {number}"]] == [3]
    assert details["apartment 0"].startswith("31 classes: apple, barsoap, book")
    assert details["classes"] == "35 of 36 are in a test apartment; spawned: chinesefood"


def test_a_broken_simulator_fails_and_the_next_is_still_tried(tmp_path, quick):
    with held_port(listening=False) as url, standin(blank_from_photo=0) as blank:
        result = ocdgen_command("doctor", "--simulator-url", url, "--simulator-url", blank.url, "--out", tmp_path)
    failures = [line for line in result.stdout.splitlines() if line.startswith("FAIL")]
    assert result.exit_code == 1
    assert len(failures) == 2
    assert "could not be reached" in failures[0]
    assert "blank frames" in failures[1]
