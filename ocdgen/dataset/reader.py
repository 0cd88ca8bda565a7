"""Open a dataset and walk through its images and matched sets."""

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

from ocdgen.config import Config, control_names
from ocdgen.dataset.format import FORMAT_VERSION, MANIFEST, ROWS, Manifest
from ocdgen.dataset.ledger import read_ledger
from ocdgen.errors import OcdError, first_problem, pick, unknown_name
from ocdgen.files import read_text, read_versioned
from ocdgen.records import CONDITIONS, SPLITS, Row

if TYPE_CHECKING:
    import pandas as pd

    from ocdgen.dataset.scenes import StoredScene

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

    def scene(self, config: Config | str | Path | None = None) -> "StoredScene":
        """What the picture shows, to draw again. A dataset of your own meshes needs the `config` that names them."""
        from ocdgen.dataset.scenes import StoredScene

        manifest = read_manifest(self.folder.parent)
        settings = manifest.config
        if manifest.samples:
            entries = read_ledger(self.folder.parent).values()
            by_id = {image.row.id: entry.config for entry in entries for image in entry.images}
            settings = by_id.get(self.row.id) or settings
        return StoredScene.of(self.row, settings, manifest.backend, config)


@dataclass(frozen=True)
class MatchedSet:
    """One object from one viewpoint, in every condition."""

    id: str
    items: tuple[Item, ...]

    def __iter__(self) -> Iterator[Item]:
        return iter(self.items)

    def in_condition(self, condition: str) -> tuple[Item, ...]:
        """The set's images in a condition: one, or one for each size factor or lift."""
        name = pick("condition", condition, {*CONDITIONS, *control_names(), *(item.row.condition for item in self)})
        return tuple(item for item in self.items if item.row.condition == name)


@dataclass(frozen=True)
class Dataset:
    """A dataset folder. Iterating gives every `Item`."""

    folder: Path
    manifest: Manifest
    requests_per_image: float | None = field(default=None, compare=False)
    """To a simulator, in the call to `build_dataset` that returned this. It is not stored."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "folder", self.folder.absolute())  # It stays open after `os.chdir`.

    @property
    def splits(self) -> tuple[str, ...]:
        return tuple(split for split in SPLITS if split in self.manifest.counts)

    def __iter__(self) -> Iterator[Item]:
        return self.images()

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, image_id: str) -> Item:
        if image_id not in self._by_id:
            raise unknown_name("image", str(image_id), self._by_id)
        return self._by_id[image_id]

    def __contains__(self, item: object) -> bool:
        return item in self._by_id if isinstance(item, str) else item in self._items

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
    def _by_id(self) -> dict[str, Item]:
        return {item.row.id: item for item in self._items}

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
    if folder.is_file():
        raise OcdError(f"{folder} is a file. Give the dataset's folder; unpack it first if this is an archive.")
    if not path.is_file():
        raise OcdError(f"{folder} holds no dataset (no {MANIFEST}). Make one with 'ocdgen build-dataset'.")
    remedy = "Restore it, or build into a new folder."
    return read_versioned(path, Manifest, "format_version", FORMAT_VERSION, limit_mb=MAX_METADATA_MB, remedy=remedy)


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
