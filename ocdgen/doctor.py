"""What works on this machine: the install and, given a simulator, each thing that a build asks of it."""

import importlib.metadata
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ocdgen import __version__
from ocdgen.errors import Absent, OcdError

NATIVE_MODULES = ("cv2", "numba", "embreex.rtcore_scene", "pyoidn", "fcl", "OpenEXR")
MODEL_LIBRARIES = ("torch", "torchvision", "timm", "transformers")


@dataclass(frozen=True)
class Diagnosis:
    status: Literal["ok", "no", "FAIL"]
    """`no` is for something optional."""
    subject: str
    detail: str

    def __str__(self) -> str:
        return f"{self.status:<5}{self.subject:<18}{self.detail}"


def diagnose(
    out: str | Path = "ocd-doctor",
    *,
    simulator_url: str | list[str] | tuple[str, ...] | None = None,
    simulator_exe: str | Path | None = None,
) -> Iterator[Diagnosis]:
    """Yield a finding for each check as it ends. A simulator's test picture is added to the folder `out`."""
    checks = {
        "ocdgen": lambda: f"{__version__} in {Path(__file__).parent}",
        "python": lambda: f"{platform.python_version()} on {platform.platform()}",
        "machine": _machine,
        "libraries": _libraries,
        "native code": _native_code,
        "models extra": _models_extra,
        "cache": _cache,
        "kernels": _kernels,
        "display": _display,
    }
    yield from (_finding(subject, check) for subject, check in checks.items())
    if simulator_url or simulator_exe:
        yield from _simulator_findings(Path(out), simulator_url, simulator_exe)
    else:
        yield Diagnosis("no", "simulator", "none given; only --backend virtualhome needs one")


def _simulator_findings(
    out: Path, url: str | list[str] | tuple[str, ...] | None, executable: str | Path | None
) -> Iterator[Diagnosis]:
    from ocdgen.backends.connection import Connection
    from ocdgen.backends.virtualhome.trials import PlayerChecks

    connection = Connection.of(url, executable)
    for number in range(len(connection.urls) or 1):
        trials = PlayerChecks(connection.for_worker(number), out)
        try:
            for subject, check in trials.checks().items():
                finding = _finding(subject, check)
                yield finding
                if finding.status == "FAIL" and not trials.can_go_on():
                    break
        finally:
            trials.close()


def _finding(subject: str, check: Callable[[], str]) -> Diagnosis:
    try:
        return Diagnosis("ok", subject, check())
    except Absent as absence:
        return Diagnosis("no", subject, str(absence))
    except Exception as error:  # A report is most needed when something unforeseen breaks.
        return Diagnosis("FAIL", subject, str(error) if isinstance(error, OcdError) else repr(error))


def _machine() -> str:
    import loky
    import psutil

    memory, disk = psutil.virtual_memory().available, shutil.disk_usage(".").free
    return f"{loky.cpu_count()} cores, {memory / 1e9:.0f} GB of memory and {disk / 1e9:.0f} GB of disk free"


def _versions(names: list[str] | tuple[str, ...]) -> tuple[str, list[str]]:
    """The installed ones with their versions, and the names of the rest."""
    found, missing = [], []
    for name in names:
        try:
            found.append(f"{name} {importlib.metadata.version(name)}")
        except importlib.metadata.PackageNotFoundError:
            missing.append(name)
    return ", ".join(found), missing


def _libraries() -> str:
    required = [line for line in importlib.metadata.requires("ocdgen") or () if "extra ==" not in line]
    found, missing = _versions([re.split(r"[^\w.-]", line)[0] for line in required])
    if missing:
        raise OcdError(f"missing: {', '.join(missing)}. In your ocdgen checkout, run: pip install .")
    return found


def _native_code() -> str:
    """In another process, since a library built for another processor can kill the one that loads it."""
    command = [sys.executable, "-c", f"import {', '.join(NATIVE_MODULES)}"]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if result.returncode:
        cause = result.stderr.strip().rpartition("\n")[2] or f"exit status {result.returncode}"
        raise OcdError(f"a library does not load ({cause}). Reinstall it with pip install --force-reinstall.")
    return f"{', '.join(NATIVE_MODULES)} load"


def _models_extra() -> str:
    found, missing = _versions(MODEL_LIBRARIES)
    if missing:
        raise Absent(f'{", ".join(missing)} not installed; to run models: pip install ".[models]"')
    return found


def _cache() -> str:
    from ocdgen.files import cache_folder

    folder = cache_folder()
    try:
        tempfile.TemporaryFile(dir=next(path for path in (folder, *folder.parents) if path.exists())).close()
    except OSError as error:
        raise OcdError(f"{folder} cannot be written ({error.strerror}). Set OCDGEN_CACHE to another.") from None
    return str(folder)


def _kernels() -> str:
    from ocdgen.backends.builtin.tracing.kernel_cache import describe_kernels

    return describe_kernels()


def _display() -> str:
    if sys.platform != "linux":
        return "the system's own"
    if display := os.environ.get("DISPLAY"):
        return display
    if xvfb := shutil.which("Xvfb"):
        return f"none, so a launched player gets {xvfb}"
    raise Absent("none, and no Xvfb; only --simulator-exe needs one")
