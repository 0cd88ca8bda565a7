"""The jobs that a config asks for, and the checks that need no rendering."""

import platform
import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from itertools import chain, islice

from ocdgen import __version__
from ocdgen.backends.interface import Backend, EditingBackend, Rejected
from ocdgen.build.pairing import possible_partners, rounds
from ocdgen.catalog import catalog
from ocdgen.conditions import conditions_for
from ocdgen.config import Config
from ocdgen.dataset.format import FORMAT_VERSION, Manifest
from ocdgen.errors import OcdError, unknown_name
from ocdgen.planning.homes import usual_kinds
from ocdgen.planning.job import INSTANCES, Job
from ocdgen.scene import WORLD_VERSION
from ocdgen.seeding import stable_hash

SMALL_PATTERNS = ("LSSLS", "SLSLS")
"""Three in five aim for the small bin, since about a third of the classes cannot reach it. Classes
take the two patterns in turn, which balances even a single set of each."""
MIN_SUPPORT_HEIGHT_M = 0.3
MAX_IMAGES = 2_000_000

Supply = Mapping[str, Sequence[int]]
"""By class, the apartments in which it can be shown."""


def chosen_classes(config: Config, backend: Backend) -> list[str]:
    """The classes to build. Those that the config names must all be possible."""
    known, modelled = config.object_classes(), backend.class_names()
    chosen = []
    for name in config.classes or [name for name in known if name in modelled]:
        if name not in modelled:
            raise unknown_name(f"class for the {config.backend} backend", name, modelled)
        homes = usual_kinds(known[name])
        usual = {
            "rooms": {*known[name].rooms, *(room for room, _ in homes)},
            "supports": {*known[name].supports, *(support for _, support in homes)},
        }
        unusual = [key for key in usual if getattr(config, key) and usual[key].isdisjoint(getattr(config, key))]
        if not unusual:
            chosen.append(name)
        elif config.classes:
            key = unusual[0]
            raise OcdError(
                f"A set starts in a usual place, and {', '.join(getattr(config, key))} is not one for {name}. "
                f"Choose from: {', '.join(sorted(usual[key]))}."
            )
    return chosen


def list_jobs(config: Config, backend: Backend) -> list[Job]:
    """Every job, grouped by apartment. Refuses a request that cannot be met."""
    classes = chosen_classes(config, backend)
    _check_request(config, backend, len(classes))
    jobs: list[Job] = []
    for split, count in config.counts.items():
        supply = {name: found for name in classes if (found := _apartments(config, backend, split, name))}
        if only_tested := [name for name in classes if name not in supply and _is_only_tested(config, name, split)]:
            warnings.warn(
                f"Left out of {split}: test has every mesh of {', '.join(only_tested)}. "
                "Add meshes, or set train_on_test_meshes = true in the class's table.",
                stacklevel=2,
            )
        if lacking := [name for name in classes if name not in supply and name not in only_tested]:
            cause = f"no {split} apartment of the {config.backend} backend can show {', '.join(lacking)}"
            if split == "test" and not supply:
                raise OcdError(f"No set can be made: {cause}. Choose other classes or apartments.")
            warnings.warn(f"Left out of {split}: {cause}.", stacklevel=2)
        if split == "test" and config.design == "swap":
            jobs += _paired_jobs(config, backend, supply)
        else:
            jobs += [_job(config, split, name, index, supply[name]) for name in supply for index in range(count)]
    if not jobs:
        raise OcdError("No image can be made of these classes in these splits. Add the test split, or other classes.")
    return sorted(jobs, key=lambda job: (job.split != "test", job.apartments[0], job.id))


def with_replacements(jobs: Sequence[Job], rejected: Collection[str]) -> list[Job]:
    """The jobs, with a new one in the place of each set that a user has rejected."""
    return [_replacement(job, rejected) for job in jobs]


def images_per_set(config: Config, split: str) -> int:
    """At most; an optional image is left out where it does not fit."""
    return len(conditions_for(config, split))


def software() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "opencv-python-headless", "pillow")}
    return {"ocdgen": __version__, "python": platform.python_version(), **libraries}


