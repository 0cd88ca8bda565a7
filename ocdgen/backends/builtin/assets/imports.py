"""All that a config adds to the built-in world: its own classes and rooms, and a pack.

The mesh readers take a second to import, so they are imported only for a config that uses them.
"""

from collections.abc import Sequence
from functools import lru_cache

from ocdgen.backends.builtin.assets.places import built_in_places, can_host
from ocdgen.backends.builtin.pieces import FurnishedRoom
from ocdgen.backends.builtin.rooms import Substitute
from ocdgen.backends.builtin.splits import TEST_APARTMENTS, apartments_for
from ocdgen.backends.builtin.targets import TargetModel
from ocdgen.catalog import ROOMS, catalog
from ocdgen.config import Config


class Imports:
    """Making one checks every mesh and room that the config selects, so that no fault waits until rendering."""

    def __init__(self, config: Config) -> None:
        self._config, self._own_apartments = config, config.own_apartments()
        for name in config.own_classes:
            if name in config.classes or not config.classes:
                from ocdgen.backends.builtin.assets.own import check_own_class

                check_own_class(name, config)
        self._own_room = lru_cache(1)(self._load_own_room)
        self._warned: set[str] = set()
        for apartment, names in self._own_apartments.items():
            if "test" in config.splits and (apartment in config.apartments or not config.apartments):
                for name in names.values():
                    self._own_room(apartment, name)
        self._pack = None
        self.details = {}
        """For the dataset's record of the backend."""
        if config.assets != "none":
            from ocdgen.backends.builtin.assets.pack import Pack

            self._pack = Pack()
            self._pack.check()
            self.details["assets"] = self._pack.fingerprint

    def apartments(self, split: str, class_name: str | None) -> Sequence[int]:
        """With a class, only those that can show it; none if it has no mesh for the split."""
        config = self._config
        own = config.own_classes.get(class_name or "")
        if own and class_name not in catalog() and not own.meshes_for(split):
            return []
        if split != "test":
            return apartments_for(split, config)
        numbers = [*(() if config.only_own_rooms else TEST_APARTMENTS), *self._own_apartments]
        if class_name is None:
            return numbers
        numbers = [number for number in numbers if number in config.apartments or not config.apartments]
        return [number for number in numbers if number in TEST_APARTMENTS or self._can_host(number, class_name)]

    def room_names(self, apartment: int) -> list[str]:
        """A built-in room is named after its kind."""
        own = self._own_apartments.get(apartment, {})
        return [own.get(kind, kind) for kind in (own if own and self._config.only_own_rooms else ROOMS)]

    def room(self, apartment: int, name: str) -> FurnishedRoom | None:
        """The room of that name, if it is an own one."""
        return self._own_room(apartment, name) if name in self._own_apartments.get(apartment, {}).values() else None

    def substitute(self, apartment: int) -> Substitute | None:
        split = "test" if apartment in TEST_APARTMENTS or apartment in self._own_apartments else "train"
        return self._pack.substitute(apartment, split) if self._pack else None

    def instance(self, class_name: str, split: str, index: int, redraw: int) -> str | None:
        """The id of the imported instance for a set or image; None where a generator makes it."""
        if own := self._config.own_classes.get(class_name):
            turn, between = divmod(index, own.every if class_name in catalog() else 1)
            if (meshes := own.meshes_for(split)) and not between:
                return meshes[(self._config.seed + turn + redraw) % len(meshes)].instance_of(class_name)
        return self._pack.instance(class_name, split, index, self._config.seed) if self._pack and not redraw else None

    def target(self, class_name: str, instance: str) -> TargetModel | None:
        """The instance with that id, if it is an imported one."""
        if own := self._config.own_classes.get(class_name):
            from ocdgen.backends.builtin.assets.own import own_target

            for mesh in own.meshes:
                if mesh.instance_of(class_name) == instance:
                    return own_target(class_name, own, mesh)
        return self._pack.target(class_name, instance) if self._pack else None

    def _can_host(self, apartment: int, class_name: str) -> bool:
        config, own = self._config, self._own_apartments[apartment]
        places = {(kind, support) for kind, name in own.items() for support in config.own_rooms[name].support_kinds}
        if not config.only_own_rooms:
            places |= built_in_places(kind for kind in ROOMS if kind not in own)
        return can_host(config.object_classes()[class_name], places)

    def _load_own_room(self, apartment: int, name: str) -> FurnishedRoom:
        from ocdgen.backends.builtin.assets.own_rooms.loading import load_room

        quiet = name in self._warned
        self._warned.add(name)
        return load_room(name, self._config, apartment, quiet=quiet)[0]
