"""Measure what the scene alone says about a hidden target: its class, and its condition.

    python benchmarks/stimuli/scene_probe.py ocd-dataset

A grey square hides the target, and ridge regression reads pooled ResNet-18 features of the rest. The class is learnt
on `train`. The condition is learnt on `test`, leaving one apartment out at a time. The square alone, on black, shows
how much its own size and place give away.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

import ocdgen
from ocdgen.dataset.reader import Item
from ocdgen.measures import GREY
from ocdgen.scene import Array
from ocdgen.terminal import progress

WEIGHTS = "resnet18.a1_in1k"
SHOWN_SIZE = (192, 160)
SQUARE_OF_HEIGHT, SQUARE_OF_BOX = 0.24, 1.1
"""The square's side is at least this share of the image's height, and this many times the box's longer side."""
PENALTIES = np.logspace(0, 5, 11)
BATCH = 32
MISPLACED = ("co-occurrence", "gravity-co-occurrence")

Labels = NDArray[np.str_]
Encoder = Callable[[Sequence[Image.Image]], Array]


def hidden(picture: Image.Image, box: tuple[int, int, int, int]) -> Image.Image:
    """A small copy, with a grey square over the box."""
    left, top, width, height = box
    half = max(SQUARE_OF_HEIGHT * picture.height, SQUARE_OF_BOX * max(width, height)) / 2
    x, y, covered = left + width / 2, top + height / 2, picture.copy()
    ImageDraw.Draw(covered).rectangle((x - half, y - half, x + half, y + half), (GREY,) * 3)
    return covered.resize(SHOWN_SIZE, Image.Resampling.BILINEAR)


def scene_alone(item: Item) -> Image.Image:
    return hidden(item.image(), item.row.bbox)


def square_alone(item: Item) -> Image.Image:
    return hidden(Image.new("RGB", (item.row.width, item.row.height)), item.row.bbox)


def resnet_encoder() -> Encoder:
    import timm
    import torch

    model = timm.create_model(WEIGHTS, pretrained=True, num_classes=0).eval()
    mean, deviation = (np.float32(model.pretrained_cfg[key]) for key in ("mean", "std"))

    @torch.inference_mode()
    def encode(pictures: Sequence[Image.Image]) -> Array:
        pixels = (np.stack(pictures).astype(np.float32) / 255 - mean) / deviation
        return model(torch.from_numpy(pixels).permute(0, 3, 1, 2)).double().numpy()

    return encode


def features_of(items: Sequence[Item], view: Callable[[Item], Image.Image], encode: Encoder) -> Array:
    batches = []
    with progress("Pictures", len(items)) as advance:
        for start in range(0, len(items), BATCH):
            batches.append(encode([view(item) for item in items[start : start + BATCH]]))
            advance(len(batches[-1]))
    return np.concatenate(batches)


def ridge_answers(known: Array, labels: Labels, unknown: Array) -> Labels:
    """A label for each unknown row. The penalty is the one with the least leave-one-out error on the known rows."""
    names, mean, deviation = np.unique(labels), known.mean(axis=0), known.std(axis=0) + 1e-6
    wanted = (labels[:, None] == names).astype(float)
    usual = wanted.mean(axis=0)
    left, strengths, right = np.linalg.svd((known - mean) / deviation, full_matrices=False)
    projected = left.T @ (wanted - usual)

    def left_out_error(penalty: float) -> float:
        kept = strengths**2 / (strengths**2 + penalty)
        leverage = left**2 @ kept + 1 / len(known)
        return float((((wanted - usual - (left * kept) @ projected) / (1 - leverage)[:, None]) ** 2).sum())

    weights = (right.T * strengths / (strengths**2 + min(PENALTIES, key=left_out_error))) @ projected
    return names[((unknown - mean) / deviation @ weights + usual).argmax(axis=1)]


def accuracy_across(groups: NDArray[np.int_], features: Array, labels: Labels) -> float:
    """The share that is right when each group is judged by what the others teach."""
    right = 0
    for group in np.unique(groups):
        held = groups == group
        right += int((ridge_answers(features[~held], labels[~held], features[held]) == labels[held]).sum())
    return right / len(labels)


def report(train: Sequence[Item], test: Sequence[Item], view: Callable[[Item], Image.Image], encode: Encoder) -> None:
    seen = features_of(test, view, encode)
    classes, conditions, apartments = (
        np.array([getattr(item.row, field) for item in test]) for field in ("class_name", "condition", "apartment")
    )
    if train:
        taught = np.array([item.row.class_name for item in train])
        right = ridge_answers(features_of(train, view, encode), taught, seen) == classes
        for condition in dict.fromkeys(conditions):
            share, chance = right[conditions == condition].mean(), 1 / len(set(taught))
            click.echo(f"  {share:6.1%}  class, in {condition} (chance {chance:.1%})")
    for condition in MISPLACED:
        if condition in conditions and len(set(apartments)) > 1:
            both = np.isin(conditions, ("normal", condition))
            share = accuracy_across(apartments[both], seen[both], conditions[both])
            click.echo(f"  {share:6.1%}  normal or {condition} (chance 50.0%)")


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    dataset, encode = ocdgen.open_dataset(folder), resnet_encoder()
    test = [item for item in dataset.images("test") if item.row.condition in ("normal", *MISPLACED)]
    if not test:
        raise click.ClickException(f"{folder} has no test split. Build one with 'ocdgen build-dataset'.")
    for title, view in (("The scene alone", scene_alone), ("The square alone", square_alone)):
        click.echo(title)
        report(list(dataset.images("train")), test, view, encode)


if __name__ == "__main__":
    main()
