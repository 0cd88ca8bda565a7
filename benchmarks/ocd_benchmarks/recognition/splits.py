"""The training and validation targets that go with a test set."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from ocd_benchmarks.recognition.labels import share_classes
from ocd_benchmarks.recognition.recipes import Testing, Training
from ocd_benchmarks.recognition.sources.load import load_targets
from ocd_benchmarks.runs.pictures import check_pictures
from ocd_benchmarks.runs.targets import TargetSet, as_paths
from ocdgen.dataset.reader import read_manifest
from ocdgen.errors import OcdError
from ocdgen.seeding import stable_hash

HELD_OUT_SHARE = 0.1


@dataclass(frozen=True)
class Splits:
    """Checked targets. `labels` are the classes that the model will learn."""

    train: TargetSet
    val: TargetSet
    test: TargetSet
    labels: tuple[str, ...]
    notes: tuple[str, ...]


def load_test(testing: Testing) -> TargetSet:
    """The test targets, not yet checked."""
    data = load_targets(testing.data, testing.dataset, images=testing.images, condition=testing.condition)
    return data if testing.sets is None else _first_sets(data, testing.sets)


def checked(data: TargetSet, testing: Testing, label: str = "test") -> TargetSet:
    """`data` after `check_pictures`."""
    return check_pictures(data, label, skip_invalid=testing.skip_invalid, show_progress=testing.show_progress)


def load_splits(testing: Testing, training: Training) -> Splits:
    """Read and check all three. Across label sets, only the classes shared with the test set are learnt."""
    test = load_test(testing)
    if not training.train_data and test.format != "ocdgen":
        raise OcdError(f"{test.source} has no train split. Give --train-data, such as COCO-Stuff's annotations.")
    paths = as_paths(training.train_data or testing.data)
    train = load_targets(paths, images=training.train_images, split="train")
    val = None
    if training.val_data:
        val = load_targets(training.val_data, images=training.train_images, split="val")
    elif train.format == "ocdgen" and all(_has_val(path) for path in paths):
        val = load_targets(paths, split="val")

    present = {target.class_name for target in train.targets}
    labels = tuple(name for name in train.classes if name in present)
    shared = share_classes(labels, test.classes)
    if not train.format == test.format == "ocdgen":
        labels = tuple(label for label in labels if label in shared.of_label)
    if len(labels) < 2:
        raise OcdError(f"Only {labels[0]!r} can be learnt from {train.source}. Give data with two classes or more.")
    train = checked(_of_classes(train, labels), testing, "train")
    train, val = _hold_out(train) if val is None else (train, checked(_of_classes(val, labels), testing, "val"))
    test = checked(shared.restrict(test), testing)
    notes = (*train.notes, *val.notes, *_overlap_notes(train, val, test))
    return Splits(train, val, test, labels, tuple(dict.fromkeys(notes)))


def _first_sets(data: TargetSet, count: int) -> TargetSet:
    """Whole sets, in the order of their ids: those that a build with `--sets COUNT` would hold."""
    if data.format != "ocdgen":
        raise OcdError(f"{data.source} is not a dataset that ocdgen built. Leave out --sets.")
    by_class = defaultdict(set)
    for target in data.targets:
        by_class[target.class_name].add(target.set_id)
    most = max(map(len, by_class.values()))
    if not 1 <= count <= most:
        raise OcdError(f"{data.source} has at most {most:,} sets of a class. Give --sets from 1 to {most:,}.")
    kept = {set_id for ids in by_class.values() for set_id in sorted(ids)[:count]}
    note = f"Only the first {count:,} set(s) of each class were tested, which leaves out {{}} images."
    return data.keeping((target for target in data.targets if target.set_id in kept), note)


def _has_val(folder: Path) -> bool:
    return any(read_manifest(folder).counts.get("val", {}).values())


def _of_classes(data: TargetSet, labels: tuple[str, ...]) -> TargetSet:
    kept = data.keeping(target for target in data.targets if target.class_name in labels)
    if not kept.targets:
        raise OcdError(f"{data.source} has none of the training classes, such as {labels[0]!r}. Check the file.")
    return kept


def _hold_out(data: TargetSet) -> tuple[TargetSet, TargetSet]:
    """Set whole images aside, the same ones whatever the seed."""
    images = sorted({target.image_hash for target in data.targets}, key=stable_hash)
    if len(images) < 2:
        raise OcdError(f"{data.source} has one image, so none can be held out. Give --val-data.")
    held = set(images[: max(round(HELD_OUT_SHARE * len(images)), 1)])
    val = replace(data, targets=tuple(target for target in data.targets if target.image_hash in held))
    return data.keeping(target for target in data.targets if target.image_hash not in held), val


def _overlap_notes(train: TargetSet, val: TargetSet, test: TargetSet) -> list[str]:
    seen = {target.image_hash for target in (*train.targets, *val.targets)}
    notes = []
    if repeats := sum(target.image_hash in seen for target in test.targets):
        notes.append(f"{repeats:,} test targets lie in images that training also used, which inflates accuracy.")
    if train.format == "ocdgen" and train.source.resolve() == test.source.resolve():
        overlap = read_manifest(train.source).split_overlap
        notes += [f"Test and training share {len(names)} {what}." for what, names in overlap.items() if names]
    return notes
