"""Write a dataset so that a kill at any moment loses only the work in hand.

A job's files are written first and its ledger line last; the indexes are rebuilt from the ledger.
"""

import glob
import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from ocdgen.dataset import coco
from ocdgen.dataset.balance import balance_page
from ocdgen.dataset.format import ANNOTATIONS, BALANCE, GALLERY, LEDGER, MANIFEST, ROWS, Manifest
from ocdgen.dataset.gallery import gallery_page
from ocdgen.dataset.ledger import Entry, append_to_ledger, in_order, read_ledger, write_ledger
from ocdgen.dataset.resuming import manifest_to_go_on_with
from ocdgen.dataset.summary import summarise
from ocdgen.files import PARTIAL_SUFFIX, locked, write_atomic
from ocdgen.records import SPLITS


class Writer:
    """A dataset folder that is locked for writing."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder, self.manifest = folder, manifest
        self.entries = read_ledger(folder)
        self._pending: set[str] = set()
        self.has_begun = False
        """Whether anything has been stored. Until then, a failure leaves the folder as it is."""

    def has(self, entry_id: str) -> bool:
        """Whether an entry is stored, and its files are as they were written."""
        entry = self.entries.get(entry_id)
        return entry is not None and all(self._is_intact(*file) for file in entry.files().items())

    def expect(self, entry_ids: set[str]) -> None:
        """Mark the dataset as incomplete until these entries are stored."""
        self._pending = set(entry_ids)
        if entry_ids:
            state = summarise(in_order(self.entries.values())) | {"complete": False, "pending": len(entry_ids)}
            self._write_manifest(self.manifest.model_copy(update=state))
            write_ledger(self.folder, self.entries.values())

    def store(self, entry: Entry, files: Mapping[str, bytes]) -> None:
        """Add an entry, or replace one. A file that is already right is left alone."""
        for name, checksum in entry.files().items():
            if not self._is_intact(name, checksum):
                write_atomic(self.folder / name, files[name])
        append_to_ledger(self.folder, entry)
        self.entries[entry.id] = entry
        self._pending.discard(entry.id)
        self.has_begun = True

    def publish(self) -> None:
        """Write the ledger, the indexes and the manifest for all that is stored."""
        entries = in_order(self.entries.values())
        summary = summarise(entries)
        state = {"pending": len(self._pending), "complete": not self._pending and not summary["shortfall"]}
        self.manifest = self.manifest.model_copy(update=summary | state)
        write_ledger(self.folder, entries)
        for name, content in self.indexes():
            write_atomic(self.folder / name, content)
        self._write_manifest(self.manifest)
        for entry in entries:
            if entry.rejected:
                self._delete_files_of(entry)

    def indexes(self) -> Iterator[tuple[str, str]]:
        """The rows, annotations and pages, each with its path within the dataset."""
        images = [image for entry in in_order(self.entries.values()) for image in entry.images]
        for split in SPLITS:
            own = [image for image in images if image.row.split == split]
            if own or (self.folder / split / ROWS).exists():
                yield f"{split}/{ROWS}", "".join(image.row.model_dump_json() + "\n" for image in own)
                yield f"{split}/{ANNOTATIONS}", json.dumps(coco.annotations(own, self.manifest))
        for name, page in ((GALLERY, gallery_page), (BALANCE, balance_page)):
            yield name, page(self.manifest, [image.row for image in images])

    def _is_intact(self, name: str, checksum: str) -> bool:
        path = self.folder / name
        return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == checksum

    def _delete_files_of(self, entry: Entry) -> None:
        for ending in (".png", "-*.png"):
            for path in self.folder.glob(f"{entry.split}/*/{glob.escape(entry.id)}{ending}"):
                path.unlink()

    def _write_manifest(self, manifest: Manifest) -> None:
        write_atomic(self.folder / MANIFEST, manifest.model_dump_json(indent=2) + "\n")


@contextmanager
def writing(folder: Path, wanted: Manifest) -> Iterator[Writer]:
    """Hold `folder` for a new dataset, or for the one there if this can go on with it, and publish on the way out."""
    manifest_to_go_on_with(folder, wanted)  # Before locking too, so that a refusal leaves no lock file behind.
    with locked(folder):
        manifest = manifest_to_go_on_with(folder, wanted)
        if manifest is None:
            (folder / LEDGER).unlink(missing_ok=True)
        for leftover in folder.rglob(f".*{PARTIAL_SUFFIX}"):
            leftover.unlink()
        writer = Writer(folder, manifest or wanted)
        try:
            yield writer
        except BaseException:
            with suppress(OSError):  # On a full disk, the first error is the one to report.
                if writer.has_begun:
                    writer.publish()
            raise
        writer.publish()
