"""For `ocdgen doctor`: each capability of a simulator, tried as a build would use it."""

import itertools
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from ocdgen.backends.connection import Connection
from ocdgen.backends.virtualhome.client import SimulatorFault
from ocdgen.backends.virtualhome.loaded import LoadedApartment
from ocdgen.backends.virtualhome.objects import Specimen
from ocdgen.backends.virtualhome.probes import TRIAL_LIFT_M, TRIAL_SCALE, check_cameras, trial_subject, try_edits
from ocdgen.backends.virtualhome.props import Prop, measure_prop
from ocdgen.backends.virtualhome.simulator import GREETING_TIMEOUT_S, Simulator
from ocdgen.backends.virtualhome.stock import TEST_APARTMENTS, TRIAL_APARTMENT, Inventory
from ocdgen.backends.virtualhome.survey import survey_room
from ocdgen.catalog import catalog
from ocdgen.errors import Absent, OcdError
from ocdgen.measures import Pixels
from ocdgen.scene import Camera, Placement

PANEL = (480, 384)
PACK_CLASS = "mug"
"""Its only prefab is in the furniture pack."""
CLOSE_UP = Camera((0.0, 0.3, 0.55), (0.0, 0.0, 0.0))
PAINTS = ((1.0, 0.0, 1.0), (0.0, 1.0, 0.0))


