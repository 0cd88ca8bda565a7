"""A Sweet Home 3D furniture library: a zip of OBJ models with a catalog in Java's properties format."""

import math
import re
import zipfile
import zlib
from collections import defaultdict
from pathlib import Path

import javaproperties
from pydantic import BaseModel, ConfigDict

from ocdgen.errors import OcdError
from ocdgen.files import decode_text

CATALOG = "PluginFurnitureCatalog.properties"
MAX_LIBRARY_MB, MAX_UNPACKED_MB, MAX_CATALOG_MB, MAX_MEMBERS = 500, 2000, 10, 50_000
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)
"""What zipfile raises for a damaged, oddly compressed or encrypted file."""
_NO_ROTATION = "1 0 0 0 1 0 0 0 1"


class PackModel(BaseModel):
    """One entry of a catalog."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    id: str
    name: str
    creator: str
    licence: str
    member: str
    """The OBJ file's path in the zip."""
    size_m: tuple[float, float, float]
    """Width, height and depth, once rotated."""
    rotation: tuple[float, ...]
    """A (3, 3) matrix, row by row, that stands the model upright and facing +z."""

    @property
    def credit(self) -> str:
        return f'"{self.name}" by {self.creator}, from Sweet Home 3D ({self.id}), rescaled. Licence: {self.licence}'


def read_library(path: Path) -> tuple[str, list[PackModel]]:
    """A library's id and models, after checking the whole zip. Nothing is ever unpacked to disk."""
    if not path.is_file():
        raise OcdError(f"There is no file at {path}. Give --from an .sh3f file, or a folder of them.")
    if path.stat().st_size > MAX_LIBRARY_MB * 1e6:
        raise OcdError(f"{path} is larger than the limit of {MAX_LIBRARY_MB} MB. Split the library.")
    try:
        with zipfile.ZipFile(path) as archive:
            _check_members(path, archive)
            if archive.testzip():
                raise zipfile.BadZipFile
            properties, members = javaproperties.loads(decode_text(archive.read(CATALOG))), set(archive.namelist())
    except (*ZIP_ERRORS, javaproperties.InvalidUEscapeError):
        raise OcdError(f"{path} is damaged, or is not an .sh3f furniture library. Download it again.") from None
    entries: dict[str, dict[str, str]] = defaultdict(dict)
    for key, value in properties.items():
        if numbered := re.fullmatch(r"(\w+)#(\d+)", key):
            entries[numbered[2]][numbered[1]] = value.strip()
    models = [_model(path, number, entry, properties, members) for number, entry in entries.items() if "name" in entry]
    if not models:
        raise OcdError(f"The catalog in {path} lists no models. Check that it is the right file.")
    return properties.get("id") or path.stem, models


def _check_members(path: Path, archive: zipfile.ZipFile) -> None:
    members = archive.infolist()
    if len(members) > MAX_MEMBERS or sum(member.file_size for member in members) > MAX_UNPACKED_MB * 1e6:
        raise OcdError(f"{path} unpacks to over {MAX_UNPACKED_MB} MB or {MAX_MEMBERS:,} files. Split the library.")
    for member in members:
        if re.search(r"^[/\\]|^[A-Za-z]:|(^|[/\\])\.\.([/\\]|$)", member.filename):
            raise OcdError(f"{path} holds {member.filename!r}, which points outside it. Do not use this file.")
    if CATALOG not in archive.namelist():
        raise OcdError(f"{path} has no {CATALOG}, so it is not a furniture library. Give an .sh3f file.")
    if archive.getinfo(CATALOG).file_size > MAX_CATALOG_MB * 1e6:
        raise OcdError(f"The catalog in {path} is larger than the limit of {MAX_CATALOG_MB} MB. Split the library.")


def _model(path: Path, number: str, entry: dict[str, str], library: dict[str, str], members: set[str]) -> PackModel:
    where = f"Model {number} in {path}"
    try:
        width, height, depth = (float(entry[side]) / 100 for side in ("width", "height", "depth"))
        rotation = tuple(map(float, (entry.get("modelRotation") or _NO_ROTATION).split()))
    except (KeyError, ValueError):
        width = height = depth = 0
        rotation = ()
    if not all(0 < side < math.inf for side in (width, height, depth)) or not _is_rotation(rotation):
        raise OcdError(f"{where} needs a width, height and depth in cm, and any modelRotation as 9 numbers. Mend it.")
    member = entry.get("model", "").lstrip("/")
    if member not in members:
        raise OcdError(f"{where} names the file {member!r}, which the library lacks. Download it again.")
    return PackModel(
        id=_one_line(entry.get("id") or f"{library.get('id') or path.stem}#{number}"),
        name=_one_line(entry["name"]),
        creator=_one_line(entry.get("creator") or library.get("provider") or "an unnamed creator"),
        licence=_one_line(entry.get("license") or library.get("license") or "not stated"),
        member=member,
        size_m=(width, height, depth),
        rotation=rotation,
    )


def _is_rotation(numbers: tuple[float, ...]) -> bool:
    if len(numbers) != 9:
        return False
    a, b, c, d, e, f, g, h, i = numbers
    return 0.5 < abs(a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)) < 2


def _one_line(text: str) -> str:
    return " ".join("".join(character if character.isprintable() else " " for character in text).split())
