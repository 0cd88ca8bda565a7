"""A thin typed client for the player's HTTP protocol. Everything here is in Unity's frame.

The player serves every action from one unguarded coroutine, so a malformed argument hangs it for good.
Each method therefore builds its own arguments, and none takes raw ones that could be fatal.
"""

import base64
import http.client
import io
import json
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import cv2
import numpy as np
import OpenEXR
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError

from ocdgen.backends.connection import parse_url, timeout_setting
from ocdgen.errors import OcdError
from ocdgen.scene import Resolution

TIMEOUT_VARIABLE, DEFAULT_TIMEOUT_S, MAX_TIMEOUT_S = "OCDGEN_SIMULATOR_TIMEOUT", 120.0, 3600.0
MAX_REPLY_BYTES = 400_000_000
SCENES, SCENES_BEFORE_2_3 = 50, 7
UNKNOWN_ACTION = "Unknown action"
EXPAND_CONFIG = {"random_seed": -1, "animate_character": False, "ignore_obstacles": False, "transfer_transform": True}

Json = dict[str, Any]
Mode = Literal["normal", "seg_inst", "depth"]


class SimulatorFault(OcdError):
    """The player hung, died or answered with nonsense. Only a restart can help. The message has no remedy yet."""


class PlayerReply(BaseModel):
    id: str | None = None
    success: bool
    message: str | None = None
    value: int = 0
    message_list: list[str] | None = None

    @property
    def is_unknown_action(self) -> bool:
        return not self.success and (self.message or "").startswith(UNKNOWN_ACTION)


