"""The default picture: full-resolution colours times the light of a `LightGrid`, with more rays where that fails."""

from dataclasses import dataclass, replace
from functools import cache, partial

import cv2
import numpy as np
from numpy.typing import NDArray

from ocdgen.backends.builtin.renderer.light_grid import LightGrid
from ocdgen.backends.builtin.renderer.lighting import compose, crisp_lighting, soft_lighting
from ocdgen.backends.builtin.renderer.specular import look
from ocdgen.backends.builtin.renderer.tone import from_display, to_display
from ocdgen.backends.builtin.renderer.world import World
from ocdgen.backends.builtin.tracing.queries import TARGET_ID, instance_ids
from ocdgen.backends.builtin.tracing.rasters import BATCH_RAYS, Indices, Raster, in_runs
from ocdgen.measures import Mask, Pixels


@dataclass(frozen=True)
class Effort:
    """How finely to draw. Levels are those of the display, of 255."""

    pitch: int
    """Pixels from one point of the light grid to the next."""
    noise_levels: float
    """Points get more paths until smoothing is expected to leave this much noise."""
    edge_levels: int
    """Outlines and creases of more contrast get several rays a pixel."""
    texture_levels: int
    """So does any change that is stronger than this, such as the lines between floorboards."""
    busy_levels: int
    """A pixel whose first few rays span more than this gets the rest."""
    good_likeness: float
    """A ray whose surface is less like the grid's traces the small lamps for itself."""
    least_likeness: float
    """Below this, it traces all its light."""
    more_rays: int
    """For a busy pixel, after its first few."""


ROOM = Effort(
    pitch=2,
    noise_levels=1.7,
    edge_levels=11,
    texture_levels=60,
    busy_levels=60,
    good_likeness=0.08,
    least_likeness=0.001,
    more_rays=8,
)
FINE_PIXEL, FINE_PIXEL_PITCH = 0.0012, 3
"""Pixels under this many radians, as in a picture from 1,000 px high, share their light more widely."""
CLOSE_UP = Effort(
    pitch=1,
    noise_levels=1.0,
    edge_levels=3,
    texture_levels=12,
    busy_levels=12,
    good_likeness=0.8,
    least_likeness=0.1,
    more_rays=12,
)
"""For a target, whose shading is often finer than the room's grid."""
CLOSE_UP_POINTS = 0.065
"""The most that its grid may have, as a share of the picture's pixels. A larger target gets a wider pitch, or none."""
MAX_ZOOM, MAX_ZOOMED_POINTS = 3, 22_000
"""A small target is nearly all edges, so its close-up is drawn so many times as large and reduced, within these."""
CLOSE_UP_FADE_PX = (2, 6)
"""Between these distances from the target's box, the close-up fades into the picture."""

OWN_PATHS, SHADOW_EDGE_RAYS = 2, 4
"""For each ray that the grid cannot serve."""
MAX_DOUBT = 0.15
"""A ray with more lies at the edge of a hard shadow or a highlight."""
CREASE = 0.2
"""The least bend in inverse depth, over the pixel's angle, that counts as one."""
FEW_RAYS = 4
SUBPIXEL_BLUR = 0.5
"""The share of a pixel over which one of its several rays averages a texture."""
SURPRISE_LEVELS = 8
"""An edge pixel that turns out this far from all its neighbours has met something thinner than a pixel."""
MAX_PURSUIT_PX = 24
"""How far such a thing is followed."""

_CROSS, _SQUARE = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)), np.ones((3, 3), np.uint8)


@cache
def pixel_offsets(samples: int) -> NDArray[np.float32]:
    """(samples, 2) points that cover a pixel evenly, with their mean at its centre."""
    across = (np.arange(samples, dtype=np.float32) + 0.5) / samples
    return np.column_stack([across, across[np.argsort(np.argsort((np.arange(samples) + 0.8) * 0.618034 % 1))]])


