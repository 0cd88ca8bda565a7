"""A connection to one player: it loads scenes only when it must, and restarts a player of its own."""

from collections.abc import Callable
from typing import TypeVar

from ocdgen.backends.connection import Connection
from ocdgen.backends.virtualhome.client import Client, SimulatorFault
from ocdgen.backends.virtualhome.dialects import identify
from ocdgen.backends.virtualhome.extension import Extension
from ocdgen.backends.virtualhome.floorplan import FloorPlan
from ocdgen.backends.virtualhome.launcher import Player
from ocdgen.backends.virtualhome.loaded import LoadedApartment
from ocdgen.backends.virtualhome.objects import Specimen
from ocdgen.errors import OcdError

GREETING_TIMEOUT_S = 10.0
MAX_RESTARTS = 2
"""In a row, for one step of work."""

T = TypeVar("T")


class Simulator:
    """The connection's first simulator. Close it to stop a player that it launched."""

    def __init__(self, connection: Connection) -> None:
        if not (connection.urls or connection.executable):
            raise OcdError(
                "The virtualhome backend needs a simulator. Give --simulator-exe with the path of a player, "
                "or --simulator-url with the address of one that is running."
            )
        self.client = Client(connection.urls[0] if connection.urls else "")
        self.player = Player(connection.executable) if connection.executable else None
        self._loaded: LoadedApartment | None = None
        self._plans: dict[int, FloorPlan] = {}
        try:
            if self.player:
                self.player.start(self.client)
            else:
                self._greet()
            self.extension = self._persist(lambda: Extension.find(self.client))
            self.dialect = self._persist(lambda: identify(self.client))
        except BaseException:
            self.close()
            raise

    def run(self, apartment: int, subject: Specimen | None, step: Callable[[LoadedApartment], T]) -> T:
        """Do a step in an apartment that holds one target or, without `subject`, is untouched.

        The step is repeated from its start after a restart, so it must rely on nothing that an earlier one left.
        """
        return self._persist(lambda: step(self._prepare(apartment, subject)))

    def plan(self, apartment: int) -> FloorPlan:
        return self._plans.get(apartment) or self.run(apartment, None, lambda loaded: loaded.plan)

    def close(self) -> None:
        self._loaded = None
        if self.player:
            self.player.stop()

    def _greet(self) -> None:
        try:
            self.client.idle(min(GREETING_TIMEOUT_S, self.client.timeout_s))
        except SimulatorFault as fault:
            raise OcdError(
                f"{fault}. Start or restart the player with -batchmode -http-port=PORT, "
                "or let ocdgen launch it with --simulator-exe."
            ) from None

    def _prepare(self, apartment: int, subject: Specimen | None) -> LoadedApartment:
        loaded = self._loaded
        if not (loaded and loaded.number == apartment and loaded.can_show(subject)):
            self._loaded = None
            if self.player and self.player.log_is_full():
                self.player.start(self.client)
            loaded = LoadedApartment(self.client, self.dialect, self.extension, apartment, self._plans.get(apartment))
            self._loaded, self._plans[apartment] = loaded, loaded.plan
        if subject:
            loaded.show(subject)
        return loaded

    def _persist(self, work: Callable[[], T]) -> T:
        restarts = 0
        while True:
            try:
                return work()
            except SimulatorFault as fault:
                self._loaded = None
                if not self.player:
                    remedy = "Restart it and run the command again; finished work is kept."
                    raise OcdError(f"{fault}. {remedy}") from None
                if restarts == MAX_RESTARTS:
                    remedy = "Finished work is kept; 'ocdgen doctor' may show the cause."
                    words = self.player.last_words()
                    raise OcdError(f"{fault}, even after restarting. {words}. {remedy}") from None
            restarts += 1
            self.player.start(self.client)
