"""The training and validation targets that go with a test set."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ocd_benchmarks.recognition.labels import share_classes
from ocd_benchmarks.recognition.recipes import Testing, Training
from ocd_benchmarks.recognition.sources.load import annotation_files, load_targets
from ocd_benchmarks.runs.picture_checks import check_pictures
from ocd_benchmarks.runs.targets import TargetSet, as_paths
from ocdgen.dataset.reader import read_manifest
from ocdgen.errors import OcdError, pick
from ocdgen.seeding import stable_hash

VAL_SHARE = 0.1
TEST_SHARE = 0.2
"""Of the images, where the same ones are given for training and for testing."""


@dataclass(frozen=True)
class Splits:
    """Checked targets. `labels` are the classes that the model will learn."""

    train: TargetSet
    val: TargetSet
    test: TargetSet
    labels: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def seen_images(self) -> list[str]:
        return sorted(_images(self.train) | _images(self.val))


def load_test(testing: Testing) -> TargetSet:
    """The test targets, not yet checked."""
    data = load_targets(
        testing.data,
        testing.dataset,
        images=testing.images,
        condition=testing.condition,
        skip_invalid=testing.skip_invalid,
        keep_crowds=testing.keep_crowds,
        box_format=testing.box_format,
    )
    data = _in_conditions(data, testing.conditions) if testing.conditions else data
    return data if testing.sets is None else _first_sets(data, testing.sets)


def checked(data: TargetSet, testing: Testing, label: str = "test") -> TargetSet:
    """`data` after `check_pictures`."""
    return check_pictures(data, label, skip_invalid=testing.skip_invalid, show_progress=testing.show_progress)


def without_seen_images(test: TargetSet, seen: Collection[str] | None) -> TargetSet:
    """The checked targets whose images' pixel hashes are not among those `seen`, which is None if unknown."""
    if seen is None:
        unknown = "The checkpoint does not record its training images, so none could be kept out of this test."
        return test if test.format == "ocdgen" else replace(test, notes=(*test.notes, unknown))
    kept = test.keeping(
        (target for target in test.targets if target.pixel_hash not in seen),
        "{} test targets were left out, as their images were used in training.",
    )
    if not kept.targets:
        raise OcdError(f"Every test image of {test.source} was used in training. Give --data other images.")
    return kept


def load_splits(testing: Testing, training: Training) -> Splits:
    """Read and check all three. Across label sets, only the classes shared with the test set are learnt."""
    test = load_test(testing)
    if not training.train_data and not _has_train_split(testing, test):
        raise OcdError(f"{test.source} has no train split. Give --train-data, such as COCO-Stuff's annotations.")
    paths = as_paths(training.train_data or testing.data)
    load = partial(load_targets, skip_invalid=testing.skip_invalid, keep_crowds=testing.keep_crowds)
    box_format = training.train_box_format or (None if training.train_data else testing.box_format)
    load = partial(load, images=training.train_images, box_format=box_format)
    train = load(paths, split="train")
    val = None
    if training.val_data:
        val = load(training.val_data, split="val")
    elif train.format == "ocdgen" and all(_has_val(path) for path in paths):
        val = load_targets(paths, split="val")

    present = {target.class_name for target in train.targets}
    labels = tuple(name for name in train.classes if name in present)
    shared = share_classes(labels, test.classes)
    if not train.format == test.format == "ocdgen":
        labels = tuple(label for label in labels if label in shared.of_label)
    if len(labels) < 2:
        raise OcdError(f"Only {labels[0]!r} can be learnt from {train.source}. Give data with two classes or more.")
    train = checked(_at_most(_of_classes(train, labels), training.train_per_class), testing, "train")
    val = val and checked(_of_classes(val, labels), testing, "val")
    test = checked(shared.restrict(test), testing)
    if _images(train) == _images(test):
        train, val = _spare_test_images(train, val)
    train, val = hold_out(train) if val is None else (train, _apart_from(val, train))
    test = without_seen_images(test, _images(train) | _images(val))
    notes = (*train.notes, *val.notes, *_overlap_notes(train, test))
    return Splits(train, val, test, labels, tuple(dict.fromkeys(notes)))


def _in_conditions(data: TargetSet, wanted: str | Sequence[str]) -> TargetSet:
    """`normal` stays, since effects are measured from it."""
    if data.format != "ocdgen":
        raise OcdError(f"{data.source} is not a dataset that ocdgen built. Leave out --conditions.")
    present = {target.condition for target in data.targets}
    names = wanted.split(",") if isinstance(wanted, str) else wanted
    kept = {"normal", *(pick("condition", name, present) for name in names if name.strip())}
    return data.keeping(target for target in data.targets if target.condition in kept)


