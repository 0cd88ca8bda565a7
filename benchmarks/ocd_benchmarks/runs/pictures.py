"""Opening an image as a viewer shows it, and telling whether a box lies in it."""

import io
import math
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps

from ocd_benchmarks.runs.targets import Box
from ocdgen.errors import OcdError

BOX_SLACK_PX = 1.5
"""Annotations are rounded, so a box may pass the image's edge by this much."""
MAX_IMAGE_MB = 200
MAX_MEGAPIXELS = 150
WHITE_LEVELS = (1, 255, 65535)
"""What white can be in a file of 32-bit pixels, which does not say."""
HIGHLIGHT_HEADROOM = 2
"""A floating-point picture may be this many times brighter than its white, and its brightest 1% more still."""
QUARTER_TURNS = (5, 6, 7, 8)
"""The EXIF orientations that swap width and height."""
_UNREADABLE = (OSError, SyntaxError, ValueError, Image.DecompressionBombError)


def open_image(path: Path) -> Image.Image:
    """Upright by its EXIF tag, in 8-bit sRGB, and on white where it is transparent."""
    return decode_image(read_image_file(path), path)


def read_image_file(path: Path) -> bytes:
    if not path.is_file():
        raise OcdError(f"There is no image at {path}. Check the path, or name the images' folder with --images.")
    if path.stat().st_size > MAX_IMAGE_MB * 1e6:
        raise OcdError(f"{path} is larger than the limit of {MAX_IMAGE_MB} MB. Scale the image down.")
    return path.read_bytes()


def decode_image(content: bytes, path: Path) -> Image.Image:
    """`open_image` for a file that has been read."""
    too_large = OcdError(f"{path} has more than the limit of {MAX_MEGAPIXELS} megapixels. Scale the image down.")
    try:
        with Image.open(io.BytesIO(content)) as file:
            if file.width * file.height > MAX_MEGAPIXELS * 1e6:
                raise too_large
            image = ImageOps.exif_transpose(file)
        if image.mode == "F" or image.mode.startswith("I"):
            image = _to_eight_bits(image, path)
        if not image.has_transparency_data:
            return _to_srgb(image)
        coloured = image.convert("RGBA")
        return Image.composite(_to_srgb(coloured), Image.new("RGB", image.size, "white"), coloured)
    except Image.DecompressionBombError:
        raise too_large from None
    except _UNREADABLE:
        raise OcdError(f"{path} is corrupt or not an image. Restore it, or save it as PNG or JPEG.") from None


def upright_size(path: Path) -> tuple[int, int] | None:
    """`open_image(path).size` from the file's header; None if it cannot be read."""
    with suppress(*_UNREADABLE), Image.open(path) as image:
        return image.size[::-1] if orientation(path) in QUARTER_TURNS and image.format != "TIFF" else image.size
    return None


def orientation(path: Path) -> int:
    """The EXIF orientation, which is 1 for an image that is stored upright or cannot be read."""
    with suppress(*_UNREADABLE), Image.open(path) as image:
        return image.getexif().get(ExifTags.Base.Orientation) or 1
    return 1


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


def _to_eight_bits(image: Image.Image, path: Path) -> Image.Image:
    levels = np.nan_to_num(np.asarray(image, dtype=np.float32))
    darkest, brightest = np.percentile(levels, [1, 99])
    headroom = HIGHLIGHT_HEADROOM if image.mode == "F" else 1
    whites = WHITE_LEVELS[-1:] if image.mode.startswith("I;16") else WHITE_LEVELS
    white = next((level for level in whites if brightest <= headroom * level), None)
    if white is None or darkest < -white / 255:
        raise OcdError(
            f"{path} has pixels from {darkest:g} to {brightest:g}, so its black and white are unknown. "
            "Save it with 8 or 16 bits."
        )
    return Image.fromarray(np.rint(levels.clip(0, white) * (255 / white)).astype(np.uint8))


def _to_srgb(image: Image.Image) -> Image.Image:
    """A colour profile that is damaged, or does not suit the image, is passed over, as viewers do."""
    if embedded := image.info.get("icc_profile"):
        with suppress(OSError, ImageCms.PyCMSError):
            profile = ImageCms.ImageCmsProfile(io.BytesIO(embedded))
            if "sRGB" not in ImageCms.getProfileDescription(profile):
                source = image if image.mode in ("L", "CMYK") else image.convert("RGB")
                image = (
                    ImageCms.profileToProfile(source, profile, ImageCms.createProfile("sRGB"), outputMode="RGB")
                    or image
                )
    shown = image.convert("RGB")
    shown.info.clear()
    return shown
