"""The training loop. Every step is seeded by its number, so a resumed run ends as an unbroken one would."""

import json
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import send_to_device
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.parallel import DistributedDataParallel

from ocd_benchmarks.devices import Hardware
from ocd_benchmarks.recognition.batches import Feed, Request
from ocd_benchmarks.recognition.inference import infer
from ocd_benchmarks.recognition.recipes import Recipe
from ocd_benchmarks.runs.targets import TargetBox
from ocd_models.base import Recognizer
from ocd_models.weights import digest_tensors, to_safetensors
from ocdgen.errors import OcdError
from ocdgen.files import write_atomic
from ocdgen.seeding import stable_hash, stream
from ocdgen.terminal import progress

STATE_VERSION = 1
SAVE_INTERVAL_S = 20.0
SAVE_TIME_SHARE = 0.05
"""A large model is saved less often, so that saving takes at most this share of the time."""
WARMUP_SHARE = 0.1
STATISTICS_SAMPLE = 512


@dataclass(frozen=True)
class Split:
    """Targets, their feed, and the index of each one's class."""

    targets: Sequence[TargetBox]
    feed: Feed
    labels: Tensor


@dataclass
class History:
    """How far training has come."""

    steps: int = 0
    epochs: list[dict[str, float]] = field(default_factory=list)
    """`epoch`, `val_accuracy` and `val_loss` for each finished epoch."""

    @property
    def best(self) -> dict[str, float]:
        """The epoch with the highest accuracy on val, and among those the lowest loss."""
        return max(self.epochs, key=lambda epoch: (epoch["val_accuracy"], -epoch["val_loss"]))


