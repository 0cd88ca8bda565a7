"""The actions of `unity_ext/`, for players that were rebuilt with it. Arguments are in our frame."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ocdgen.backends.virtualhome.boxes import Cuboid
from ocdgen.backends.virtualhome.client import Client
from ocdgen.backends.virtualhome.coordinates import from_unity, quaternion, to_unity
from ocdgen.backends.virtualhome.graph import read_box
from ocdgen.errors import OcdError
from ocdgen.scene import Array

PROTOCOL = 1


class Extension:
    def __init__(self, client: Client, version: str) -> None:
        self._client, self.version = client, version

    @classmethod
    def find(cls, client: Client) -> "Extension | None":
        """The player's extension, if it has one."""
        if not client.call("ocd_version").success:
            return None
        about = client.fetch("ocd_version")
        if about.get("protocol") != PROTOCOL:
            raise OcdError(
                f"The player's ocdgen extension speaks protocol {about.get('protocol')}, not {PROTOCOL}. "
                "Rebuild the player with this release's unity_ext folder."
            )
        return cls(client, str(about.get("version")))

    def set_transform(
        self, node_id: int, position: ArrayLike, rotation: Sequence[float], scale: float
    ) -> Cuboid | None:
        """Pose an object at `scale` times its first size, and return its new box. `rotation` is Unity's."""
        pose = {"id": node_id, "position": to_unity(position), "rotation": list(rotation), "scale": scale}
        return read_box(self._client.fetch("ocd_set_transform", payloads=[pose])["bounding_box"])

    def set_material(self, node_id: int, color: Sequence[float]) -> None:
        """Paint an object in one RGB colour, from 0 to 1."""
        self._client.require("ocd_set_material", payloads=[{"id": node_id, "color": list(color)}])

    def restore(self, node_id: int) -> Cuboid | None:
        """Undo every edit of an object's transform and material, and return its box."""
        return read_box(self._client.fetch("ocd_restore", payloads=[{"id": node_id}])["bounding_box"])

    def overlap(self, center: ArrayLike, size: ArrayLike, yaw_deg: float, ignore_id: int) -> list[str]:
        """The names of the colliders that reach into a box turned about +y."""
        query = {
            "center": to_unity(center),
            "half_size": np.divide(size, 2).tolist(),
            "rotation": quaternion(yaw_deg),
            "ignore_id": ignore_id,
        }
        return self._client.fetch("ocd_overlap", payloads=[query])["colliders"]

    def cast(self, origins: Array, directions: Array, ignore_id: int) -> tuple[Array, Array]:
        """(n,) distances, infinite for a miss, and (n, 3) normals for (n, 3) rays."""
        query = {"origins": to_unity(origins), "directions": to_unity(directions), "ignore_id": ignore_id}
        hits = self._client.fetch("ocd_raycast", payloads=[query])
        distances = [np.inf if distance is None else distance for distance in hits["distances"]]
        return np.array(distances, dtype=float), from_unity(hits["normals"])
