"""The things to recognise, whatever dataset they come from: a box in an image, with its class."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

Format = Literal["ocdgen", "coco", "original-ocd", "cut-and-paste", "unrel"]
Box = tuple[float, float, float, float]
Paths = str | Path | Sequence[str | Path]
ALL_SIZES = "all"


def as_paths(paths: Paths) -> list[Path]:
    """One path or several, as a list."""
    return [Path(paths)] if isinstance(paths, str | Path) else [Path(path) for path in paths]


@dataclass(frozen=True, slots=True)
class Target:
    """One box in one image."""

    id: str
    path: Path
    box: Box
    """x, y, width and height in pixels."""
    class_name: str
    condition: str
    size_bin: str = ALL_SIZES
    image_size: tuple[int, int] | None = None
    """Width and height, where the annotations state them."""
    set_id: str = ""
    """Shared by the pictures of one object in different conditions; empty where there are none."""
    dose: float | None = None
    """The nominal lift or size factor, in conditions that have one."""
    dose_unit: str = ""
    """`m` for a lift, `x` for a size factor."""
    size_dva: float | None = None
    base_size_dva: float | None = None
    image_hash: str = ""
    """Of the file's content, once `check_pictures` has read it."""


@dataclass(frozen=True)
class TargetSet:
    """The targets of one split or annotation file."""

    format: Format
    source: Path
    targets: tuple[Target, ...]
    names: Mapping[str, str]
    """Every class, in order, with its everyday name."""
    backend: str = ""
    notes: tuple[str, ...] = field(default=())
    """What was left out, and why."""
    reading: Mapping[str, Any] = field(default_factory=dict)
    """The arguments with which `load_targets` reads these targets again."""
    origin: str = ""
    """The fingerprint from before any target was left out."""

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(self.names)

    def keeping(self, targets: Iterable[Target], note: str = "") -> Self:
        """These targets only. If some are lost, `note`, with their number for `{}`, joins the notes."""
        kept = tuple(targets)
        lost = len(self) - len(kept)
        notes = (*self.notes, note.replace("{}", f"{lost:,}", 1)) if lost and note else self.notes
        return replace(self, targets=kept, notes=notes, origin=self.fingerprint())

    def fingerprint(self) -> str:
        """Equal for copies of one dataset, wherever they lie and whichever targets a run keeps."""
        if self.origin:
            return self.origin
        facts = [(target.id, target.class_name, target.condition, target.box) for target in self.targets]
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]
