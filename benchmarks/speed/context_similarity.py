"""Time a training epoch at the paper's scale against the direct form, which builds a d × d kernel a triplet.

    python benchmarks/speed/context_similarity.py

Ours runs the whole epoch. The direct form runs a few of the same batches, at the fastest of several chunk
sizes, and its time is scaled to the epoch. Both use one thread and are measured in CPU time. Linux or macOS.
"""

import itertools
import math
import resource
import sys
import time
from collections.abc import Iterable

import click
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ocd_benchmarks.similarity.settings import GridPoint, Settings
from ocd_benchmarks.similarity.training import CandidateTrainer, TrainingData, model_choices
from ocd_benchmarks.similarity.triplets import Triplets
from ocd_models.similarity import TripletBatch

MIN_SPEED_UP = 5
MAX_MEMORY_GB = 3
PENALTY = 1e-3
DIRECT_CHUNKS = (8, 32, 128)
# The paper keeps 1.26 million triplets from 384,277 trials.
TRIPLETS_A_TRIAL = 3.3


def random_triplets(count: int, stimuli: int, rng: np.random.Generator) -> Triplets:
    """Triplets shaped like ImageNet-HSJ's: those of one trial share their context and their chosen pair."""
    trial = (np.arange(count) / TRIPLETS_A_TRIAL).astype(int)
    shared = rng.integers(stimuli, size=(trial[-1] + 1, 3))[trial]
    items = np.column_stack([shared[:, 1:], rng.integers(stimuli, size=count)])
    return Triplets(trial, shared[:, 0], items, np.full(count, 2))


def direct_loss_sum(trainer: CandidateTrainer, contexts: Tensor, triplets: Tensor, odd: Tensor) -> Tensor:
    """The equations as written, summed over n triplets: contexts (n,), triplets (n, 3), odd (n,)."""
    model, vectors = trainer.model, trainer.problem.vectors
    items = model.embed(vectors[triplets])
    matrices = model.context_matrices(model.embed(vectors[contexts]))
    kernels = matrices.mT @ matrices
    pairs = (items @ kernels @ items.mT)[:, [1, 0, 0], [2, 2, 1]]
    rank, dimensions = matrices.shape[1:]
    distortion = (kernels - torch.eye(dimensions)).square().sum(dim=(1, 2)) - (dimensions - rank)
    surprise = functional.cross_entropy(pairs / model.temperature, odd, reduction="sum")
    return surprise + PENALTY * distortion.sum()


def direct_gradient(trainer: CandidateTrainer, batch: TripletBatch, chunk: int) -> float:
    """Accumulate the batch's gradient in chunks, as its kernels would not fit at once. Returns the loss."""
    real = batch.odd >= 0
    columns = (batch.contexts[:, None].expand_as(real)[real], batch.triplets[real], batch.odd[real])
    penalty = PENALTY * trainer.model.transform_penalty()
    penalty.backward()
    total = penalty.item()
    for part in zip(*(column.split(chunk) for column in columns), strict=True):
        loss = direct_loss_sum(trainer, *part) / real.sum()
        loss.backward()
        total += loss.item()
    return total


def check_agreement(trainer: CandidateTrainer, batch: TripletBatch) -> None:
    loss = trainer.model.loss(trainer.problem.vectors, batch, transform_penalty=PENALTY, context_penalty=PENALTY)
    expected = torch.autograd.grad(loss, list(trainer.model.parameters()))
    direct = direct_gradient(trainer, batch, DIRECT_CHUNKS[-1])
    gradients = zip(trainer.model.parameters(), expected, strict=True)
    error = max(((parameter.grad - ours).norm() / ours.norm()).item() for parameter, ours in gradients)
    trainer.optimizer.zero_grad()
    if not math.isclose(direct, loss.item(), rel_tol=1e-4) or error > 1e-3:
        raise click.ClickException(f"The forms disagree: losses {direct}, {loss.item()}; gradients by {error}.")


def direct_seconds_a_triplet(trainer: CandidateTrainer, batches: Iterable[TripletBatch], chunk: int) -> float:
    start, triplets = time.process_time(), 0
    for batch in batches:
        direct_gradient(trainer, batch, chunk)
        trainer.step()
        triplets += int((batch.odd >= 0).sum())
    return (time.process_time() - start) / triplets


def peak_memory_gb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--triplets", default=1_000_000)
@click.option("--stimuli", default=50_000)
@click.option("--dimensions", default=768)
@click.option("--rank", default=16)
@click.option("--direct-batches", default=2, help="Batches that the direct form runs at each chunk size.")
def main(triplets: int, stimuli: int, dimensions: int, rank: int, direct_batches: int) -> None:
    torch.set_num_threads(1)
    rng = np.random.default_rng(0)
    vectors = torch.from_numpy(rng.standard_normal((stimuli, dimensions), dtype=np.float32))
    train, validation = (random_triplets(count, stimuli, rng) for count in (triplets, triplets // 8))
    trainer = CandidateTrainer(
        TrainingData(vectors, train, validation, Settings()), GridPoint(0.1, 0.1, PENALTY, rank, PENALTY)
    )

    start = time.process_time()
    trainer.train_on(trainer.epoch_batches(1))
    ours = time.process_time() - start
    model_choices(trainer.model, vectors, validation)
    memory = peak_memory_gb()
    click.echo(f"ocdgen: {ours:.0f} s an epoch; peak memory with validation {memory:.2f} GB")

    sample = list(itertools.islice(trainer.epoch_batches(2), direct_batches))
    check_agreement(trainer, sample[0])
    direct = {chunk: triplets * direct_seconds_a_triplet(trainer, sample, chunk) for chunk in DIRECT_CHUNKS}
    for chunk, seconds in direct.items():
        click.echo(f"direct, in chunks of {chunk}: {seconds:.0f} s an epoch, scaled from {len(sample)} batches")
    speed_up = min(direct.values()) / ours
    click.echo(f"speed-up: {speed_up:.1f} times")
    if speed_up < MIN_SPEED_UP or memory >= MAX_MEMORY_GB:
        raise click.ClickException(f"The targets are {MIN_SPEED_UP} times, and under {MAX_MEMORY_GB} GB.")


if __name__ == "__main__":
    main()
