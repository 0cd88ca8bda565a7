"""The built-in backend."""

from collections.abc import Sequence
from functools import lru_cache
from importlib.metadata import version

from ocdgen.backends.builtin.assets.imports import Imports
from ocdgen.backends.builtin.edits import repainted_oddly
from ocdgen.backends.builtin.kept_rooms import kept_room
from ocdgen.backends.builtin.objects import generators, make_object
from ocdgen.backends.builtin.pieces import FurnishedRoom
from ocdgen.backends.builtin.rooms import make_room
from ocdgen.backends.builtin.stage import BuiltinStage, PreparedRoom, PreparedTarget
from ocdgen.backends.builtin.targets import TargetModel
from ocdgen.backends.builtin.tracing.kernel_cache import KernelCache
from ocdgen.catalog import ROOMS
from ocdgen.config import Config
from ocdgen.records import BackendRecord
from ocdgen.scene import Edit, Room, Target
from ocdgen.seeding import stream

LIBRARIES = ("embreex", "numba", "pyoidn", "python-fcl", "trimesh")


class BuiltinBackend:
    """See `ocdgen.backends.interface.Backend`. It holds one apartment in memory at a time."""

    max_room_height_m = 3.0
    requests = 0

    def __init__(self, config: Config, show_progress: bool = False, *, keep_rooms: bool = False) -> None:
        """`keep_rooms` is for a single picture: furnished rooms are then kept on disk."""
        KernelCache.announces = show_progress
        self._keep_rooms = keep_rooms
        self._config, self._show_progress = config, show_progress
        self._imports = Imports(config)
        self.prepared_room = lru_cache(len(ROOMS))(self._prepare_room)
        self.prepared_target = lru_cache(4)(self._prepare_target)
        self.record = BackendRecord(
            name="builtin",
            contact_tolerance_m=0.001,
            scale_tolerance=0.001,
            details={name: version(name) for name in LIBRARIES} | self._imports.details,
        )

    def class_names(self) -> Sequence[str]:
        return tuple(dict.fromkeys([*generators(), *self._config.own_classes]))

    def apartments(self, split: str, class_name: str | None = None) -> Sequence[int]:
        return self._imports.apartments(split, class_name)

    def room(self, apartment: int, name: str) -> Room:
        return self.prepared_room(apartment, name).furnished.description

    def rooms(self, apartment: int) -> Sequence[Room]:
        return [self.room(apartment, name) for name in self._imports.room_names(apartment)]

    def target(self, class_name: str, split: str, index: int, redraw: int, apartment: int) -> Target:
        generated = f"{class_name}-{split}-{self._config.seed}-{index}-{redraw}"
        instance = self._imports.instance(class_name, split, index, redraw) or generated
        return self.instance(class_name, instance, apartment)

    def instance(self, class_name: str, instance: str, apartment: int) -> Target:
        return self.prepared_target(class_name, instance).target

    def stage(self, room: Room, target: Target, without: tuple[str, ...] = ()) -> BuiltinStage:
        prepared = self.prepared_target(target.class_name, target.instance)
        return BuiltinStage(self.prepared_room(room.apartment, room.name), prepared, self._show_progress, None, without)

    def edited_stage(self, room: Room, target: Target, edit: Edit, without: tuple[str, ...] = ()) -> BuiltinStage:
        original = self.prepared_target(target.class_name, target.instance)
        model, outline = original.model, target.outline
        if any(edit.turn_deg):
            model = model.turn(*edit.turn_deg)
            outline = model.vertices
        if edit.odd_material:
            model = repainted_oddly(model, stream("odd material", target.instance))
        edited = TargetModel(target.class_name, target.instance, model, target.max_turn_deg, original.credit, outline)
        prepared = self.prepared_room(room.apartment, room.name)
        return BuiltinStage(prepared, PreparedTarget(edited), self._show_progress, edit, without)

    def forget(self) -> None:
        self.prepared_room.cache_clear()

    def close(self) -> None:
        self.forget()
        self.prepared_target.cache_clear()

    def _prepare_room(self, apartment: int, name: str) -> PreparedRoom:
        own = self._imports.room(apartment, name)
        return PreparedRoom(own or self._furnished(apartment, name))

    def _furnished(self, apartment: int, kind: str) -> FurnishedRoom:
        substitute = self._imports.substitute(apartment)
        if self._keep_rooms and not substitute:
            return kept_room(apartment, kind)
        return make_room(apartment, kind, substitute)

    def _prepare_target(self, class_name: str, instance: str) -> PreparedTarget:
        if imported := self._imports.target(class_name, instance):
            return PreparedTarget(imported)
        model = make_object(class_name, stream("instance", instance))
        return PreparedTarget(TargetModel(class_name, instance, model, generators()[class_name].max_turn_deg))
