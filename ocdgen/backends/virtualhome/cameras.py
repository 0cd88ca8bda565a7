"""The cameras of one loaded apartment, and the images that they take."""

import numpy as np
from numpy.typing import NDArray

from ocdgen.backends.virtualhome.client import Client, Mode
from ocdgen.backends.virtualhome.coordinates import euler_angles, to_unity
from ocdgen.backends.virtualhome.palette import Colors, decode
from ocdgen.measures import Pixels
from ocdgen.scene import Array, Camera, Resolution

MAX_CAMERAS, MAX_PIXELS = 150, 400_000_000
"""Until the next load, each camera stays, and each image leaks a texture."""
BLANK_RANGE = {"normal": 8, "seg_inst": 0, "depth": 0}
CONTROL_VIEW: Resolution = (96, 64)
NOON = 12


class Cameras:
    """`overview` is a view that can never be blank."""

    def __init__(self, client: Client, is_2_3: bool, overview: Camera) -> None:
        self._client, self._overview = client, overview
        self._camera: Camera | None = None
        self._index = self._added = self._pixels = 0
        self._can_move = self._has_clock = is_2_3

    @property
    def are_worn(self) -> bool:
        return self._added >= MAX_CAMERAS or self._pixels >= MAX_PIXELS

    def color_image(self, camera: Camera, resolution: Resolution) -> Pixels:
        self.aim(camera)
        self.hold_clock()
        return self._image(camera, "normal", resolution)

    def depth_image(self, camera: Camera, resolution: Resolution) -> Array:
        """Of opaque surfaces only."""
        return self._image(camera, "depth", resolution)

    def instance_image(self, camera: Camera, resolution: Resolution) -> Colors:
        return decode(self._image(camera, "seg_inst", resolution))

    def hold_clock(self) -> bool:
        """False if the player has none. It keeps running, and the images of a set must share their light."""
        self._has_clock = self._has_clock and self._client.set_time(NOON)
        return self._has_clock

    def aim(self, camera: Camera) -> int:
        """The index of a camera with that pose."""
        if camera == self._camera:
            return self._index
        pose = (to_unity(camera.position), euler_angles(camera), camera.fov_y_deg)
        # The mask and depth passes keep the lens that a camera had at its first image.
        reusable = self._can_move and self._camera and self._camera.fov_y_deg == camera.fov_y_deg
        if reusable:
            self._can_move = self._client.update_camera(self._index, *pose)
        if not (reusable and self._can_move):
            self._index = self._client.add_camera(*pose)
            self._added += 1
        self._camera = camera
        return self._index

    def forget_pose(self) -> None:
        """For when the player has turned the newest camera by itself."""
        self._camera = None

    def _image(self, camera: Camera, mode: Mode, resolution: Resolution) -> NDArray:
        """A flat image may be a true one, of a bare wall, so it is judged by a view that cannot be flat."""
        pixels = self._capture(camera, mode, resolution)
        if not _is_blank(pixels, mode):
            return pixels
        if _is_blank(self._capture(self._overview, mode, CONTROL_VIEW), mode):
            raise self._client.fault("returns blank frames, as it does with -nographics or without a working display")
        return self._capture(camera, mode, resolution)

    def _capture(self, camera: Camera, mode: Mode, resolution: Resolution) -> NDArray:
        self._pixels += resolution[0] * resolution[1]
        return self._client.camera_image(self.aim(camera), mode, resolution)


def _is_blank(pixels: NDArray, mode: Mode) -> bool:
    sample = pixels[::4, ::4]
    return all(np.ptp(part, axis=(0, 1)).max() <= BLANK_RANGE[mode] for part in (sample, pixels))
