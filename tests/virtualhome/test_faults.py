"""Players that are absent, die, stall or lie; and the processes that we launch."""

import signal
import subprocess
import time

import psutil
import pytest

import ocdgen
from ocdgen.backends.virtualhome import launcher, simulator
from ocdgen.backends.virtualhome.client import Client
from tests.generator.helpers import COMMAND, contents, error_line, ocdgen_command
from tests.programs import need
from tests.virtualhome.support import (
    SMALL,
    SMALL_FLAGS,
    assert_rows_are_true,
    build,
    held_port,
    posix_only,
    script,
    standin,
    standin_program,
)

TWO_SETS = {"classes": "mug", "sets": 2, "scales": ()}
IN_THE_SECOND_SET = 6
MUGS = ["Flat_mug_1", "Flat_mug_2"]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    with standin() as server:
        dataset = build(tmp_path_factory.mktemp("unbroken"), server, **TWO_SETS)
    assert len(server.player.photos) > IN_THE_SECOND_SET
    return contents(dataset.folder)


@pytest.fixture
def no_xvfb(monkeypatch):
    """The stand-in draws without a display."""
    monkeypatch.setattr(launcher, "needs_display", lambda: False)


def launched():
    """This process's descendants that belong to a player."""
    keepers = [p for p in psutil.Process().children(recursive=True) if "keeper.py" in " ".join(command_of(p))]
    return [process for keeper in keepers for process in (keeper, *keeper.children(recursive=True))]


def command_of(process):
    try:
        return process.cmdline()
    except psutil.Error:
        return []


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.mark.parametrize(("listening", "cause"), [(False, "could not be reached"), (True, "did not answer 'idle'")])
def test_no_server_is_a_clear_error(tmp_path, monkeypatch, listening, cause):
    assert simulator.GREETING_TIMEOUT_S < 15
    monkeypatch.setattr(simulator, "GREETING_TIMEOUT_S", 0.3)
    with held_port(listening) as url:
        line = error_line(
            ocdgen_command("build-dataset", *SMALL_FLAGS, "--simulator-url", url, "--out", tmp_path / "o")
        )
    assert f"{url} {cause}" in line
    assert "--simulator-exe" in line
    assert not (tmp_path / "o").exists()


def test_a_stall_stops_the_build_and_it_resumes_on_another_port(tmp_path, monkeypatch, unbroken):
    with monkeypatch.context() as patch, standin(stall_at_photo=IN_THE_SECOND_SET) as server:
        patch.setenv("OCDGEN_SIMULATOR_TIMEOUT", "3")
        with pytest.raises(ocdgen.OcdError, match=r"did not answer 'camera_image' within 3 s.*run the command again"):
            build(tmp_path / "out", server, **TWO_SETS)
        assert len((tmp_path / "out" / "ledger.jsonl").read_text().splitlines()) == 1
        with standin() as other:
            build(tmp_path / "out", other, **TWO_SETS)
    assert contents(tmp_path / "out") == unbroken


def test_blank_frames_from_the_start_write_nothing(tmp_path):
    with standin(blank_from_photo=0) as server, pytest.raises(ocdgen.OcdError, match="blank frames"):
        build(tmp_path / "out", server, **TWO_SETS)
    assert not (tmp_path / "out").exists()


def test_blank_frames_later_write_no_record_of_that_set(tmp_path, unbroken):
    with standin(blank_from_photo=IN_THE_SECOND_SET) as server, pytest.raises(ocdgen.OcdError, match="blank frames"):
        build(tmp_path / "out", server, **TWO_SETS)
    assert (tmp_path / "out" / "ledger.jsonl").read_bytes() == unbroken["ledger.jsonl"].splitlines(True)[0]


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"grouped": MUGS}, "mask colour is shared"),
        ({"stuck": MUGS}, "ignored a move of the mug"),
        ({"unlisted_twin": True}, "mask"),
        ({"fov": 40}, "off the pose and 60° lens"),
    ],
)
def test_a_player_that_lies_yields_no_image(tmp_path, fault, reason):
    with standin(**fault) as server, pytest.raises(ocdgen.OcdError, match=reason):
        build(tmp_path / "out", server, classes="mug", scales=(), max_attempts=60)
    assert not list(tmp_path.rglob("*.png"))


def test_a_player_that_starts_to_put_things_too_low_yields_only_true_rows(tmp_path):
    """The first mug's shots are rejected. The second is measured with the error, which then cancels."""
    with standin(sinks_by=0.02) as server:
        dataset = build(tmp_path / "out", server, classes="mug", scales=())
    assert any("too many pictures failed" in reason for reason in dataset.manifest.rejections)
    assert_rows_are_true(dataset, server.player)


def test_each_address_gets_a_worker(tmp_path, unbroken):
    with standin() as first, standin() as second:
        ocdgen.build_dataset(tmp_path / "out", simulator_url=[first.url, second.url], **SMALL | TWO_SETS)
    assert first.player.photos
    assert second.player.photos
    assert contents(tmp_path / "out") == unbroken


