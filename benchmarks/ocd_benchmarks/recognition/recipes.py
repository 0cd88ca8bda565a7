"""What to train and how: the presets, and the settings that a user can change."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ocd_benchmarks.plain_values import make_plain
from ocd_benchmarks.runs.targets import Paths, TargetSet
from ocd_benchmarks.runs.views import Doses, View, default_kind, views_for
from ocdgen.errors import OcdError, pick

DEFAULT_DATA = "ocd-dataset"
ABLATIONS = ("full", "shared-encoder", "target-only", "unweighted", "no-detachment")
READOUT_ABLATIONS = ("target-only", "unweighted")
"""These change the answer but not the training, so they can be read from any CRTNet checkpoint."""
ABLATION_BLOCKS = 1
LEAST_COUNTS = {"trainable_blocks": 0, "epochs": 1, "batch_size": 1, "seed": 0, "train_per_class": 1}
MOST_BLOCKS_AFTER_CACHE = 2
"""A cache from earlier in the network would be larger than the images."""


@dataclass(frozen=True)
class Recipe:
    """Everything about training but the data and the seed."""

    backbone: str
    epochs: int
    batch_size: int
    learning_rate: float
    encoder_rate: float | None = None
    """The rate of the encoder's trainable blocks, if it is not `learning_rate`."""
    classifier_rate: float | None = None
    """The rate of the linear classifier on the crop, if it is not `learning_rate`."""
    trainable_blocks: int | None = None
    """How many of the encoder's last blocks learn; None for all."""
    cosine: bool = False
    """Warm the rates up and let them decay, instead of holding them."""
    weight_decay: float = 0.0
    label_smoothing: float = 0.0
    clip_value: float | None = None
    crop_views: int = 1
    """Versions of each training crop: itself, and mirrored, shifted, blurred or recoloured ones."""
    standardize: bool = False
    cache: bool = False
    options: Mapping[str, Any] = field(default_factory=dict)
    """Further arguments of the model."""

    def schedule(self) -> str:
        """One line for reports."""
        optimizer = "AdamW" if self.weight_decay else "Adam"
        rates = f"{optimizer} at {self.learning_rate:g}, {'cosine' if self.cosine else 'constant'}"
        return f"{self.epochs} epochs, batch {self.batch_size}, {rates}, {self.crop_views} views of a crop"


QUICK = Recipe(
    "resnet18",
    epochs=20,
    batch_size=64,
    learning_rate=2e-4,
    encoder_rate=2e-4,
    classifier_rate=3e-3,
    trainable_blocks=0,
    cosine=True,
    weight_decay=0.05,
    label_smoothing=0.1,
    crop_views=4,
    standardize=True,
    cache=True,
)
PAPER = Recipe("densenet169", epochs=10, batch_size=16, learning_rate=1e-5)
PRESETS = {
    "quick": {
        "crtnet": replace(QUICK, epochs=12, options={"context_gain": 0.25}),
        "crop-only": QUICK,
        "densenet": replace(QUICK, backbone="densenet169"),
        "catnet": replace(QUICK, learning_rate=1e-3, epochs=10, options={"size": 224, "grid": 7}),
        "faster-rcnn": replace(QUICK, learning_rate=5e-4, crop_views=1, options={"size": 384}),
    },
    "paper": {
        "crtnet": PAPER,
        "crop-only": PAPER,
        "densenet": PAPER,
        "catnet": Recipe(
            "vgg16",
            epochs=5,
            batch_size=24,
            learning_rate=4e-4,
            encoder_rate=1e-4,
            trainable_blocks=1,
            clip_value=5,
        ),
        "faster-rcnn": replace(PAPER, backbone="fasterrcnn_resnet50_fpn"),
    },
}


