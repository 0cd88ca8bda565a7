"""The installed pack as the generator uses it: the models that `data/sweethome3d.toml` chooses."""

import hashlib
import re
import tomllib
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from importlib import resources

import numpy as np

from ocdgen.backends.builtin.assets.decoding.meshes import decode_mesh
from ocdgen.backends.builtin.assets.fitting import fitted
from ocdgen.backends.builtin.assets.geometry import outline_of, sized
from ocdgen.backends.builtin.assets.library import ZIP_ERRORS
from ocdgen.backends.builtin.assets.store import INSTALL_LINE, PACK, installed_libraries
from ocdgen.backends.builtin.kit import Model
from ocdgen.backends.builtin.objects import generators
from ocdgen.backends.builtin.pieces import Piece
from ocdgen.backends.builtin.rooms import Substitute
from ocdgen.backends.builtin.targets import TargetModel
from ocdgen.errors import OcdError
from ocdgen.own.mesh_files import read_mesh
from ocdgen.seeding import Rng, stable_hash

TARGET_EVERY = 4
"""A class's first set or image, and every fourth after it, shows a pack model. There are too few for more."""
_MODELS_KEPT = 48
_CONTOUR_STEPS = 60
"""Few, as a room holds many plants."""


@dataclass(frozen=True)
class Use:
    """What the mapping makes of a model."""

    role: str
    """`targets`, `furniture` or `decor`."""
    name: str
    """The class, or the built-in piece that it replaces."""
    split: str
    """`test` or `train`. A model has one use, so the two never share it."""
    size_m: float | None = None


@cache
def mapping() -> Mapping[str, Use]:
    """By the model's id, in the file's order."""
    table = tomllib.loads(resources.files("ocdgen").joinpath(f"data/{PACK}.toml").read_text(encoding="utf-8"))
    adjustments = table.pop("adjustments")
    return {
        model_id: Use(role, name, split, **adjustments.get(model_id, {}))
        for role, names in table.items()
        for name, splits in names.items()
        for split, model_ids in splits.items()
        for model_id in model_ids
    }


class Pack:
    """The installed models by id, and the uses of those that the mapping chooses."""

    def __init__(self) -> None:
        self._libraries = {model.id: library for library in installed_libraries().values() for model in library.models}
        self.models = {model.id: model for library in self._libraries.values() for model in library.models}
        if not self.models:
            raise OcdError(f"The {PACK} pack is not installed. Run: {INSTALL_LINE}")
        self.uses = {model_id: use for model_id, use in mapping().items() if model_id in self.models}
        self.model = lru_cache(_MODELS_KEPT)(self._load)

    def check(self) -> None:
        """Refuse a pack that would change nothing, or whose files have changed since they were installed."""
        if not self.uses:
            raise OcdError(f"None of the installed {PACK} models is one that ocdgen uses. Run: {INSTALL_LINE}")
        for path, sha256 in {(self._libraries[name].path, self._libraries[name].sha256) for name in self.uses}:
            with path.open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() != sha256:
                    raise OcdError(f"{path} is damaged. Run: {INSTALL_LINE}")

    @property
    def fingerprint(self) -> str:
        """Changes with the models in use, or with what is made of them."""
        facts = [f"{name} {use} {self._libraries[name].sha256}" for name, use in self.uses.items()]
        return f"{PACK} {stable_hash(*facts):016x}"

    def instance(self, class_name: str, split: str, index: int, seed: int) -> str | None:
        """The id of the pack instance for a class's `index`th set or image, if it is to have one."""
        options = self._options(("targets",), class_name, split)
        if index % TARGET_EVERY or not options:
            return None
        return _instance_id(class_name, options[(seed + index // TARGET_EVERY) % len(options)])

    def target(self, class_name: str, instance: str) -> TargetModel | None:
        for model_id in self.uses:
            if _instance_id(class_name, model_id) == instance:
                model, turn = self.model(model_id), generators()[class_name].max_turn_deg
                return TargetModel(class_name, instance, model, turn, self.models[model_id].credit, outline_of(model))
        return None

    def substitute(self, apartment: int, split: str) -> Substitute:
        """What furnishes an apartment of `test`, or of `train` and `val`."""
        return partial(self._swap, apartment, split)

    def _swap(self, apartment: int, split: str, piece: Piece, rng: Rng) -> Piece:
        """An apartment prefers one model for each kind of furniture, while its decor varies and is in part built-in."""
        options = self._options(("furniture", "decor"), piece.name, split)
        if not options:
            return piece
        is_furniture = self.uses[options[0]].role == "furniture"
        first = (apartment + stable_hash(piece.name)) % len(options) if is_furniture else rng.integers(len(options) + 1)
        for model_id in options[first:] + (options[:first] if is_furniture else []):
            if swapped := fitted(self.model(model_id), piece, self.models[model_id].credit, stretch=is_furniture):
                return swapped
        return piece

    def _options(self, roles: tuple[str, ...], name: str, split: str) -> list[str]:
        return [key for key, use in self.uses.items() if use.role in roles and (use.name, use.split) == (name, split)]

    def _load(self, model_id: str) -> Model:
        """At the catalog's size, standing over the origin and facing +z."""
        entry, path = self.models[model_id], self._libraries[model_id].path
        try:
            with zipfile.ZipFile(path) as archive:
                source = read_mesh(zipfile.Path(archive, entry.member), forgiving=True)
        except ZIP_ERRORS:
            raise OcdError(f"{path} is damaged. Run: {INSTALL_LINE}") from None
        model = (
            decode_mesh(source, _CONTOUR_STEPS, invent_uv=True).transform(np.reshape(entry.rotation, (3, 3))).grounded()
        )
        flat = model.size < 1e-6 * model.size.max()
        model = model.scale(*np.where(flat, 1, entry.size_m / np.where(flat, 1, model.size)))
        use = self.uses.get(model_id)
        return sized(model, use.size_m) if use and use.size_m else model.grounded()


def _instance_id(class_name: str, model_id: str) -> str:
    return f"{class_name}-{PACK}-{re.sub('[^a-z0-9]+', '-', model_id.lower())}"
