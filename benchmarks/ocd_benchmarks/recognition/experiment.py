"""Train a model, test it on every condition, and write its report."""

import shutil
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator

from ocd_benchmarks.recognition import folders
from ocd_benchmarks.recognition.evaluation import (
    answer_all,
    checkpoint_subject,
    claimed_together,
    content_hash,
    evaluate_checkpoint,
)
from ocd_benchmarks.recognition.inference import Feeder, model_errors, start_accelerator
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
from ocd_benchmarks.recognition.training import History, Split, Trainer
from ocd_benchmarks.runs.format import Run
from ocd_benchmarks.runs.targets import TargetSet
from ocd_benchmarks.tables import write_table
from ocd_models import crtnet
from ocd_models.base import Recognizer
from ocd_models.checkpoints import ARCHITECTURES, checkpoint_bytes
from ocd_models.weights import PRETRAINED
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
    """Train `crtnet`, `crop-only`, `catnet` or `faster-rcnn`, select on val, test, and write the report.

    `out` gets `model.safetensors`, the run and its report. Calling again with the same settings resumes.
    """
    testing, training, out = testing or Testing(), training or Training(), Path(out)
    model = pick("model", model, PRESETS["quick"])
    if training.ablation and (model != "crtnet" or training.ablation not in ABLATIONS):
        raise OcdError(f"Only crtnet has ablations: {', '.join(ABLATIONS)}.")
    recipe, name = training.recipe(model), name or training.run_name(model)
    accelerator = start_accelerator(testing)
    splits = load_splits(
        replace(testing, show_progress=testing.show_progress and accelerator.is_main_process), training
    )
    with model_errors():
        network = _build(model, len(splits.labels), recipe, training)
        job = {
            "model": model,
            "training": {"seed": training.seed, "ablation": training.ablation, **asdict(recipe)},
            "weights": network.weights_source,
            "training_data": [content_hash(splits.train), content_hash(splits.val)],
            "test_data": content_hash(splits.test),
        }
        with claimed_together(accelerator, out, job, overwrite):
            if not (out / folders.CHECKPOINT).exists():
                history = _train(network, recipe, splits, accelerator, out, training.seed, testing.show_progress)
                if accelerator.is_main_process:
                    facts = _facts(network, recipe, training, splits, history, accelerator)
                    _save(
                        network,
                        splits,
                        history,
                        {"name": name, "cache": recipe.cache, "facts": facts},
                        training,
                        out,
                    )
                accelerator.wait_for_everyone()
            del network
            subject = checkpoint_subject(out / folders.CHECKPOINT, None, name=name)
            subject = replace(subject, notes=[*subject.notes, *splits.notes])
            run = answer_all(subject, splits.test, accelerator, testing)
            return folders.finish(out, run) if accelerator.is_main_process else run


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


def _build(model: str, classes: int, recipe: Recipe, training: Training) -> Recognizer:
    options = dict(recipe.options)
    if training.ablation not in READOUT_ABLATIONS:
        options |= crtnet.ABLATIONS.get(training.ablation or "", {})
    weights = None if str(training.weights) == "random" else training.weights or PRETRAINED
    torch.manual_seed(stable_hash(training.seed, "weights"))
    return ARCHITECTURES[model](classes, recipe.backbone, weights, trainable_blocks=recipe.trainable_blocks, **options)


def _train(
    network: Recognizer,
    recipe: Recipe,
    splits: Splits,
    accelerator: Accelerator,
    out: Path,
    seed: int,
    show: bool,
) -> History:
    feeder = Feeder(network.to(accelerator.device), accelerator, cache=recipe.cache, show_progress=show)

    def prepare(data: TargetSet, split: str, crop_views: int) -> Split:
        labels = torch.tensor([splits.labels.index(target.class_name) for target in data.targets])
        return Split(data.targets, feeder(data.targets, split, crop_views), labels)

    trainer = Trainer(network, recipe, accelerator, out / folders.UNFINISHED / "state.safetensors", seed=seed)
    return trainer.fit(
        prepare(splits.train, "train", recipe.crop_views), prepare(splits.val, "val", 1), show_progress=show
    )


def _facts(
    network: Recognizer,
    recipe: Recipe,
    training: Training,
    splits: Splits,
    history: History,
    accelerator: Accelerator,
) -> dict[str, Any]:
    """What the report says about the training."""
    encoder = [p for name, p in network.named_parameters() if name.partition(".")[0].endswith("encoder")]
    blocks = {None: "all", 0: "none"}.get(recipe.trainable_blocks, f"the last {recipe.trainable_blocks} block(s)")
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
        "hardware": f"{accelerator.num_processes} × {accelerator.device.type}, "
        f"mixed precision: {accelerator.mixed_precision}",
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