class Client:
    """One player, asked one thing at a time."""

    def __init__(self, url: str = "") -> None:
        self.url, self.timeout_s = url, timeout_setting(TIMEOUT_VARIABLE, DEFAULT_TIMEOUT_S, MAX_TIMEOUT_S)
        self.requests = 0
        """Sent so far, failed ones included."""

    def call(
        self, action: str, ints: Sequence[int] = (), payloads: Sequence[Json] = (), timeout_s: float | None = None
    ) -> PlayerReply:
        """Send an action. Each payload becomes one JSON string."""
        self.requests += 1
        request: Json = {"id": f"{os.getpid()}-{self.requests}", "action": action}
        if ints:
            request["intParams"] = list(ints)
        if payloads:
            request["stringParams"] = [json.dumps(payload, allow_nan=False) for payload in payloads]
        body = self._post(action, json.dumps(request).encode(), timeout_s or self.timeout_s)
        try:
            reply = PlayerReply.model_validate_json(body)
        except ValidationError:
            raise self.fault(f"did not answer '{action}' as VirtualHome does") from None
        if reply.id != request["id"]:
            raise self.fault("answered another client's request, and it can serve only one")
        return reply

    def require(self, action: str, ints: Sequence[int] = (), payloads: Sequence[Json] = ()) -> PlayerReply:
        """Send an action that has no reason to fail."""
        reply = self.call(action, ints, payloads)
        if not reply.success:
            raise self.fault(f"refused '{action}' ({brief(reply.message)})")
        return reply

    def fetch(self, action: str, ints: Sequence[int] = (), payloads: Sequence[Json] = ()) -> Any:
        """The JSON that an action returns."""
        try:
            return json.loads(self.require(action, ints, payloads).message or "")
        except ValueError:
            raise self.fault(f"did not answer '{action}' with JSON") from None

    def fault(self, what: str) -> SimulatorFault:
        return SimulatorFault(f"The simulator at {self.url} {what}")

    def idle(self, timeout_s: float | None = None) -> None:
        self.call("idle", timeout_s=timeout_s)

    def load_environment(self, scene: int) -> None:
        """Load an apartment on 2.3."""
        _check_index(scene, SCENES)
        self.call("clear", [scene])  # It reports failure when it has worked.
        self.require("environment", [scene])

    def reset(self, scene: int) -> bool:
        """Load an apartment on an older player. False on 2.3, which lacks the action."""
        _check_index(scene, SCENES_BEFORE_2_3)
        reply = self.call("reset", [scene])
        if not (reply.success or reply.is_unknown_action):
            raise self.fault(f"refused to load apartment {scene} ({brief(reply.message)})")
        return reply.success

    def environment_graph(self) -> Any:
        return self.fetch("environment_graph")

    def expand_scene(self, graph: Json) -> PlayerReply:
        return self.call("expand_scene", payloads=[EXPAND_CONFIG, graph])

    def add_camera(self, position: Sequence[float], rotation: Sequence[float], fov_y_deg: float) -> int:
        """The new camera's index."""
        message = self.require("add_camera", payloads=[_camera(position, rotation, fov_y_deg)]).message
        if not (match := re.search(r"Id:\s*(\d+)", message or "")):
            raise self.fault(f"did not number the new camera ({brief(message)})")
        return int(match[1])

    def update_camera(self, index: int, position: Sequence[float], rotation: Sequence[float], fov_y_deg: float) -> bool:
        """False if the player cannot move cameras."""
        _check_index(index)
        return self.call("update_camera", [index], [_camera(position, rotation, fov_y_deg)]).success

    def camera_matrices(self, index: int) -> tuple[list[float], list[float]]:
        """The projection and the world-to-camera matrix."""
        try:
            data = self.fetch("camera_data", [index])[0]
            return data["projection_matrix"], data["world_to_camera_matrix"]
        except (LookupError, TypeError):
            raise self.fault("did not describe its camera") from None

    def camera_image(self, index: int, mode: Mode, resolution: Resolution) -> NDArray[Any]:
        """(height, width, 3) RGB bytes, or (height, width) metres for `depth`."""
        width, height = resolution
        settings = {"mode": mode, "image_width": width, "image_height": height}
        files = self.require("camera_image", [index], [settings]).message_list or [""]
        try:
            content = base64.b64decode(files[0])
            pixels = _decode_exr(content) if mode == "depth" else _decode_png(content)
        except (ValueError, RuntimeError, KeyError, cv2.error):
            raise self.fault(f"sent a '{mode}' image that cannot be read") from None
        if pixels.shape[:2] != (height, width):
            raise self.fault(f"sent a {pixels.shape[1]}x{pixels.shape[0]} image when asked for {width}x{height}")
        return pixels

    def instance_colors(self, with_prefabs: bool = False) -> Mapping[int, Sequence[float]]:
        """RGB from 0 to 1 by node id. The lab's build keys them by id only `with_prefabs`."""
        colors = self.fetch("instance_colors_and_prefab" if with_prefabs else "instance_colors")
        try:
            return {int(key): value["Item1"] if with_prefabs else value for key, value in colors.items()}
        except (AttributeError, LookupError, TypeError, ValueError):
            raise self.fault("did not list its instance colours by id") from None

    def set_time(self, hours: int) -> bool:
        """False if the player has no clock."""
        return self.call("set_time", payloads=[{"hours": hours, "minutes": 0, "seconds": 0}]).success

    def modify_transform(self, node_id: int, shift: Sequence[float], growth: Sequence[float]) -> None:
        """On the lab's build, add to the position and local scale that the id had at its first edit."""
        edit = {"nodeid": node_id, "position": _xyz(shift), "rotation": _xyz((0, 0, 0)), "scaling": _xyz(growth)}
        self.require("modify_MMobjectTransform", payloads=[edit])

    def _post(self, action: str, body: bytes, timeout_s: float) -> bytes:
        connection = http.client.HTTPConnection(*parse_url(self.url), timeout=timeout_s)
        try:
            connection.request("POST", "/", body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            content = response.read(MAX_REPLY_BYTES)
        except TimeoutError:
            raise self.fault(f"did not answer '{action}' within {timeout_s:g} s") from None
        except (OSError, http.client.HTTPException) as error:
            cause = getattr(error, "strerror", None) or type(error).__name__
            raise self.fault(f"could not be reached ({cause})") from None
        finally:
            connection.close()
        if response.status != http.client.OK:
            raise self.fault(f"answered '{action}' with HTTP status {response.status}")
        return content


def brief(text: str | None, limit: int = 200) -> str:
    """Another program's words as part of one line."""
    line = "".join(filter(str.isprintable, " ".join((text or "no message").split())))
    return line if len(line) <= limit else f"{line[: limit - 3]}..."


def _check_index(index: int, count: float = float("inf")) -> None:
    if not 0 <= index < count:
        raise ValueError(f"index {index} would hang the player")


def _xyz(values: Sequence[float]) -> Json:
    return dict(zip("xyz", map(float, values), strict=True))


def _camera(position: Sequence[float], rotation: Sequence[float], fov_y_deg: float) -> Json:
    return {"position": _xyz(position), "rotation": _xyz(rotation), "field_view": fov_y_deg}


def _decode_png(content: bytes) -> NDArray[np.uint8]:
    return cv2.cvtColor(cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB)


def _decode_exr(content: bytes) -> NDArray[np.float32]:
    if not content.startswith(b"v/1\x01"):
        raise ValueError("not an EXR file")
    channels = OpenEXR.File(io.BytesIO(content), separate_channels=True).channels()
    return np.nan_to_num(channels["R"].pixels.astype(np.float32), posinf=0, neginf=0)
