"""Checking every image and box before any work starts."""

import hashlib
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from ocd_benchmarks.runs.pictures import QUARTER_TURNS, box_problem, decode_image, orientation, read_image_file
from ocd_benchmarks.runs.targets import TargetBox, TargetSet
from ocdgen.errors import OcdError
from ocdgen.terminal import progress

PIXEL_HASH_LENGTH = 16
CHECK_THREADS = 4
_DECODED: dict[str, tuple[tuple[int, int], str]] = {}
"""Size and pixel hash by the file's hash, so that runs in one process decode an image for one check only."""


def check_pictures(data: TargetSet, label: str, *, skip_invalid: bool = False, show_progress: bool = True) -> TargetSet:
    """Decode every image and check every box. The targets come back with their images' sizes and hashes."""
    by_path = defaultdict(list)
    for target in data.targets:
        by_path[target.path].append(target)
    checked: dict[str, TargetBox] = {}
    pool = ThreadPoolExecutor(CHECK_THREADS)
    try:
        with progress(f"Checking {label} images", len(by_path), show=show_progress) as advance:
            for results in pool.map(_check_image, by_path.values()):
                for result in results:
                    if isinstance(result, TargetBox):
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


def _check_image(targets: list[TargetBox]) -> list[TargetBox | str]:
    """For each target of one image: itself with the image's hash, or what is wrong with it."""
    path = targets[0].path
    try:
        content = read_image_file(path)
        digest = hashlib.sha256(content).hexdigest()
        if digest not in _DECODED:
            image = decode_image(content, path)
            pixels = hashlib.sha256(f"{image.size}".encode() + image.tobytes())
            _DECODED[digest] = image.size, pixels.hexdigest()[:PIXEL_HASH_LENGTH]
        size, pixel_hash = _DECODED[digest]
    except OcdError as error:
        return [str(error)]
    results: list[TargetBox | str] = []
    for target in targets:
        where = f"Target {target.id} in {path}"
        if target.image_size and target.image_size != size:
            results.append(f"{where}: {_size_problem(path, size, target.image_size)}")
        elif problem := box_problem(target.box, size):
            results.append(f"{where}: {problem}. Correct the annotation.")
        else:
            results.append(replace(target, image_hash=digest, pixel_hash=pixel_hash, image_size=size))
    return results


def _size_problem(path: Path, size: tuple[int, int], annotated: tuple[int, int]) -> str:
    problem = "the image is {}x{}, not {}x{} as annotated".format(*size, *annotated)
    if annotated != size[::-1] or orientation(path) not in QUARTER_TURNS:
        return f"{problem}. Correct the annotation."
    return (
        f"{problem}, since its EXIF tag gives it a rotation. If the boxes were drawn on the upright picture, swap "
        "the annotated width and height; if on the stored pixels, remove the tag."
    )
