"""Whole pictures, fast or converged."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ocdgen.backends.builtin.renderer import passes
from ocdgen.backends.builtin.renderer.denoise import denoise
from ocdgen.backends.builtin.renderer.tone import to_display
from ocdgen.backends.builtin.renderer.world import World
from ocdgen.backends.builtin.tracing.native import Record
from ocdgen.backends.builtin.tracing.queries import TARGET_TRIANGLE, first_hits, ray_arrays
from ocdgen.backends.builtin.tracing.views import TILE, Box, view_of
from ocdgen.scene import Array, Camera, Resolution

Pixels = NDArray[np.uint8]
Mask = NDArray[np.bool_]

FOCUS_PATHS_PER_PIXEL = 0.16
"""The budget for the window around the target, as a multiple of the whole image's pixels."""
FOCUS_SAMPLES = (4, 48)
SURROUND_SAMPLES = 6
"""The most for a shadow and for the margin round the target, whose light is smooth."""
FOCUS_FEATHER_PX = 6
DRAFT_WIDTHS_PX, DRAFT_SAMPLES = (96, 400), 8
"""The widths at which a draft draws the room and the target."""
REFERENCE_SAMPLES = 64
EDGE_CONTRAST = 14
"""In display levels. Fainter geometric edges need no anti-aliasing."""


def render_fast(
    world: World, camera: Camera, resolution: Resolution, shadow_area: Array | None = None
) -> tuple[Pixels, Mask]:
    """The (height, width, 3) picture and the target's mask.

    Light is sampled at every second or third pixel, denoised, and multiplied by full-resolution textures.
    The target and its surround are then path traced at full resolution, with more samples, and so is
    the part of the picture that the (n, 3) points of `shadow_area` span.
    """
    view, (width, height) = view_of(camera, resolution), resolution
    coarse = _coarse_light(world, view, resolution)
    image = np.zeros((height, width, 3), np.uint8)
    materials, nearness = np.zeros((height, width), np.int32), np.zeros((height, width), np.float32)
    passes.resolve_pixels(world.record, view, coarse, image, materials, nearness)
    passes.smooth_edges(world.record, view, coarse, _edge_pixels(image, materials, nearness), image)
    mask = (materials & 1).astype(bool)
    if shadow_area is not None:
        _refine(world, view, _box_around(shadow_area, camera, resolution), image, SURROUND_SAMPLES)
    if mask.any():
        _refine(world, view, cv2.boundingRect(mask.view(np.uint8)), image, FOCUS_SAMPLES[1])
    return image, mask


def render_draft(world: World, camera: Camera, resolution: Resolution, outline: Array) -> tuple[Pixels, Mask]:
    """The exact mask of a target within the (n, 3) `outline`, and a picture that is blurred away from it."""
    rough, small = (_narrowed(resolution, width) for width in DRAFT_WIDTHS_PX)
    image = cv2.resize(render_fast(world, camera, rough)[0], small)
    _refine(world, view_of(camera, small), _box_around(outline, camera, small), image, DRAFT_SAMPLES)

    left, top, width, height = _box_around(outline, camera, resolution)
    mask = np.zeros(resolution[::-1], bool)
    window = mask[top : top + height, left : left + width]
    box = left, top, window.shape[1], window.shape[0]
    window[:] = first_hits(world.layout, camera, resolution, box)[1] == TARGET_TRIANGLE
    return cv2.resize(image, resolution), mask


def render_glance(world: World, camera: Camera, resolution: Resolution) -> tuple[Pixels, Mask]:
    """A tiny picture with the right light on the whole, and the target's mask."""
    mask = first_hits(world.layout, camera, resolution)[1] == TARGET_TRIANGLE
    light, albedo, _ = _mean_of_paths(world, view_of(camera, resolution), (0, 0, *resolution), 2)
    smooth = light / (albedo + 1e-6)
    for part in (mask, ~mask):
        weight = cv2.blur(part.astype(np.float32), (3, 3))[part, None]
        smooth[part] = cv2.blur(smooth * part[..., None], (3, 3))[part] / weight
    return to_display(smooth * albedo), mask


def render_reference(
    world: World,
    camera: Camera,
    resolution: Resolution,
    samples: int = REFERENCE_SAMPLES,
    advance: Callable[[int], None] = lambda samples: None,
) -> Pixels:
    """Full-length paths through every pixel, with no light cache, no enlarging and unfiltered textures."""
    view, (width, height) = view_of(camera, resolution), resolution
    sums, offsets = np.zeros((3, height, width, 3), np.float32), _pixel_offsets(samples)
    for sample in range(samples):
        passes.sample_paths(world.record, view, 0, 0, offsets[sample : sample + 1], sample, False, sums)
        advance(1)
    return _developed(sums / np.float32(samples), thorough=True)