def test_addresses_of_different_builds_are_refused(tmp_path):
    with standin() as first, standin("lab") as second, pytest.raises(ocdgen.OcdError, match="two builds"):
        ocdgen.build_dataset(tmp_path / "out", simulator_url=[first.url, second.url], **SMALL | TWO_SETS)


@posix_only
@pytest.mark.parametrize("fault", ["stall_at_photo", "exit_at_photo"])
def test_a_launched_player_is_restarted(tmp_path, monkeypatch, no_xvfb, unbroken, fault):
    if fault == "stall_at_photo":
        wait = launcher.Player._wait_until_ready
        # Starting may be slow on a busy machine; only the answers have to be quick.
        monkeypatch.setattr(launcher.Player, "_wait_until_ready", lambda self, client: wait(self, Client(client.url)))
        monkeypatch.setattr(simulator, "Client", impatient_client)
    program = standin_program(tmp_path, once=True, **{fault: IN_THE_SECOND_SET})
    ocdgen.build_dataset(tmp_path / "out", simulator_exe=program, **SMALL | TWO_SETS)
    assert contents(tmp_path / "out") == unbroken
    assert [path.read_text()[:8] for path in (tmp_path / "cache").rglob("*.log")] == ["Stand-in"] * 2
    assert launched() == []


def impatient_client(url):
    client = Client(url)
    client.timeout_s = 3
    return client


@posix_only
def test_restarts_are_bounded(tmp_path, monkeypatch, no_xvfb):
    monkeypatch.setattr(simulator, "MAX_RESTARTS", 1)
    with pytest.raises(ocdgen.OcdError, match=r"blank frames.*even after restarting"):
        ocdgen.build_dataset(tmp_path / "out", simulator_exe=standin_program(tmp_path, blank_from_photo=0), **SMALL)
    assert launched() == []


@posix_only
def test_a_player_that_exits_is_reported_with_its_last_words(tmp_path, no_xvfb):
    child = tmp_path / "child"
    program = script(tmp_path / "player", f"sleep 300 &\necho $! > '{child}'\necho 'libGL: no driver' >&2\nexit 7")
    line = error_line(
        ocdgen_command("build-dataset", *SMALL_FLAGS, "--simulator-exe", program, "--out", tmp_path / "o")
    )
    assert "exited with status 7" in line
    assert "libGL: no driver" in line
    pid = int(child.read_text())
    wait_until(lambda: not (psutil.pid_exists(pid) and command_of(psutil.Process(pid))), 10)


@posix_only
def test_a_player_that_never_answers_or_cannot_run_is_reported(tmp_path, monkeypatch, no_xvfb):
    monkeypatch.setenv("OCDGEN_SIMULATOR_TIMEOUT", "0.5")
    with pytest.raises(ocdgen.OcdError, match=r"did not answer within 0\.5 s"):
        launcher.Player(script(tmp_path / "mute", "trap '' TERM\nsleep 300")).start(Client())
    assert launched() == []
    (tmp_path / "mute").chmod(0o644)
    with pytest.raises(ocdgen.OcdError, match="chmod"):
        launcher.Player(tmp_path / "mute")


@posix_only
def test_without_a_display_or_xvfb_the_remedy_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(launcher, "needs_display", lambda: True)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ocdgen.OcdError, match="install Xvfb"):
        launcher.Player(script(tmp_path / "player", "")).start(Client())


@pytest.mark.parametrize(("stop", "workers"), [(signal.SIGINT, 1), (signal.SIGINT, 2), (signal.SIGKILL, 2)])
def test_no_player_or_display_outlives_the_command(tmp_path, monkeypatch, stop, workers):
    need("Xvfb", "xvfb")
    monkeypatch.delenv("DISPLAY", raising=False)
    displays = tmp_path / "displays"
    # With two workers the command first probes a player of its own, which has to answer.
    probed = f"[ -e '{displays}' ] || {{ touch '{displays}'; exec '{standin_program(tmp_path)}' \"$@\"; }}\n"
    program = script(tmp_path / "player", probed * (workers > 1) + f"echo $DISPLAY >> '{displays}'\nsleep 300")
    flags = [*SMALL_FLAGS, "--simulator-exe", program, "--workers", str(workers), "--out", tmp_path / "out"]
    command = subprocess.Popen(
        [*COMMAND, "build-dataset", *flags], preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler)
    )
    try:
        wait_until(lambda: displays.exists() and len(set(displays.read_text().split())) == workers)
        family = psutil.Process(command.pid).children(recursive=True)
        assert sum(process.name() == "Xvfb" for process in family) == workers
        command.send_signal(stop)
        assert command.wait(30) == (130 if stop == signal.SIGINT else -stop)
        wait_until(lambda: not any(process.is_running() and command_of(process) for process in family), 30)
    finally:
        command.kill()
