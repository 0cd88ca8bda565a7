"""What is stored about one image, and about the backend that drew it."""

import re
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from ocdgen.scene import Scene, Vector

SPLITS = ("test", "train", "val")
CONDITIONS = ("normal", "no-context", "gravity", "co-occurrence", "gravity-co-occurrence", "size")
TARGET_ID = 1
"""The target's number among a row's objects, and in an instance map."""
_SINCE_FORMAT_2 = ("home", "pair_id", "target_source", "transparent", "objects", "scene")


def set_id(split: str, class_name: str, index: int, replaced: int = 0) -> str:
    """A set that takes the place of rejected ones ends in `r` and their number."""
    return f"{split}-{class_name}-{index:05d}" + (f"r{replaced}" if replaced else "")


def first_in_place_of(set_id: str) -> str:
    """The id of the first set that stood where this one does."""
    return re.sub(r"(?<=\d)r\d+$", "", set_id)


def file_fields(image_id: str) -> dict[str, Any]:
    """The fields of a row that follow from its id."""
    return {"id": image_id, "file_name": f"images/{image_id}.png", "mask_file_name": f"masks/{image_id}.png"}


def _inside_folder(path: str) -> str:
    if not path or path.startswith("/") or ".." in PurePosixPath(path).parts or set(path) & set("\\:\0"):
        raise ValueError("must be a relative path inside the split's folder")
    return path


RelativePath = Annotated[str, AfterValidator(_inside_folder)]


class Record(BaseModel):
    """Stored data. Fields that a later release adds are kept as they are."""

    model_config = ConfigDict(frozen=True, extra="allow", allow_inf_nan=False)


class CameraRecord(Record):
    position: Vector
    look_at: Vector
    fov_y_deg: float


class Methods(Record):
    """How the backend obtained the figures of one image."""

    resting: str
    collision: str
    visibility: str


class VisibleObject(Record):
    """Something that shows in an image."""

    id: int
    name: str
    bbox: tuple[int, int, int, int]
    pixels: int


class Row(Record):
    """One image. `docs/dataset-format.md` defines the fields."""

    id: str = Field(pattern=r"^[A-Za-z]")
    set_id: str
    split: str
    file_name: RelativePath
    mask_file_name: RelativePath
    condition: str
    class_name: str
    instance: str
    apartment: int
    room: str
    room_unusual: bool
    support: str
    bbox: tuple[int, int, int, int]
    width: int = Field(gt=0)
    height: int = Field(gt=0)
    size_dva: float
    base_size_dva: float
    luminance: float
    contrast: float
    lift_m: float
    scale: float
    visible_fraction: float
    target_center: Vector
    yaw_deg: float
    camera: CameraRecord
    methods: Methods
    home: str | None = None
    pair_id: str | None = None
    target_source: Literal["moved", "spawned"] | None = None
    transparent: bool = False
    objects: tuple[VisibleObject, ...] = ()
    scene: Scene | None = None

    @property
    def has_target(self) -> bool:
        """False where the box and the mask only show where the target would be."""
        return self.scene.edit.present if self.scene else self.condition != "no-target"

    def file_names(self) -> dict[str, str]:
        """The row's files by field: the image, the mask, then any maps."""
        return {field: name for field, name in self if field.endswith("file_name")}

    @model_validator(mode="after")
    def _maps_stay_inside(self) -> "Row":
        for name in self.file_names().values():
            _inside_folder(str(name))
        return self

    @model_serializer(mode="wrap")
    def _in_its_own_format(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """A row of format 1 gains no empty fields when it is written again."""
        return {field: value for field, value in dump(self).items() if self.scene or field not in _SINCE_FORMAT_2}


class BackendRecord(Record):
    """Which backend made the pictures, and how exactly it places things."""

    name: str
    contact_tolerance_m: float
    scale_tolerance: float
    outline_tolerance: float = 0.0
    """How far a mask may reach past the target's projected outline, as a share of its size."""
    simulator: str | None = None
    """The build of the simulator that it drove. Builds light a scene differently, so a dataset keeps to one."""
    details: dict[str, str] = {}
