"""What the tables of own classes and own rooms share."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from ocdgen.errors import OcdError, first_problem, pick
from ocdgen.own.mesh_files import read_mesh
from ocdgen.own.mesh_files.source import MeshSource
from ocdgen.scene import Array

_UPRIGHT = {
    "y": ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
    "z": ((1, 0, 0), (0, 0, 1), (0, -1, 0)),
    "x": ((0, -1, 0), (1, 0, 0), (0, 0, 1)),
    "-y": ((-1, 0, 0), (0, -1, 0), (0, 0, 1)),
    "-z": ((1, 0, 0), (0, 0, -1), (0, 1, 0)),
    "-x": ((0, 1, 0), (-1, 0, 0), (0, 0, 1)),
}


def upright(up: str) -> Array:
    """The (3, 3) turn that takes an axis to +y. From z-up it also takes Blender's front, -y, to ours."""
    return np.array(_UPRIGHT[up], float)


def _known_axis(value: str) -> str:
    if (axis := value.strip().lower().removeprefix("+")) not in _UPRIGHT:
        raise ValueError(f"name the mesh's upward axis, one of {', '.join(_UPRIGHT)}, not {value!r}")
    return axis


def _as_list(value: Any) -> Any:
    return [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else value


UpAxis = Annotated[str, AfterValidator(_known_axis)]
Names = Annotated[tuple[str, ...], BeforeValidator(_as_list)]


class MeshFile(BaseModel):
    """A stored config leaves out `path`, so a dataset resumes wherever its meshes lie."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    sha256: str
    """Of the mesh's bytes followed by those of its buffers, material files and textures."""
    file: str
    path: Path | None = Field(None, exclude=True)

    @classmethod
    def at(cls, written: str | Path, folder: Path) -> "MeshFile":
        path = (folder / Path(str(written).replace("\\", "/")).expanduser()).absolute()
        return cls(sha256=read_mesh(path).sha256, file=path.name, path=path)

    def instance_of(self, class_name: str) -> str:
        """Its id as a target: the same in every split, so that an overlap shows."""
        return f"{class_name}-{self.sha256[:12]}"

    def read(self) -> MeshSource:
        """The file, if it still holds what it held when it was hashed."""
        if self.path is None:
            raise OcdError(f"a dataset does not hold {self.file}. Give the config file that names it, with --config.")
        if (source := read_mesh(self.path)).sha256 != self.sha256:
            raise OcdError(
                f"{self.file} is not as it was when the config was read. Restore it, or load the config again."
            )
        return source


@contextmanager
def about(subject: str, example: str = "") -> Iterator[None]:
    """Start any message with its subject, and follow one about a missing key with an example."""
    try:
        yield
    except ValidationError as error:
        missing = f" It needs keys like {example}." if error.errors()[0]["type"] == "missing" else ""
        raise OcdError(f"{subject}: {first_problem(error)}.{missing}") from None
    except OcdError as error:
        raise OcdError(f"{subject}: {error}") from None


def with_known_keys(table: Any, keys: Iterable[str], example: str) -> dict[str, Any]:
    if not isinstance(table, Mapping):
        raise OcdError(f"it must be a table, with keys like {example}. Other settings go above it.")
    try:
        values = {pick("key", key, keys): value for key, value in table.items()}
    except OcdError as error:
        raise OcdError(f"{error} Settings for the whole dataset go above the table.") from None
    if len(values) < len(table):
        raise OcdError("a key is given twice, in two spellings. Keep one.")
    return values
