"""Train a model, test it on every condition, and write its report."""

import shutil
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch

from ocd_benchmarks.devices import Hardware, find_hardware, own_torch_state
from ocd_benchmarks.recognition import folders
from ocd_benchmarks.recognition.evaluation import (
    answer_all,
    claimed_together,
    content_hash,
    evaluate_checkpoint,
)
from ocd_benchmarks.recognition.inference import Feeder, model_errors
from ocd_benchmarks.recognition.recipes import (
    ABLATIONS,
    PRESETS,
    READOUT_ABLATIONS,
    Recipe,
    Testing,
    Training,
)
from ocd_benchmarks.recognition.report.build import report_runs
from ocd_benchmarks.recognition.splits import Splits, load_splits
from ocd_benchmarks.recognition.subjects import checkpoint_subject
from ocd_benchmarks.recognition.training import History, Split, Trainer
from ocd_benchmarks.runs.format import Run
from ocd_benchmarks.runs.showing import seen_as
from ocd_benchmarks.runs.targets import TargetSet
from ocd_benchmarks.tables import write_table
from ocd_models import crtnet
from ocd_models.base import Recognizer
from ocd_models.checkpoints import ARCHITECTURES, checkpoint_bytes, load_checkpoint
from ocd_models.crop import CropClassifier
from ocd_models.weights import PRETRAINED, ModelError
from ocdgen.errors import OcdError, pick
from ocdgen.files import write_atomic
from ocdgen.seeding import stable_hash


def run_model(
    model: str,
    out: str | Path,
    testing: Testing | None = None,
    training: Training | None = None,
    *,
    name: str | None = None,
    overwrite: bool = False,
) -> Run:
    """Train `crtnet`, `crop-only`, `densenet`, `catnet` or `faster-rcnn`, select on val, test, and report.

    `out` gets `model.safetensors`, the run and its report. Calling again with the same settings resumes.
    """
    testing, training, out = testing or Testing(), training or Training(), Path(out)
    model = pick("model", model, PRESETS["quick"])
    if training.ablation and (model != "crtnet" or training.ablation not in ABLATIONS):
        raise OcdError(f"Only crtnet has ablations: {', '.join(ABLATIONS)}.")
    recipe, name_given, name = training.recipe(model), bool(name), name or training.run_name(model)
    hardware = find_hardware(testing.device, testing.mixed_precision)
    splits = load_splits(replace(testing, show_progress=testing.show_progress and hardware.is_main_process), training)
    views = testing.views(splits.test)
    for view in views:  # Refuses, before any training, a view that the data cannot give.
        seen_as(replace(splits.test, targets=splits.test.targets if view.same_target else ()), view)
    with model_errors(), own_torch_state(hardware.device):
        network = _build(model, len(splits.labels), recipe, training)
        job = {
            "model": model,
            "training": {"seed": training.seed, "ablation": training.ablation, **asdict(recipe)},
            "weights": network.weights_source,
            "training_data": [content_hash(splits.train), content_hash(splits.val)],
            "test_data": content_hash(splits.test),
            "views": [view.label for view in views],
        }
        with claimed_together(hardware, out, job, overwrite):
            if _needs_training(out / folders.CHECKPOINT, overwrite, hardware):
                history = _train(network, recipe, splits, hardware, out, training.seed, testing.show_progress)
                if hardware.is_main_process:
                    facts = _facts(network, recipe, training, splits, history, hardware)
                    details = {"name": name, "cache": recipe.cache, "facts": facts, "seen_images": splits.seen_images}
                    _save(network, splits, history, details, training, out)
                hardware.wait_for_everyone()
            del network
            subject = checkpoint_subject(out / folders.CHECKPOINT, name=name)
            subject = replace(subject, notes=[*subject.notes, *splits.notes], name_given=name_given)
            run = answer_all(subject, splits.test, hardware, testing)
            return folders.finish(out, run) if hardware.is_main_process else run


