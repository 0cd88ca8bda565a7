"""Opening images, and checking every image and box before any work starts."""

import hashlib
import io
import math
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from PIL import Image

from ocd_benchmarks.runs.targets import Box, Target, TargetSet
from ocdgen.errors import OcdError
from ocdgen.terminal import progress

BOX_SLACK_PX = 1.5
"""Annotations are rounded, so a box may pass the image's edge by this much."""
MAX_IMAGE_MB = 200
CHECK_THREADS = 4
_CHECKED_SIZES: dict[str, tuple[int, int]] = {}
"""By hash, so that runs in one process, such as the ablations, decode an image for one check only."""


def open_image(path: Path) -> Image.Image:
    """The RGB pixels as stored. An EXIF orientation is not applied, as in COCO's own tools."""
    return _decode(_read(path), path)


def box_problem(box: Box, size: tuple[int, int]) -> str | None:
    """What is wrong with a box in an image of this width and height, if anything."""
    x, y, width, height = box
    shown = f"[{x:g}, {y:g}, {width:g}, {height:g}]"
    if not all(map(math.isfinite, box)) or width <= 0 or height <= 0:
        return f"the box {shown} is empty"
    overhang = max(-x, -y, x + width - size[0], y + height - size[1])
    if overhang > BOX_SLACK_PX or x >= size[0] or y >= size[1] or x + width <= 0 or y + height <= 0:
        return f"the box {shown} (x, y, width, height) reaches outside the {size[0]}x{size[1]} image"
    return None


def check_pictures(data: TargetSet, label: str, *, skip_invalid: bool = False, show_progress: bool = True) -> TargetSet:
    """Decode every image and check every box. The targets come back with their images' sizes and hashes."""
    by_path = defaultdict(list)
    for target in data.targets:
        by_path[target.path].append(target)
    checked: dict[str, Target] = {}
    pool = ThreadPoolExecutor(CHECK_THREADS)
    try:
        with progress(f"Checking {label} images", len(by_path), show=show_progress) as advance:
            for results in pool.map(_check_image, by_path.values()):
                for result in results:
                    if isinstance(result, Target):
                        checked[result.id] = result
                    elif not skip_invalid:
                        raise OcdError(f"{result} Or add --skip-invalid to leave such targets out.")
                advance(1)
    finally:
        pool.shutdown(cancel_futures=True)
    if not checked:
        raise OcdError(f"No image of {data.source} can be used. Run without --skip-invalid to see why.")
    kept = (checked[target.id] for target in data.targets if target.id in checked)
    return data.keeping(kept, f"{{}} targets of {data.source.name} were left out for a bad image or box.")


def _check_image(targets: list[Target]) -> list[Target | str]:
    """For each target of one image: itself with the image's hash, or what is wrong with it."""
    path = targets[0].path
    try:
        content = _read(path)
        digest = hashlib.sha256(content).hexdigest()
        size = _CHECKED_SIZES[digest] = _CHECKED_SIZES.get(digest) or _decode(content, path).size
    except OcdError as error:
        return [str(error)]
    results: list[Target | str] = []
    for target in targets:
        problem = box_problem(target.box, size)
        if target.image_size not in (None, size):
            problem = "the image is {}x{}, not {}x{} as annotated".format(*size, *target.image_size or ())
        message = f"Target {target.id} in {path}: {problem}. Correct the annotation."
        results.append(message if problem else replace(target, image_hash=digest, image_size=size))
    return results


def _read(path: Path) -> bytes:
    if not path.is_file():
        raise OcdError(f"There is no image at {path}. Check the path, or name the images' folder with --images.")
    if path.stat().st_size > MAX_IMAGE_MB * 1e6:
        raise OcdError(f"{path} is larger than the limit of {MAX_IMAGE_MB} MB. Scale the image down.")
    return path.read_bytes()


def _decode(content: bytes, path: Path) -> Image.Image:
    try:
        with Image.open(io.BytesIO(content)) as image:
            if image.mode.startswith("I;16"):
                return image.point(lambda value: value / 257).convert("RGB")
            return image.convert("RGB")
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        raise OcdError(f"{path} is corrupt, too large or not an image. Restore or replace it.") from None