def draw_fast(world: World, raster: Raster) -> tuple[Pixels, NDArray[np.uint16]]:
    """The (height, width, 3) picture, and the instance id at each pixel."""
    effort = replace(ROOM, pitch=FINE_PIXEL_PITCH) if raster.pixel_angle < FINE_PIXEL else ROOM
    canvas = _Canvas(world, raster, effort)
    target = canvas.ids == TARGET_ID
    x, y, width, height = cv2.boundingRect(target.view(np.uint8))
    whole, none = CLOSE_UP_FADE_PX
    left, top = max(x - none, 0), max(y - none, 0)
    window = np.s_[top : y + height + none, left : x + width + none]
    most_points = CLOSE_UP_POINTS * target.size
    pitch = int(np.ceil(np.sqrt(target[window].size / most_points)))
    if not width or pitch > ROOM.pitch:
        return canvas.finished(np.ones_like(target)), canvas.ids

    target[y : y + height, x : x + width] = True
    distances = cv2.distanceTransform((~target[window]).view(np.uint8), cv2.DIST_L2, 3)
    share = np.clip((none - distances) / (none - whole), 0, 1).astype(np.float32)
    close_up = _close_up(world, raster.window((left, top, share.shape[1], share.shape[0])), most_points, pitch)
    target[window] = share == 1
    image = canvas.finished(~target)
    image[window] = cv2.blendLinear(close_up, image[window], share, 1 - share)
    return image, canvas.ids


def _close_up(world: World, raster: Raster, most_points: float, pitch: int) -> Pixels:
    size = raster.width, raster.height
    zoom = int(np.clip(np.sqrt(min(most_points, MAX_ZOOMED_POINTS) / np.prod(size)), 1, MAX_ZOOM))
    canvas = _Canvas(world, raster.finer(zoom), replace(CLOSE_UP, pitch=pitch))
    image = canvas.finished(np.ones_like(canvas.ids, bool))
    return to_display(cv2.resize(from_display(image), size, interpolation=cv2.INTER_AREA))