def new_manifest(config: Config, backend: Backend, jobs: Sequence[Job], *, samples: bool = False) -> Manifest:
    made = {(member.split, member.class_name) for job in jobs for member in job.members}
    known, chosen = config.object_classes(), chosen_classes(config, backend)
    left_out = {split: [name for name in chosen if (split, name) not in made] for split in config.counts}
    return Manifest(
        format_version=FORMAT_VERSION,
        world_version=WORLD_VERSION,
        samples=samples,
        config=config.model_dump(mode="json"),
        backend=backend.record,
        versions=software(),
        names={name: list(known[name].names) for name in chosen if any((split, name) in made for split in left_out)},
        left_out={split: names for split, names in left_out.items() if names},
    )


def _check_request(config: Config, backend: Backend, classes: int) -> None:
    highest = max(config.lifts_m)
    if highest > backend.max_room_height_m - MIN_SUPPORT_HEIGHT_M:
        raise OcdError(
            f"A lift of {highest:g} m does not fit: rooms are at most {backend.max_room_height_m:g} m high. "
            "Lifts are in metres; the paper's is 0.25."
        )
    editing = [condition.name for condition in conditions_for(config) if condition.edit]
    if editing and not isinstance(backend, EditingBackend):
        raise OcdError(f"The {config.backend} backend cannot draw {editing[0]}. Leave it out, or use the builtin one.")
    images = classes * sum(count * images_per_set(config, split) for split, count in config.counts.items())
    if not 0 < images <= MAX_IMAGES:
        raise OcdError(
            f"These settings ask for {images:,} images; a dataset holds 1 to {MAX_IMAGES:,}. Change the counts."
        )
    available = backend.apartments("test")
    if "test" in config.counts and (unknown := [number for number in config.apartments if number not in available]):
        raise OcdError(f"There is no test apartment {unknown[0]}. Choose from: {', '.join(map(str, available))}.")


def _is_only_tested(config: Config, class_name: str, split: str) -> bool:
    return class_name in config.own_classes and not config.own_classes[class_name].meshes_for(split)


def _apartments(config: Config, backend: Backend, split: str, class_name: str) -> Sequence[int]:
    found = backend.apartments(split, class_name)
    return (
        [number for number in found if number in config.apartments] if split == "test" and config.apartments else found
    )


def _job(config: Config, split: str, class_name: str, index: int, apartments: Sequence[int]) -> Job:
    names = list(catalog())
    turn = names.index(class_name) if class_name in names else stable_hash(class_name)
    pattern = {"small": "S", "large": "L"}.get(config.size_bin, SMALL_PATTERNS[turn % len(SMALL_PATTERNS)])
    first = stable_hash(config.seed, class_name, "apartment") + index
    order = tuple(apartments[(first + step) % len(apartments)] for step in range(INSTANCES))
    return Job(split, class_name, index, order, pattern[index % len(pattern)] == "S")


def _paired_jobs(config: Config, backend: Backend, supply: Supply) -> Iterator[Job]:
    lengths_m = {}
    for name, apartments in supply.items():
        with suppress(Rejected):
            lengths_m[name] = max(backend.target(name, "test", 0, 0, apartments[0]).size)
    partners = {
        name: [other for other in others if not set(supply[name]).isdisjoint(supply[other])]
        for name, others in possible_partners(config.object_classes(), lengths_m).items()
    }
    if alone := [name for name in supply if not partners.get(name)]:
        cause = f"no other class of like size can swap homes with {', '.join(alone)}"
        if len(alone) == len(supply):
            raise OcdError(f"No pair can be made: {cause}. Add classes from other rooms, such as mouse and barsoap.")
        warnings.warn(f"Left out of test: {cause}.", stacklevel=3)
    made: Counter[str] = Counter()
    for pair in chain.from_iterable(islice(rounds(partners, config.seed), config.sets)):
        shared = [number for number in supply[pair[0]] if number in supply[pair[1]]]
        first, second = (_job(config, "test", name, made[name], shared) for name in pair)
        made.update(pair)
        yield replace(first, partner=second)


def _replacement(job: Job, rejected: Collection[str]) -> Job:
    while job.id in rejected:
        times = job.replaced + 1
        job = replace(job, replaced=times, partner=job.partner and replace(job.partner, replaced=times))
    return job
