"""The arms, backbones and settings that a user can name, and the grid that a run searches."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

from ocd_benchmarks.plain_values import make_plain, whole
from ocdgen.errors import OcdError, pick

BASELINE = "baseline"
INSENSITIVE = "context-insensitive"
SENSITIVE = "context-sensitive"
CONTROL = "context-distance"
ARMS = (BASELINE, INSENSITIVE, SENSITIVE, CONTROL)
SPLIT_UNITS = ("auto", "display", "participant")
BACKBONES = {
    "dinov2-b": "facebook/dinov2-base",
    "siglip-b": "google/siglip-base-patch16-224",
    "vit-b": "google/vit-base-patch16-224",
}

GRID_AXES = ("ranks", "temperatures", "transform_penalties", "context_penalties", "learning_rates")
DEFAULT_RANKS = (8, 16)
MAX_CANDIDATES = 1000
MAX_CONTEXT_WEIGHTS = 300_000_000
BATCHES_AN_EPOCH = 32
BATCH_SIZE_RANGE = (32, 2048)


@dataclass(frozen=True)
class GridPoint:
    """One point of the grid. The context-insensitive arm has no rank and no context penalty."""

    learning_rate: float
    temperature: float
    transform_penalty: float
    rank: int | None = None
    context_penalty: float | None = None


@dataclass(frozen=True)
class Settings:
    """The protocol. Every combination of the five sequences is trained, and validation picks one.

    ranks: empty means 8 and 16, or as near as the embeddings' length allows. patience: epochs without a
    better validation accuracy before a candidate stops; 0 never stops. batch_size: None suits it to the data.
    split_by: `auto` never lets a display fall on both sides; `participant` is the paper's split, which may.
    """

    ranks: Sequence[int] = ()
    temperatures: Sequence[float] = (0.1, 1.0)
    transform_penalties: Sequence[float] = (1e-4, 1e-2)
    context_penalties: Sequence[float] = (1e-4, 1e-2)
    learning_rates: Sequence[float] = (0.1,)
    epochs: int = 50
    patience: int = 10
    batch_size: int | None = None
    split_by: str = "auto"
    seed: int = 0

    def __post_init__(self) -> None:
        make_plain(self, "epochs", "patience", "batch_size", "seed")
        for axis in GRID_AXES:
            given = getattr(self, axis)
            values = given if isinstance(given, tuple) else (given,)
            object.__setattr__(self, axis, tuple(whole("--rank", n) for n in values) if axis == "ranks" else values)
        object.__setattr__(self, "split_by", pick("--split-by", self.split_by, SPLIT_UNITS))
        _require("--temperature", self.temperatures, above_zero=True)
        _require("--learning-rate", self.learning_rates, above_zero=True)
        _require("--transform-penalty", self.transform_penalties, above_zero=False)
        _require("--context-penalty", self.context_penalties, above_zero=False)
        _require("--rank", self.ranks or DEFAULT_RANKS, above_zero=True)
        _require("--epochs", [self.epochs], above_zero=True)
        _require("--patience", [self.patience], above_zero=False)
        if self.batch_size is not None:
            _require("--batch-size", [self.batch_size], above_zero=True)

    def batch_size_for(self, triplets: int) -> int:
        smallest, largest = BATCH_SIZE_RANGE
        return self.batch_size or min(max(triplets // BATCHES_AN_EPOCH, smallest), largest)

    def candidates(self, arm: str, dimensions: int) -> list[GridPoint]:
        """The grid for a trained arm, on embeddings of that length."""
        axes: list[Sequence] = [self.learning_rates, self.temperatures, self.transform_penalties]
        if arm == SENSITIVE:
            axes += [self._ranks_for(dimensions), self.context_penalties]
        axes = [sorted(set(axis)) for axis in axes]
        if math.prod(map(len, axes)) > MAX_CANDIDATES:
            raise OcdError(f"The grid has more than the limit of {MAX_CANDIDATES} points. Give fewer values.")
        return [GridPoint(*values) for values in itertools.product(*axes)]

    def _ranks_for(self, dimensions: int) -> Sequence[int]:
        ranks = self.ranks or [min(rank, dimensions - 1) for rank in DEFAULT_RANKS]
        if max(ranks) >= dimensions:
            raise OcdError(
                f"--rank {max(ranks)} is too high for vectors of {dimensions} numbers. Give a rank below {dimensions}."
            )
        if max(ranks) * dimensions**2 > MAX_CONTEXT_WEIGHTS:
            raise OcdError(
                f"Rank {max(ranks)} on vectors of {dimensions} numbers needs more than the limit of "
                f"{MAX_CONTEXT_WEIGHTS:,} weights. Lower --rank, or shorten the vectors with PCA."
            )
        return ranks


def _require(option: str, values: Sequence[float], *, above_zero: bool) -> None:
    if not values:
        raise OcdError(f"{option} has no value. Give at least one.")
    for value in values:
        if not math.isfinite(value) or value < 0 or (above_zero and value == 0):
            raise OcdError(f"{option} is {value}. Give a number {'above 0' if above_zero else 'of 0 or more'}.")
