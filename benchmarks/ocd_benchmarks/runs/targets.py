"""The things to recognise, whatever dataset they come from: a box in an image, with its class."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from ocd_benchmarks.runs.views import View

if TYPE_CHECKING:
    from ocdgen.records import Row

Format = Literal["ocdgen", "coco", "original-ocd", "cut-and-paste", "unrel"]
Box = tuple[float, float, float, float]
Paths = str | Path | Sequence[str | Path]
ALL_SIZES = "all"
PLAIN_CROP = View()


def as_paths(paths: Paths) -> list[Path]:
    """One path or several, as a list."""
    return [Path(paths)] if isinstance(paths, str | Path) else [Path(path) for path in paths]


def file_hash(path: Path) -> str:
    """The SHA-256 of a file's content; empty if there is no such file."""
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True, slots=True)
class TargetBox:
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
    pixel_hash: str = ""
    """Likewise of its pixels, so a copy in another lossless format has the same."""
    row: "Row | None" = field(default=None, compare=False, repr=False)
    """All that a generated dataset records of the image. The next three also need such a dataset."""
    mask_path: Path | None = None
    normal: "TargetBox | None" = field(default=None, repr=False)
    """The set's `normal` target, if this one may be given its pixels."""
    patch: tuple[int, int] = (0, 0)
    """The width and height of what hides the target in the `context` view."""
    view: View = PLAIN_CROP
    """How the target is shown. `showing.seen_as` sets this and the next."""
    matched: bool = False
    """It is shown with `normal`'s target pixels."""

    @property
    def pair_id(self) -> str | None:
        """In the swap design, what its set shares with its partner."""
        return self.row.pair_id if self.row else None


@dataclass(frozen=True)
class TargetSet:
    """The targets of one split or annotation file."""

    format: Format
    source: Path
    targets: tuple[TargetBox, ...]
    names: Mapping[str, str]
    """Every class, in order, with its everyday name."""
    backend: str = ""
    notes: tuple[str, ...] = field(default=())
    """What was left out, and why."""
    reading: Mapping[str, Any] = field(default_factory=dict)
    """The arguments with which `load_targets` reads these targets again."""
    origin: tuple[TargetBox, ...] = field(default=(), repr=False)
    """The targets from before any was left out."""
    stored_fingerprint: str = ""
    """For a copy of a dataset's rows without its images, such as a study keeps: the dataset's `fingerprint`."""
    indexed: tuple[str, ...] = ()
    """A generated dataset's classes, in the order in which its exports number them from 0."""
    synonyms: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """All everyday names by class, where the dataset stores them."""
    left_out: Mapping[str, str] = field(default_factory=dict)
    """Why each annotation of the file that is no target, by its id, is none."""

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(self.names)

    @property
    def has_matched_sets(self) -> bool:
        """Whether any target can be given `normal`'s pixels."""
        return any(target.normal for target in self.targets)

    def unpaired_notes(self) -> list[str]:
        """Where a swapped set is here without its partner, as for a model that knows only one of their classes."""
        sets = {target.set_id: target.pair_id for target in self.targets if target.pair_id}
        alone = list(Counter(sets.values()).values()).count(1)
        note = (
            f"{alone:,} of the {len(sets):,} swapped sets were tested without their partner, so their scenes are not "
            "counterbalanced. To restore that, build with --preset swap and --classes that the model knows."
        )
        return [note] if alone else []

    def keeping(self, targets: Iterable[TargetBox], note: str = "") -> Self:
        """These targets only. If some are lost, `note`, with their number for `{}`, joins the notes."""
        kept = tuple(targets)
        lost = len(self) - len(kept)
        notes = (*self.notes, note.replace("{}", f"{lost:,}", 1)) if lost and note else self.notes
        return replace(self, targets=kept, notes=notes, origin=self.origin or self.targets)

    def fingerprint(self) -> str:
        """Equal for copies of one dataset, wherever they lie and whichever targets a run keeps.

        It reads every image. If none is there, it is the `annotations_fingerprint`.
        """
        if self.stored_fingerprint:
            return self.stored_fingerprint
        known = {target.path: target.image_hash for target in self.targets}
        paths = dict.fromkeys(target.path for target in self.origin or self.targets)
        annotations, images = self.annotations_fingerprint(), [known.get(path) or file_hash(path) for path in paths]
        return short_hash([annotations, images]) if any(images) else annotations

    def annotations_fingerprint(self) -> str:
        """As `fingerprint`, of the ids, classes, conditions and boxes alone."""
        targets = self.origin or self.targets
        return short_hash([(target.id, target.class_name, target.condition, target.box) for target in targets])


def short_hash(facts: object) -> str:
    """Sixteen hex digits that stand for anything that JSON can hold."""
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]
