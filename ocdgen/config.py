"""Settings: a preset, then a TOML file, then flags, each overriding the one before."""

import pkgutil
import re
from collections.abc import Mapping
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from ocdgen.catalog import ROOMS, SUPPORTS, ObjectClass, catalog
from ocdgen.errors import OcdError, first_problem, pick
from ocdgen.files import read_toml
from ocdgen.own.classes import OwnClass, read_own_classes
from ocdgen.own.rooms import OwnRoom, own_apartments, read_own_rooms
from ocdgen.records import CONDITIONS, SPLITS

PAPER_LIFT_M = 0.25
MIN_SIDE_PX, MAX_SIDE_PX = 64, 4096
MAX_PER_CLASS = 100_000
MAX_CONFIG_MB = 1

PRESETS: dict[str, dict[str, Any]] = {
    "demo": {
        "classes": ("apple", "book", "microwave", "mug", "toothbrush", "wineglass"),
        "sets": 1,
        "splits": ("test",),
        "resolution": (1280, 1024),
    },
    "small": {},
    "swap": {"design": "swap"},
    "questions": {"framing": "off-centre", "controls": ("no-target", "no-target-co-occurrence"), "splits": ("test",)},
    "paper": {
        "sets": 55,
        "train_images": 400,
        "val_images": 40,
        "train_apartments": 120,
        "val_apartments": 12,
        "resolution": (1280, 1024),
    },
}
CHOICES = {
    "backend": ("builtin", "virtualhome"),
    "quality": ("fast", "reference"),
    "background": ("grey", "noise"),
    "design": ("standard", "swap"),
    "framing": ("centred", "off-centre"),
    "assets": ("none", "sweethome3d"),
}
CONDITION_ENTRY_POINTS = "ocdgen.conditions"
COUNT_KEYS = {"test": "sets", "train": "train_images", "val": "val_images"}
MAPS = ("depth", "instance")
DOSE_DECIMALS = 3
"""Lifts and size factors are rounded to this."""
_SINGULAR_KEYS = {"lift_m": "lifts_m"}
_AMERICAN = {"gray": "grey", "center": "centre", "centreed": "centred"}
_LISTS = ("classes", "splits", "rooms", "supports", "controls", "maps", "apartments", "lifts_m", "scales")
_TABLE_READERS = {"own_classes": read_own_classes, "own_rooms": read_own_rooms}

Count = Annotated[int, Field(ge=0, le=MAX_PER_CLASS, strict=True)]


