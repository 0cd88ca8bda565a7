"""Scoring across label sets: only the shared classes count, under COCO-Stuff's names where they differ."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ocd_benchmarks.runs.label_sets import coco_name
from ocd_benchmarks.runs.targets import TargetSet
from ocdgen.catalog import catalog
from ocdgen.errors import OcdError, plain_name


def paper_labels() -> tuple[str, ...]:
    """The 15 COCO-Stuff categories of the paper's OCD models, in the order of their outputs."""
    by_id = {entry.coco_id: entry.coco_name for entry in catalog().values() if entry.coco_id and entry.coco_name}
    return tuple(by_id[key] for key in sorted(by_id))


@dataclass(frozen=True)
class SharedClasses:
    """How a model's labels and a dataset's classes meet."""

    of_label: dict[str, str]
    """The shared class of each model label that has one."""
    of_class: dict[str, str]
    """The shared class of each dataset class that has one."""

    @property
    def names(self) -> list[str]:
        return sorted(set(self.of_class.values()))

    def pool(self, logits: NDArray[np.floating], labels: Sequence[str]) -> NDArray[np.float64]:
        """From logits (N, labels) to probabilities (N, names): restricted, and summed where labels merge."""
        members = np.array([[self.of_label.get(label) == name for name in self.names] for label in labels])
        used = members.any(axis=1)
        kept = logits[:, used].astype(float)
        weights = np.exp(kept - kept.max(axis=1, keepdims=True)) @ members[used]
        return weights / weights.sum(axis=1, keepdims=True)

    def restrict(self, data: TargetSet) -> TargetSet:
        """The targets whose class the model knows."""
        kept = data.keeping(
            (target for target in data.targets if target.class_name in self.of_class),
            "{} test targets were left out, as the model does not have their classes.",
        )
        if not kept.targets:
            raise OcdError(f"No target in {data.source} has a class that the model knows. Check the data.")
        return kept


def share_classes(labels: Iterable[str], classes: Iterable[str]) -> SharedClasses:
    """Match a model's labels with a dataset's classes. A name that both have is never translated."""
    labels, classes = list(labels), list(classes)
    spelling = {plain_name(name): name for name in classes}
    in_both = {plain_name(label) for label in labels} & set(spelling)

    def common(name: str) -> str:
        name = name if plain_name(name) in in_both else coco_name(name)
        return spelling.get(plain_name(name), name)

    shared = {common(label) for label in labels} & {common(name) for name in classes}
    if not shared:
        raise OcdError(
            f"The model's labels ({', '.join(labels[:3])}...) and the data's ({', '.join(classes[:3])}...) "
            "have none in common. Check the class names."
        )
    return SharedClasses(
        {label: common(label) for label in labels if common(label) in shared},
        {name: common(name) for name in classes if common(name) in shared},
    )
