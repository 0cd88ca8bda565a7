"""What a terminal shows of the two programs, as processes of their own."""

import os
import subprocess
import sys

import pytest

from ocdgen.startup import STOPPED
from tests.generator.helpers import ocdgen_process

PRESS = "import signal\ndef press():\n    signal.raise_signal(signal.SIGINT)\n"
INTERRUPTED_IMPORTS = {
    "plainly": "press()",
    "as a compiled module reports it": "try:\n    press()\nexcept KeyboardInterrupt:\n    raise ImportError('failed')",
    "in a callback, where Python drops it": "import ctypes, time\nctypes.CFUNCTYPE(None)(press)()\n"
    "for _ in range(3000):\n    time.sleep(0.01)",
}


@pytest.mark.parametrize("program", ["ocdgen", "ocd_benchmarks"])
@pytest.mark.parametrize("how", INTERRUPTED_IMPORTS)
def test_ctrl_c_during_the_imports_ends_in_one_line(tmp_path, monkeypatch, program, how):
    (tmp_path / "click.py").write_text(PRESS + INTERRUPTED_IMPORTS[how])
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    result = subprocess.run([sys.executable, "-m", program, "--help"], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (130, f"{STOPPED}\n")


def test_a_name_that_the_terminal_cannot_show_is_escaped(copy):
    folder = copy.rename(copy.with_name("数据"))
    result = ocdgen_process("verify", folder, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert result.returncode == 0 and "\\u6570\\u636e are sound" in result.stdout


def test_a_warning_is_one_plain_line():
    code = "Program(invoke_without_command=True, callback=lambda: warnings.warn('No glow\\n is drawn.'))([])"
    imports = "import warnings; from ocdgen.terminal import Program; "
    result = subprocess.run([sys.executable, "-c", imports + code], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "Note: No glow is drawn.\n")
