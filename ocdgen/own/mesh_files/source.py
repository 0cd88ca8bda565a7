"""What the readers of all mesh formats share: finding files, the limits, and the list of what is not drawn."""

import hashlib
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from ocdgen.errors import OcdError
from ocdgen.own.mesh_files.looks import FileLamp, ImageFile
from ocdgen.own.mesh_files.patches import Patch

MAX_TRIANGLES = 2_000_000
MAX_MB = 1000
"""For a mesh together with its buffers and textures."""
_TEXTURE_FOLDERS = ("textures", "texture", "maps", "images", "materials", "materials/textures")
"""Where exporters and collections put textures, beside the mesh or beside its folder."""

Location = Path | zipfile.Path
Decoder = Callable[[], Iterable[Patch]]


class MeshSource:
    """A mesh and the files that it names, read within one limit on size."""

    def __init__(self, path: Location, gather: Callable[["MeshSource"], Decoder], forgiving: bool = False) -> None:
        """`gather` reads every file that the mesh needs, and leaves the slow work to the decoder that it returns."""
        self.path, self.forgiving = path, forgiving
        self.caveats: set[str] = set()
        """How the picture will differ from what the file asks for."""
        self.lamps: list[FileLamp] = []
        self._hash, self._bytes_left = hashlib.sha256(), MAX_MB * 10**6
        self._seen: dict[str, bytes] = {}
        self.content = self.read(path)
        if not self.content or self.content.isspace():
            raise OcdError(f"{path} is empty. Export it again.")
        if self.content.startswith(b"version https://git-lfs"):
            raise OcdError(f"{path} is a Git LFS pointer, not a mesh. Fetch it with 'git lfs pull'.")
        with self._parsing():
            self._decoder = gather(self)

    @property
    def sha256(self) -> str:
        """Of the mesh's bytes followed by those of its buffers, material files and textures."""
        return self._hash.hexdigest()

    def decode(self) -> list[Patch]:
        """The file's triangles, in its own units and axes."""
        with self._parsing():
            patches = [patch for patch in self._decoder() if len(patch)]
        self.check_triangles(sum(map(len, patches)))
        return patches

    def warn_of_caveats(self) -> None:
        if self.caveats:
            warnings.warn(f"{self.path}: {'; '.join(sorted(self.caveats))}.", stacklevel=2)

    def read(self, path: Location) -> bytes:
        if str(path) not in self._seen:
            size = path.stat().st_size if isinstance(path, Path) else path.root.getinfo(path.at).file_size
            self._bytes_left -= size
            if self._bytes_left < 0:
                raise OcdError(
                    f"{self.path} is larger than the limit of {MAX_MB:,} MB, counting its textures. "
                    "Simplify the mesh, or shrink its textures."
                )
            self._seen[str(path)] = path.read_bytes()
            self._hash.update(self._seen[str(path)])
        return self._seen[str(path)]

    def find(self, name: str, folder: Location | None = None) -> Location | None:
        """A named file in any letter case: along its path or any tail of that, or in a usual folder for textures."""
        steps = [step for step in re.split(r"[/\\]", name) if step not in ("", ".")]
        home = folder_of(self.path)
        tails = [(place, steps[first:]) for first in range(len(steps)) for place in (folder or home, home)]
        usual = [(home, [*up, *inner.split("/"), *steps[-1:]]) for up in ([], [".."]) for inner in _TEXTURE_FOLDERS]
        return next(filter(None, (_follow(place, way) for place, way in tails + usual)), None)

    def need(self, what: str, name: str, folder: Location | None = None) -> Location:
        if found := self.find(name, folder):
            return found
        raise OcdError(f"{self.path} needs the {what} {name!r}, which is missing. Put it beside the mesh.")

    def image(self, name: str, folder: Location | None = None) -> ImageFile:
        return ImageFile(name, self.read(self.need("texture", name, folder)))

    def check_triangles(self, count: int) -> None:
        """Refuse a mesh that has at least `count` triangles, if that is too many."""
        if count > MAX_TRIANGLES:
            raise OcdError(
                f"{self.path} has {count:,} or more triangles; the limit is {MAX_TRIANGLES:,}. "
                "Simplify it, for instance with Blender's Decimate."
            )

    def damaged(self) -> OcdError:
        return OcdError(f"{self.path} is damaged, cut short or not {self.path.suffix[1:].upper()}. Export it again.")

    @contextmanager
    def _parsing(self) -> Iterator[None]:
        try:
            with warnings.catch_warnings(action="ignore"):
                yield
        except (OcdError, MemoryError, PermissionError, zipfile.BadZipFile):
            raise
        except Exception as error:  # Parsers raise whatever the bytes lead to.
            raise self.damaged() from error


def folder_of(path: Location) -> Location:
    return cast("Location", path.parent)


def _follow(place: Location, steps: list[str]) -> Location | None:
    for step in steps:
        if not place.is_dir():
            return None
        if step == "..":
            place = place / step if isinstance(place, Path) else folder_of(place)
        elif alike := [entry for entry in place.iterdir() if entry.name.lower() == step.lower()]:
            place = min(alike, key=lambda entry: (entry.name != step, entry.name))
        else:
            return None
    return place if place.is_file() else None
