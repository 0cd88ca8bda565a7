"""Trials of what a player can do. Which source a released binary was built from is not known, so nothing is assumed."""

from itertools import islice

import numpy as np

from ocdgen.backends.interface import Rejected
from ocdgen.backends.virtualhome.cameras import CONTROL_VIEW
from ocdgen.backends.virtualhome.coordinates import project
from ocdgen.backends.virtualhome.loaded import LoadedApartment, PivotPose
from ocdgen.backends.virtualhome.objects import Specimen
from ocdgen.backends.virtualhome.simulator import Simulator
from ocdgen.backends.virtualhome.stage import SCALE_TOLERANCE
from ocdgen.backends.virtualhome.stock import TRIAL_APARTMENT, Inventory
from ocdgen.catalog import catalog
from ocdgen.errors import OcdError

TRIAL_CLASSES = ("mug", "cupcake", "apple", "candle")
"""Small, opaque things are tried first."""
MAX_TRIALS = 4
LIFT_TOLERANCE_M = 0.002
REMEDY = "Use the stock 2.3 player, and report this with the output of 'ocdgen doctor'."
TRIAL_LIFT_M, TRIAL_SCALE = 0.25, 2.0
LENS_RESOLUTION, LENS_TOLERANCE_PX = (1280, 1024), 1.0


def check_cameras(simulator: Simulator) -> None:
    """Stop unless the player draws something, through the pose and lens that it was given."""

    def pixel_error(loaded: LoadedApartment) -> float:
        camera = loaded.plan.overview
        loaded.cameras.color_image(camera, CONTROL_VIEW)
        pixels = np.array([(0, 0), (1280, 0), (640, 512), (200, 1024)])
        points = camera.position + 2 * camera.rays(pixels, LENS_RESOLUTION)
        seen = project(points, *simulator.client.camera_matrices(loaded.cameras.aim(camera)), LENS_RESOLUTION)
        return float(np.abs(seen - pixels).max())

    if not (error := simulator.run(TRIAL_APARTMENT, None, pixel_error)) <= LENS_TOLERANCE_PX:
        raise OcdError(f"This player's camera is {error:.0f} px off the pose and 60° lens that it was given. {REMEDY}")


def trial_subject(simulator: Simulator) -> Specimen:
    """An object that the first apartment holds and the player moves. Stops if there is none."""
    stock, reason = Inventory(simulator), f"apartment {TRIAL_APARTMENT} holds none of the classes"
    names = (name for name in dict.fromkeys([*TRIAL_CLASSES, *catalog()]) if stock.held(TRIAL_APARTMENT, name))
    for name in islice(names, MAX_TRIALS):
        try:
            subject = stock.subjects(TRIAL_APARTMENT, name)[0]
            return simulator.run(TRIAL_APARTMENT, subject, lambda loaded: loaded.shown.subject)
        except Rejected as rejection:
            reason = str(rejection)
    raise OcdError(f"No object could be moved on this player: {reason}. {REMEDY}")


def try_edits(simulator: Simulator, subject: Specimen) -> bool:
    """Whether the player can rescale an object. Stops unless it can lift one."""

    def edit(loaded: LoadedApartment) -> tuple[float, bool]:
        pivot, box, lift = loaded.shown.pivot, loaded.shown.box, np.array([0, TRIAL_LIFT_M, 0])
        lifted = loaded.move(PivotPose(pivot + lift, box.center + lift))
        grown = loaded.move(PivotPose(box.center + TRIAL_SCALE * (pivot - box.center), box.center, scale=TRIAL_SCALE))
        rescaled = np.allclose(grown.size, TRIAL_SCALE * box.size, rtol=SCALE_TOLERANCE, atol=0)
        return float(lifted.low[1] - box.low[1]), rescaled

    try:
        lift_m, rescaled = simulator.run(TRIAL_APARTMENT, subject, edit)
    except Rejected as reason:
        raise OcdError(f"A trial {subject.class_name} failed on this player: {reason}. {REMEDY}") from None
    if abs(lift_m - TRIAL_LIFT_M) > LIFT_TOLERANCE_M:
        raise OcdError(f"This player lifted an object by {lift_m:.3f} m when asked for {TRIAL_LIFT_M} m. {REMEDY}")
    return rescaled
