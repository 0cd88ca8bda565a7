"""All that a config adds to the built-in world: its own classes, and a pack.

The mesh readers take a second to import, so they are imported only for a config that uses them.
"""

from ocdgen.backends.builtin.rooms import Substitute
from ocdgen.backends.builtin.targets import TargetModel
from ocdgen.config import Config


class Imports:
    """Making one checks every mesh that the config selects, so that no fault waits until rendering."""

    def __init__(self, config: Config) -> None:
        self._config = config
        for name, own in config.own_classes.items():
            if name in config.classes or not config.classes:
                from ocdgen.backends.builtin.assets.own import check_own_class

                check_own_class(name, own)
        self._pack = None
        self.details = {}
        """For the dataset's record of the backend."""
        if config.assets != "none":
            from ocdgen.backends.builtin.assets.pack import Pack

            self._pack = Pack()
            self._pack.check()
            self.details["assets"] = self._pack.fingerprint

    def instance(self, class_name: str, split: str, index: int, redraw: int) -> str | None:
        """The id of the imported instance for a set or image; None where a generator makes it."""
        if own := self._config.own_classes.get(class_name):
            from ocdgen.backends.builtin.assets.own import instance_id

            meshes = own.meshes_for(split)
            return instance_id(class_name, meshes[(self._config.seed + index + redraw) % len(meshes)])
        return self._pack.instance(class_name, split, index, self._config.seed) if self._pack and not redraw else None

    def target(self, class_name: str, instance: str) -> TargetModel | None:
        """The instance with that id, if it is an imported one."""
        if own := self._config.own_classes.get(class_name):
            from ocdgen.backends.builtin.assets.own import own_target

            return own_target(class_name, own, instance)
        return self._pack.target(class_name, instance) if self._pack else None

    def substitute(self, apartment: int, tested: bool) -> Substitute | None:
        return self._pack.substitute(apartment, "test" if tested else "train") if self._pack else None
