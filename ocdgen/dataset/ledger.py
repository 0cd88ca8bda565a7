"""The ledger: a line for each finished job. A build resumes from it, and every index derives from it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ocdgen.dataset.format import LEDGER
from ocdgen.errors import OcdError, first_problem
from ocdgen.files import write_atomic
from ocdgen.records import SPLITS, Record, Row


class StoredImage(Record):
    row: Row
    image_sha256: str
    mask_sha256: str
    map_sha256: dict[str, str] = {}
    """By the row field that names the map."""
    mask_rle: str
    mask_area: int

    def files(self) -> dict[str, str]:
        """Checksums by path within the dataset."""
        checksums = {"file_name": self.image_sha256, "mask_file_name": self.mask_sha256, **self.map_sha256}
        return {f"{self.row.split}/{name}": checksums.get(field, "") for field, name in self.row.file_names().items()}


class Entry(Record):
    """A finished set or training image. One without images is a shortfall, unless a user rejected it."""

    id: str
    split: str
    class_name: str
    images: tuple[StoredImage, ...]
    rejections: dict[str, int] = {}
    gaps: tuple[str, ...] = ()
    unmet: tuple[str, ...] = ()
    rejected: str | None = None
    """The reason that the user gave."""
    credits: tuple[str, ...] = ()
    config: dict[str, Any] | None = None
    """For a sample, whose settings are its own."""

    def files(self) -> dict[str, str]:
        """Checksums by path within the dataset."""
        return {name: checksum for image in self.images for name, checksum in image.files().items()}

    def variants(self) -> set[str]:
        """Those that were tried for a set, whether or not they fitted."""
        return {*self.gaps, *(image.row.id.removeprefix(f"{self.id}-") for image in self.images)}


def in_order(entries: Iterable[Entry]) -> list[Entry]:
    """The stable order of a dataset, whichever order its jobs finished in."""
    return sorted(entries, key=lambda entry: (SPLITS.index(entry.split), entry.id))


def read_ledger(folder: Path) -> dict[str, Entry]:
    """The entries by id. A last line that a kill or a full disk cut short is left out."""
    path = folder / LEDGER
    lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
    entries = {}
    for number, line in enumerate(lines, 1):
        try:
            entry = Entry.model_validate_json(line)
        except ValidationError as error:
            raise OcdError(
                f"{path}, line {number}, is damaged ({first_problem(error)}). Delete that line and run the build again."
            ) from None
        entries[entry.id] = entry
    return entries


def write_ledger(folder: Path, entries: Iterable[Entry]) -> None:
    write_atomic(folder / LEDGER, "".join(entry.model_dump_json() + "\n" for entry in in_order(entries)))


def append_to_ledger(folder: Path, entry: Entry) -> None:
    with (folder / LEDGER).open("ab") as file:
        file.write(entry.model_dump_json().encode() + b"\n")
