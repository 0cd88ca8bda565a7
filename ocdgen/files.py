"""Reading text as people save it, writing that survives a kill, and claiming an output folder."""

import json
import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import charset_normalizer
import tomli
from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from ocdgen.errors import OcdError, first_problem

if TYPE_CHECKING:
    from pydantic import BaseModel

M = TypeVar("M", bound="BaseModel")

LOCK_NAME = ".lock"
PARTIAL_SUFFIX = ".partial"
ENCODINGS = ("utf_8", "utf_16", "cp1252", "latin_1")
"""In order of preference. Latin-1 has a character for the five bytes that Windows-1252 lacks."""
MAX_RECORD_MB = 200

_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx", "lost+found"}
_BINARY_KINDS = {
    (".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".7z", ".rar"): "an archive. Unpack it, and give what it holds",
    (".xlsx", ".xls", ".ods", ".numbers"): "a spreadsheet. Save it as CSV, and give that file",
    (".npy", ".npz"): "a NumPy file, where a text file is needed. Check that it is the right file",
}


def cache_folder() -> Path:
    """The user's cache for ocdgen; `OCDGEN_CACHE` overrides it."""
    return Path(os.environ.get("OCDGEN_CACHE") or user_cache_path("ocdgen"))


def decode_text(content: bytes) -> str:
    """Text in the first of `ENCODINGS` that fits (UTF-16 needs its BOM), with every line ending in `\\n`."""
    fits = charset_normalizer.from_bytes(
        content, cp_isolation=list(ENCODINGS), threshold=math.inf, preemptive_behaviour=False
    )
    text = str(min(fits, key=lambda fit: ENCODINGS.index(fit.encoding)))
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, *, limit_mb: float) -> str:
    """A user's text file, decoded as by `decode_text`."""
    if not path.is_file():
        raise OcdError(f"There is no file at {path}. Check the path.")
    for suffixes, kind in _BINARY_KINDS.items():
        if path.suffix.lower() in suffixes:
            raise OcdError(f"{path} is {kind}.")
    if path.stat().st_size > limit_mb * 1e6:
        raise OcdError(f"{path} is larger than the limit of {limit_mb:g} MB. Check that it is the right file.")
    text = decode_text(path.read_bytes())
    if "\0" in text:
        raise OcdError(f"{path} is not a text file in UTF-8, UTF-16 or Windows-1252. Check that it is the right file.")
    return text


def read_json(path: Path, *, limit_mb: float, remedy: str = "Correct it, or copy it again.") -> Any:
    """A JSON file's content. Whatever is wrong with it ends in one line that closes with `remedy`."""
    return _parse(path, "JSON", json.loads, limit_mb, remedy)


def read_versioned(path: Path, model: type[M], version_key: str, newest: int, *, limit_mb: float, remedy: str) -> M:
    """A JSON record that ocdgen stored, as `model`. One whose version is over `newest` is refused."""
    from pydantic import ValidationError  # Slow to import, and `--help` needs this module.

    content = read_json(path, limit_mb=limit_mb, remedy=remedy)
    version = content.get(version_key) if isinstance(content, dict) else None
    if isinstance(version, int) and version > newest:
        raise OcdError(f"{path} has format version {version}, newer than this release reads. Upgrade ocdgen.")
    try:
        return model.model_validate(content)
    except ValidationError as error:
        raise OcdError(f"{path} is damaged ({first_problem(error)}). {remedy}") from None


def read_toml(path: Path, *, limit_mb: float, remedy: str = "Correct it.") -> dict[str, Any]:
    """A TOML file's content, as `read_json`. Unlike `tomllib`, `tomli` bounds the parts of a dotted key."""
    return _parse(path, "TOML", tomli.loads, limit_mb, remedy)


def _parse(path: Path, language: str, parse: Callable[[str], Any], limit_mb: float, remedy: str) -> Any:
    text = read_text(path, limit_mb=limit_mb)
    try:
        return parse(text)
    except (json.JSONDecodeError, tomli.TOMLDecodeError) as error:
        problem = str(error)
    except RecursionError:
        problem = "it is nested too deeply"
    except ValueError:
        problem = "a number has too many digits"
    raise OcdError(f"{path} is not valid {language}: {problem}. {remedy}")


def write_atomic(path: Path, content: bytes | str) -> None:
    """Write `path` whole or not at all. Text is stored as UTF-8."""
    partial = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL_SUFFIX}")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        if partial.exists():
            partial.unlink()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Create `folder` and hold it against other ocdgen processes. A kill frees the lock."""
    if folder.exists() and not folder.is_dir():
        raise OcdError(f"{folder} is a file. Give a folder with --out.")
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK_NAME)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise OcdError(f"Another run is writing to {folder}. Wait for it, or choose another --out.") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def claimed(
    folder: Path,
    writes: Sequence[str] = ("*",),
    *,
    record: str | None = None,
    differs: Callable[[Any], str | None] = lambda stored: None,
    overwrite: bool | None = None,
) -> Iterator[Any]:
    """Hold an output folder for one job, refusing it if the job would replace other work.

    `writes` are glob patterns of what the job writes; by default it needs the folder to itself. `record` names
    the JSON file in which a job says what it is, and which the caller writes. `differs(stored)` tells how the
    stored job differs from this one, in words that follow "FOLDER holds", or None if this one may go on there.
    `overwrite` is the command's `--overwrite`, or None if it has no such flag.

    Yields the stored record when the job goes on with its own earlier work, and None when it starts afresh.
    """

    def earlier_work() -> Any:
        stored, conflict = _compare(folder, writes, record, differs)
        if conflict and not overwrite:
            flag = "" if overwrite is None else ", or add --overwrite"
            raise OcdError(f"{folder} holds {conflict}. Choose another --out{flag}.")
        return stored

    earlier_work()  # Before locking too, so that a refusal leaves no lock file in a stranger's folder.
    with locked(folder):
        yield earlier_work()


def _compare(
    folder: Path, writes: Sequence[str], record: str | None, differs: Callable[[Any], str | None]
) -> tuple[Any, str | None]:
    """The stored record if it is this job's, and otherwise what is in the way, if anything."""
    found = (path for pattern in writes for path in sorted(folder.glob(pattern)) if not is_litter(path))
    in_the_way = next((name for path in found if (name := path.relative_to(folder).as_posix()) != record), None)
    if record is None or not (folder / record).exists():
        return None, in_the_way and f"other work ({in_the_way})"
    try:
        stored = read_json(folder / record, limit_mb=MAX_RECORD_MB)
    except OcdError:
        return None, f"a {record} that is damaged"
    try:
        difference = differs(stored)
    except (LookupError, TypeError, AttributeError, ValueError):
        return None, f"a {record} that is damaged or is another command's"
    return (None, in_the_way and difference) if difference else (stored, None)


def first_difference(stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> tuple[str, Any, Any] | None:
    """The innermost key at which two records first differ, with its stored and wanted values (None if missing)."""
    for key in [*wanted, *stored]:
        there, here = stored.get(key), wanted.get(key)
        if isinstance(there, Mapping) and isinstance(here, Mapping):
            if inner := first_difference(there, here):
                return inner
        elif there != here:
            return key, there, here
    return None


def is_litter(path: Path) -> bool:
    """Whether this is hidden, or was left by the operating system, like `.DS_Store` and `Thumbs.db`."""
    return path.name.startswith(".") or path.name.casefold() in _SYSTEM_FILES