def _first_sets(data: TargetSet, count: int) -> TargetSet:
    """Whole sets, in the order of their ids: each class's first, and in the swap design their partners."""
    if data.format != "ocdgen":
        raise OcdError(f"{data.source} is not a dataset that ocdgen built. Leave out --sets.")
    by_class = defaultdict(set)
    for target in data.targets:
        by_class[target.class_name].add(target.set_id)
    most = max(map(len, by_class.values()))
    if not 1 <= count <= most:
        raise OcdError(f"{data.source} has at most {most:,} sets of a class. Give --sets from 1 to {most:,}.")
    kept = {set_id for ids in by_class.values() for set_id in sorted(ids)[:count]}
    pairs = {target.pair_id for target in data.targets if target.set_id in kept and target.pair_id}
    kept |= {target.set_id for target in data.targets if target.pair_id in pairs}
    partners = ", with their swap partners," if pairs else ""
    note = f"Only the first {count:,} set(s) of each class{partners} were tested, which leaves out {{}} images."
    return data.keeping((target for target in data.targets if target.set_id in kept), note)


def _has_train_split(testing: Testing, test: TargetSet) -> bool:
    """Generated datasets have one, and so do exports with a COCO file for each split."""
    if test.format != "coco":
        return test.format == "ocdgen"
    return all(
        annotation_files(path, "coco", "train") != annotation_files(path, "coco", "test")
        for path in as_paths(testing.data)
    )


def _has_val(folder: Path) -> bool:
    return any(read_manifest(folder).counts.get("val", {}).values())


def _of_classes(data: TargetSet, labels: tuple[str, ...]) -> TargetSet:
    kept = data.keeping(target for target in data.targets if target.class_name in labels)
    if not kept.targets:
        raise OcdError(f"{data.source} has none of the training classes, such as {labels[0]!r}. Check the file.")
    return kept


def _at_most(data: TargetSet, count: int | None) -> TargetSet:
    """Images are taken in one shuffled order for all classes, so that few of them hold the targets."""
    if count is None:
        return data
    by_class = defaultdict(list)
    for target in sorted(data.targets, key=lambda target: stable_hash(target.path.name)):
        by_class[target.class_name].append(target.id)
    kept = {key for ids in by_class.values() for key in ids[:count]}
    return data.keeping(target for target in data.targets if target.id in kept)


def _images(data: TargetSet) -> set[str]:
    return {target.pixel_hash for target in data.targets}


def _without(data: TargetSet, images: Collection[str], note: str = "") -> TargetSet:
    return data.keeping((target for target in data.targets if target.pixel_hash not in images), note)


def _drawn(data: TargetSet, share: float, remedy: str) -> set[str]:
    """Whole images to set aside, the same ones whatever the seed."""
    by_file = {target.image_hash: target.pixel_hash for target in data.targets}
    images = list(dict.fromkeys(by_file[key] for key in sorted(by_file, key=stable_hash)))
    if len(images) < 2:
        raise OcdError(f"{data.source} has one image to train on, so none can be held out. {remedy}")
    return set(images[: max(round(share * len(images)), 1)])


def _spare_test_images(train: TargetSet, val: TargetSet | None) -> tuple[TargetSet, TargetSet | None]:
    """For one file given as both training and test data."""
    spared = _drawn(train, TEST_SHARE, "Give --data other images.")
    note = f"Training and test data are the same images, so {len(spared):,}, with {{}} targets, were kept for the test."
    return _without(train, spared, note), (val and _without(val, spared)) or None


def hold_out(data: TargetSet) -> tuple[TargetSet, TargetSet]:
    """Training and val targets, where no val data is given."""
    held = _drawn(data, VAL_SHARE, "Give --val-data.")
    return _without(data, held), _without(data, _images(data) - held)


def _apart_from(val: TargetSet, train: TargetSet) -> TargetSet:
    """Val images only choose the epoch, so a run may go on where it has no others than those of training."""
    own = _without(val, _images(train), "{} val targets were left out, as their images are also training images.")
    note = "Every val image is a training image, so the epoch was chosen on the accuracy of training."
    return own or replace(val, notes=(*val.notes, note))


def _overlap_notes(train: TargetSet, test: TargetSet) -> list[str]:
    notes = []
    if train.format == "ocdgen" and train.source.resolve() == test.source.resolve():
        overlap = read_manifest(train.source).split_overlap
        notes += [f"Test and training share {len(names)} {what}." for what, names in overlap.items() if names]
    return notes
