"""The backends that make the pictures."""

from ocdgen.backends.connection import Connection
from ocdgen.backends.interface import Backend
from ocdgen.config import Config
from ocdgen.errors import OcdError


def open_backend(
    config: Config, connection: Connection | None = None, *, progress: bool = False, spare_core: bool = False
) -> Backend:
    """The config's backend. With `progress`, a slow single render reports how far it is.

    `spare_core` lets it use a second thread, for when no other worker runs.
    """
    connection = connection or Connection()
    if config.backend == "virtualhome":
        from ocdgen.backends.virtualhome.backend import VirtualHomeBackend

        return VirtualHomeBackend(config, connection)
    if connection != Connection():
        raise OcdError("The built-in backend uses no simulator. Add --backend virtualhome, or leave the simulator out.")
    from ocdgen.backends.builtin.backend import BuiltinBackend

    return BuiltinBackend(config, progress, spare_core=spare_core)
