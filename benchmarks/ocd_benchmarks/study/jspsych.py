"""jsPsych and its virtual chin rest: pinned, fetched with npm, checked against their hashes, and cached."""

import base64
import hashlib
import re
import shutil
import subprocess
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

from ocdgen.errors import OcdError
from ocdgen.files import cache_folder, write_atomic

NPM_TIMEOUT_S = 120
_BROWSER_BUILD = "dist/index.browser.min.js"
_SOURCE_MAP = re.compile(rb"^/[/*]# sourceMappingURL=.*$", re.MULTILINE)


@dataclass(frozen=True)
class Package:
    """An npm package, and the files to take from it, by the name under which each is served."""

    name: str
    version: str
    sha512: str
    files: dict[str, str]


PACKAGES = (
    Package(
        "jspsych",
        "8.3.0",
        "UrwSVG14v8oRX6WFQ1L6uuGT0G7KgRDSH48iKIVIQI+yMRGAlvg+tEUNFKe/1xZxgk3kZiZ5xP0AnpPqPj1zkg==",
        {"jspsych.js": _BROWSER_BUILD, "jspsych.css": "css/jspsych.css"},
    ),
    Package(
        "@jspsych/plugin-virtual-chinrest",
        "3.1.0",
        "5PQfCRruwosOliqaltjpYltIo1teypByz6Fa0RBFxj4vKeMTl3WUM2A0ogeBcV4pLDgMFbJTrBLLgtlOsPLHpQ==",
        {"virtual-chinrest.js": _BROWSER_BUILD},
    ),
)


def library_files() -> dict[str, bytes]:
    """The files to serve, by name. No package script runs, and nothing in them points to another host."""
    files = {}
    for package in PACKAGES:
        with tarfile.open(_archive(package)) as archive:
            for name, member in package.files.items():
                content = archive.extractfile(f"package/{member}")
                assert content is not None
                files[name] = _SOURCE_MAP.sub(b"", content.read())
    credits = "".join(f"{package.name} {package.version}\n" for package in PACKAGES)
    files["CREDITS.txt"] = f"By the jsPsych contributors, under the MIT licence:\n{credits}".encode()
    return files


def _archive(package: Package) -> Path:
    path = cache_folder() / "npm" / f"{package.name.rpartition('/')[2]}-{package.version}.tgz"
    if not (path.is_file() and _is_pinned(package, path.read_bytes())):
        content = _download(package)
        if not _is_pinned(package, content):
            raise OcdError(
                f"npm's {package.name} {package.version} does not match its pinned hash. "
                "Check which registry 'npm config get registry' names."
            )
        write_atomic(path, content)
    return path


def _is_pinned(package: Package, content: bytes) -> bool:
    return base64.b64encode(hashlib.sha512(content).digest()).decode() == package.sha512


def _download(package: Package) -> bytes:
    npm = shutil.which("npm")
    if npm is None:
        raise OcdError("Creating a study needs npm, to fetch jsPsych once. Install Node.js, which has it.")
    wanted = f"{package.name}@{package.version}"
    command = [npm, "pack", wanted, "--ignore-scripts", "--fetch-retries=0", "--loglevel=error"]
    with tempfile.TemporaryDirectory() as folder:
        try:
            result = subprocess.run(command, cwd=folder, capture_output=True, timeout=NPM_TIMEOUT_S)
            problem = result.stderr.decode(errors="replace").strip().partition("\n")[0]
        except subprocess.TimeoutExpired:
            problem = f"no answer in {NPM_TIMEOUT_S} s"
        archive = next(Path(folder).glob("*.tgz"), None)
        if archive is None:
            raise OcdError(f"npm could not fetch {wanted} ({problem}). Check the network and try again.")
        return archive.read_bytes()