@dataclass(frozen=True)
class Testing:
    """What to test on, and with what. See `load_targets` for the first four."""

    data: Paths = (DEFAULT_DATA,)
    dataset: str | None = None
    images: str | Path | None = None
    condition: str | None = None
    skip_invalid: bool = False
    """Leave out, and count, targets with a bad image, box or annotation, instead of stopping."""
    device: str = "auto"
    mixed_precision: str = "no"
    show_progress: bool = True
    sets: int | None = None
    """Test on the first so many matched sets of each class. By default, on all."""
    view: str | None = None
    """See `View` for this and the next three. By default, the view that suits the model."""
    margin: Doses = None
    blur: Doses = None
    same_target: bool | None = None
    """By default, matched sets are tested twice: as rendered, and with `normal`'s target pixels."""
    keep_crowds: bool = False
    box_format: str | None = None
    """See `load_targets` for this and the one before."""
    conditions: str | Sequence[str] | None = None
    """Test on these conditions and `normal`, as a list or with commas. By default, on all."""

    def __post_init__(self) -> None:
        make_plain(self, "sets")

    def views(self, data: TargetSet, default: str = "crop") -> list[View]:
        """The views in which `data` is tested, the main one first."""
        same_target = self.same_target if data.has_matched_sets else bool(self.same_target)
        return views_for(self.view or default_kind(default, self.margin), self.margin, self.blur, same_target)


@dataclass(frozen=True)
class Training:
    """What to train on, and how. None keeps the preset's value."""

    preset: str = "quick"
    train_data: Paths = ()
    """By default, the `train` split of the generated dataset or COCO folder that is tested on."""
    val_data: Paths = ()
    """By default, a generated dataset's `val` split, or else a tenth of the training images."""
    train_images: str | Path | None = None
    backbone: str | None = None
    weights: str | Path | None = None
    """A file of the backbone's weights, or `random`. By default the published ones are downloaded."""
    trainable_blocks: int | None = None
    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    """The main rate; the preset's other rates keep their proportion to it."""
    seed: int = 0
    ablation: str | None = None
    train_box_format: str | None = None
    train_per_class: int | None = None
    """At most so many targets of each class, the same whatever the seed. Any that are held out come from these."""

    def __post_init__(self) -> None:
        make_plain(self, *LEAST_COUNTS)
        for name, least in LEAST_COUNTS.items():
            if (count := getattr(self, name)) is not None and count < least:
                raise OcdError(f"--{name.replace('_', '-')} is {count}. Give {least} or more.")

    def recipe(self, model: str) -> Recipe:
        """The preset's recipe for `model`, with these settings applied."""
        recipes = PRESETS[pick("preset", self.preset, PRESETS)]
        recipe = recipes[pick("model", model, recipes)]
        if self.ablation and recipe.trainable_blocks == 0:
            recipe = replace(recipe, trainable_blocks=ABLATION_BLOCKS)
        if self.learning_rate:
            factor = self.learning_rate / recipe.learning_rate
            encoder, classifier = (rate and rate * factor for rate in (recipe.encoder_rate, recipe.classifier_rate))
            recipe = replace(recipe, encoder_rate=encoder, classifier_rate=classifier)
        names = ("backbone", "trainable_blocks", "epochs", "batch_size", "learning_rate")
        recipe = replace(recipe, **{name: value for name in names if (value := getattr(self, name)) is not None})
        if self.ablation in ("shared-encoder", "no-detachment") and recipe.trainable_blocks == 0:
            raise OcdError(f"{self.ablation} changes nothing in frozen encoders. Give --trainable-blocks 1 or more.")
        shallow = recipe.trainable_blocks is not None and recipe.trainable_blocks <= MOST_BLOCKS_AFTER_CACHE
        return replace(recipe, cache=recipe.cache and shallow)

    def run_name(self, model: str) -> str:
        """The model, and whatever sets this run apart from the default one."""
        if model == "densenet" and "densenet" not in (self.backbone or model):
            model = "crop-only"
        parts = [model, self.ablation, self.preset != "quick" and self.preset, self.backbone]
        return "-".join(str(part) for part in [*parts, self.seed and f"seed{self.seed}"] if part)