def radiance(world: World, origins: ArrayLike, directions: ArrayLike, samples: int) -> Array:
    """(n, 3) light arriving along the rays. The noise depends on a ray's index alone, so it cancels between worlds."""
    starts, ways = ray_arrays(origins, directions)
    result = np.empty_like(starts)
    passes.radiance_along(world.record, starts, ways, samples, result)
    return result


def _narrowed(resolution: Resolution, most: int) -> Resolution:
    width = min(resolution[0], most)
    return width, round(width * resolution[1] / resolution[0])


def _box_around(points: Array, camera: Camera, resolution: Resolution) -> Box:
    left, top, width, height = cv2.boundingRect(
        np.clip(camera.project(points, resolution), 0, resolution).astype(np.int32)
    )
    return left, top, width, height


def _coarse_light(world: World, view: Record, resolution: Resolution) -> tuple[np.ndarray, ...]:
    width, height = (-(-side // (int(view.coarse_step) * TILE)) * TILE for side in resolution)
    light, normals, positions = np.zeros((3, height, width, 3), np.float32)
    materials = np.empty((height, width), np.int32)
    passes.coarse_light(world.record, view, light, normals, positions, materials)
    slivers = np.zeros((height, width), bool)
    passes.find_slivers(view, (light, normals, positions, materials), slivers)
    materials[slivers] = -1
    return denoise(light, np.full_like(light, 0.9), normals), normals, positions, materials


def _edge_pixels(image: Pixels, materials: NDArray[np.int32], nearness: NDArray[np.float32]) -> NDArray[np.int64]:
    """(n, 2) pixels on a sliver or a visible outline or crease, padded to a multiple of four."""
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    visible = cv2.morphologyEx(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.MORPH_GRADIENT, cross) > EDGE_CONTRAST
    outline = cv2.morphologyEx(materials.astype(np.int16), cv2.MORPH_GRADIENT, cross) != 0
    crease = np.abs(cv2.Laplacian(nearness, cv2.CV_32F)) > 2e-4 * 1024 / len(image) * nearness
    rows, columns = np.divmod(np.flatnonzero(visible & (outline | crease) | (nearness == 0)), image.shape[1])
    pixels = np.column_stack([columns, rows])
    return np.concatenate([pixels, pixels[-1:].repeat(-len(pixels) % 4, axis=0)])


def _refine(world: World, view: Record, box: Box, image: Pixels, most_samples: int) -> None:
    x, y, box_width, box_height = box
    margin = FOCUS_FEATHER_PX + max(4, len(image) // 100)
    left, top = max(x - margin, 0), max(y - margin, 0)
    window = image[top : y + box_height + margin, left : x + box_width + margin]
    height, width = window.shape[:2]
    affordable = FOCUS_PATHS_PER_PIXEL * image[..., 0].size / (width * height)
    samples = int(np.clip(affordable, FOCUS_SAMPLES[0], most_samples))
    if samples * (width * height - box_width * box_height) > SURROUND_SAMPLES * width * height:
        layers = _mean_of_paths(world, view, (left, top, width, height), SURROUND_SAMPLES)
        layers[:, y - top :, x - left :][:, :box_height, :box_width] = _mean_of_paths(world, view, box, samples)
    else:
        layers = _mean_of_paths(world, view, (left, top, width, height), samples)
    inset_y, inset_x = (np.minimum(np.arange(n), np.arange(n)[::-1]).astype(np.float32) for n in (height, width))
    share = np.minimum((np.minimum.outer(inset_y, inset_x) + 1) / FOCUS_FEATHER_PX, 1)
    window[:] = cv2.blendLinear(_developed(layers), window, share, 1 - share)


def _mean_of_paths(world: World, view: Record, box: Box, samples: int) -> NDArray[np.float32]:
    """(3, height, width, 3) radiance, reflectance and normals."""
    left, top, width, height = box
    sums = np.zeros((3, height, width, 3), np.float32)
    passes.sample_paths(world.record, view, left, top, _pixel_offsets(samples), 0, True, sums)
    return sums / np.float32(samples)


def _pixel_offsets(samples: int) -> NDArray[np.float64]:
    """(samples, 2) points that cover a pixel evenly, with their mean at its centre."""
    across = (np.arange(samples) + 0.5) / samples
    return np.column_stack([across, across[np.argsort(np.argsort(np.arange(samples) * 0.381966 % 1))]])


def _developed(layers: NDArray[np.float32], thorough: bool = False) -> Pixels:
    return to_display(denoise(layers[0], np.minimum(layers[1], 1), layers[2], thorough=thorough))
