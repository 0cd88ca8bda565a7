"""The light on a coarse grid of a picture's pixels, which the rays of the picture itself look up."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ocdgen.backends.builtin.renderer.contact import contacts_of, openness_of, read_contact, shade_of
from ocdgen.backends.builtin.renderer.lighting import (
    Lighting,
    Lightings,
    broad_lighting,
    compose,
    crisp_lighting,
    read_lighting,
    soft_lighting,
    write_lighting,
)
from ocdgen.backends.builtin.renderer.smoothing import Signals, Smoother, falloff, unlikeness
from ocdgen.backends.builtin.renderer.specular import look, read_shading
from ocdgen.backends.builtin.renderer.surfaces import NO_KIND, read_surface
from ocdgen.backends.builtin.renderer.world import World
from ocdgen.backends.builtin.tracing.lanes import (
    COUNT,
    Floats,
    as_floats,
    as_ints,
    dot,
    floor,
    maximum,
    minimum,
    some,
    sqrt,
    where,
)
from ocdgen.backends.builtin.tracing.native import kernel
from ocdgen.backends.builtin.tracing.rasters import Indices, Raster, in_runs
from ocdgen.backends.builtin.tracing.rays import read_ray
from ocdgen.backends.builtin.tracing.rows import RowFormat, run_from
from ocdgen.backends.builtin.tracing.vectors import BRIGHTNESS, brightness, grey

MAX_PATHS = 12
UNKNOWN_NOISE = 0.7
"""The relative spread of paths that is assumed where too few neighbours tell."""
DIM_RADIANCE = 0.1
"""Added to a mean, so that a few dark paths are not taken for certain darkness."""
SURVEY_PASSES = ((1, 0.0), (2, 0.0), (4, 0.0))
BROAD_PASSES = ((1, 0.15), (2, 0.4), (4, 0.8))
SOFT_PASSES = ((1, 0.03), (2, 0.08), (4, 0.2), (8, 0.35), (16, 0.6))
"""See `Smoother`."""
BEVEL_LIKENESS = 0.005
"""The weight of a point on the same solid that faces another way."""
BEVEL_REACH = 2.0
"""In footprints of the grid."""
METAL_LIKENESS = 0.3
"""Metal shows nothing but its reflection, so for it any less is as good as none."""
EVEN_OPENNESS, TRUSTED_LIKENESS = 0.05, 0.15
"""A ray takes the grid's openness if its spread is under the first, and likeness above the second."""


class Fit(NamedTuple):
    """How well the grid stands for a ray's surface."""

    likeness: Floats
    """From 0 to 1."""
    doubt: Floats
    """The spread of the crisp light among the points used, as a share of the ray's radiance."""


_FITS = RowFormat(Fit)
_write_fit = _FITS.write


class LightGrid:
    def __init__(self, world: World, raster: Raster, pitch: int, noise_levels: float) -> None:
        self._pitch = pitch
        self._raster = grid = raster.coarser(self._pitch)
        self._surfaces, shadings = _look_at_all(world, grid)
        every = np.arange(len(shadings), dtype=np.int32)
        self._world, first = world, np.zeros_like(every)
        broad = broad_lighting(world.record, self._surfaces)
        self._contacts = contacts_of(world.record, self._surfaces, pitch)
        self._crisp = crisp_lighting(world.record, self._surfaces, every, first, refine=True)
        paths = np.concatenate([self._paths(points, first[points]) for points in in_runs(every)])

        smooth = Smoother(self._surfaces, grid.width, grid.height)
        broad[:, :4] /= self._contacts["shade"][:, None]
        broad = _lightings(smooth(broad, BROAD_PASSES))
        signals = _surveyed(paths, smooth)
        trial = smooth(signals, SOFT_PASSES)
        counts = _paths_needed(shadings, compose(shadings, self._crisp, broad + _lightings(trial)), trial, noise_levels)

        for points in in_runs(every[counts > 1]):
            more = counts[points] - 1
            samples = np.arange(more.sum(), dtype=np.int32) - (np.cumsum(more, dtype=np.int32) - more).repeat(more) + 1
            _add_paths(signals, points, more, self._paths(points.repeat(more), samples))
        self._soft = broad + _lightings(smooth(signals, SOFT_PASSES))

    def _paths(self, points: Indices, samples: Indices) -> Lightings:
        """With the shade of contacts taken out."""
        paths = soft_lighting(self._world.record, self._surfaces, points, samples, broad=False)
        paths[:, :3] /= self._contacts["shade"][points, None]
        return paths

    def look_up(
        self, rays: np.ndarray, surfaces: np.ndarray, shadings: np.ndarray, sharing: int = 1
    ) -> tuple[Lightings, Lightings, np.ndarray]:
        """The crisp light, the soft light and the `Fit` of rays, of which each `sharing` split a set of feelers."""
        (crisp, soft), fits = np.empty((2, len(rays), 6), np.float32), _FITS.empty(len(rays))
        grid = self._surfaces, self._crisp, self._soft, self._contacts
        _interpolate(
            self._world.record,
            sharing,
            grid,
            (self._raster.width, self._raster.height, self._pitch),
            rays,
            surfaces,
            shadings,
            crisp,
            soft,
            fits,
        )
        return crisp, soft, fits