class PlayerChecks:
    """Each check returns what it found, or raises `Absent` or `OcdError`."""

    def __init__(self, connection: Connection, out: Path) -> None:
        self._connection, self._out = connection, out
        self._opened: Simulator | None = None
        self._draws = False

    def checks(self) -> dict[str, Callable[[], str]]:
        return {
            "simulator": self._connect,
            "loading": self._load,
            "cameras": self._cameras,
            "depth": self._depth,
            "lift and rescale": self._edits,
            "masks": self._masks,
            "clock": self._clock,
            "extension": self._extension,
            "test picture": self._picture,
            "spawning": self._spawning,
            **{f"apartment {number}": partial(self._offers, number) for number in TEST_APARTMENTS},
            "classes": self._classes,
        }

    def can_go_on(self) -> bool:
        """After a failure: whether the player still answers, and has been seen to draw."""
        if not (self._opened and self._draws):
            return False
        try:
            self._opened.client.idle(min(GREETING_TIMEOUT_S, self._opened.client.timeout_s))
        except SimulatorFault:
            return False
        return True

    def close(self) -> None:
        if self._opened:
            self._opened.close()

    @property
    def _simulator(self) -> Simulator:
        self._opened = self._opened or Simulator(self._connection)
        return self._opened

    @cached_property
    def _stock(self) -> Inventory:
        return Inventory(self._simulator)

    @cached_property
    def _subject(self) -> Specimen:
        return trial_subject(self._simulator)

    @cached_property
    def _prop(self) -> Prop:
        return self._simulator.run(TRIAL_APARTMENT, self._subject, measure_prop)

    def _connect(self) -> str:
        simulator = self._simulator
        log = f", logging to {simulator.player.log}" if simulator.player else ""
        return f"VirtualHome {simulator.dialect.name} at {simulator.client.url}{log}"

    def _load(self) -> str:
        plan = self._simulator.plan(TRIAL_APARTMENT)
        rooms = ", ".join(room.name for room in plan.rooms)
        return f"apartment {TRIAL_APARTMENT} has {len(plan.graph.nodes)} nodes in {rooms}"

    def _cameras(self) -> str:
        check_cameras(self._simulator)
        self._draws = True
        return "frames are not blank, and the matrices match the pose and lens"

    def _depth(self) -> str:
        def kinds(loaded: LoadedApartment) -> set[str]:
            surveys = (survey_room(room, loaded.cameras.depth_image) for room in loaded.plan.rooms)
            return {support.kind for survey in surveys for support in survey.surfaces}

        if not (found := self._simulator.run(TRIAL_APARTMENT, None, kinds)):
            raise OcdError("no level surface shows in the depth images, so nothing could be placed.")
        return f"surfaces found: {', '.join(sorted(found))}"

    def _edits(self) -> str:
        if not try_edits(self._simulator, self._subject):
            raise Absent("it lifts but cannot rescale: use the 2.3 player, or 'scales = []' in a --config file")
        return f"its own {self._subject.class_name} was lifted {TRIAL_LIFT_M} m and scaled {TRIAL_SCALE:g} times"

    def _masks(self) -> str:
        sizes = (self._prop.target.size, self._prop.box.size)
        seen, boxed = (" x ".join(f"{side:.3f}" for side in size) for size in sizes)
        return f"{self._prop.target.instance} has a colour of its own and measures {seen} m; its box is {boxed} m"

    def _clock(self) -> str:
        if not self._simulator.run(TRIAL_APARTMENT, self._subject, lambda loaded: loaded.cameras.hold_clock()):
            raise Absent("this build has no time of day to hold still")
        return "held at noon"

    def _extension(self) -> str:
        if not (extension := self._simulator.extension):
            raise Absent("not built in; collisions and rays use the graph's boxes")

        def faults(loaded: LoadedApartment) -> list[str]:
            camera, node, first = self._pose(loaded), loaded.target.id, loaded.shown.box
            mask, eye, down = loaded.mask(camera, PANEL), np.array([camera.position]), np.array([[0.0, -1.0, 0.0]])
            painted = []
            for paint in PAINTS:
                extension.set_material(node, paint)
                painted.append(loaded.cameras.color_image(camera, PANEL)[mask])
            restored, drop = extension.restore(node), extension.cast(eye, down, node)[0][0]
            ground = eye[0] + down[0] * (drop if np.isfinite(drop) else 0)
            works = {
                "material": not np.array_equal(painted[0], painted[1]),
                "restore": restored is not None and np.allclose(restored, first, atol=1e-3),
                "rays": np.isfinite(drop),
                "overlap": bool(extension.overlap(ground, np.full(3, 0.1), 0, node)),
            }
            return [name for name, holds in works.items() if not holds]

        if failed := self._simulator.run(TRIAL_APARTMENT, self._subject, faults):
            raise OcdError(f"version {extension.version} failed at: {', '.join(failed)}. Rebuild the player with it.")
        return f"version {extension.version}: transform, restore, material, overlap and rays work"

    def _spawning(self) -> str:
        if not self._stock.can_spawn(PACK_CLASS):
            raise Absent("not from the furniture pack, as on the released 2.3; the apartments' own objects are moved")
        return "works, for a class that no apartment holds"

    def _offers(self, apartment: int) -> str:
        if not (names := [name for name in catalog() if self._stock.held(apartment, name)]):
            raise Absent("holds none of the classes")
        return f"{len(names)} classes: {', '.join(names)}"

    def _classes(self) -> str:
        absent = [name for name in catalog() if not any(self._stock.held(number, name) for number in TEST_APARTMENTS)]
        lacking = [name for name in absent if not self._stock.can_spawn(name)]
        found = f"{len(catalog()) - len(absent)} of {len(catalog())} are in a test apartment"
        if spawned := [name for name in absent if name not in lacking]:
            found += f"; spawned: {', '.join(spawned)}"
        if lacking:
            raise Absent(f"{found}; left out: {', '.join(lacking)}")
        return found

    def _pose(self, loaded: LoadedApartment) -> Camera:
        placement, camera = loaded.plan.free_air(Placement((0, 0, 0)), CLOSE_UP, self._prop.target.size)
        loaded.move(self._prop.pose(placement))
        return camera

    def _picture(self) -> str:
        def panels(loaded: LoadedApartment) -> dict[str, Pixels]:
            camera = self._pose(loaded)
            nearness = 255 / (1 + loaded.cameras.depth_image(camera, PANEL))
            return {
                "room": loaded.cameras.color_image(loaded.plan.overview, PANEL),
                f"{self._subject.class_name} in free air": loaded.cameras.color_image(camera, PANEL),
                "mask": loaded.mask(camera, PANEL).astype(np.uint8) * np.uint8(255),
                "depth": nearness.astype(np.uint8),
            }

        pictures = self._simulator.run(TRIAL_APARTMENT, self._subject, panels)
        sheet = Image.new("RGB", (2 * PANEL[0], 2 * PANEL[1]))
        for number, (label, pixels) in enumerate(pictures.items()):
            x, y = number % 2 * PANEL[0], number // 2 * PANEL[1]
            sheet.paste(Image.fromarray(pixels), (x, y))
            ImageDraw.Draw(sheet).text((x + 8, y + 6), label, font_size=16, stroke_width=2, stroke_fill="black")
        self._out.mkdir(parents=True, exist_ok=True)
        names = (self._out / f"simulator-{number}.png" for number in itertools.count(1))
        path = next(name for name in names if not name.exists())
        sheet.save(path)
        return str(path.resolve())
