"""Extracting image embeddings once, into a file that is also their cache."""

import hashlib
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from ocd_benchmarks.devices import own_torch_state, pick_device
from ocd_benchmarks.plain_values import whole
from ocd_benchmarks.runs.pictures import open_image
from ocd_benchmarks.similarity.backbones import ImageEncoder, load_backbone
from ocd_benchmarks.similarity.embeddings import Embeddings, load_embeddings
from ocd_benchmarks.similarity.images import list_images
from ocd_benchmarks.similarity.names import list_names
from ocd_benchmarks.similarity.settings import BACKBONES
from ocdgen.errors import OcdError, pick
from ocdgen.files import PARTIAL_SUFFIX, locked
from ocdgen.terminal import progress

SAVE_INTERVAL_S = 30.0
DIGEST_LENGTH = 32


def embed_images(
    images: str | os.PathLike[str],
    backbone: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    batch_size: int = 16,
    device: str = "auto",
    overwrite: bool = False,
    show_progress: bool = True,
) -> Embeddings:
    """Embed every image below the folder `images`, named by its path there, and write the `.npz` file `out`.

    `backbone` is `dinov2-b`, `siglip-b`, `vit-b`, a hub name such as `facebook/dinov2-small`, or a folder.
    Only new and changed images are computed, so calling again resumes; changed weights compute all anew. A file
    from another backbone, or with names that `images` lacks, is replaced only with `overwrite`.
    """
    out, model = Path(out), resolve_backbone(os.fspath(backbone))
    batch_size, target = whole("--batch-size", batch_size), pick_device(device, only_cuda=True)
    if out.suffix.lower() != ".npz" or out.is_dir():
        raise OcdError(f"{out} is not the name of an .npz file. Give --out a name such as embeddings.npz.")
    if batch_size < 1:
        raise OcdError(f"--batch-size is {batch_size}. Give a number above 0.")
    files = list_images(Path(images))
    with _work_folder(out) as work, own_torch_state(target):
        stored = None if overwrite else _earlier_output(out, model, files)
        encoder = load_backbone(model, target)
        known: dict[str, np.ndarray] = {}
        if stored and stored.fingerprint == encoder.fingerprint:
            known |= zip(stored.digests or (), stored.vectors, strict=True)
        partial = work / f"{encoder.fingerprint[:DIGEST_LENGTH]}.npz"
        with suppress(OcdError):  # Missing or damaged: its vectors are computed again.
            saved = load_embeddings(partial)
            known |= zip(saved.names, saved.vectors, strict=True)
        digests = [_digest(path) for path in files.values()]
        wanted = {digest: path for digest, path in zip(digests, files.values(), strict=True) if digest not in known}
        if wanted:
            with progress("Embedding images", len(wanted), show=show_progress) as advance:
                for batch in _saving(_encode(wanted, encoder, batch_size), known, partial):
                    advance(len(batch))
        result = Embeddings(
            out, list(files), np.stack([known[digest] for digest in digests]), model, digests, encoder.fingerprint
        )
        result.save()
        for unfinished in work.glob("*.npz"):
            unfinished.unlink()
    return result


def resolve_backbone(name: str) -> str:
    """The hub name or absolute folder that `name` stands for."""
    if Path(name, "config.json").is_file():
        return str(Path(name).resolve())
    if Path(name).is_absolute() or name.startswith("."):
        raise OcdError(f"There is no model at {name}. Give a folder that holds config.json and its weights.")
    if "/" in name:
        return name
    try:
        return BACKBONES[pick("backbone", name, BACKBONES)]
    except OcdError as error:
        raise OcdError(f"{error} Or give a hub name such as facebook/dinov2-small, or a folder.") from None


@contextmanager
def _work_folder(out: Path) -> Iterator[Path]:
    """A locked, hidden folder beside `out`, which stays only while it holds unfinished work."""
    work = out.with_name(f".{out.name}{PARTIAL_SUFFIX}")
    unused = False
    try:
        with locked(work):
            try:
                yield work
            finally:
                unused = not any(work.glob("*.npz"))
    finally:
        if unused:
            shutil.rmtree(work, ignore_errors=True)


def _earlier_output(out: Path, model: str, files: dict[str, Path]) -> Embeddings | None:
    """What `out` already holds. Stops if writing it would lose any of that."""
    if not out.exists():
        return None
    remedy = "Choose another --out, or pass --overwrite."
    try:
        stored = load_embeddings(out)
    except OcdError:
        raise OcdError(f"{out} exists and is not a usable embeddings file. {remedy}") from None
    if stored.digests is None or stored.backbone != model:
        raise OcdError(f"{out} holds embeddings from {stored.backbone or 'elsewhere'}, not {model}. {remedy}")
    if lost := [name for name in stored.names if name not in files]:
        raise OcdError(f"{out} holds {list_names(lost)}, which the folder does not. {remedy}")
    return stored


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:DIGEST_LENGTH]


def _encode(wanted: dict[str, Path], encoder: ImageEncoder, batch_size: int) -> Iterator[dict[str, np.ndarray]]:
    """Vectors by digest, a batch at a time."""
    digests = list(wanted)
    for start in range(0, len(digests), batch_size):
        batch = digests[start : start + batch_size]
        vectors = encoder.encode([encoder.prepare(open_image(wanted[digest])) for digest in batch])
        for digest, vector in zip(batch, vectors, strict=True):
            if not np.isfinite(vector).all() or not vector.any():
                raise OcdError(f"The backbone gives a NaN or zero vector for {wanted[digest]}. Remove that image.")
        yield dict(zip(batch, vectors, strict=True))


def _saving(
    batches: Iterator[dict[str, np.ndarray]], known: dict[str, np.ndarray], partial: Path
) -> Iterator[dict[str, np.ndarray]]:
    """Add `batches` to `known`, saving it to `partial` now and then, and when anything goes wrong."""

    def save() -> None:
        if known:
            Embeddings(partial, list(known), np.stack(list(known.values()))).save()

    saved = time.monotonic()
    try:
        for batch in batches:
            known.update(batch)
            yield batch
            if time.monotonic() - saved >= SAVE_INTERVAL_S:
                save()
                saved = time.monotonic()
    except (OcdError, KeyboardInterrupt):
        save()
        raise
