"""Copies of a dataset in other tools' formats."""

import hashlib
import io
import json
import shutil
import tarfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ocdgen import terminal
from ocdgen.dataset.format import LEDGER, MANIFEST, ROWS
from ocdgen.dataset.gallery import templates
from ocdgen.dataset.ledger import read_ledger
from ocdgen.dataset.reader import Dataset, Item, open_dataset
from ocdgen.errors import OcdError, pick
from ocdgen.files import LOCK_NAME, PARTIAL_SUFFIX, claimed
from ocdgen.records import Row
from ocdgen.seeding import stream

SHARD_IMAGES = 500
STAGING = f".export{PARTIAL_SUFFIX}"
OPTIONAL_TEXT = ("home", "pair_id", "target_source")

Files = Iterator[tuple[str, bytes]]
"""Paths within the export, with their content."""
Read = Callable[[Item], dict[str, bytes]]
"""An item's files, by the row field that names each."""


def export(folder: str | Path, format: str, out: str | Path, *, progress: bool = False) -> Path:
    """Write a dataset as `yolo`, `webdataset` or `huggingface` into the empty folder `out`, whole or not at all."""
    layout = _LAYOUTS[pick("format", format, _LAYOUTS)]
    dataset, out = open_dataset(folder), Path(out).resolve()
    if out.is_relative_to(dataset.folder.resolve()):
        raise OcdError(f"{out} is inside the dataset. Choose a folder beside it with --out.")
    checksums = _checksums(dataset)
    with _staged(out) as staging, terminal.progress("Exported", len(dataset), show=progress) as advance:

        def read(item: Item) -> dict[str, bytes]:
            advance(1)
            return {field: _checked(item, name, checksums) for field, name in item.row.file_names().items()}

        if dataset.manifest.credits:
            (staging / "CREDITS.txt").write_text("\n".join(dataset.manifest.credits) + "\n", encoding="utf-8")
        for name, content in layout(dataset, read):
            (staging / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).write_bytes(content)
    return out


@contextmanager
def _staged(out: Path) -> Iterator[Path]:
    """A hidden folder whose content moves up into `out` on success.

    `out` itself is never replaced: it may be a mount point, or the folder that the user's shell is in.
    """
    staging, is_new, is_ours = out / STAGING, not out.exists(), False
    try:
        with claimed(out):
            is_ours = True
            shutil.rmtree(staging, ignore_errors=True)  # What a killed export left.
            staging.mkdir()
            try:
                yield staging
                for path in sorted(staging.iterdir(), key=Path.is_file):  # Readers start from the files.
                    path.rename(out / path.name)
            finally:
                shutil.rmtree(staging, ignore_errors=True)
    finally:
        if is_ours:
            with suppress(OSError):
                (out / LOCK_NAME).unlink(missing_ok=True)
                if is_new and not any(out.iterdir()):
                    out.rmdir()


def _checksums(dataset: Dataset) -> dict[str, str]:
    """Each file's, from the ledger. Refuses a dataset whose rows or classes are not those that were built."""
    stored = {image.row.id: image for entry in read_ledger(dataset.folder).values() for image in entry.images}
    if not stored:
        raise OcdError(f"{dataset.folder / LEDGER} is missing or empty, so nothing can be checked. Restore it.")
    remedy = f"'ocdgen verify {dataset.folder}' lists every change."
    checksums: dict[str, str] = {}
    for item in dataset:
        image = stored.pop(item.row.id, None)
        if image is None or image.row != item.row:
            raise OcdError(f"The row {item.row.id} in {item.folder / ROWS} was edited after the build. {remedy}")
        checksums |= image.files()
    if stored:
        raise OcdError(f"The row {next(iter(stored))} was taken out of {dataset.folder} after the build. {remedy}")
    if unlisted := {item.row.class_name for item in dataset} - set(dataset.manifest.names):
        raise OcdError(f"{dataset.folder / MANIFEST} no longer names the class {min(unlisted)}. Restore it.")
    return checksums


