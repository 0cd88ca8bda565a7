"""The VirtualHome backend."""

from collections.abc import Sequence
from dataclasses import replace

from ocdgen.backends.connection import Connection
from ocdgen.backends.virtualhome.floorplan import RoomPlan
from ocdgen.backends.virtualhome.loaded import LoadedApartment
from ocdgen.backends.virtualhome.objects import Specimen, Unusable
from ocdgen.backends.virtualhome.origins import find_origin
from ocdgen.backends.virtualhome.probes import check_cameras, trial_subject, try_edits
from ocdgen.backends.virtualhome.props import Prop, measure_prop
from ocdgen.backends.virtualhome.simulator import Simulator
from ocdgen.backends.virtualhome.stage import (
    CONTACT_TOLERANCE_M,
    SCALE_TOLERANCE,
    VirtualHomeStage,
    free_air_silhouettes,
)
from ocdgen.backends.virtualhome.stock import TEST_APARTMENTS, Inventory
from ocdgen.backends.virtualhome.survey import Survey, survey_room
from ocdgen.catalog import catalog
from ocdgen.config import Config
from ocdgen.errors import OcdError
from ocdgen.records import BackendRecord
from ocdgen.scene import Room, Target
from ocdgen.seeding import stable_hash

OUTLINE_TOLERANCE = 0.1

SurveyedRooms = dict[str, tuple[Room, RoomPlan, Survey]]
"""By name."""


