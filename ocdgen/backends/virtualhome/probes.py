"""Trials of what a player can do. Which source a released binary was built from is not known, so nothing is assumed."""

import numpy as np

from ocdgen.backends.interface import Rejected
from ocdgen.backends.virtualhome.coordinates import project
from ocdgen.backends.virtualhome.prefabs import prefabs
from ocdgen.backends.virtualhome.props import STUDIO_APARTMENT
from ocdgen.backends.virtualhome.scene import CONTROL_VIEW, Pose, Scene
from ocdgen.backends.virtualhome.simulator import Simulator
from ocdgen.errors import OcdError

TRIAL_CLASS = "mug"
TRIAL_LIFT_M, TRIAL_SCALE = 0.25, 2.0
SCALE_TOLERANCE = 0.02
LENS_RESOLUTION, LENS_TOLERANCE_PX = (1280, 1024), 1.0


def check_cameras(simulator: Simulator) -> None:
    """Stop unless the player draws something, through the pose and lens that it was given."""

    def pixel_error(scene: Scene) -> float:
        camera = scene.plan.overview
        scene.color_image(camera, CONTROL_VIEW)
        pixels = np.array([(0, 0), (1280, 0), (640, 512), (200, 1024)])
        points = camera.position + 2 * camera.rays(pixels, LENS_RESOLUTION)
        seen = project(points, *simulator.client.camera_matrices(scene.aim(camera)), LENS_RESOLUTION)
        return float(np.abs(seen - pixels).max())

    if not (error := simulator.run(STUDIO_APARTMENT, None, pixel_error)) <= LENS_TOLERANCE_PX:
        raise OcdError(
            f"This player's camera is {error:.0f} px off the pose and 60° lens that it was given. "
            "Use the stock 2.3 player, and report this with the output of 'ocdgen doctor'."
        )


def try_edits(simulator: Simulator) -> bool:
    """Whether the player can rescale an object. Stops unless it can make and lift one."""
    prefab = prefabs()[TRIAL_CLASS][0]

    def edit(scene: Scene) -> tuple[float, bool]:
        spawn, lift = scene.show(prefab), np.array([0, TRIAL_LIFT_M, 0])
        lifted = scene.move(Pose(spawn.pivot + lift, spawn.box.center + lift))
        grown = scene.move(Pose(spawn.pivot, spawn.box.center, scale=TRIAL_SCALE))
        rescaled = np.allclose(grown.size, TRIAL_SCALE * spawn.box.size, rtol=SCALE_TOLERANCE, atol=0)
        return float(lifted.low[1] - spawn.box.low[1]), rescaled

    remedy = "Use the stock 2.3 player, and report this with the output of 'ocdgen doctor'."
    try:
        lift_m, rescaled = simulator.run(STUDIO_APARTMENT, prefab, edit)
    except Rejected as reason:
        raise OcdError(f"A trial {TRIAL_CLASS} failed on this player: {reason}. {remedy}") from None
    if abs(lift_m - TRIAL_LIFT_M) > 0.002:
        raise OcdError(f"This player lifted an object by {lift_m:.3f} m when asked for {TRIAL_LIFT_M} m. {remedy}")
    return rescaled