def _look_at_all(world: World, raster: Raster) -> tuple[np.ndarray, np.ndarray]:
    """`look` through the centre of every pixel."""
    return look(world.record, world.traced(raster.rays()), raster.pixel_angle)


def rough_radiance(world: World, raster: Raster) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """(n, 3) radiance from one path for each pixel, and which pixels are the target's. For small views."""
    surfaces, shadings = _look_at_all(world, raster)
    every, first = np.arange(len(surfaces), dtype=np.int32), np.zeros(len(surfaces), np.int32)
    crisp = crisp_lighting(world.record, surfaces, every, first, refine=False)
    signals = _signals(soft_lighting(world.record, surfaces, every, first), 1.0)
    soft = _lightings(Smoother(surfaces, raster.width, raster.height)(signals, SURVEY_PASSES))
    return compose(shadings, crisp, soft), (shadings["finish"] > 0) & (shadings["finish"] & 1 == 1)


def _signals(lightings: Lightings, variances: NDArray[np.float32] | float) -> Signals:
    signals = np.empty((len(lightings), 2, 4), np.float32)
    signals[..., 3] = variances
    cv2.mixChannels([lightings.reshape(1, -1, 3)], [signals.reshape(1, -1, 4)], (0, 0, 1, 1, 2, 2))
    return signals.reshape(-1, 8)


def _lightings(signals: Signals) -> Lightings:
    return np.asarray(cv2.cvtColor(signals.reshape(1, -1, 4), cv2.COLOR_RGBA2RGB), np.float32).reshape(-1, 6)


def _brightness(colors: NDArray[np.float32]) -> NDArray[np.float32]:
    red, green, blue = BRIGHTNESS
    return red * colors[..., 0] + green * colors[..., 1] + blue * colors[..., 2]


def _surveyed(paths: Lightings, smooth: Smoother) -> Signals:
    """One path for each point, with the variance of like neighbours' paths, or its own if it is a freak."""
    moments = np.ones((len(paths), 2, 4), np.float32)
    moments[..., 0] = levels = _brightness(paths.reshape(-1, 2, 3))
    moments[..., 1] = levels * levels
    mean, square, _, alone = smooth(moments, SURVEY_PASSES).reshape(-1, 2, 4).transpose(2, 0, 1)
    variances = np.maximum(square - mean * mean, (levels - mean) ** 2)
    return _signals(paths, variances + alone * (UNKNOWN_NOISE * (mean + DIM_RADIANCE)) ** 2)


@kernel
def _add_paths(signals: Any, points: Any, counts: Any, paths: Any) -> None:
    """Average the next `counts[k]` paths into the signals of `points[k]`, which hold one path so far."""
    end = 0
    for slot in range(len(points)):
        point, start, end = points[slot], end, end + counts[slot]
        share = 1 / (counts[slot] + 1)
        for lobe in range(2):
            total = 0.0
            for channel in range(3):
                total += BRIGHTNESS[channel] * signals[point, 4 * lobe + channel]
            square = total * total
            for path in range(start, end):
                level = 0.0
                for channel in range(3):
                    level += BRIGHTNESS[channel] * paths[path, 3 * lobe + channel]
                    signals[point, 4 * lobe + channel] += paths[path, 3 * lobe + channel]
                total, square = total + level, square + level * level
            for channel in range(3):
                signals[point, 4 * lobe + channel] *= share
            own = (square - total * total * share) / counts[slot]
            signals[point, 4 * lobe + 3] = max(signals[point, 4 * lobe + 3], own) * share


