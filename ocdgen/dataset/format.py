"""A dataset's files, and its manifest."""

from typing import Any

from ocdgen.records import BackendRecord, Record

FORMAT_VERSION = 2
MANIFEST = "dataset.json"
GALLERY = "index.html"
BALANCE = "balance.html"
LEDGER = "ledger.jsonl"
PREVIEWS = "previews"
ROWS = "metadata.jsonl"
ANNOTATIONS = "annotations.json"


class Manifest(Record):
    """The content of `dataset.json`."""

    format_version: int = 1
    world_version: int = 1
    """See `ocdgen.scene.WORLD_VERSION`. Format 1 does not store it."""
    samples: bool = False
    """Made by `ocdgen render`: it can be added to, and its sets need not be complete."""
    complete: bool = False
    """Every set and image that the config asks for is there."""
    config: dict[str, Any]
    backend: BackendRecord
    versions: dict[str, str] = {}
    names: dict[str, list[str]] = {}
    """Everyday names by class, users' own classes included."""
    counts: dict[str, dict[str, int]] = {}
    """Images by split and condition."""
    size_bins: dict[str, dict[str, int]] = {}
    """`normal` images by class and size bin."""
    rejections: dict[str, int] = {}
    gaps: dict[str, dict[str, int]] = {}
    """By class, how many sets lack an optional image such as `size-4`."""
    unmet: dict[str, int] = {}
    """How many sets miss each of the planner's preferences."""
    left_out: dict[str, list[str]] = {}
    """By split, the classes that cannot be shown there."""
    rejected: dict[str, str] = {}
    """Sets that a user dropped, each with the reason given."""
    pending: int = 0
    """Sets and training images that a stopped build has yet to try."""
    shortfall: dict[str, str] = {}
    """Sets that could not be made, each with the reason."""
    split_overlap: dict[str, list[str]] = {}
    """Apartments and instances that `test` shares with `train` or `val`."""
    credits: list[str] = []