def _checked(item: Item, name: str, checksums: dict[str, str]) -> bytes:
    path = item.folder / name
    content = path.read_bytes() if path.is_file() else b""
    if hashlib.sha256(content).hexdigest() != checksums.get(f"{item.row.split}/{name}"):
        raise OcdError(f"{path} is missing or has changed. Run 'ocdgen verify' on the dataset.")
    return content


def _yolo(dataset: Dataset, read: Read) -> Files:
    """Only the target has a box. An image without its target is a background image."""
    classes = sorted(dataset.manifest.names)
    for item in dataset:
        row, (x, y, width, height) = item.row, item.row.bbox
        box = ((x + width / 2) / row.width, (y + height / 2) / row.height, width / row.width, height / row.height)
        label = f"{classes.index(row.class_name)} {' '.join(f'{share:.6f}' for share in box)}\n"
        yield f"images/{row.split}/{item.path.name}", read(item)["file_name"]
        yield f"labels/{row.split}/{item.path.stem}.txt", label.encode() if row.has_target else b""
    # Readers require `train` and `val`, so a split that is absent is null rather than another split in disguise.
    lines = [
        f"{split}: {f'images/{split}' if split in dataset.splits else 'null'}" for split in ("train", "val", "test")
    ]
    yield "data.yaml", "\n".join([*lines, f"names: {json.dumps(classes)}", ""]).encode()


def _webdataset(dataset: Dataset, read: Read) -> Files:
    classes = sorted(dataset.manifest.names)
    for split in dataset.splits:
        items = list(dataset.images(split))
        if split != "test":  # Readers shuffle only within a buffer. Test images stay in their sets.
            order = stream(dataset.manifest.config.get("seed", 0), split, "shards").permutation(len(items))
            items = [items[index] for index in order]
        for shard, start in enumerate(range(0, len(items), SHARD_IMAGES)):
            yield f"{split}-{shard:06d}.tar", _shard(items[start : start + SHARD_IMAGES], classes, read)
    yield "classes.txt", "\n".join([*classes, ""]).encode()


def _shard(items: Sequence[Item], classes: Sequence[str], read: Read) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for item in items:
            files = read(item)
            members = {"png": files.pop("file_name"), "mask.png": files.pop("mask_file_name")}
            members |= {f"{field.split('_')[0]}.npy": _as_array(png) for field, png in files.items()}
            members |= {"cls": b"%d" % classes.index(item.row.class_name), "json": _json(_fields(item.row))}
            for extension, content in members.items():
                member = tarfile.TarInfo(f"{item.row.id}.{extension}")
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def _as_array(png: bytes) -> bytes:
    """A map in NumPy's format, since WebDataset's image decoders cut a 16-bit PNG to 8 bits."""
    buffer = io.BytesIO()
    np.save(buffer, np.asarray(Image.open(io.BytesIO(png)), np.uint16))
    return buffer.getvalue()


def _huggingface(dataset: Dataset, read: Read) -> Files:
    for split in dataset.splits:
        for item in dataset.images(split):
            yield from ((f"{split}/{item.row.file_names()[field]}", png) for field, png in read(item).items())
        yield f"{split}/{ROWS}", b"".join(_json(_columns(item.row)) + b"\n" for item in dataset.images(split))
    yield "README.md", templates().get_template("card.md").render(manifest=dataset.manifest).encode()


def _columns(row: Row) -> dict[str, Any]:
    """The loader turns `X_file_name` into the column `X`, and wants each column to have one type in every split."""
    fields = _fields(row)
    if "instance_file_name" in fields:
        fields["instance_map_file_name"] = fields.pop("instance_file_name")
    return fields | {name: fields[name] or "" for name in OPTIONAL_TEXT if name in fields}


def _fields(row: Row) -> dict[str, Any]:
    return row.model_dump(mode="json") | {"has_target": row.has_target}


def _json(fields: dict[str, Any]) -> bytes:
    return json.dumps(fields, separators=(",", ":")).encode()


_LAYOUTS = {"yolo": _yolo, "webdataset": _webdataset, "huggingface": _huggingface}
