"""Where annotation tools put a COCO file and its images."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

from ocdgen.errors import OcdError
from ocdgen.files import is_litter

USUAL_FILES = (
    "annotations.json",
    "_annotations.coco.json",  # Roboflow
    "result.json",  # Label Studio
    "labels.json",  # FiftyOne
    "instances_*.json",  # COCO and CVAT
    "stuff_*.json",
)
SPLIT_WORDS = {"train": ("train",), "val": ("val",), "test": ("test", "val")}
"""What the name of a split's file or folder starts with, in order of preference."""
OTHER_TOOLS_SUFFIXES = {".xml": "Pascal VOC or CVAT XML", ".yaml": "YOLO", ".names": "YOLO"}
IMAGES_SAMPLED = 50


def coco_files_in(folder: Path) -> list[Path]:
    """The likely annotation files of an export: its own, or else those one or two folders down."""
    for patterns in (USUAL_FILES, ("*.json",)):
        for below in ("", "annotations/", "*/", "*/annotations/"):
            found = (file for pattern in patterns for file in sorted(folder.glob(below + pattern)))
            if files := [file for file in found if not is_litter(file)]:
                return files
    return []


def files_for_split(folder: Path, split: str) -> list[Path]:
    """The one annotation file in `folder`, or the one for `split`. COCO's things and stuff go together."""
    files = coco_files_in(folder)
    if not files:
        suffixes = {path.suffix.lower() for pattern in ("*", "*/*") for path in folder.glob(pattern)}
        other = next((f", but seems to be {tool}" for key, tool in OTHER_TOOLS_SUFFIXES.items() if key in suffixes), "")
        raise OcdError(f"{folder} has no COCO file{other}. Export it as COCO, or give the annotation file itself.")
    for word in SPLIT_WORDS[split] if len(files) > 1 else ():
        if own := [
            file for file in files if re.search(rf"(^|[/_.-]){word}", file.relative_to(folder).as_posix().lower())
        ]:
            files = own
            break
    if len({file.with_name(file.name.replace("stuff_", "instances_")) for file in files}) > 1:
        first, second = (file.relative_to(folder) for file in files[:2])
        raise OcdError(f"{folder} holds several annotation files, such as {first} and {second}. Give the one to use.")
    return files


def locate_images(annotations: Path, file_names: Sequence[str], folder: Path | None) -> list[Path]:
    """A path for each `file_name`, all in `folder` or else in the one of the usual places that holds the most.

    Tools write the path or address that an image had on their server, so leading folders may be left off, but
    never so many that two images of the file would become one.
    """
    endings = {name: _endings(name) for name in file_names}
    uses = Counter(ending for own in endings.values() for ending in own)

    def find(name: str, place: Path) -> Path | None:
        whole, *shorter = endings[name]
        paths = (place / ending for ending in [whole, *(ending for ending in shorter if uses[ending] == 1)])
        return next((path for path in paths if _is_file(path)), None)

    sample = file_names[:: len(file_names) // IMAGES_SAMPLED + 1]
    best = folder or max(_places(annotations), key=lambda place: sum(bool(find(name, place)) for name in sample))
    return [find(name, best) or best / endings[name][0] for name in file_names]


def _places(annotations: Path) -> list[Path]:
    """COCO's own layout has `annotations/instances_val2017.json` beside `val2017/`."""
    split, here = annotations.stem.rpartition("_")[2], annotations.resolve().parent
    inside = (here, here / "images" / split, here / "images", here / split, here / "data")
    beside = (here.parent / split, here.parent / "images" / split, here.parent / "images", here.parent)
    return [*inside, *beside[: None if here.name.lower() == "annotations" else 3]]


def _endings(file_name: str) -> list[str]:
    """The name as written, then ever shorter ends of it, with and without an address's escapes."""
    written = file_name.replace("\\", "/")
    spellings = (written, unquote(written).replace("?d=", "").partition("?")[0])
    parts = [spelling.split("/") for spelling in spellings]
    endings = ("/".join(own[start:]) for own in parts for start in range(len(own)))
    return list(dict.fromkeys([written, *filter(None, endings)]))


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # A signed address is longer than any file's name.
        return False
