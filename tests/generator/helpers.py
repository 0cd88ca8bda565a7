"""A bare room to plant things in, and ways to run the command."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
from click.testing import CliRunner

from ocdgen.backends.builtin import kit
from ocdgen.backends.builtin.pieces import FurnishedRoom, Light, Piece
from ocdgen.backends.builtin.stage import BuiltinStage, PreparedRoom, PreparedTarget
from ocdgen.backends.builtin.targets import TargetModel
from ocdgen.backends.interface import Rejected
from ocdgen.cli import main
from ocdgen.conditions import Shot
from ocdgen.scene import Camera, Room, Support

SIZE = (4.0, 2.6, 4.0)
TABLE = Support("kitchentable", (2, 0.75, 2), (1.6, 1.6))
COMMAND = [sys.executable, "-m", "ocdgen"]
DOWNLIGHT = Light((2, 2.55, 2), 3, "#ffffff", spot=True)
FILL = Light((1, 2.2, 3), 1, "#ffffff", (0.3, 0.3), None)


def bare_room(*things, lights=(DOWNLIGHT, FILL), wall="#c8c8c8", table="#b0b0b0", named=()):
    """A table in a box, with further models or pieces."""
    shell = kit.box(*SIZE).move(2, 0, 2).paint(kit.matte(wall))
    inward = kit.Model(tuple(kit.Part(p.vertices, p.faces[:, ::-1], -p.normals, p.uv, p.material) for p in shell.parts))
    top = kit.box(1.6, 0.05, 1.6).move(2, 0.7, 2).paint(kit.matte(table))
    extra = [thing if isinstance(thing, Piece) else Piece("planted", thing) for thing in things]
    pieces = (Piece("shell", inward, lights=tuple(lights)), Piece("table", top), *extra)
    return PreparedRoom(
        FurnishedRoom(Room(0, "kitchen", "kitchen", 0, SIZE[1], (TABLE,), (), tuple(named)), SIZE, pieces)
    )


def stage_with(*things, target=None, **room):
    model = target or kit.cylinder(0.05, 0.1, 0.004).paint(kit.plastic("#d03020"))
    return BuiltinStage(bare_room(*things, **room), PreparedTarget(TargetModel("mug", "planted", model)))


def shot_on(stage, offset=(0, 0.4, 0.8), lift=0.0, scale=1.0, z=2.0):
    resting = stage.rest(TABLE, (2, 0.75, z), 0, scale)
    placement = replace(resting, center=(2, resting.center[1] + lift, z))
    return Shot(stage, placement, Camera(tuple(np.add(placement.center, offset)), placement.center), TABLE.kind, lift)


def reason(check, *arguments):
    try:
        check(*arguments)
    except Rejected as rejection:
        return str(rejection)
    return None


def ocdgen_command(*arguments):
    """Run in this process; an exception that would be a traceback fails the test."""
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)


def ocdgen_process(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options)


def error_line(result):
    """The one line of a failed command."""
    code = result.exit_code if hasattr(result, "exit_code") else result.returncode
    lines = [line for line in result.stderr.splitlines() if not line.startswith(("Images:", "Checked:"))]
    assert code != 0
    assert len(lines) == 1, result.stderr
    return lines[0]


def contents(folder):
    """Every visible file's bytes, by relative path."""
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}
