"""A methods paragraph for a dataset, from its own settings and rows, with the references to cite."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from ocdgen.config import stored_config
from ocdgen.dataset.format import MANIFEST, Manifest
from ocdgen.dataset.reader import open_dataset
from ocdgen.errors import OcdError
from ocdgen.measures import LIKE_LUMINANCE, differ
from ocdgen.records import CONDITIONS, Row

WHEN_PIGS_FLY = (
    "Bomatter, P., Zhang, M., Karev, D., Madan, S., Tseng, C., & Kreiman, G. (2021). When pigs fly: Contextual "
    "reasoning in synthetic and natural scenes. ICCV. arXiv:2104.02215."
)
VIRTUALHOME = (
    "Puig, X., Ra, K., Boben, M., Li, J., Wang, T., Fidler, S., & Torralba, A. (2018). VirtualHome: Simulating "
    "household activities via programs. CVPR."
)
SCEGRAM = (
    "Öhlschläger, S., & Võ, M. L.-H. (2017). SCEGRAM: An image database for semantic and syntactic inconsistencies "
    "in scenes. Behavior Research Methods, 49."
)
_VIOLATIONS_OF_EQUAL_SIZE = ("gravity", "co-occurrence", "gravity-co-occurrence")


@dataclass(frozen=True)
class WriteUp:
    paragraph: str
    references: tuple[str, ...]

    def __str__(self) -> str:
        return "\n\n".join([self.paragraph, "References", *self.references])


def methods(folder: str | Path) -> WriteUp:
    """How a dataset was made, in words for a paper. Every figure is counted from the dataset."""
    dataset = open_dataset(folder)
    manifest, rows = dataset.manifest, [item.row for item in dataset]
    if manifest.samples:
        raise OcdError(f"{folder} holds samples, each with its own settings. Give a folder from build-dataset.")
    tests = [row for row in rows if row.split == "test"]
    sentences = [_origin(manifest), *(_test_split(manifest, tests) if tests else ()), *_training(manifest, rows)]
    if manifest.credits:
        sentences.append(f"Third-party models are credited in the dataset's {MANIFEST}.")
    cited = {
        WHEN_PIGS_FLY: True,
        VIRTUALHOME: manifest.backend.name == "virtualhome",
        SCEGRAM: any(row.pair_id for row in tests),
    }
    return WriteUp(" ".join(sentences), tuple(reference for reference, is_cited in cited.items() if is_cited))


def _origin(manifest: Manifest) -> str:
    config = stored_config(manifest.config)
    drawn_by = f"its built-in renderer at {config.quality} quality"
    if manifest.backend.name == "virtualhome":
        drawn_by = "the VirtualHome simulator (Puig et al., 2018)"
    width, height = config.resolution
    return (
        f"Images of {width} × {height} px were made with ocdgen {manifest.versions.get('ocdgen')} (world version "
        f"{manifest.world_version}, seed {config.seed}) and {drawn_by}, after Bomatter et al. (2021)."
    )


def _test_split(manifest: Manifest, rows: Sequence[Row]) -> Iterator[str]:
    config, normals = stored_config(manifest.config), [row for row in rows if row.condition == "normal"]
    yield (
        f"The test split has {counted(len(rows), 'image')} in {counted(len(normals), 'matched set')}, of "
        f"{counted(len({row.class_name for row in rows}), 'class')} in "
        f"{counted(len({row.apartment for row in rows}), 'apartment')}."
    )
    conditions = [
        "in a usual place",
        f"alone on {'grey' if config.background == 'grey' else 'binary noise'}",
        f"lifted by {listed(f'{lift:g}' for lift in config.lifts_m)} m",
        "resting in an unlikely place",
        "in the air in an unlikely place",
    ]
    if config.scales:
        conditions.append(f"scaled {listed(f'{scale:g}' for scale in config.scales)} times")
    yield f"A set shows one {config.framing} object from one viewpoint: {'; '.join(conditions)}."
    if controls := [name for name in manifest.counts["test"] if name not in CONDITIONS]:
        yield f"Control images were added: {listed(controls)}."
    if pairs := {row.pair_id for row in normals if row.pair_id}:
        yield (
            f"The sets form {counted(len(pairs), 'pair')}, in which each object is misplaced in the other's usual "
            "scene, so that every scene is congruent once and incongruent once (Öhlschläger & Võ, 2017)."
        )
    sizes = [row.size_dva for row in normals]
    yield (
        f"In their usual place, objects span {min(sizes):.1f}° to {max(sizes):.1f}° (median {median(sizes):.1f}°) on "
        f"Bomatter et al.'s display. At least {config.min_visible_fraction:.0%} of every object is unoccluded."
    )
    yield _like_light(rows)
    if gaps := sum(count for by_variant in manifest.gaps.values() for count in by_variant.values()):
        yield f"We left out {counted(gaps, 'optional image')} that did not fit the scene."
    if rejected := sum(name.startswith("test-") for name in manifest.rejected):
        yield f"We rejected {counted(rejected, 'set')} on inspection."
    if manifest.shortfall:
        yield f"Of the sets and images asked for, {len(manifest.shortfall):,} could not be made."


def _like_light(rows: Sequence[Row]) -> str:
    normal = {row.set_id: row.luminance for row in rows if row.condition == "normal"}
    moved = [row for row in rows if row.condition in _VIOLATIONS_OF_EQUAL_SIZE]
    alike = sum(not differ(row.luminance, normal[row.set_id], LIKE_LUMINANCE) for row in moved)
    return (
        f"In {alike:,} of the {len(moved):,} lifted or misplaced images, the object's mean luminance is "
        f"{1 / LIKE_LUMINANCE:g} to {LIKE_LUMINANCE:g} times that in its usual place."
    )


def _training(manifest: Manifest, rows: Sequence[Row]) -> Iterator[str]:
    names = {"train": "training", "val": "validation"}
    counts = {name: sum(row.split == split for row in rows) for split, name in names.items()}
    if made := [counted(count, f"{name} image") for name, count in counts.items() if count]:
        yield f"We made {listed(made)} of objects in usual places."
        if "test" in manifest.counts:
            shared = [counted(len(items), kind.removesuffix("s")) for kind, items in manifest.split_overlap.items()]
            yield f"These share {listed(shared) or 'no apartment or object instance'} with the test split."


def counted(number: int, noun: str) -> str:
    """Such as `1 image` or `1,200 classes`."""
    plural = noun + ("es" if noun.endswith("s") else "s")
    return f"{number:,} {noun if number == 1 else plural}"


def listed(items: Iterable[str]) -> str:
    """Such as `a, b and c`."""
    words = list(items)
    return " and ".join([", ".join(words[:-1]), words[-1]] if len(words) > 1 else words)
