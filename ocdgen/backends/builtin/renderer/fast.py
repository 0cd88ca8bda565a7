"""The default picture: full-resolution colours times the light of a `LightGrid`, with more rays where that fails."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from ocdgen.backends.builtin.renderer.light_grid import LightGrid
from ocdgen.backends.builtin.renderer.lighting import compose, crisp_lighting, soft_lighting
from ocdgen.backends.builtin.renderer.specular import look
from ocdgen.backends.builtin.renderer.tone import to_display
from ocdgen.backends.builtin.renderer.world import World
from ocdgen.backends.builtin.tracing.queries import instance_ids
from ocdgen.backends.builtin.tracing.views import BATCH_RAYS, Indices, View
from ocdgen.measures import Pixels

GOOD_LIKENESS = 0.08
"""A ray whose surface is less like the grid's traces the small lamps for itself."""
LEAST_LIKENESS = 0.001
"""Below this, it traces all its light."""
OWN_PATHS = 2
MAX_DOUBT = 0.15
"""A ray with more lies at the edge of a hard shadow or a highlight."""
EDGE_LEVELS = 8
"""In display levels. Fainter outlines and creases need no anti-aliasing."""
CREASE = 0.2
"""The least bend in inverse depth, over the pixel's angle, that counts as one."""
EDGE_RAYS = (4, 12)
"""Every edge pixel gets the first. Those whose rays span `BUSY_LEVELS`, or pass through glass, also get the second."""
BUSY_LEVELS = 40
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


def draw_fast(world: World, view: View) -> tuple[Pixels, NDArray[np.uint16]]:
    """The (height, width, 3) picture, and the instance id at each pixel."""
    grid, shape, count = LightGrid(world, view), (view.height, view.width), view.width * view.height
    image, ids = np.empty((count, 3), np.uint8), np.empty(count, np.uint16)
    finishes, nearness, unsure = np.empty(count, np.float32), np.empty(count, np.float32), np.empty(count, bool)
    for pixels in view.batches():
        rays, run = (
            world.traced(view.rays(pixels)),
            np.s_[pixels[0] : pixels[-1] + 1],
        )
        surfaces, responses = look(world.record, rays, view.pixel_angle)
        crisp, soft, fits = grid.look_up(rays, surfaces, responses)
        image[run], ids[run] = to_display(compose(responses, crisp, soft)), instance_ids(world.layout, rays)
        finishes[run], nearness[run] = responses["finish"], ~responses["bent"].astype(bool) / rays["distance"]
        unsure[run] = _is_unsure(fits)

    grey = cv2.cvtColor(image.reshape(*shape, 3), cv2.COLOR_RGB2GRAY)
    darkest, brightest = cv2.erode(grey, _SQUARE).ravel(), cv2.dilate(grey, _SQUARE).ravel()
    done = unsure | _visible_edges(grey, finishes.reshape(shape), nearness.reshape(shape), view.pixel_angle).ravel()
    edges = np.flatnonzero(done).astype(np.int32)
    for _ in range(MAX_PURSUIT_PX):
        if not len(edges):
            break
        step = BATCH_RAYS // EDGE_RAYS[0]
        for start in range(0, len(edges), step):
            image[edges[start : start + step]] = _anti_aliased(world, view, grid, edges[start : start + step])
        level = cv2.cvtColor(image[None, edges], cv2.COLOR_RGB2GRAY)[0].astype(int)
        surprising = (level + SURPRISE_LEVELS < darkest[edges]) | (level - SURPRISE_LEVELS > brightest[edges])
        edges = _neighbours(edges[surprising], view)
        edges = edges[~done[edges]]
        done[edges] = True
    return image.reshape(*shape, 3), ids.reshape(shape)


def _is_unsure(fits: np.ndarray) -> NDArray[np.bool_]:
    return (fits["likeness"] < GOOD_LIKENESS) | (fits["doubt"] > MAX_DOUBT)


def _visible_edges(
    grey: Pixels, finishes: NDArray[np.float32], nearness: NDArray[np.float32], pixel_angle: float
) -> NDArray[np.bool_]:
    """Outlines, creases, and whatever changes in glass or a mirror, where `nearness` is 0."""
    visible = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, _CROSS) > EDGE_LEVELS
    outline = cv2.morphologyEx(finishes, cv2.MORPH_GRADIENT, _CROSS) != 0
    crease = np.abs(cv2.Laplacian(nearness, cv2.CV_32F)) >= CREASE * pixel_angle * nearness
    return visible & (outline | crease)


def _neighbours(pixels: Indices, view: View) -> Indices:
    (rows, columns), (down, right) = np.divmod(pixels[:, None], view.width), np.mgrid[-1:2, -1:2].reshape(2, -1)
    around = np.clip(rows + down, 0, view.height - 1) * view.width + np.clip(columns + right, 0, view.width - 1)
    return np.unique(around).astype(np.int32)


def _anti_aliased(world: World, view: View, grid: LightGrid, pixels: Indices) -> Pixels:
    few, more = EDGE_RAYS
    light, uncertain = _samples(world, view, grid, pixels, 0, few)
    green = to_display(light[..., 1].T)
    busy = np.flatnonzero(uncertain | (green.max(axis=0) - green.min(axis=0) > BUSY_LEVELS))
    mean = np.einsum("psc->pc", light) / few
    mean[busy] = (few * mean[busy] + np.einsum("psc->pc", _samples(world, view, grid, pixels[busy], few, more)[0])) / (
        few + more
    )
    return to_display(mean)


def _samples(
    world: World, view: View, grid: LightGrid, pixels: Indices, first: int, count: int
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """(pixels, count, 3) radiance, and which pixels have glass in them or needed paths of their own."""
    rays = world.traced(view.rays(pixels, pixel_offsets(count)))
    surfaces, responses = look(world.record, rays, view.pixel_angle)
    crisp, soft, fits = grid.look_up(rays, surfaces, responses)
    unsure, lost = np.flatnonzero(_is_unsure(fits)).astype(np.int32), fits["likeness"] < LEAST_LIKENESS
    crisp[unsure] = crisp_lighting(world.record, surfaces, unsure, first + unsure % count, refine=False)
    own = np.flatnonzero(lost).astype(np.int32)
    ordinals = (OWN_PATHS * (first + own % count)[:, None] + np.arange(OWN_PATHS, dtype=np.int32)).ravel()
    paths = soft_lighting(world.record, surfaces, own.repeat(OWN_PATHS), ordinals)
    soft[own] = np.einsum("psc->pc", paths.reshape(-1, OWN_PATHS, 6)) / OWN_PATHS
    uncertain = np.zeros(len(pixels), bool)
    uncertain[np.flatnonzero(lost | (responses["bent"] != 0)) // count] = True
    return compose(responses, crisp, soft).reshape(-1, count, 3), uncertain
