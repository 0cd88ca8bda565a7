"""Write a dataset so that a kill at any moment loses only the work in hand.

A job's files are written first and its ledger line last; the indexes are rebuilt from the ledger.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from ocdgen import __version__
from ocdgen.dataset import coco
from ocdgen.dataset.balance import balance_page
from ocdgen.dataset.format import ANNOTATIONS, BALANCE, GALLERY, LEDGER, MANIFEST, ROWS, Manifest
from ocdgen.dataset.gallery import gallery_page
from ocdgen.dataset.ledger import Entry, append_to_ledger, in_order, read_ledger, write_ledger
from ocdgen.dataset.reader import read_manifest
from ocdgen.dataset.summary import summarise
from ocdgen.errors import OcdError
from ocdgen.files import PARTIAL_SUFFIX, locked, write_atomic


class Writer:
    """An open dataset folder. Get one from `writing`."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder, self.manifest = folder, manifest
        self.entries = read_ledger(folder)
        self._pending: set[str] = set()

    def has(self, entry_id: str) -> bool:
        """Whether a job is finished and its files are still there."""
        entry = self.entries.get(entry_id)
        return entry is not None and all(self._exists(name) for image in entry.images for name in image.files())

    def expect(self, entry_ids: set[str]) -> None:
        """Mark the dataset as incomplete until these jobs are stored."""
        self._pending = set(entry_ids)
        if entry_ids:
            if self.manifest.versions.get("ocdgen") != __version__:
                versions = self.manifest.versions | {"ocdgen-resumed": __version__}
                self.manifest = self.manifest.model_copy(update={"versions": versions})
            self._write_manifest(self.manifest.model_copy(update={"complete": False, "pending": len(entry_ids)}))
            write_ledger(self.folder, self.entries.values())

    def store(self, entry: Entry, files: Mapping[str, bytes]) -> None:
        """Add a job. If it was stored before, only the files that have gone missing are written."""
        known = self.entries.get(entry.id) == entry
        for name, content in files.items():
            if not (known and self._exists(name)):
                write_atomic(self.folder / name, content)
        append_to_ledger(self.folder, entry)
        self.entries[entry.id] = entry
        self._pending.discard(entry.id)

    def publish(self) -> None:
        """Write the rows, annotations, gallery and manifest for all that is stored."""
        entries = in_order(self.entries.values())
        summary = summarise(entries)
        state = {"pending": len(self._pending), "complete": not self._pending and not summary["shortfall"]}
        self.manifest = self.manifest.model_copy(update=summary | state)
        images = [image for entry in entries for image in entry.images]
        write_ledger(self.folder, entries)
        for split in self.manifest.counts:
            own = [image for image in images if image.row.split == split]
            write_atomic(self.folder / split / ROWS, "".join(image.row.model_dump_json() + "\n" for image in own))
            annotations = coco.annotations(own, sorted(self.manifest.names), self.manifest.backend.name)
            write_atomic(self.folder / split / ANNOTATIONS, json.dumps(annotations))
        for name, page in ((GALLERY, gallery_page), (BALANCE, balance_page)):
            write_atomic(self.folder / name, page(self.manifest, [image.row for image in images]))
        self._write_manifest(self.manifest)

    def _exists(self, name: str) -> bool:
        path = self.folder / name
        return path.is_file() and path.stat().st_size > 0

    def _write_manifest(self, manifest: Manifest) -> None:
        write_atomic(self.folder / MANIFEST, manifest.model_dump_json(indent=2) + "\n")


@contextmanager
def writing(folder: Path, manifest: Manifest) -> Iterator[Writer]:
    """Hold `folder` for a new dataset, or for the one there if it is the same, and publish on the way out."""
    check_folder(folder, manifest)
    with locked(folder):
        if earlier := check_folder(folder, manifest):
            update = {"names": earlier.names | manifest.names, "config": manifest.config}
            manifest = earlier.model_copy(update=update)
        else:
            (folder / LEDGER).unlink(missing_ok=True)
        for leftover in folder.rglob(f".*{PARTIAL_SUFFIX}"):
            leftover.unlink()
        writer = Writer(folder, manifest)
        try:
            yield writer
        except BaseException:
            with suppress(OSError):  # On a full disk, the first error is the one to report.
                if writer.entries:
                    writer.publish()
            raise
        writer.publish()


def check_folder(folder: Path, manifest: Manifest) -> Manifest | None:
    """The manifest already in `folder`, if any. Refuses a folder that holds anything else."""
    if not (folder / MANIFEST).exists():
        if folder.is_dir() and any(not path.name.startswith(".") for path in folder.iterdir()):
            raise OcdError(f"{folder} holds files that are not a dataset. Choose a new or empty folder with --out.")
        return None
    earlier = read_manifest(folder)
    if earlier.samples != manifest.samples:
        content = "samples from 'ocdgen render'" if earlier.samples else "a dataset from 'ocdgen build-dataset'"
        raise OcdError(f"{folder} holds {content}. Choose another folder with --out.")
    if not any(folder.glob("*/images/*.png")):
        return None  # Nothing was made, so there is nothing to protect.
    keys = ["backend"] if manifest.samples else [key for key in manifest.config if key in earlier.config]
    for key in keys:
        if (there := earlier.config[key]) != (here := manifest.config[key]):
            key, there, here = _first_difference(key, there, here)
            raise OcdError(
                f"{folder} was made with {key} = {_brief(there)}, not {_brief(here)}. "
                "Repeat its settings to resume it, or choose another folder with --out."
            )
    if len({made.backend.details.get("assets") for made in (earlier, manifest)} - {None}) > 1:
        raise OcdError(
            f"{folder} was made with other models of its asset pack. "
            "Install the libraries that it had, or choose another folder with --out."
        )
    if earlier.backend.simulator != manifest.backend.simulator:
        raise OcdError(
            f"{folder} was made with the simulator '{earlier.backend.simulator}', not '{manifest.backend.simulator}'. "
            "Use that one, or choose another folder with --out."
        )
    release = earlier.versions.get("ocdgen", "")
    if _series(release) != _series(manifest.versions["ocdgen"]) and not manifest.samples:
        raise OcdError(
            f"{folder} was made by ocdgen {release}, whose pictures may differ from this release's. "
            "Resume it with that release, or choose another folder with --out."
        )
    return earlier


def _series(release: str) -> list[str]:
    """Releases that differ only in their last number draw a scene alike."""
    return release.split(".")[:2]


def _first_difference(key: str, there: object, here: object) -> tuple[str, object, object]:
    """Within nested tables, such as an own class and its meshes, the innermost setting that differs."""
    if isinstance(there, list) and isinstance(here, list) and all(isinstance(item, dict) for item in there + here):
        there, here = ({item.get("file", index): item for index, item in enumerate(items)} for items in (there, here))
    if isinstance(there, dict) and isinstance(here, dict):
        for inner in there | here:
            if there.get(inner) != here.get(inner):
                return _first_difference(f"{key}.{inner}", there.get(inner), here.get(inner))
    return key, there, here


def _brief(value: object) -> str:
    text = json.dumps(value)
    return text if len(text) <= 60 else f"{text[:57]}..."
