"""Draw a stored scene again, as it was or changed, with no search."""

import math
import warnings
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from threadpoolctl import threadpool_limits

from ocdgen.backends import open_backend
from ocdgen.backends.connection import Connection, Urls
from ocdgen.backends.interface import Backend, Frame, Quality, Rejected
from ocdgen.conditions import Base, Condition, Draft, Shot
from ocdgen.conditions.gravity import Gravity
from ocdgen.conditions.no_context import NoContext
from ocdgen.conditions.size import Size, kept_whole, scaled
from ocdgen.config import Config, resolve_config
from ocdgen.dataset.encoding import encode_png
from ocdgen.errors import OcdError
from ocdgen.files import first_difference, write_atomic
from ocdgen.planning.checks import check_geometry
from ocdgen.planning.pictures import Darkroom, Picture
from ocdgen.records import BackendRecord, Row, file_fields
from ocdgen.scene import WORLD_VERSION, Edit, Resolution, Room, Scene, Support, vector
from ocdgen.seeding import Rng


@dataclass(frozen=True, eq=False)
class Drawing:
    """A picture in memory. It has the members of a dataset's `Item`, but no files until it is saved."""

    row: Row
    _pixels: NDArray[np.uint8]
    _mask: NDArray[np.bool_]

    def image(self) -> Image.Image:
        return Image.fromarray(self._pixels)

    def mask(self) -> NDArray[np.bool_]:
        return self._mask.copy()

    def save(self, path: str | Path) -> None:
        """As a PNG, with the bytes that a dataset would hold."""
        if Path(path).suffix.lower() != ".png":
            raise OcdError(f"{path} does not end in .png. Change that, or use image().save() for other formats.")
        write_atomic(Path(path), encode_png(self._pixels))


@dataclass(frozen=True)
class StoredScene:
    """The scene of one row. `lifted` and `scaled` give a changed one, and `render` draws it."""

    row: Row
    stored: Scene
    config: Config
    backend: BackendRecord
    lift_m: float = 0.0
    """Added to the stored height."""
    factor: float = 1.0
    """Times the stored scale."""

    @classmethod
    def of(
        cls, row: Row, settings: Mapping[str, Any], backend: BackendRecord, own: Config | str | Path | None
    ) -> "StoredScene":
        """`own` is the config that says where the dataset's own meshes are, if it has any."""
        if row.scene is None or row.scene.world_version != WORLD_VERSION:
            why = "stores no scenes" if row.scene is None else f"has world version {row.scene.world_version}"
            raise OcdError(
                f"{row.id} cannot be drawn again: the release that made it {why}, and this one draws other pictures "
                f"(world version {WORLD_VERSION}). Build a new dataset."
            )
        return cls(row, row.scene, _config(row, settings, own), backend)

    def lifted(self, metres: float) -> "StoredScene":
        """The target that much higher than it is now, with the camera raised as much."""
        if not isinstance(metres, Real) or not 0 <= self.row.lift_m + self.lift_m + metres < math.inf:
            raise OcdError(f"Cannot lift by {metres!r}. Give metres that leave the target on or above its support.")
        return replace(self, lift_m=self.lift_m + float(metres))

    def scaled(self, factor: float) -> "StoredScene":
        """The target that many times as large, where it is. The camera backs off only to keep it whole."""
        if not isinstance(factor, Real) or not 0 < factor < math.inf:
            raise OcdError(f"Cannot scale by {factor!r}. Give a factor above 0, such as 2.")
        return replace(self, factor=self.factor * float(factor))

    def render(
        self,
        resolution: Resolution | str | None = None,
        quality: str | None = None,
        *,
        simulator_url: Urls = None,
        simulator_exe: str | Path | None = None,
        progress: bool = False,
    ) -> Drawing:
        """By default at the dataset's resolution and quality. Raises `OcdError` if the picture fails a check."""
        scene = self.with_settings(resolution=resolution, quality=quality)
        with scene.opened(Connection.of(simulator_url, simulator_exe), progress) as backend:
            picture = scene.picture(backend)
        return Drawing(picture.row, picture.frame.image, picture.frame.mask)

    def with_settings(self, **settings: Any) -> "StoredScene":
        return replace(self, config=resolve_config(self.config, **settings))

    @contextmanager
    def opened(self, connection: Connection, progress: bool) -> Iterator[Backend]:
        """The backend that drew the scene."""
        with closing(open_backend(self.config, connection, progress=progress)) as backend:
            here, there = backend.record, self.backend
            if (here.simulator, here.details.get("assets")) != (there.simulator, there.details.get("assets")):
                what = f"the simulator '{there.simulator}'" if there.simulator else "other models of its asset pack"
                raise OcdError(f"{self.row.id} was drawn with {what}. Use the same to draw it again.")
            yield backend

    def picture(self, backend: Backend) -> Picture:
        row, scene, config = self.row, self.stored, self.config
        try:
            target = backend.instance(scene.class_name, scene.instance, scene.apartment)
            draft = Draft(backend, config, target, backend.rooms(scene.apartment), without=scene.taken_out[1:])
            shot = self._shot(draft)
            with threadpool_limits(1):
                if self._is_changed or config.resolution != (row.width, row.height):
                    check_geometry(shot, config)
                darkroom = Darkroom(draft, config, config.quality, row.set_id, row.split, row.home, row.pair_id)
                picture = darkroom.checked_picture(self._condition(), shot, [])
                self._warn_if_lift_is_unclear(shot)
        except Rejected as reason:
            raise OcdError(f"{row.id} fails a check when drawn so: {reason}. Change it less, or try another.") from None
        base_size_dva = (
            picture.row.size_dva if row.condition == "normal" and not self._is_changed else row.base_size_dva
        )
        ids = file_fields(f"{row.id}-changed" if self._is_changed else row.id)
        return replace(picture, row=picture.row.model_copy(update={"base_size_dva": base_size_dva, **ids}))

    @property
    def _is_changed(self) -> bool:
        return (self.lift_m, self.factor) != (0, 1)

    def _shot(self, draft: Draft) -> Shot:
        scene = self.stored
        room = next((room for room in draft.rooms if room.name == scene.room), None)
        if room is None:
            raise Rejected(f"apartment {scene.apartment} has no room {scene.room}")
        rests = self.row.lift_m <= self.backend.contact_tolerance_m
        stage = draft.stage(room, None if scene.edit == Edit() else scene.edit)
        shot = Shot(stage, scene.placement, scene.camera, self.row.support, 0.0 if rests else None)
        if self.factor != 1:
            base, scale = Base(draft, shot, _support_beneath(shot, room)), scene.placement.scale * self.factor
            rise = (self.factor - 1) * np.ptp(shot.points[:, 1]) / 2
            in_the_air = replace(
                scene.placement, center=vector(np.add(scene.placement.center, (0, rise, 0))), scale=scale
            )
            shot = kept_whole(base, scaled(base, scale) if rests else in_the_air)
        if self.lift_m:
            x, y, z = shot.placement.center
            placement = replace(shot.placement, center=(x, y + self.lift_m, z))
            camera = Base(draft, shot, _support_beneath(shot, room)).camera_for(placement)
            lands = self.row.lift_m + self.lift_m <= self.backend.contact_tolerance_m
            shot = replace(shot, placement=placement, camera=camera, lift_m=0.0 if lands else None)
        return shot

    def _condition(self) -> Condition:
        """What the picture is called: its stored condition, unless a change has made it another."""
        keeps_name = not self._is_changed or self.row.condition == NoContext.name
        return _Redrawn(self.row.condition if keeps_name else self._name_after_change())

    def _name_after_change(self) -> str:
        floats = self.row.lift_m + self.lift_m > self.backend.contact_tolerance_m
        rescaled = not math.isclose(self.stored.placement.scale * self.factor, 1)
        names = {(False, False): "normal", (True, False): Gravity.name, (False, True): Size.name}
        at_home = self.row.condition in names.values()
        return names.get((floats, rescaled), "changed") if at_home else "changed"

    def _warn_if_lift_is_unclear(self, shot: Shot) -> None:
        if self.lift_m and self.row.condition != "gravity-co-occurrence":
            try:
                Gravity(self.row.lift_m + self.lift_m, main=False).check(shot, self.config)
            except Rejected as reason:
                warnings.warn(f"This lift may be hard to see ({reason}); a build would leave it out.", stacklevel=4)