def run_ablations(
    out: str | Path,
    testing: Testing | None = None,
    training: Training | None = None,
    *,
    overwrite: bool = False,
) -> list[Run]:
    """A full CRTNet and its four ablations, with the same trainable layers and schedule, in one report."""
    out, training = Path(out), training or Training()
    replace(training, ablation="shared-encoder").recipe("crtnet")
    runs = []
    for ablation in ABLATIONS:
        if ablation in READOUT_ABLATIONS:
            full = out / "full" / folders.CHECKPOINT
            runs.append(evaluate_checkpoint(full, out / ablation, testing, ablation=ablation, overwrite=overwrite))
        else:
            own = replace(training, ablation=ablation)
            runs.append(run_model("crtnet", out / ablation, testing, own, overwrite=overwrite))
    if runs[0].folder:
        report_runs([out / ablation for ablation in ABLATIONS], out, overwrite=overwrite)
    return runs


def _needs_training(checkpoint: Path, overwrite: bool, hardware: Hardware) -> bool:
    """This job's checkpoint is used again, but `overwrite` replaces one that is damaged or in an older format."""
    needed = not checkpoint.exists()
    if not needed:
        try:
            needed = "version" in load_checkpoint(checkpoint).details and overwrite
        except ModelError as error:
            if not overwrite:
                raise OcdError(f"{error} Or add --overwrite to train it again.") from None
            needed = True
    hardware.wait_for_everyone()
    return needed


def _build(model: str, classes: int, recipe: Recipe, training: Training) -> Recognizer:
    options = dict(recipe.options)
    if training.ablation not in READOUT_ABLATIONS:
        options |= crtnet.ABLATIONS.get(training.ablation or "", {})
    architecture = CropClassifier if model == "densenet" else ARCHITECTURES[model]
    weights = None if str(training.weights) == "random" else training.weights or PRETRAINED
    torch.default_generator.manual_seed(stable_hash(training.seed, "weights"))
    return architecture(classes, recipe.backbone, weights, trainable_blocks=recipe.trainable_blocks, **options)


def _train(
    network: Recognizer,
    recipe: Recipe,
    splits: Splits,
    hardware: Hardware,
    out: Path,
    seed: int,
    show: bool,
) -> History:
    feeder = Feeder(network.to(hardware.device), hardware, cache=recipe.cache, show_progress=show)

    def prepare(data: TargetSet, split: str, crop_views: int) -> Split:
        labels = torch.tensor([splits.labels.index(target.class_name) for target in data.targets])
        return Split(data.targets, feeder(data.targets, split, crop_views), labels)

    trainer = Trainer(network, recipe, hardware, out / folders.UNFINISHED / "state.safetensors", seed=seed)
    return trainer.fit(
        prepare(splits.train, "train", recipe.crop_views), prepare(splits.val, "val", 1), show_progress=show
    )


def _facts(
    network: Recognizer,
    recipe: Recipe,
    training: Training,
    splits: Splits,
    history: History,
    hardware: Hardware,
) -> dict[str, Any]:
    """What the report says about the training."""
    encoder = [p for name, p in network.named_parameters() if name.partition(".")[0].endswith("encoder")]
    blocks = {None: "all but its first stages", 0: "none"}.get(
        recipe.trainable_blocks, f"the last {recipe.trainable_blocks} block(s)"
    )
    if all(parameter.requires_grad for parameter in encoder):
        blocks = "all"
    train, best = splits.train, history.best
    ablation = training.ablation if training.ablation not in (None, "full") else "none"
    return {
        **({"ablation": ablation} if network.architecture == "crtnet" else {}),
        "preset": training.preset,
        "trainable encoder": blocks,
        "schedule": recipe.schedule(),
        "trained on": f"{len(train):,} targets, {len(splits.labels)} classes, {train.source.resolve().name}",
        "selected": f"epoch {best['epoch']}: {best['val_accuracy']:.1%} of {len(splits.val):,} val targets",
        "seed": training.seed,
        "hardware": f"{hardware.num_processes} × {hardware.device.type}, mixed precision: {hardware.mixed_precision}",
    }


def _save(
    network: Recognizer,
    splits: Splits,
    history: History,
    details: dict[str, Any],
    training: Training,
    out: Path,
) -> None:
    network.options |= crtnet.ABLATIONS.get(training.ablation or "", {})
    write_table(out / folders.HISTORY, ("epoch", "val_accuracy", "val_loss"), history.epochs)
    write_atomic(out / folders.CHECKPOINT, checkpoint_bytes(network, splits.labels, details))
    shutil.rmtree(out / folders.UNFINISHED, ignore_errors=True)
