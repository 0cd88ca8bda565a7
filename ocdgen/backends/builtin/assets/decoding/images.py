"""A file's textures as arrays, laid out so that all of them simply repeat."""

import io
import warnings
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import map_coordinates

from ocdgen.errors import OcdError
from ocdgen.own.mesh_files.looks import Channel, ImageFile, TextureMap
from ocdgen.own.mesh_files.patches import Patch
from ocdgen.own.mesh_files.source import MeshSource
from ocdgen.scene import Array

MAX_MEGAPIXELS = 170
_FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF", "TGA", "DDS")
_CHANNELS = ("red", "green", "blue", "alpha")
_BLOCKY_PX = 512
_OVERHANG, _MOST_TILES = 0.01, 2
"""How far uv may pass a texture's edge before its wrapping matters, and how far a clamped edge is drawn out."""

Rgba = NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class LaidTexture:
    """A repeating picture, and where a patch's corners lie on it."""

    pixels: Rgba
    uv_name: str
    transform: Array
    limits: Array
    """(2, 2): the lowest and highest uv."""

    def uv(self, patch: Patch) -> Array:
        """(m, 3, 2)"""
        return np.clip(patch.corners[self.uv_name] @ self.transform[:, :2].T + self.transform[:, 2], *self.limits)

    def texels(self, patch: Patch) -> Array:
        """(m, 3, 2) columns and rows, which are whole numbers at the centres of texels."""
        return (self.uv(patch) * (1, -1) + (0, 1)) * self.pixels.shape[1::-1] - 0.5

    def channel(self, channel: Channel) -> NDArray[np.float32]:
        """(height, width) from 0 to 1."""
        if channel == "mask":
            channel = "alpha" if self.pixels[..., 3].min() < 255 else "brightest"
        if channel == "brightest":
            return self.pixels[..., :3].max(axis=2) / np.float32(255)
        return self.pixels[..., _CHANNELS.index(channel)].astype(np.float32) / np.float32(255)


def sampled(values: NDArray[np.float32], texels: Array) -> Array:
    """A repeating (height, width) picture at (..., 2) texels, bilinearly."""
    return map_coordinates(values, np.moveaxis(texels[..., ::-1], -1, 0), float, order=1, mode="grid-wrap")


def straddling(inside: NDArray[np.bool_], texels: Array) -> NDArray[np.bool_]:
    """Which of (m, 3, 2) triangles may cover both kinds of texel of a repeating picture."""
    height, width = inside.shape
    sums = cv2.integral(inside.astype(np.uint8))

    def count_before(column: NDArray[np.int64], row: NDArray[np.int64]) -> NDArray[np.int64]:
        (across, x), (down, y) = np.divmod(column, width), np.divmod(row, height)
        return across * down * sums[-1, -1] + across * sums[y, -1] + down * sums[-1, x] + sums[y, x]

    left, top = np.floor(texels.min(axis=1)).astype(np.int64).T
    right, bottom = np.ceil(texels.max(axis=1)).astype(np.int64).T + 1
    count = count_before(right, bottom) - count_before(left, bottom) - count_before(right, top)
    count += count_before(left, top)
    return (count > 0) & (count < (right - left) * (bottom - top))


class Images:
    """The textures of one file, each decoded once."""

    def __init__(self, source: MeshSource, kept_px: int) -> None:
        """Larger textures are scaled down to a side of `kept_px`."""
        self._source, self._kept_px = source, kept_px
        self._decoded: dict[tuple[ImageFile, bool], Rgba] = {}

    def laid(self, texture: TextureMap, patch: Patch) -> LaidTexture:
        name, transform = f"uv{texture.uv_set}", np.array(texture.transform, float)
        if name not in patch.corners or not np.isfinite(patch.corners[name]).all() or not np.isfinite(transform).all():
            raise OcdError(
                f"{self._source.path} has no usable texture coordinates for {texture.image.name!r}. "
                "Export it with its UVs."
            )
        if (key := (texture.image, texture.blocky)) not in self._decoded:
            self._decoded[key] = self._decode(*key)
        pixels, limits = self._decoded[key], np.array([[-np.inf] * 2, [np.inf] * 2])
        uv = LaidTexture(pixels, name, transform, limits).uv(patch)
        for axis, wrap in enumerate(texture.wrap):
            before, after = np.clip((-uv[..., axis].min(), uv[..., axis].max() - 1), 0, _MOST_TILES)
            if wrap == "repeat" or max(before, after) < _OVERHANG:
                continue
            side = pixels.shape[1 - axis]
            margins = (0, side) if wrap == "mirror" else (int(before * side) + 1, int(after * side) + 1)
            padding = [(0, 0), margins, (0, 0)] if axis == 0 else [margins[::-1], (0, 0), (0, 0)]
            pixels = np.pad(pixels, padding, "symmetric") if wrap == "mirror" else np.pad(pixels, padding, "edge")
            whole = pixels.shape[1 - axis]
            transform[axis] = (transform[axis] * side + (0, 0, margins[0])) / whole
            if wrap == "clamp":
                limits[:, axis] = 0.5 / whole, 1 - 0.5 / whole
        return LaidTexture(self._shrunk(pixels), name, transform, limits)

    def _decode(self, file: ImageFile, blocky: bool) -> Rgba:
        which = f"The texture {file.name!r} of {self._source.path}"
        too_large = OcdError(f"{which} is over the limit of {MAX_MEGAPIXELS} megapixels. Shrink it.")
        try:
            with warnings.catch_warnings(action="ignore"):
                image: Image.Image = Image.open(io.BytesIO(file.content), formats=_FORMATS)
                if image.width * image.height > MAX_MEGAPIXELS * 1e6:
                    raise too_large
                image.draft("RGB", (self._kept_px, self._kept_px))
                if image.mode.startswith("I"):
                    image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
                pixels = np.asarray(image.convert("RGBA"))
        except Image.DecompressionBombError:
            raise too_large from None
        except (OSError, ValueError, SyntaxError, NotImplementedError):
            raise OcdError(f"{which} is unreadable. Save it as PNG or JPEG.") from None
        zoom = _BLOCKY_PX // max(image.size) if blocky else 1
        return pixels.repeat(zoom, axis=0).repeat(zoom, axis=1) if zoom > 1 else self._shrunk(pixels)

    def _shrunk(self, pixels: Rgba) -> Rgba:
        if (share := self._kept_px / max(pixels.shape)) >= 1:
            return pixels
        size = [max(round(side * share), 1) for side in pixels.shape[1::-1]]
        return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