class VirtualHomeBackend:
    """See `ocdgen.backends.interface.Backend`. It measures each apartment and each object once."""

    max_room_height_m = 2.5

    def __init__(self, config: Config, connection: Connection) -> None:
        if config.quality != "fast":
            raise OcdError("The simulator has one quality. Leave out --quality reference, or use --backend builtin.")
        self._config, self._simulator = config, Simulator(connection)
        try:
            self._check_player()
        except BaseException:
            self.close()
            raise
        self._silhouettes = free_air_silhouettes(self._simulator)
        self._stock = Inventory(self._simulator)
        self._surveyed: dict[int, SurveyedRooms] = {}
        self._props: dict[tuple[int, Specimen], Prop | Unusable] = {}
        extension = self._simulator.extension
        self.record = BackendRecord(
            name="virtualhome",
            contact_tolerance_m=CONTACT_TOLERANCE_M,
            scale_tolerance=SCALE_TOLERANCE,
            outline_tolerance=OUTLINE_TOLERANCE,
            simulator=self._simulator.dialect.name + (f" with extension {extension.version}" if extension else ""),
        )

    @property
    def requests(self) -> int:
        return self._simulator.client.requests

    def class_names(self) -> Sequence[str]:
        return tuple(catalog())

    def apartments(self, split: str, class_name: str | None = None) -> Sequence[int]:
        """A class comes from the apartments that hold it. Only if none does is it spawned, where the player can."""
        numbers = self._split(split)
        if class_name is None:
            return numbers
        if split == "test" and self._config.apartments:
            numbers = [number for number in self._config.apartments if number in numbers]
        if holders := [number for number in numbers if self._stock.held(number, class_name)]:
            return holders
        return self._stock.furnished(numbers) if self._stock.can_spawn(class_name) else []

    def rooms(self, apartment: int) -> Sequence[Room]:
        return [room for room, _, _ in self._rooms(apartment).values()]

    def room(self, apartment: int, name: str) -> Room:
        if name not in (rooms := self._rooms(apartment)):
            raise OcdError(f"This player's apartment {apartment} has no room {name}. Use the player that drew it.")
        return rooms[name][0]

    def target(self, class_name: str, split: str, index: int, redraw: int, apartment: int) -> Target:
        """Sets start from those of the apartment's objects that stand best, and redraws go through the rest."""
        subjects = self._stock.subjects(apartment, class_name)
        first = stable_hash(self._config.seed, class_name, index) % self._stock.best_count(apartment, class_name)
        for step in range(len(subjects)):
            prop = self._prop(apartment, subjects[(first + redraw + step) % len(subjects)])
            if isinstance(prop, Prop):
                return prop.target
        raise Unusable(str(prop))

    def instance(self, class_name: str, instance: str, apartment: int) -> Target:
        return self._named_prop(class_name, instance, apartment).target

    def stage(self, room: Room, target: Target, without: tuple[str, ...] = ()) -> VirtualHomeStage:
        return self._stage(room, self._named_prop(target.class_name, target.instance, room.apartment), without)

    def forget(self) -> None:
        self._surveyed.clear()

    def close(self) -> None:
        self._simulator.close()

    def _check_player(self) -> None:
        check_cameras(self._simulator)
        config, can_rescale = self._config, try_edits(self._simulator, trial_subject(self._simulator))
        if not can_rescale and config.scales and config.sets and "test" in config.splits:
            raise OcdError(
                f"This player (VirtualHome {self._simulator.dialect.name}) cannot rescale objects, which the size "
                "condition needs. Use the 2.3 player, or leave size out with 'scales = []' in a --config file."
            )

    def _split(self, split: str) -> Sequence[int]:
        if split == "test":
            return TEST_APARTMENTS
        every, config = range(self._simulator.dialect.apartments), self._config
        tested = config.apartments if config.apartments and len(every) == len(TEST_APARTMENTS) else TEST_APARTMENTS
        spare = [number for number in every if number not in tested] or list(every)
        for_val = min(config.val_apartments, max(len(spare) // 4, 1))
        return spare[-for_val:] if split == "val" else (spare[:-for_val] or spare)[: config.train_apartments]

    def _rooms(self, apartment: int) -> SurveyedRooms:
        if apartment not in self._surveyed:
            self._surveyed[apartment] = self._simulator.run(apartment, None, _survey)
        return self._surveyed[apartment]

    def _stage(self, room: Room, prop: Prop, without: tuple[str, ...] = ()) -> VirtualHomeStage:
        surveyed = self._rooms(room.apartment)[room.name]
        return VirtualHomeStage(self._simulator, self._silhouettes, *surveyed, prop, without)

    def _named_prop(self, class_name: str, instance: str, apartment: int) -> Prop:
        prop = self._prop(apartment, self._stock.subject_named(apartment, class_name, instance))
        if isinstance(prop, Unusable) or prop.target.instance != instance:
            raise Unusable(f"This player cannot show {instance} in apartment {apartment}. Use the player that drew it.")
        return prop

    def _prop(self, apartment: int, subject: Specimen) -> Prop | Unusable:
        if (apartment, subject) not in self._props:
            try:
                self._props[apartment, subject] = self._measure(apartment, subject)
            except Unusable as reason:
                self._props[apartment, subject] = reason
        return self._props[apartment, subject]

    def _measure(self, apartment: int, subject: Specimen) -> Prop:
        rooms = self._rooms(apartment)  # First, since a survey needs the apartment untouched.
        prop = self._simulator.run(apartment, subject, measure_prop)
        if subject.node_id is None:
            return prop
        room = rooms[self._simulator.plan(apartment).room_of(prop.shown.found).name][0]
        origin = find_origin(self._stage(room, prop), prop, self._config.object_classes()[subject.class_name])
        return replace(prop, target=replace(prop.target, origin=origin))


def _survey(loaded: LoadedApartment) -> SurveyedRooms:
    rooms = {}
    for plan in loaded.plan.rooms:
        survey = survey_room(plan, loaded.cameras.depth_image)
        floor_y, supports = survey.floor_y, tuple(survey.surfaces)
        height, backdrops = plan.ceiling_y - floor_y, plan.backdrops(floor_y)
        room = Room(loaded.number, plan.name, plan.kind, floor_y, height, supports, backdrops, plan.things())
        rooms[plan.name] = (room, plan, survey)
    return rooms
