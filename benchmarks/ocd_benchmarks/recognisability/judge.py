"""Judge a dataset: choose its images and the rival names, and ask the model."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from ocd_benchmarks.recognisability import DEFAULT_MODEL
from ocd_benchmarks.recognisability.namer import Namer, best_name, target_crop
from ocd_benchmarks.recognisability.verdict import RESULT_FILES, Judgement, Tally, Task, Verdict
from ocd_benchmarks.runs.generated import target_of
from ocd_benchmarks.runs.showing import whole_image
from ocdgen.catalog import catalog
from ocdgen.dataset.reader import Dataset, Item, open_dataset
from ocdgen.errors import OcdError
from ocdgen.files import claimed
from ocdgen.measures import SIZE_BIN_SPLIT_DVA, size_bin
from ocdgen.seeding import stable_hash
from ocdgen.terminal import progress

MIN_IMAGES, MIN_INSTANCES = 20, 10
ROOM_NAMES = {
    "kitchen": "kitchen",
    "livingroom": "living room",
    "bedroom": "bedroom",
    "bathroom": "bathroom",
    "study": "home office",
}


def judge(
    data: str | Path,
    *,
    model: str | Path = DEFAULT_MODEL,
    out: str | Path | None = None,
    room_images: int | None = None,
    device: str = "auto",
    bfloat16: bool = False,
    overwrite: bool = False,
) -> Verdict:
    """Have a zero-shot model name the targets and rooms of a dataset's `normal` images above 2°.

    Args:
        data: the dataset's folder. Every split is used.
        model: a SigLIP or CLIP model on the Hugging Face hub, or a folder that holds one.
        out: where to save the tables and the sheet of misjudged crops; None saves nothing.
        room_images: the most images to name the room in, spread evenly over the rooms; None for all.
        bfloat16: compute image embeddings at lower precision.
        overwrite: replace the results that `out` holds.
    """
    dataset = open_dataset(data, allow_incomplete=True)
    items = _images_to_judge(dataset)
    if room_images is not None and room_images < 0:
        raise OcdError(f"The number of room images is {room_images}. Give 0 or more.")
    class_names = tuple(sorted({item.row.class_name for item in dataset}))
    names = _everyday_names(class_names, dataset.manifest.names)
    rooms = {item.row.room: item.row.room for item in items} | ROOM_NAMES
    rivals: dict[Task, list[str]] = {
        "class": sorted(set(names.values())),
        "coco": sorted(set(_coco_names().values())),
        "room": sorted(set(rooms.values())),
    }
    with nullcontext() if out is None else claimed(Path(out), RESULT_FILES, overwrite=overwrite):
        namer = Namer(itertools.chain(*rivals.values()), model, device, bfloat16=bfloat16)
        answers = (
            *_name_targets(namer, items, names, rivals),
            *_name_rooms(namer, _evenly_by_room(items, room_images), rooms, rivals["room"]),
        )
        verdict = Verdict(str(model), bfloat16, rivals, class_names, answers, warnings=())
        verdict = replace(verdict, warnings=tuple(_warnings(dataset, verdict.by_class())))
        if out is not None:
            verdict.save(Path(out))
    return verdict


def _images_to_judge(dataset: Dataset) -> list[Item]:
    items = [i for i in dataset if i.row.condition == "normal" and size_bin(i.row.size_dva) == "large"]
    if not items:
        raise OcdError(
            f"{dataset.folder} has no 'normal' image with a target above {SIZE_BIN_SPLIT_DVA:g} degrees. "
            "Build a dataset with more images in that condition."
        )
    return items


def _everyday_names(class_names: Sequence[str], stored: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """The prompt's name for every class of the catalog and of the dataset."""
    names = {name: name.replace("_", " ") for name in class_names}
    names |= {name: entry.names[0] for name, entry in catalog().items()}
    names |= {name: everyday[0] for name, everyday in stored.items() if everyday}
    return names


def _coco_names() -> dict[str, str]:
    return {name: entry.coco_name for name, entry in catalog().items() if entry.coco_name}


def _evenly_by_room(items: Sequence[Item], limit: int | None) -> list[Item]:
    """Up to `limit` images, taken from each room in turn, in an order that favours no class."""
    by_room = defaultdict(list)
    for item in sorted(items, key=lambda item: stable_hash(item.row.id)):
        by_room[item.row.room].append(item)
    turns = itertools.chain(*itertools.zip_longest(*by_room.values()))
    return [item for item in turns if item][:limit]


def _name_targets(
    namer: Namer, items: Sequence[Item], names: Mapping[str, str], rivals: Mapping[Task, Sequence[str]]
) -> Iterator[Judgement]:
    crops, coco_names = (target_crop(item) for item in items), _coco_names()
    with progress("Naming targets", len(items)) as advance:
        for item, scores in zip(items, namer.score(crops), strict=True):
            yield Judgement(item, "class", names[item.row.class_name], best_name(scores, rivals["class"]))
            if item.row.class_name in coco_names:
                yield Judgement(item, "coco", coco_names[item.row.class_name], best_name(scores, rivals["coco"]))
            advance(1)


def _name_rooms(
    namer: Namer, items: Sequence[Item], names: Mapping[str, str], rivals: Sequence[str]
) -> Iterator[Judgement]:
    with progress("Naming rooms", len(items)) as advance:
        for item, scores in zip(items, namer.score(whole_image(target_of(item)).image for item in items), strict=True):
            yield Judgement(item, "room", names[item.row.room], best_name(scores, rivals))
            advance(1)


def _warnings(dataset: Dataset, classes: Sequence[Tally]) -> Iterator[str]:
    if not dataset.manifest.complete:
        yield f"The dataset in {dataset.folder} is incomplete; the images that it has were judged."
    if thin := [c.name for c in classes if c.images < MIN_IMAGES or c.instances < MIN_INSTANCES]:
        yield (
            f"Under {MIN_IMAGES} images or {MIN_INSTANCES} instances above {SIZE_BIN_SPLIT_DVA:g} degrees, "
            f"so accuracy is a rough guide, for: {', '.join(thin)}."
        )
