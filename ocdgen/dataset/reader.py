"""Open a dataset and walk through its images and matched sets."""

import json
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import ValidationError

from ocdgen.dataset.format import FORMAT_VERSION, MANIFEST, ROWS, Manifest
from ocdgen.errors import OcdError, first_problem, pick
from ocdgen.files import read_text
from ocdgen.records import SPLITS, Row

if TYPE_CHECKING:
    import pandas as pd

MAX_METADATA_MB = 2000


@dataclass(frozen=True)
class Item:
    """One image of a dataset, loaded on request."""

    row: Row
    folder: Path
    """The folder of the row's split."""

    @property
    def path(self) -> Path:
        return self.folder / self.row.file_name

    @property
    def mask_path(self) -> Path:
        return self.folder / self.row.mask_file_name

    def image(self) -> Image.Image:
        """The RGB picture."""
        return _load(self.path, "RGB")

    def mask(self) -> NDArray[np.bool_]:
        """(height, width), true on the target."""
        return np.asarray(_load(self.mask_path, "L")) > 0


@dataclass(frozen=True)
class MatchedSet:
    """One object from one viewpoint, in every condition."""

    id: str
    items: tuple[Item, ...]

    def __iter__(self) -> Iterator[Item]:
        return iter(self.items)

    def in_condition(self, condition: str) -> tuple[Item, ...]:
        """The set's images in a condition: one, or one for each size factor or lift."""
        return tuple(item for item in self.items if item.row.condition == condition)


@dataclass(frozen=True)
class Dataset:
    """A dataset folder. Iterating gives every `Item`."""

    folder: Path
    manifest: Manifest
    requests_per_image: float | None = field(default=None, compare=False)
    """To a simulator, in the call to `build_dataset` that returned this. It is not stored."""

    @property
    def splits(self) -> tuple[str, ...]:
        return tuple(split for split in SPLITS if split in self.manifest.counts)

    def __iter__(self) -> Iterator[Item]:
        return self.images()

    def __len__(self) -> int:
        return len(self._items)

    def images(self, split: str | None = None) -> Iterator[Item]:
        """The images of a split, or of all, in the stored order."""
        wanted = SPLITS if split is None else (pick("split", split, SPLITS),)
        return (item for item in self._items if item.row.split in wanted)

    def sets(self) -> Iterator[MatchedSet]:
        """The matched sets of the test split."""
        groups: dict[str, list[Item]] = {}
        for item in self.images("test"):
            groups.setdefault(item.row.set_id, []).append(item)
        return (MatchedSet(set_id, tuple(items)) for set_id, items in groups.items())

    def dataframe(self, split: str | None = None) -> "pd.DataFrame":
        """A row an image, with the format's fields as columns."""
        import pandas as pd

        rows = [item.row.model_dump(mode="json") for item in self.images(split)]
        return pd.DataFrame(rows, columns=None if rows else list(Row.model_fields))

    @cached_property
    def _items(self) -> tuple[Item, ...]:
        items: list[Item] = []
        for split in self.splits:
            folder = self.folder / split
            rows, expected = read_rows(folder / ROWS), sum(self.manifest.counts[split].values())
            if len(rows) != expected and not self.manifest.pending:
                raise OcdError(
                    f"{folder / ROWS} has {len(rows)} rows where {MANIFEST} counts {expected}. "
                    f"Run 'ocdgen verify {self.folder}'."
                )
            items += (Item(row, folder) for row in rows)
        return tuple(items)


def open_dataset(folder: str | Path, *, allow_incomplete: bool = False) -> Dataset:
    """Open what `build_dataset` or `render` wrote. An unfinished build is refused unless allowed."""
    folder = Path(folder)
    manifest = read_manifest(folder)
    if not manifest.complete and not allow_incomplete:
        if manifest.pending or not manifest.shortfall:
            raise OcdError(f"The dataset in {folder} is incomplete. Run the command that made it again to finish.")
        missing = len(manifest.shortfall)
        warnings.warn(f"{missing} sets or images of {folder} could not be made; see {MANIFEST}.", stacklevel=2)
    return Dataset(folder, manifest)


def read_manifest(folder: Path) -> Manifest:
    """Parse `dataset.json`, refusing formats newer than this release."""
    path = folder / MANIFEST
    if not path.is_file():
        raise OcdError(f"{folder} holds no dataset (no {MANIFEST}). Make one with 'ocdgen build-dataset'.")
    try:
        content = json.loads(read_text(path, limit_mb=MAX_METADATA_MB))
        version = content.get("format_version") if isinstance(content, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise OcdError(f"{path} has format version {version}, newer than this release reads. Upgrade ocdgen.")
        return Manifest.model_validate(content)
    except (json.JSONDecodeError, ValidationError) as error:
        problem = first_problem(error) if isinstance(error, ValidationError) else error
        raise OcdError(f"{path} is damaged ({problem}). Restore it, or build into a new folder.") from None


def read_rows(path: Path) -> list[Row]:
    """Parse a split's `metadata.jsonl`."""
    rows = []
    for number, line in enumerate(read_text(path, limit_mb=MAX_METADATA_MB).split("\n"), 1):
        try:
            if line.strip():
                rows.append(Row.model_validate_json(line))
        except ValidationError as error:
            raise OcdError(
                f"{path}, line {number}, is damaged ({first_problem(error)}). "
                "Delete the file and run the build again to restore it."
            ) from None
    return rows


def _load(path: Path, mode: str) -> Image.Image:
    try:
        with Image.open(path) as image:
            return image.convert(mode)
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise OcdError(f"Cannot read {path} ({error}). Run 'ocdgen verify' on the dataset.") from None
