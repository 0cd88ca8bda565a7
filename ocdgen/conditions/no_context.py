"""`no-context`: `normal`, with all but the target painted over."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ocdgen.backends.interface import Frame, IsolatingStage, Quality
from ocdgen.config import Config
from ocdgen.measures import GREY, Pixels
from ocdgen.planning.condition import Condition
from ocdgen.planning.evidence import Evidence, Others
from ocdgen.planning.shots import Base, Shot
from ocdgen.records import TARGET_ID
from ocdgen.seeding import Rng, stream

LEVELS = {"grey": (GREY,), "noise": (0, 255)}
"""Of each background, in equal shares."""


class NoContext(Condition):
    name = "no-context"
    required = True

    def propose(self, base: Base, rng: Rng) -> Shot:
        return base.shot

    def draw(self, shot: Shot, config: Config, quality: Quality, normal: Frame | None) -> Frame:
        frame = normal or shot.stage.render(shot.placement, shot.camera, config.resolution, quality)
        image, source = _background(shot, config), frame.image
        if shot.stage.target.transparent and isinstance(shot.stage, IsolatingStage):
            source = shot.stage.render_alone(shot.placement, shot.camera, image, quality)
        image[frame.mask] = source[frame.mask]
        return replace(frame, image=image, objects=tuple(seen for seen in frame.objects if seen.id == TARGET_ID))

    def invariants(self, image: Evidence, others: Others) -> Iterator[str]:
        yield from image.unless_at_rest_at_true_size()
        yield from image.unless_aimed_at()
        painted = np.logical_or.reduce([image.pixels == level for level in LEVELS[image.config.background]])
        painted[image.mask] = True
        if not painted.all():
            yield "context shows outside the mask"
        normal = others.get("normal")
        copied = normal and not image.row.transparent and normal.config.quality == image.config.quality
        if normal and copied and not np.array_equal(image.pixels[normal.mask], normal.pixels[normal.mask]):
            yield "its target's pixels are not normal's"


def _background(shot: Shot, config: Config) -> Pixels:
    """The noise is seeded from the scene, so that a stored scene gives it again."""
    width, height = config.resolution
    rng = stream("noise", shot.stage.target.instance, *map(float.hex, shot.placement.center))
    return np.repeat(rng.choice(np.array(LEVELS[config.background], np.uint8), (height, width, 1)), 3, axis=2)
