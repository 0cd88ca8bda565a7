"""The backends that make the pictures."""

from ocdgen.backends.connection import Connection
from ocdgen.backends.interface import Backend
from ocdgen.config import Config
from ocdgen.errors import OcdError


def open_backend(
    config: Config, connection: Connection | None = None, *, progress: bool = False, keep_rooms: bool = False
) -> Backend:
    """The config's backend. With `progress`, a slow single render reports how far it is.

    `keep_rooms` keeps furnished rooms on disk, which pays for single pictures.
    """
    connection = connection or Connection()
    if config.backend == "virtualhome":
        from ocdgen.backends.virtualhome.backend import VirtualHomeBackend

        return VirtualHomeBackend(config, connection)
    if connection != Connection():
        raise OcdError("The built-in backend uses no simulator. Add --backend virtualhome, or leave the simulator out.")
    from ocdgen.backends.builtin.backend import BuiltinBackend

    return BuiltinBackend(config, progress, keep_rooms=keep_rooms)