class Config(BaseModel):
    """Everything that decides a dataset's content. The defaults are the `small` preset.

    Make one with `load_config`; `docs/configuration.md` explains each key.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    backend: str = "builtin"
    seed: int = Field(0, ge=0, lt=2**32, strict=True)
    resolution: tuple[int, int] = (640, 512)
    quality: Literal["fast", "reference"] = "fast"
    assets: str = "none"
    own_classes: dict[str, OwnClass] = {}
    """From a file's `[classes.NAME]` tables. They join the built-in classes."""
    own_rooms: dict[str, OwnRoom] = {}
    """From a file's `[own_rooms.NAME]` tables. They make further test apartments."""
    only_own_rooms: bool = Field(False, strict=True)
    classes: tuple[str, ...] = ()
    """Empty for every class."""
    splits: tuple[str, ...] = Field(SPLITS, min_length=1)
    sets: Count = 4
    train_images: Count = 40
    val_images: Count = 4
    apartments: tuple[Annotated[int, Field(ge=0)], ...] = ()
    """For the test split; empty for all of the backend's."""
    rooms: tuple[str, ...] = ()
    """Where sets may start; empty for every usual room."""
    supports: tuple[str, ...] = ()
    """What a set may start on; empty for every usual support."""
    train_apartments: int = Field(24, ge=1, le=900)
    val_apartments: int = Field(4, ge=1, le=100)
    size_bin: Literal["both", "small", "large"] = "both"
    """The bin that `normal` targets aim for."""
    design: Literal["standard", "swap"] = "standard"
    framing: Literal["centred", "off-centre"] = "centred"
    background: Literal["grey", "noise"] = "grey"
    lifts_m: tuple[Annotated[float, Field(ge=0.005)], ...] = Field((PAPER_LIFT_M,), min_length=1, max_length=16)
    scales: tuple[Annotated[float, Field(ge=0.1, le=20)], ...] = Field((2.0, 3.0, 4.0), max_length=16)
    controls: tuple[str, ...] = ()
    maps: tuple[str, ...] = ()
    min_visible_fraction: float = Field(0.99, gt=0, le=1)
    min_size_dva: float = Field(0.5, ge=0, le=30)
    min_size_px: float = Field(8.0, ge=1)
    min_contrast: float = Field(0.05, ge=0, le=1)
    max_attempts: int = Field(1000, ge=1, le=100_000)

    @field_validator(*CHOICES, mode="before")
    @classmethod
    def _one_of_the_choices(cls, value: Any, info: Any) -> str:
        name = str(value).lower()
        for american, british in _AMERICAN.items():
            name = name.replace(american, british)
        return pick(info.field_name, name, CHOICES[info.field_name])

    @field_validator("resolution", mode="before")
    @classmethod
    def _width_by_height(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        if not (match := re.fullmatch(r"\s*(\d{1,9})\s*[xX×]\s*(\d{1,9})\s*", value)):
            raise ValueError(f"write it as WIDTHxHEIGHT, such as 640x512, not {value!r}")
        return int(match[1]), int(match[2])

    @field_validator("resolution")
    @classmethod
    def _within_limits(cls, value: tuple[int, int]) -> tuple[int, int]:
        if not all(MIN_SIDE_PX <= side <= MAX_SIDE_PX for side in value):
            raise ValueError(f"each side must be {MIN_SIDE_PX} to {MAX_SIDE_PX} pixels")
        if max(value) > 2 * min(value):
            raise ValueError("one side may be at most twice the other")
        return value

    @field_validator(*_LISTS, mode="before")
    @classmethod
    def _as_list(cls, value: Any, info: Any) -> Any:
        if not isinstance(value, str):
            return [value] if isinstance(value, int | float) else value
        if info.field_name in ("lifts_m", "scales") and (pair := re.fullmatch(r"\s*(\d+),(\d+)\s*", value)):
            whole, part = pair.groups()
            raise ValueError(f"{value!r} could be one number or two; write {whole}.{part} or [{whole}, {part}]")
        return [item.strip() for item in value.split(",") if item.strip()]

    @field_validator("*", mode="before")
    @classmethod
    def _plain_values(cls, value: Any, info: Any) -> Any:
        """NumPy's and pandas' values count as Python's. True and false do not count as numbers."""
        value = value.tolist() if hasattr(value, "tolist") else value
        if is_list := isinstance(value, list | tuple):
            value = [item.item() if isinstance(item, np.generic) else item for item in value]
        if info.field_name != "only_own_rooms" and any(
            isinstance(item, bool) for item in (value if is_list else [value])
        ):
            raise ValueError("give a value, not true or false")
        return value

    @field_validator("classes")
    @classmethod
    def _known_classes(cls, value: tuple[str, ...], info: Any) -> tuple[str, ...]:
        known = [*catalog(), *info.data.get("own_classes", ())]
        return tuple(sorted({pick("class", name, known) for name in value}))

    @field_validator("assets", "own_classes", "own_rooms", "maps")
    @classmethod
    def _builtin_only(cls, value: Any, info: Any) -> Any:
        if value not in ("none", {}, ()) and info.data.get("backend", "builtin") != "builtin":
            raise ValueError("only the builtin backend can draw these; leave them out, or use that backend")
        return value

    @field_validator("only_own_rooms")
    @classmethod
    def _has_own_rooms(cls, value: bool, info: Any) -> bool:
        if value and not info.data.get("own_rooms"):
            raise ValueError("there are none; add an [own_rooms.NAME] table below it")
        return value

    @field_validator("splits", "rooms", "supports", "controls", "maps")
    @classmethod
    def _known_names(cls, value: tuple[str, ...], info: Any) -> tuple[str, ...]:
        fixed = {"splits": SPLITS, "rooms": ROOMS, "supports": SUPPORTS, "maps": MAPS}
        valid = fixed.get(info.field_name) or control_names()
        chosen = {pick(info.field_name.removesuffix("s"), name, valid) for name in value}
        return tuple(name for name in valid if name in chosen)

    @field_validator("apartments", "lifts_m", "scales")
    @classmethod
    def _ascending(cls, value: tuple[float, ...], info: Any) -> tuple[float, ...]:
        rounded = sorted({round(number, DOSE_DECIMALS) for number in value})
        if info.field_name == "scales" and 1 in rounded:
            raise ValueError(f"a scale of 1, to {DOSE_DECIMALS} decimals, is the normal condition; leave it out")
        return tuple(rounded)

    @property
    def main_lift_m(self) -> float:
        """The lift that every set must have: the one nearest to the paper's. Others are kept where they fit."""
        return min(self.lifts_m, key=lambda lift: abs(lift - PAPER_LIFT_M))

    @property
    def counts(self) -> dict[str, int]:
        """For each class: the sets or images of every split that has any."""
        counts = {split: getattr(self, COUNT_KEYS[split]) for split in self.splits}
        return {split: count for split, count in counts.items() if count}

    def object_classes(self) -> Mapping[str, ObjectClass]:
        """Every class that this config can name."""
        return {**catalog(), **{name: own.object_class(name) for name, own in self.own_classes.items()}}

    def own_apartments(self) -> dict[int, dict[str, str]]:
        """The test apartments that own rooms make, each with a room's name for each kind that it has."""
        return own_apartments(self.own_rooms)

    def __hash__(self) -> int:
        return hash(self.model_dump_json())


@cache
def own_controls() -> tuple[str, ...]:
    """One for each file of `conditions/controls`. They are listed and not imported, since they depend on this."""
    files = pkgutil.iter_modules([str(Path(__file__).parent / "conditions" / "controls")])
    return tuple(file.name.replace("_", "-") for file in files)


def control_names() -> tuple[str, ...]:
    """Our controls, then the conditions that installed packages register."""
    installed = {
        name for name in entry_points(group=CONDITION_ENTRY_POINTS).names if re.fullmatch(r"[a-z][a-z-]*", name)
    }
    return (*own_controls(), *sorted(installed - {*own_controls(), *CONDITIONS}))


def stored_config(values: Mapping[str, Any]) -> Config:
    """A dataset's settings, taken on trust. A key that it lacks has its default, and own meshes are not loaded."""
    plain: dict[str, Any] = {key: tuple(value) if isinstance(value, list) else value for key, value in values.items()}
    return Config.model_construct(**{key: value for key, value in plain.items() if not key.startswith("own_")})


def load_config(file: str | Path | None = None, **settings: Any) -> Config:
    """Resolve a TOML file and keyword settings, which override it. Either may name a `preset` to start from."""
    return resolve_config(file, **settings)


def resolve_config(
    source: Config | str | Path | None, defaults: Mapping[str, Any] | None = None, **settings: Any
) -> Config:
    """Layer `defaults`, the preset, `source` and `settings`. A setting of None is left out."""
    if isinstance(source, Config):
        written = {key: getattr(source, key) for key in source.model_fields_set}
    else:
        written = _read_toml(Path(source)) if source else {}
    given = _with_known_keys({key: value for key, value in settings.items() if value is not None}, Path())
    values = written | given
    own = written.get("own_classes", {}) | given.get("own_classes", {})
    unselected = "classes" not in values
    values = {
        **(defaults or {}),
        **PRESETS[pick("preset", str(values.pop("preset", "small")), PRESETS)],
        **values,
    }
    if own:
        values["own_classes"] = own
        if unselected and "classes" in values:
            # Own classes stand in for a default selection, and join a preset's.
            values["classes"] = (*own, *(() if "classes" in (defaults or {}) else values["classes"]))
    try:
        config = Config(**values)
    except ValidationError as error:
        from_file = not isinstance(source, Config) and error.errors()[0]["loc"][0] in written.keys() - given.keys()
        raise OcdError(f"Bad setting{f' in {source}' if from_file else ''}: {first_problem(error)}.") from None
    if "classes" in given and not config.classes:
        raise OcdError("The list of classes is empty. Name some, such as mug,apple, or leave it out for all.")
    return config


def _read_toml(path: Path) -> dict[str, Any]:
    values = read_toml(path, limit_mb=MAX_CONFIG_MB, remedy='Lines look like: resolution = "640x512"')
    return _with_known_keys(values, path.parent)


def _with_known_keys(values: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Tables under `classes` are own classes, whose meshes are found from `folder`."""
    known: dict[str, Any] = {}
    for written, value in values.items():
        key = pick("config key", written, [*Config.model_fields, *_SINGULAR_KEYS, "preset"])
        key = "own_classes" if key == "classes" and isinstance(value, Mapping) else _SINGULAR_KEYS.get(key, key)
        if key == "own_classes" and key in known:
            raise OcdError("There are both [classes.NAME] and [own_classes.NAME] tables. Write them all one way.")
        if key in known:
            raise OcdError(f"The setting {key!r} is given twice, once as {written!r}. Keep one.")
        known[key] = _TABLE_READERS[key](value, folder) if key in _TABLE_READERS else value
    return known