class Trainer:
    """Trains `model` in place, keeping its state at `state_path` for a later call to resume from."""

    def __init__(self, model: Recognizer, recipe: Recipe, hardware: Hardware, state_path: Path, *, seed: int) -> None:
        if recipe.batch_size < hardware.num_processes:
            raise OcdError(f"{hardware.num_processes} processes share each batch. Raise --batch-size to that.")
        self.model, self.recipe, self.hardware = model, recipe, hardware
        self.state_path, self.seed = state_path, seed
        self.history = History()
        self.best: dict[str, Tensor] = {}
        self.learning = {name: p for name, p in model.named_parameters() if p.requires_grad}
        self.optimizer = torch.optim.AdamW(self._parameter_groups(), fused=True)
        self.scaler = torch.GradScaler(hardware.device.type, enabled=hardware.mixed_precision == "fp16")
        self.next_save = time.monotonic() + SAVE_INTERVAL_S

    def fit(self, train: Split, val: Split, *, show_progress: bool = True) -> History:
        """Train to the last epoch, and leave the model with the weights that did best on `val`."""
        if self.recipe.standardize:
            self._standardize(train)
        self._restore()
        wrapped = DistributedDataParallel(self.model) if self.hardware.num_processes > 1 else self.model
        per_epoch = max(len(train.targets) // self.recipe.batch_size, 1)
        total = per_epoch * self.recipe.epochs
        show = show_progress and self.hardware.is_main_process
        with progress("Training", total, done=self.history.steps, show=show) as advance:
            for epoch in range(len(self.history.epochs), self.recipe.epochs):
                requests = self._requests(epoch, len(train.targets), per_epoch)
                requests = requests[self.history.steps - epoch * per_epoch :]
                wrapped.train()
                for request, batch in zip(requests, train.feed.batches(requests), strict=True):
                    self._step(wrapped, batch, train.labels[list(request.indices)], total)
                    self._save_if_due()
                    advance(1)
                self._validate(val, epoch)
        self.model.load_state_dict(self.best, strict=False)
        return self.history

    def _parameter_groups(self) -> list[dict[str, Any]]:
        recipe, groups = self.recipe, dict[tuple[float, float], list[Tensor]]()
        for name, parameter in self.learning.items():
            module = name.partition(".")[0]
            special = {"target_classifier": recipe.classifier_rate}.get(module)
            rate = (recipe.encoder_rate if module.endswith("encoder") else special) or recipe.learning_rate
            groups.setdefault((rate, recipe.weight_decay if parameter.ndim > 1 else 0.0), []).append(parameter)
        return [
            {"params": parameters, "lr": rate, "peak": rate, "weight_decay": decay}
            for (rate, decay), parameters in groups.items()
        ]

    @torch.no_grad()
    def _standardize(self, train: Split) -> None:
        chosen = stream(self.seed, "statistics").permutation(len(train.targets))[:STATISTICS_SAMPLE].tolist()
        groups = [chosen[start : start + 16] for start in range(0, len(chosen), 16)]
        self.model.eval()
        batches = train.feed.batches([Request(group, [0] * len(group)) for group in groups])
        self.model.standardize(send_to_device(batch, self.hardware.device) for batch in batches)

    def _requests(self, epoch: int, count: int, steps: int) -> list[Request]:
        """This process's share of each batch. What does not fill a last batch waits for another epoch."""
        rng, size = stream(self.seed, "epoch", epoch), self.recipe.batch_size
        order, views = rng.permutation(count), rng.integers(self.recipe.crop_views, size=count)
        share = slice(self.hardware.process_index, None, self.hardware.num_processes)
        batches = (order[step * size : (step + 1) * size][share] for step in range(steps))
        return [Request(batch.tolist(), views[batch].tolist()) for batch in batches]

    def _step(self, wrapped: Callable[..., Any], batch: Any, labels: Tensor, total: int) -> None:
        hardware, step = self.hardware, self.history.steps
        hardware.seed(stable_hash(self.seed, "step", step, hardware.process_index))
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak"] * (cosine_factor(step, total) if self.recipe.cosine else 1.0)
        with hardware.autocast():
            output = wrapped(**send_to_device(batch, hardware.device))
            losses = self.model.losses(output, labels.to(hardware.device), self.recipe.label_smoothing)
        self.scaler.scale(torch.stack(list(losses.values())).sum()).backward()
        if self.recipe.clip_value:
            self.scaler.unscale_(self.optimizer)
            torch.nn.utils.clip_grad_value_(self.learning.values(), self.recipe.clip_value)
        self.scaler.step(self.optimizer)
        self.scaler.update()
        self.optimizer.zero_grad()
        self.history.steps += 1

    def _validate(self, val: Split, epoch: int) -> None:
        results = infer(self.model, self.hardware, val.feed, val.targets, self.recipe.batch_size)
        logits = torch.from_numpy(results["logits"])
        accuracy = float((logits.argmax(1) == val.labels).double().mean())
        loss = float(torch.nn.functional.cross_entropy(logits, val.labels))
        self.history.epochs.append({"epoch": epoch + 1, "val_accuracy": accuracy, "val_loss": loss})
        if self.history.best["epoch"] == epoch + 1:
            self.best = {name: tensor.cpu().clone() for name, tensor in self._changing().items()}

    def _changing(self) -> dict[str, Tensor]:
        """The model's tensors, less its frozen parameters."""
        frozen = {name for name, p in self.model.named_parameters(remove_duplicate=False) if not p.requires_grad}
        return {name: tensor for name, tensor in self.model.state_dict().items() if name not in frozen}

    def _save_if_due(self) -> None:
        start = time.monotonic()
        if start < self.next_save or not self.hardware.is_main_process:
            return
        tensors = {f"model/{name}": tensor for name, tensor in self._changing().items()}
        tensors |= {f"best/{name}": tensor for name, tensor in self.best.items()}
        for name, parameter in self.learning.items():
            tensors |= {f"{key}/{name}": value for key, value in self.optimizer.state[parameter].items()}
        record = {"version": STATE_VERSION, "history": asdict(self.history), "scaler": self.scaler.state_dict()}
        write_atomic(self.state_path, to_safetensors(tensors, "state", record))
        end = time.monotonic()
        self.next_save = end + max(SAVE_INTERVAL_S, (end - start) / SAVE_TIME_SHARE)

    def _restore(self) -> None:
        """A state that is missing or damaged is passed over: training from the start ends on the same weights."""
        try:
            with safe_open(self.state_path, "pt") as file:
                record = json.loads(file.metadata()["state"])
            tensors = load_file(self.state_path)
        except (FileNotFoundError, SafetensorError, KeyError, TypeError, ValueError):
            return
        if record["version"] != STATE_VERSION:
            raise OcdError(f"{self.state_path} is from a newer release. Upgrade ocdgen, or delete it to start again.")
        if record.get("digest") not in (None, digest_tensors(tensors)):
            return
        parts: dict[str, dict[str, Tensor]] = {"best": {}, "step": {}}
        for key, tensor in tensors.items():
            part, _, name = key.partition("/")
            parts.setdefault(part, {})[name] = tensor
        self.model.load_state_dict(parts["model"], strict=False)
        self.history, self.best = History(**record["history"]), parts["best"]
        for name, step in parts["step"].items():
            parameter = self.learning[name]
            # The fused optimizer needs its moments in the parameter's own memory order.
            moments = {key: torch.empty_like(parameter).copy_(parts[key][name]) for key in ("exp_avg", "exp_avg_sq")}
            self.optimizer.state[parameter] = {"step": step.to(parameter.device), **moments}
        if record["scaler"]:
            self.scaler.load_state_dict(record["scaler"])


def cosine_factor(step: int, total: int) -> float:
    """The share of the peak rate: a linear rise, then half a cosine."""
    rise = min(1.0, (step + 1) / max(WARMUP_SHARE * total, 1))
    return rise * (1 + math.cos(math.pi * step / total)) / 2
