"""The jobs that a config asks for, and the checks that need no rendering."""

import platform
from collections.abc import Sequence
from importlib.metadata import version

from ocdgen import __version__
from ocdgen.backends.interface import Backend, EditingBackend
from ocdgen.catalog import catalog
from ocdgen.conditions import conditions_for
from ocdgen.config import Config
from ocdgen.dataset.format import Manifest
from ocdgen.errors import OcdError, unknown_name
from ocdgen.planning.search import REDRAWS, Job
from ocdgen.seeding import stable_hash

SMALL_PATTERNS = ("LSSLS", "SLSLS")
"""Three in five aim for the small bin, since about a third of the classes cannot reach it. Classes
take the two patterns in turn, which balances even a single set of each."""
MIN_SUPPORT_HEIGHT_M = 0.3
MAX_IMAGES = 2_000_000


def chosen_classes(config: Config, backend: Backend) -> list[str]:
    """The classes to build. Those that the config names must all be possible."""
    known, modelled = config.object_classes(), backend.class_names()
    chosen = []
    for name in config.classes or [name for name in known if name in modelled]:
        if name not in modelled:
            raise unknown_name(f"class for the {config.backend} backend", name, modelled)
        if not config.rooms or set(config.rooms) & set(known[name].rooms):
            chosen.append(name)
        elif config.classes:
            raise OcdError(
                f"A set starts in a usual room, and {', '.join(config.rooms)} is not one for {name}. "
                f"Choose from: {', '.join(known[name].rooms)}."
            )
    return chosen


def list_jobs(config: Config, backend: Backend) -> list[Job]:
    """Every job, grouped by apartment. Refuses a request that cannot be met."""
    highest = max(config.lifts_m)
    if highest > backend.max_room_height_m - MIN_SUPPORT_HEIGHT_M:
        raise OcdError(
            f"A lift of {highest:g} m does not fit: rooms are at most {backend.max_room_height_m:g} m high. "
            "Lifts are in metres; the paper's is 0.25."
        )
    editing = [condition.name for condition in conditions_for(config) if condition.edit]
    if editing and not isinstance(backend, EditingBackend):
        raise OcdError(f"The {config.backend} backend cannot draw {editing[0]}. Leave it out, or use the builtin one.")
    counts = {"test": config.sets, "train": config.train_images, "val": config.val_images}
    classes = chosen_classes(config, backend)
    images = len(classes) * sum(counts[split] * images_per_job(config, split) for split in config.splits)
    if not 0 < images <= MAX_IMAGES:
        raise OcdError(
            f"These settings ask for {images:,} images; a dataset holds 1 to {MAX_IMAGES:,}. Change the counts."
        )
    jobs = []
    for split in config.splits:
        apartments = _apartments(config, backend, split)
        jobs += [_job(config, split, name, index, apartments) for name in classes for index in range(counts[split])]
    return sorted(jobs, key=lambda job: (job.split != "test", job.apartments[0], job.id))


def images_per_job(config: Config, split: str) -> int:
    """At most; a size factor is left out where it does not fit."""
    return 2 + len(conditions_for(config)) if split == "test" else 1


def new_manifest(config: Config, backend: Backend, *, samples: bool = False) -> Manifest:
    libraries = {name: version(name) for name in ("numpy", "opencv-python-headless", "pillow")}
    return Manifest(
        samples=samples,
        config=config.model_dump(mode="json"),
        backend=backend.record,
        versions={"ocdgen": __version__, "python": platform.python_version(), **libraries},
        names={name: list(config.object_classes()[name].names) for name in chosen_classes(config, backend)},
    )


def _apartments(config: Config, backend: Backend, split: str) -> Sequence[int]:
    available = backend.apartments(split)
    if split != "test" or not config.apartments:
        return available
    for number in config.apartments:
        if number not in available:
            raise OcdError(f"There is no test apartment {number}. Choose from: {', '.join(map(str, available))}.")
    return config.apartments


def _job(config: Config, split: str, class_name: str, index: int, apartments: Sequence[int]) -> Job:
    names = list(catalog())
    turn = names.index(class_name) if class_name in names else stable_hash(class_name)
    pattern = {"small": "S", "large": "L"}.get(config.size_bin, SMALL_PATTERNS[turn % len(SMALL_PATTERNS)])
    first = stable_hash(config.seed, class_name, "apartment") + index
    order = tuple(apartments[(first + step) % len(apartments)] for step in range(REDRAWS))
    return Job(split, class_name, index, order, pattern[index % len(pattern)] == "S")
