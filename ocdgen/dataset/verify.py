"""Recheck a dataset from its files."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np

from ocdgen import terminal
from ocdgen.config import COUNT_KEYS, stored_config
from ocdgen.dataset import coco
from ocdgen.dataset.format import ANNOTATIONS, GALLERY, LEDGER, MANIFEST, ROWS, Manifest
from ocdgen.dataset.ledger import Entry, StoredImage, in_order, read_ledger
from ocdgen.dataset.reader import read_manifest, read_rows
from ocdgen.dataset.rules import file_faults, pair_faults, set_faults
from ocdgen.dataset.summary import summarise
from ocdgen.errors import OcdError
from ocdgen.files import is_litter
from ocdgen.planning.evidence import Evidence
from ocdgen.records import SPLITS, first_in_place_of

THREADS = 4


@dataclass(frozen=True)
class Problem:
    item: str
    """A path within the dataset, or the id of an image or set."""
    fault: str

    def __str__(self) -> str:
        return f"{self.item}: {self.fault}"


def verify(folder: str | Path, *, progress: bool = False) -> list[Problem]:
    """Every missing, changed or inconsistent item of a dataset; none if it is sound."""
    folder = Path(folder)
    manifest, entries = read_manifest(folder), in_order(read_ledger(folder).values())
    if not entries:
        return [Problem(LEDGER, "missing or empty; restore it from a copy, or build into a new folder")]
    problems = list(_manifest_problems(folder, manifest, entries))
    for split in SPLITS:
        images = [image for entry in entries for image in entry.images if entry.split == split]
        problems += _index_problems(folder, manifest, split, images)

    if not manifest.samples and not manifest.pending:
        problems += (Problem(*fault) for fault in pair_faults([image.row for e in entries for image in e.images]))

    made = [entry for entry in entries if entry.images]
    sets = [list(group) for _, group in groupby(made, key=lambda entry: entry.images[0].row.set_id)]
    pool = ThreadPoolExecutor(THREADS)
    try:
        with terminal.progress("Checked", len(sets), show=progress) as advance:
            for found in pool.map(lambda group: list(_set_problems(folder, manifest, group)), sets):
                problems += found
                advance(1)
    finally:
        pool.shutdown(cancel_futures=True)
    return problems


def _manifest_problems(folder: Path, manifest: Manifest, entries: Sequence[Entry]) -> Iterator[Problem]:
    if manifest.pending or not (manifest.complete or manifest.shortfall):
        yield Problem(MANIFEST, "the build is unfinished; run it again to resume")
    summary = summarise(entries)
    for entry_id, reason in summary["shortfall"].items():
        yield Problem(entry_id, f"could not be made: {reason}")
    for field, value in summary.items():
        if getattr(manifest, field) != value:
            yield Problem(MANIFEST, f"'{field}' disagrees with the images")
    if not manifest.samples and not manifest.pending:
        yield from _count_problems(manifest, entries)
    if not (folder / GALLERY).is_file():
        yield Problem(GALLERY, "missing")


def _count_problems(manifest: Manifest, entries: Sequence[Entry]) -> Iterator[Problem]:
    """A rejected set and its replacement count as one. The swap design needs more sets of some classes."""
    config = stored_config(manifest.config)
    places = {(entry.split, entry.class_name, first_in_place_of(entry.id)) for entry in entries}
    made = Counter(place[:2] for place in places)
    for split, key in COUNT_KEYS.items():
        for name in manifest.names:
            asked = 0 if name in manifest.left_out.get(split, ()) else config.counts.get(split, 0)
            if made[split, name] < asked or (made[split, name] > asked and (split, config.design) != ("test", "swap")):
                yield Problem(MANIFEST, f"{key} is {asked}, but {split} has {made[split, name]} of {name}")


def _index_problems(folder: Path, manifest: Manifest, split: str, images: Sequence[StoredImage]) -> Iterator[Problem]:
    """Compare a split's rows, annotations and list of files with the ledger."""
    listed = {name for image in images for name in image.files()}
    for path in sorted((folder / split).glob("*/*")):
        if (name := path.relative_to(folder).as_posix()) not in listed and not is_litter(path):
            yield Problem(name, "belongs to no row")
    if not images:
        return
    yield from _row_problems(folder / split / ROWS, f"{split}/{ROWS}", images)
    name = f"{split}/{ANNOTATIONS}"
    try:
        found = json.loads((folder / name).read_bytes())
    except (OSError, ValueError, RecursionError):
        yield Problem(name, "missing or not JSON")
        return
    expected = coco.annotations(images, manifest)
    if found != expected:
        yield Problem(name, "disagrees with the rows")
        for key in ("images", "annotations"):
            if isinstance(found, dict) and isinstance(found.get(key), list) and len(found[key]) == len(expected[key]):
                for here, there in zip(found[key], expected[key], strict=True):
                    if here != there:
                        yield Problem(images[there["id"] - 1].row.id, f"its entry under '{key}' in {name} has changed")


def _row_problems(path: Path, name: str, images: Sequence[StoredImage]) -> Iterator[Problem]:
    try:
        rows = read_rows(path)
    except OcdError as error:
        yield Problem(name, str(error) if path.exists() else "missing")
        return
    found, expected = {row.id: row for row in rows}, {image.row.id: image.row for image in images}
    for row_id, count in Counter(row.id for row in rows).items():
        if count > 1 or row_id not in expected:
            yield Problem(row_id, f"is {'repeated' if count > 1 else 'an unknown row'} in {name}")
    for row_id, row in expected.items():
        if row_id not in found:
            yield Problem(row_id, f"is missing from {name}")
        elif changed := [field for field, value in row if getattr(found[row_id], field, None) != value]:
            yield Problem(row_id, f"{', '.join(changed)} changed in {name}")
    if found.keys() == expected.keys() and list(found) != list(expected):
        yield Problem(name, "its rows are out of order")


def _set_problems(folder: Path, manifest: Manifest, entries: Sequence[Entry]) -> Iterator[Problem]:
    decoded, whole = [], True
    for entry in entries:
        for stored in entry.images:
            arrays = []
            for name, checksum in stored.files().items():
                content = (folder / name).read_bytes() if (folder / name).is_file() else b""
                if hashlib.sha256(content).hexdigest() == checksum:
                    arrays.append(cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED))
                else:
                    yield Problem(name, "changed since it was written" if content else "missing or empty")
            if len(arrays) < len(stored.files()):
                whole = False
                continue
            config = stored_config(entry.config or manifest.config)
            image = Evidence(stored.row, arrays[0][..., ::-1], arrays[1] > 0, config, manifest.backend)
            faults = list(file_faults(image, arrays[1], stored.mask_rle))
            yield from (Problem(stored.row.id, fault) for fault in faults)
            if faults:
                whole = False
            else:
                decoded.append(image)
    yield from (Problem(*fault) for fault in set_faults(decoded, whole and not manifest.samples))