def _paths_needed(
    shadings: np.ndarray, radiance: NDArray[np.float32], smoothed: Signals, noise_levels: float
) -> NDArray[np.int32]:
    left = _brightness(shadings["diffuse"]) ** 2 * smoothed[:, 3] + _brightness(shadings["gloss"]) ** 2 * smoothed[:, 7]
    level = _brightness(radiance)
    slope = 120 / (np.sqrt(level + 0.02) * (1 + level * level))  # Roughly the tone curve's, in levels.
    return np.clip(left * (slope / noise_levels) ** 2 + 0.5, 1, MAX_PATHS).astype(np.int32)


@kernel
def _interpolate(
    world: Any,
    sharing: int,
    grid: Any,
    shape: Any,
    rays: Any,
    surfaces: Any,
    shadings: Any,
    crisp: Any,
    soft: Any,
    fits: Any,
) -> None:
    width, height, pitch = shape
    for first in range(0, len(rays), COUNT):
        index = run_from(first, len(rays))
        ray, surface, shading = read_ray(rays, index), read_surface(surfaces, index), read_shading(shadings, index)
        x, y, footprint = ray.x * (1 / pitch) - 0.5, ray.y * (1 / pitch) - 0.5, surface.footprint * pitch
        left, top = floor(x), floor(y)
        weights = level = square = openness = openness_square = as_floats(0.0)
        crisp_diffuse = crisp_gloss = soft_diffuse = soft_gloss = grey(weights)
        for corner in range(4):
            column, row = left + corner % 2, top + corner // 2
            at = minimum(as_ints(maximum(row, 0.0)), height - 1) * width + minimum(
                as_ints(maximum(column, 0.0)), width - 1
            )
            point, one, other = read_surface(grid[0], at), read_lighting(grid[1], at), read_lighting(grid[2], at)
            offset = point.position - surface.position
            turned, apart = unlikeness(offset, surface.normal, point.normal, footprint)
            beside = falloff(dot(offset, offset) / (BEVEL_REACH**2 * footprint * footprint + 1e-12))
            likeness = falloff(turned + apart) + where(surface.metallic, 0.0, BEVEL_LIKENESS * beside)
            weight = where(point.kind == surface.kind, likeness, 0.0) * (
                (1.0 - abs(x - column)) * (1.0 - abs(y - row)) + 0.01
            )
            crisp_diffuse, crisp_gloss = crisp_diffuse + one.diffuse * weight, crisp_gloss + one.gloss * weight
            soft_diffuse, soft_gloss = soft_diffuse + other.diffuse * weight, soft_gloss + other.gloss * weight
            shown = brightness(shading.diffuse * one.diffuse + shading.gloss * one.gloss)
            weights, level, square = weights + weight, level + shown * weight, square + shown * shown * weight
            there = read_contact(grid[3], at).openness
            openness, openness_square = openness + there * weight, openness_square + there * there * weight
        share = 1.0 / (weights + 1e-12)
        openness *= share
        uneven = openness_square * share - openness * openness > EVEN_OPENNESS**2
        feels = (surface.kind != NO_KIND) & (uneven | (weights < TRUSTED_LIKENESS))
        if some(feels):
            own = openness_of(world, surface, surface.footprint, index & sharing - 1, sharing, feels)
            openness = where(feels, own, openness)
        soft_diffuse *= shade_of(surface, openness)
        level, soft_level = (
            level * share,
            brightness(shading.diffuse * soft_diffuse + shading.gloss * soft_gloss) * share,
        )
        doubt = sqrt(maximum(square * share - level * level, 0.0)) / (
            level + soft_level + brightness(shading.glow) + 0.02
        )
        weights = where(surface.metallic & (weights < METAL_LIKENESS), 0.0, weights)
        write_lighting(crisp, index, Lighting(crisp_diffuse * share, crisp_gloss * share))
        write_lighting(soft, index, Lighting(soft_diffuse * share, soft_gloss * share))
        _write_fit(fits, index, Fit(where(surface.kind == NO_KIND, 1.0, weights), doubt))
