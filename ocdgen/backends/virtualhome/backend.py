"""The VirtualHome backend."""

from collections.abc import Sequence
from dataclasses import dataclass

from ocdgen.backends.connection import Connection
from ocdgen.backends.virtualhome.floorplan import FloorPlan, RoomPlan
from ocdgen.backends.virtualhome.prefabs import Prefab, UnusablePrefab, for_split, prefabs
from ocdgen.backends.virtualhome.probes import SCALE_TOLERANCE, check_cameras, try_edits
from ocdgen.backends.virtualhome.props import Prop, measure_prop
from ocdgen.backends.virtualhome.scene import Scene
from ocdgen.backends.virtualhome.simulator import Simulator
from ocdgen.backends.virtualhome.stage import CONTACT_TOLERANCE_M, VirtualHomeStage, free_air_silhouettes
from ocdgen.backends.virtualhome.survey import Survey, survey_room
from ocdgen.config import Config
from ocdgen.errors import OcdError
from ocdgen.records import BackendRecord
from ocdgen.scene import Room, Target
from ocdgen.seeding import stable_hash

TEST_APARTMENTS = range(7)
OUTLINE_TOLERANCE = 0.1


@dataclass(frozen=True, eq=False)
class Apartment:
    plan: FloorPlan
    rooms: dict[str, tuple[Room, RoomPlan, Survey]]


class VirtualHomeBackend:
    """See `ocdgen.backends.interface.Backend`. It measures each apartment and each prefab once."""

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
        self._apartments: dict[int, Apartment] = {}
        self._props: dict[Prefab, Prop | UnusablePrefab] = {}
        self._by_instance: dict[tuple[str, str], Prop] = {}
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
        return tuple(prefabs())

    def apartments(self, split: str) -> Sequence[int]:
        if split == "test":
            return TEST_APARTMENTS
        every, config = range(self._simulator.dialect.apartments), self._config
        tested = config.apartments if config.apartments and len(every) == len(TEST_APARTMENTS) else TEST_APARTMENTS
        spare = [number for number in every if number not in tested] or list(every)
        for_val = min(config.val_apartments, max(len(spare) // 4, 1))
        return spare[-for_val:] if split == "val" else (spare[:-for_val] or spare)[: config.train_apartments]

    def rooms(self, apartment: int) -> Sequence[Room]:
        return [room for room, _, _ in self._apartment(apartment).rooms.values()]

    def target(self, class_name: str, split: str, index: int, redraw: int, apartment: int) -> Target:
        models = for_split(class_name, split)
        prefab = models[(stable_hash(self._config.seed, class_name, "prefab") + index + redraw) % len(models)]
        if prefab not in self._props:
            try:
                self._props[prefab] = measure_prop(self._simulator, prefab)
            except UnusablePrefab as reason:
                self._props[prefab] = reason
        if isinstance(prop := self._props[prefab], UnusablePrefab):
            raise UnusablePrefab(*prop.args)
        return self._by_instance.setdefault((class_name, prop.target.instance), prop).target

    def stage(self, room: Room, target: Target) -> VirtualHomeStage:
        apartment, prop = self._apartment(room.apartment), self._by_instance[target.class_name, target.instance]
        whole_classes = not self._simulator.dialect.matches_by_id
        cleared = apartment.plan.graph.to_clear(target.class_name, whole_classes)
        return VirtualHomeStage(self._simulator, self._silhouettes, *apartment.rooms[room.name], prop, cleared)

    def forget(self) -> None:
        self._apartments.clear()

    def close(self) -> None:
        self._simulator.close()

    def _check_player(self) -> None:
        check_cameras(self._simulator)
        config, can_rescale = self._config, try_edits(self._simulator)
        if not can_rescale and config.scales and config.sets and "test" in config.splits:
            raise OcdError(
                f"This player (VirtualHome {self._simulator.dialect.name}) cannot rescale objects, which the size "
                "condition needs. Use the 2.3 player, or leave size out with 'scales = []' in a --config file."
            )

    def _apartment(self, number: int) -> Apartment:
        if number not in self._apartments:
            self._apartments[number] = self._simulator.run(number, None, _survey)
        return self._apartments[number]


def _survey(scene: Scene) -> Apartment:
    rooms = {}
    for plan in scene.plan.rooms:
        survey = survey_room(plan, scene.depth_image)
        height, backdrops = plan.ceiling_y - survey.floor_y, plan.backdrops(survey.floor_y)
        room = Room(scene.apartment, plan.name, plan.kind, survey.floor_y, height, tuple(survey.surfaces), backdrops)
        rooms[plan.name] = (room, plan, survey)
    return Apartment(scene.plan, rooms)
