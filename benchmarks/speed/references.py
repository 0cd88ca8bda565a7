"""Converged pictures of a dataset's rows, in a module that worker processes can import."""

import time
from functools import cache

import numpy as np
from picture_quality import ssim

import ocdgen
from ocdgen.backends.builtin.backend import BuiltinBackend
from ocdgen.backends.builtin.renderer.frames import render_reference
from ocdgen.backends.builtin.renderer.world import World
from ocdgen.backends.builtin.tracing.bodies import lay_out
from ocdgen.backends.builtin.tracing.queries import first_hits
from ocdgen.dataset.encoding import encode_png
from ocdgen.records import Row

BOX_MARGIN_PX = 12
"""Drawn round a target's box, so that the denoiser meets no border in it."""


@cache
def backend() -> BuiltinBackend:
    return BuiltinBackend(ocdgen.load_config())


def world_of(row: Row) -> World:
    room = backend().prepared_room(row.apartment, row.scene.room)
    target = backend().prepared_target(row.class_name, row.instance)
    layout = lay_out(room.body, frozenset(row.scene.taken_out), target.body, row.scene.placement)
    return room.lit.world(layout, target.looks)


def reference_and_limit(row: Row, paths: int) -> tuple[np.ndarray, float]:
    """The converged picture, and the CPU seconds for its camera rays and PNG encoding alone."""
    world, camera, resolution = world_of(row), row.scene.camera, (row.width, row.height)
    image = render_reference(world, camera, resolution, paths)
    for _ in range(2):  # The first round loads kernels.
        started = time.process_time()
        first_hits(world.layout, camera, resolution)
        encode_png(image)
    return image, time.process_time() - started


def box_ssim(row: Row, picture: np.ndarray) -> float:
    """Against a reference of the target's box alone."""
    x, y, width, height = row.bbox
    left, top = max(x - BOX_MARGIN_PX, 0), max(y - BOX_MARGIN_PX, 0)
    ours = picture[top : y + height + BOX_MARGIN_PX, left : x + width + BOX_MARGIN_PX]
    window = left, top, ours.shape[1], ours.shape[0]
    reference = render_reference(world_of(row), row.scene.camera, (row.width, row.height), box=window)
    return ssim(ours, reference, (x - left, y - top, width, height))
