"""Training one candidate by stochastic gradient descent, and a model's odd-one-out choices."""

import json
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors
import safetensors.torch
import torch
from torch import Tensor

from ocd_benchmarks.similarity.batches import grouped_batches
from ocd_benchmarks.similarity.settings import GridPoint, Settings
from ocd_benchmarks.similarity.triplets import Triplets
from ocd_models.similarity import (
    ContextInsensitiveSimilarity,
    ContextSensitiveSimilarity,
    SimilarityModel,
    TripletBatch,
    choose,
)
from ocd_models.weights import digest_tensors
from ocdgen.files import write_atomic
from ocdgen.seeding import stable_hash, stream

MOMENTUM = 0.9
MAX_GRADIENT_NORM = 1.0
SCORING_BATCH_SIZE = 4096
CHECKPOINT_INTERVAL_S = 30.0


@dataclass(frozen=True)
class TrainingData:
    """What training may see: the stimuli's vectors (n, d), on their device, and no test triplet."""

    vectors: Tensor
    train: Triplets
    validation: Triplets
    settings: Settings


class CandidateTrainer:
    """One candidate on its way. `history[e]` is the validation accuracy after e epochs."""

    def __init__(self, problem: TrainingData, candidate: GridPoint) -> None:
        self.problem = problem
        self.candidate = candidate
        self.model = _new_model(problem, candidate)
        self.optimizer = torch.optim.SGD(
            self.model.parameters(), candidate.learning_rate, momentum=MOMENTUM, fused=True
        )
        self.history: list[float] = []
        self._best: dict[str, Tensor] = {}

    def fit(self, checkpoint: Path, advance: Callable[[int], None]) -> SimilarityModel:
        """Train, going on from `checkpoint` if that is whole, and return the model at its best epoch."""
        if not self._restore(checkpoint):
            self._validate()
        advance(len(self.history) - 1)
        saved = time.monotonic()
        while not self._finished():
            self.train_on(self.epoch_batches(len(self.history)))
            self._validate()
            advance(1)
            if time.monotonic() - saved >= CHECKPOINT_INTERVAL_S:
                self._save(checkpoint)
                saved = time.monotonic()
        if skipped := self.problem.settings.epochs + 1 - len(self.history):
            advance(skipped)
        self.model.load_state_dict(self._best)
        return self.model

    def epoch_batches(self, epoch: int) -> Iterable[TripletBatch]:
        settings, train = self.problem.settings, self.problem.train
        size, rng = settings.batch_size_for(len(train)), stream(settings.seed, "epoch", epoch)
        return (batch for batch, _ in grouped_batches(train, size, self.problem.vectors.device, rng))

    def train_on(self, batches: Iterable[TripletBatch]) -> None:
        for batch in batches:
            self.model.loss(
                self.problem.vectors,
                batch,
                transform_penalty=self.candidate.transform_penalty,
                context_penalty=self.candidate.context_penalty or 0.0,
            ).backward()
            self.step()

    def step(self) -> None:
        torch.nn.utils.clip_grad_norm_(self.model.parameters(), MAX_GRADIENT_NORM)
        self.optimizer.step()
        self.optimizer.zero_grad()

    def _validate(self) -> None:
        validation = self.problem.validation
        accuracy = float(np.mean(model_choices(self.model, self.problem.vectors, validation) == validation.odd))
        if accuracy > max(self.history, default=-math.inf):
            self._best = {name: value.clone() for name, value in self.model.state_dict().items()}
        self.history.append(accuracy)

    def _finished(self) -> bool:
        settings, epoch = self.problem.settings, len(self.history) - 1
        return epoch >= settings.epochs or 0 < settings.patience <= epoch - int(np.argmax(self.history))

    def _save(self, path: Path) -> None:
        momentum = {n: self.optimizer.state[p]["momentum_buffer"] for n, p in self.model.named_parameters()}
        parts = {"model": self.model.state_dict(), "best": self._best, "momentum": momentum}
        tensors = {f"{part}/{name}": value for part, values in parts.items() for name, value in values.items()}
        metadata = {"history": json.dumps(self.history), "digest": digest_tensors(tensors)}
        write_atomic(path, safetensors.torch.save(tensors, metadata))

    def _restore(self, path: Path) -> bool:
        """False for a file that is missing or damaged: training from the start ends on the same weights."""
        try:
            with safetensors.safe_open(path, framework="pt") as file:
                history, digest = json.loads(file.metadata()["history"]), file.metadata()["digest"]
            tensors = safetensors.torch.load_file(path)
        except (FileNotFoundError, safetensors.SafetensorError, KeyError, TypeError, ValueError):
            return False
        if digest != digest_tensors(tensors):
            return False
        names, self.history = list(self.model.state_dict()), history
        self.model.load_state_dict({name: tensors[f"model/{name}"] for name in names})
        self._best = {name: tensors[f"best/{name}"].clone() for name in names}
        for name, parameter in self.model.named_parameters():
            self.optimizer.state[parameter]["momentum_buffer"] = tensors[f"momentum/{name}"].to(parameter, copy=True)
        return True


def model_choices(model: SimilarityModel, vectors: Tensor, triplets: Triplets) -> np.ndarray:
    """(n,) the position of the item outside the most similar pair; −1 for a tie."""
    return _choices(lambda batch: model(vectors, batch), triplets, vectors.device)


def context_distance_choices(model: SimilarityModel, vectors: Tensor, triplets: Triplets) -> np.ndarray:
    """(n,) the position of the item least like the context in `model`'s embedding; −1 for a tie."""
    with torch.no_grad():
        embedded = model.embed(vectors)

    def distances(batch: TripletBatch) -> Tensor:
        return -torch.einsum("gwkd,gd->gwk", embedded[batch.triplets], embedded[batch.contexts])

    return _choices(distances, triplets, vectors.device)


@torch.no_grad()
def _choices(score: Callable[[TripletBatch], Tensor], triplets: Triplets, device: torch.device) -> np.ndarray:
    choices = np.empty(len(triplets), dtype=int)
    for batch, rows in grouped_batches(triplets, SCORING_BATCH_SIZE, device):
        choices[rows[rows >= 0]] = choose(score(batch)).cpu().numpy()[rows >= 0]
    return choices


def _new_model(problem: TrainingData, candidate: GridPoint) -> ContextInsensitiveSimilarity:
    dimensions, seed = problem.vectors.shape[1], stable_hash(problem.settings.seed, "weights")
    model = (
        ContextInsensitiveSimilarity(dimensions, candidate.temperature)
        if candidate.rank is None
        else ContextSensitiveSimilarity(dimensions, candidate.rank, candidate.temperature, seed=seed)
    ).to(problem.vectors.device)
    seen = np.union1d(problem.train.items, problem.train.context)
    model.initialise(problem.vectors[torch.from_numpy(seen)])
    return model
