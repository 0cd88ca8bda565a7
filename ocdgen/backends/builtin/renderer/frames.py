"""Whole pictures: glances, rough, fast or converged."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ocdgen.backends.builtin.renderer.denoise import denoise
from ocdgen.backends.builtin.renderer.fast import draw_fast, pixel_offsets
from ocdgen.backends.builtin.renderer.light_grid import rough_radiance
from ocdgen.backends.builtin.renderer.lighting import compose, crisp_lighting, soft_lighting, whole_paths
from ocdgen.backends.builtin.renderer.specular import look
from ocdgen.backends.builtin.renderer.tone import to_display
from ocdgen.backends.builtin.renderer.world import World
from ocdgen.backends.builtin.tracing.queries import rays_along
from ocdgen.backends.builtin.tracing.rasters import PixelBox, Raster
from ocdgen.measures import Mask, Pixels
from ocdgen.scene import Camera, Resolution

ROUGH_WIDTHS_PX = (64, 96)
"""The widths at which a rough picture draws the room and the target."""
REFERENCE_SAMPLES = 64
GUIDE_SAMPLES = 16
"""Camera rays for each pixel of the denoiser's guides."""
_PROBE_ANGLE, _PROBES_PER_ROW = 0.002, 32


def render_fast(world: World, camera: Camera, resolution: Resolution) -> tuple[Pixels, NDArray[np.uint16]]:
    """The (height, width, 3) picture, and the instance id at each pixel."""
    return draw_fast(world, Raster.of(camera, resolution))


def render_glance(world: World, camera: Camera, resolution: Resolution) -> tuple[Pixels, Mask]:
    """A tiny picture with the right light on the whole, and the target's mask."""
    return _glance(world, Raster.of(camera, resolution))


def render_rough(world: World, camera: Camera, resolution: Resolution, box: PixelBox) -> Pixels:
    """A blurred picture, which is less so in `box`."""
    raster, (left, top, width, height) = Raster.of(camera, resolution), box
    image = _enlarged(world, raster, ROUGH_WIDTHS_PX[0])
    image[top : top + height, left : left + width] = _enlarged(world, raster.window(box), ROUGH_WIDTHS_PX[1])
    return image


def render_reference(
    world: World,
    camera: Camera,
    resolution: Resolution,
    samples: int = REFERENCE_SAMPLES,
    advance: Callable[[int], None] = lambda rows: None,
    box: PixelBox | None = None,
) -> Pixels:
    """Full-length paths through every pixel, or each in `box`, with no cached or shared light and raw textures."""
    raster = Raster.of(camera, resolution).window(box or (0, 0, *resolution))
    offsets, guide_offsets = pixel_offsets(samples), pixel_offsets(GUIDE_SAMPLES)
    layers = np.empty((3, raster.width * raster.height, 3), np.float32)
    for pixels in raster.batches():
        ordinals = np.tile(np.arange(samples, dtype=np.int32), len(pixels))
        light = whole_paths(world.record, raster.rays(pixels, offsets), ordinals)
        rays = world.traced(raster.rays(pixels, guide_offsets))
        surfaces, shadings = look(world.record, rays, 0.0)
        albedo = np.minimum(shadings["diffuse"] + shadings["gloss"] + shadings["glow"], 1)
        for layer, values in zip(layers, (light, albedo, surfaces["normal"]), strict=True):
            layer[pixels] = values.reshape(len(pixels), -1, 3).mean(axis=1)
        advance(len(pixels) // raster.width)
    return to_display(denoise(*layers.reshape(3, raster.height, raster.width, 3)))


def radiance(
    world: World, origins: ArrayLike, directions: ArrayLike, samples: int, chosen: NDArray[np.intp] | slice = np.s_[:]
) -> NDArray[np.float32]:
    """(n, 3) light arriving along the `chosen` rays. A ray's index decides its noise, which cancels between worlds."""
    surfaces, shadings = _probed(world, _probes(origins, directions)[chosen])
    ordinals, indices = np.divmod(np.arange(samples * len(surfaces), dtype=np.int32), np.int32(len(surfaces)))
    crisp = crisp_lighting(world.record, surfaces, indices, ordinals, refine=False)
    soft = soft_lighting(world.record, surfaces, indices, ordinals)
    return compose(shadings, *(light.reshape(samples, -1, 6).mean(axis=0) for light in (crisp, soft)))


def crisp_brightness(world: World, origins: ArrayLike, directions: ArrayLike) -> NDArray[np.float32]:
    """(n,) the small lamps' light where the rays land: a cheap part of the first sample of `radiance`."""
    surfaces, _ = _probed(world, _probes(origins, directions))
    every = np.arange(len(surfaces), dtype=np.int32)
    return crisp_lighting(world.record, surfaces, every, np.zeros_like(every), refine=False)[:, 1]


def _probes(origins: ArrayLike, directions: ArrayLike) -> np.ndarray:
    rays = rays_along(origins, directions)
    rays["y"], rays["x"] = np.divmod(np.arange(len(rays)), _PROBES_PER_ROW)
    return rays


def _probed(world: World, rays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return look(world.record, world.traced(rays), _PROBE_ANGLE)


def _glance(world: World, raster: Raster) -> tuple[Pixels, Mask]:
    light, mask = rough_radiance(world, raster)
    return to_display(light).reshape(raster.height, raster.width, 3), mask.reshape(raster.height, raster.width)


def _enlarged(world: World, raster: Raster, most_px: int) -> Pixels:
    pitch = -(-max(raster.width, raster.height) // most_px)
    image = cv2.resize(_glance(world, raster.coarser(pitch))[0], None, fx=pitch, fy=pitch)
    return np.array(image[: raster.height, : raster.width], np.uint8)