class _Canvas:
    """A picture with one ray for each pixel, until it is finished."""

    def __init__(self, world: World, raster: Raster, effort: Effort) -> None:
        self._world, self._raster, self._effort = world, raster, effort
        self._grid = LightGrid(world, raster, effort.pitch, effort.noise_levels)
        shape, count = (raster.height, raster.width), raster.width * raster.height
        image, ids, unsure = np.empty((count, 3), np.uint8), np.empty(count, np.uint16), np.empty(count, bool)
        finishes, nearness = np.empty((2, count), np.float32)

        for pixels in raster.batches():
            rays, run = world.traced(raster.rays(pixels)), np.s_[pixels[0] : pixels[-1] + 1]
            surfaces, shadings = look(world.record, rays, raster.pixel_angle)
            crisp, soft, fits = self._grid.look_up(rays, surfaces, shadings)
            image[run], ids[run] = to_display(compose(shadings, crisp, soft)), instance_ids(world.layout, rays)
            finishes[run], nearness[run] = shadings["finish"], (shadings["bent"] == 0) / rays["distance"]
            unsure[run] = self._is_unsure(fits)

        self._image, self.ids = image.reshape(*shape, 3), ids.reshape(shape)
        self._wanting = unsure.reshape(shape) | self._visible_edges(finishes.reshape(shape), nearness.reshape(shape))

    def finished(self, wanted: Mask) -> Pixels:
        """The picture, with more rays for those of the `wanted` pixels that need them."""
        grey, colors = cv2.cvtColor(self._image, cv2.COLOR_RGB2GRAY), self._image.reshape(-1, 3)
        darkest, brightest = cv2.erode(grey, _SQUARE).ravel(), cv2.dilate(grey, _SQUARE).ravel()
        edges, done = np.flatnonzero(self._wanting & wanted).astype(np.int32), (self._wanting | ~wanted).ravel()
        for _ in range(MAX_PURSUIT_PX):
            if not len(edges):
                break
            colors[edges] = np.concatenate([self._anti_aliased(run) for run in in_runs(edges, BATCH_RAYS // FEW_RAYS)])
            level = cv2.cvtColor(colors[None, edges], cv2.COLOR_RGB2GRAY)[0].astype(int)
            surprising = (level + SURPRISE_LEVELS < darkest[edges]) | (level - SURPRISE_LEVELS > brightest[edges])
            edges = _neighbours(edges[surprising], self._raster)
            edges = edges[~done[edges]]
            done[edges] = True
        return self._image

    def _is_unsure(self, fits: np.ndarray) -> NDArray[np.bool_]:
        return (fits["likeness"] < self._effort.good_likeness) | (fits["doubt"] > MAX_DOUBT)

    def _visible_edges(self, finishes: NDArray[np.float32], nearness: NDArray[np.float32]) -> Mask:
        """Outlines, creases, strong lines, and whatever changes in glass or a mirror, where `nearness` is 0."""
        red, green, blue = cv2.split(cv2.morphologyEx(self._image, cv2.MORPH_GRADIENT, _CROSS))
        change = np.maximum(np.maximum(red, green), blue)
        outline = cv2.morphologyEx(finishes, cv2.MORPH_GRADIENT, _CROSS) != 0
        crease = np.abs(cv2.Laplacian(nearness, cv2.CV_32F)) >= np.float32(CREASE * self._raster.pixel_angle) * nearness
        return (change > self._effort.edge_levels) & (outline | crease) | (change > self._effort.texture_levels)

    def _anti_aliased(self, pixels: Indices) -> Pixels:
        light, uncertain = self._samples(pixels, 0, FEW_RAYS)
        green = to_display(light[..., 1].T)
        busy = np.flatnonzero(uncertain | (green.max(axis=0) - green.min(axis=0) > self._effort.busy_levels))
        mean, more = (
            np.einsum("psc->pc", light) / FEW_RAYS,
            self._samples(pixels[busy], FEW_RAYS, self._effort.more_rays)[0],
        )
        mean[busy] = (FEW_RAYS * mean[busy] + np.einsum("psc->pc", more)) / (FEW_RAYS + self._effort.more_rays)
        return to_display(mean)

    def _samples(self, pixels: Indices, first: int, count: int) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """(pixels, count, 3) radiance, and which pixels have glass in them or needed paths of their own."""
        record, rays = self._world.record, self._world.traced(self._raster.rays(pixels, pixel_offsets(count)))
        surfaces, shadings = look(record, rays, self._raster.pixel_angle, SUBPIXEL_BLUR)
        crisp, soft, fits = self._grid.look_up(rays, surfaces, shadings, FEW_RAYS)
        doubtful = fits["doubt"] > MAX_DOUBT
        lost = fits["likeness"] < self._effort.least_likeness
        for lightings, light, flags, repeats in (
            (crisp, partial(crisp_lighting, refine=False), self._is_unsure(fits) & ~doubtful, 1),
            (crisp, partial(crisp_lighting, refine=False), doubtful, SHADOW_EDGE_RAYS),
            (soft, partial(soft_lighting, broad=True), lost, OWN_PATHS),
        ):
            own = np.flatnonzero(flags).astype(np.int32)
            ordinals = (repeats * (first + own % count)[:, None] + np.arange(repeats)).astype(np.int32).ravel()
            estimates = light(record, surfaces, own.repeat(repeats), ordinals)
            lightings[own] = np.einsum("psc->pc", estimates.reshape(-1, repeats, 6)) / repeats
        uncertain = np.zeros(len(pixels), bool)
        uncertain[np.flatnonzero(lost | (shadings["bent"] != 0)) // count] = True
        return compose(shadings, crisp, soft).reshape(-1, count, 3), uncertain


def _neighbours(pixels: Indices, raster: Raster) -> Indices:
    (rows, columns), (down, right) = np.divmod(pixels[:, None], raster.width), np.mgrid[-1:2, -1:2].reshape(2, -1)
    around = np.clip(rows + down, 0, raster.height - 1) * raster.width + np.clip(columns + right, 0, raster.width - 1)
    return np.unique(around).astype(np.int32)
