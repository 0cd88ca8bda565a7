"""Listing stimulus images."""

from pathlib import Path

from ocd_benchmarks.similarity.names import IMAGE_SUFFIXES
from ocdgen.dataset.format import MANIFEST, ROWS
from ocdgen.dataset.reader import open_dataset, read_rows
from ocdgen.errors import OcdError

MAX_IMAGES = 1_000_000


def list_images(folder: Path) -> dict[str, Path]:
    """The images below `folder`, by their paths within it. A generated dataset gives no masks or previews."""
    if not folder.is_dir():
        raise OcdError(f"There is no folder at {folder}. Give the folder that holds the images.")
    if (folder / MANIFEST).is_file() and any(folder.glob(f"*/{ROWS}")):
        paths = [folder / item.row.split / item.row.file_name for item in open_dataset(folder)]
    elif (folder / ROWS).is_file() and (folder.resolve().parent / MANIFEST).is_file():
        paths = [folder / row.file_name for row in read_rows(folder / ROWS)]
    else:
        paths = _images_below(folder, visited=set())
    if not paths:
        raise OcdError(f"{folder} holds no images. They must end in one of: {', '.join(IMAGE_SUFFIXES)}.")
    if len(paths) > MAX_IMAGES:
        raise OcdError(f"{folder} holds more than the limit of {MAX_IMAGES:,} images. Give a part of it.")
    return dict(sorted((path.relative_to(folder).as_posix(), path) for path in paths))


def _images_below(folder: Path, visited: set[Path]) -> list[Path]:
    """Follows links to folders, once each, and skips hidden files."""
    visited.add(folder.resolve())
    found = []
    for path in sorted(folder.glob("[!.]*")):
        if path.is_dir():
            found += [] if path.resolve() in visited else _images_below(path, visited)
        elif path.suffix[1:].lower() in IMAGE_SUFFIXES:
            found.append(path)
    return found
