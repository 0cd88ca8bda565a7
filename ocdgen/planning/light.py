"""How a target is lit, against how it is lit in `normal`."""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from ocdgen.backends.interface import GlancingStage
from ocdgen.measures import LIKE_CONTRAST, LIKE_LUMINANCE, SURROUND_SHARE, Appearance, differ, measure
from ocdgen.planning import preferences
from ocdgen.planning.preferences import Preference
from ocdgen.planning.shots import Shot
from ocdgen.records import Row
from ocdgen.scene import Camera

GLANCE_PX = (26, 26)
GLANCE_TRUST = 0.75
"""A glance is rough, so it must lie within this power of the factors that a finished picture is allowed."""
SAFE_CONTRAST = 1.4
"""Times the least contrast allowed: a glance below that may well fail as a picture."""


@lru_cache(8)
def glance(shot: Shot) -> Appearance | None:
    """A quick forecast of the target's luminance and contrast. None where the backend can give none."""
    if not isinstance(shot.stage, GlancingStage):
        return None
    aimed = Shot(shot.stage, shot.placement, Camera(shot.camera.position, shot.placement.center), shot.support)
    reach = np.abs(aimed.extent(GLANCE_PX) - GLANCE_PX[0] / 2).max() / aimed.camera.focal_px(GLANCE_PX)
    fov_deg = 2 * math.degrees(math.atan(reach * (1 + 2 * SURROUND_SHARE)))
    image, mask = shot.stage.glance(
        shot.placement, Camera(aimed.camera.position, aimed.camera.look_at, fov_deg), GLANCE_PX
    )
    return measure(image, mask) if mask.any() else None


def forecast_unmet(shot: Shot, normal: Shot, min_contrast: float) -> Iterator[Preference]:
    """The preferences on light that a shot seems set to miss."""
    here, there = glance(shot), glance(normal)
    if here and there:
        yield from unlike(here, there, GLANCE_TRUST)
        if here.contrast < SAFE_CONTRAST * min_contrast:
            yield preferences.STANDS_OUT


def unlike(image: Appearance | Row, normal: Appearance | Row, trust: float = 1.0) -> Iterator[Preference]:
    if differ(image.luminance, normal.luminance, LIKE_LUMINANCE**trust):
        yield preferences.LIKE_LIGHT
    if differ(image.contrast, normal.contrast, LIKE_CONTRAST**trust):
        yield preferences.LIKE_CONTRAST