class _Redrawn(Condition):
    """A shot that is given, under a name that is given."""

    def __init__(self, name: str) -> None:
        self.name = name

    def propose(self, base: Base, rng: Rng) -> Shot:
        return base.shot

    def draw(self, shot: Shot, config: Config, quality: Quality, normal: Frame | None) -> Frame:
        draw = NoContext().draw if self.name == NoContext.name else super().draw
        return draw(shot, config, quality, normal)


def _support_beneath(shot: Shot, room: Room) -> Support:
    """The highest support under the target's centre; a mat that it was found on is none of the room's."""
    x, y, z = shot.placement.center
    beneath = [s for s in room.supports if s.kind == shot.support and s.center[1] < y and s.covers([(x, y, z)])[0]]
    where_it_stands = Support(shot.support, (x, shot.points[:, 1].min(), z), (1.0, 1.0))
    return max(beneath, key=lambda support: support.center[1], default=where_it_stands)


def _config(row: Row, settings: Mapping[str, Any], own: Config | str | Path | None) -> Config:
    """The settings that decide a picture. A dataset stores what its own meshes are, but not where."""
    stored = {key: value for key, value in settings.items() if key.startswith("own_") and value}
    given = resolve_config(own)
    dumped = given.model_dump(mode="json")
    for key, table in stored.items():
        if first_difference(table, {name: dumped[key].get(name) for name in table}):
            raise OcdError(
                f"{row.id} was made with your own {', '.join(table)}. "
                "Give the config file that names them, with their files unchanged (--config, or config= in Python)."
            )
    plain = {key: value for key, value in settings.items() if not key.startswith("own_") and key != "controls"}
    tables: dict[str, Any] = {key: {name: getattr(given, key)[name] for name in table} for key, table in stored.items()}
    return resolve_config(Config.model_construct(**plain, **tables))
