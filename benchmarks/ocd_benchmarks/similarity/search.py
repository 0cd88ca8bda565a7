"""The grid search on validation accuracy. It keeps each finished candidate's record, so it can be resumed."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from ocd_benchmarks.similarity.settings import GridPoint
from ocd_benchmarks.similarity.training import CandidateTrainer, TrainingData
from ocd_models.similarity import SimilarityModel, load_model
from ocdgen.files import write_atomic
from ocdgen.terminal import progress


@dataclass(frozen=True)
class SearchOutcome:
    """A trained candidate. `history[e]` is its validation accuracy after e epochs."""

    candidate: GridPoint
    history: list[float]

    @property
    def accuracy(self) -> float:
        return max(self.history)

    @property
    def epoch(self) -> int:
        return self.history.index(self.accuracy)


def best_of(outcomes: list[SearchOutcome]) -> SearchOutcome:
    """The highest validation accuracy; the earliest in the grid among equals."""
    return max(outcomes, key=lambda outcome: outcome.accuracy)


def search(problem: TrainingData, arm: str, folder: Path, *, show: bool) -> tuple[SimilarityModel, list[SearchOutcome]]:
    """Train every candidate of `arm`, and return the best model, saved as `folder/ARM.safetensors`."""
    candidates = problem.settings.candidates(arm, problem.vectors.shape[1])
    work, final = folder / "search", folder / f"{arm}.safetensors"
    record = work / f"{arm}.json"
    outcomes = _read_outcomes(record, candidates)
    epochs = problem.settings.epochs

    def weights(outcome: SearchOutcome) -> Path:
        return work / f"{arm}-{candidates.index(outcome.candidate)}.safetensors"

    def keep_only_the_best() -> None:
        for path in set(work.glob(f"{arm}-*.safetensors")) - {weights(best_of(outcomes))}:
            path.unlink()

    def best_file() -> Path:
        finished = len(outcomes) == len(candidates) and not weights(best_of(outcomes)).exists()
        return final if finished else weights(best_of(outcomes))

    if outcomes and not _is_whole(best_file()):
        outcomes.clear()
    label = f"{folder.name}, {arm} (epochs, over a grid of {len(candidates)})"
    with progress(label, len(candidates) * epochs, done=len(outcomes) * epochs, show=show) as advance:
        for number in range(len(outcomes), len(candidates)):
            trainer = CandidateTrainer(problem, candidates[number])
            model = trainer.fit(work / f"{arm}-{number}-checkpoint.safetensors", advance)
            outcomes.append(SearchOutcome(candidates[number], trainer.history))
            if best_of(outcomes) is outcomes[-1]:
                model.save(weights(outcomes[-1]))
            write_atomic(record, json.dumps([asdict(outcome) for outcome in outcomes]))
            keep_only_the_best()
            del trainer, model
    best_file().replace(final)
    return load_model(final).to(problem.vectors.device), outcomes


def _is_whole(model_file: Path) -> bool:
    try:
        load_model(model_file)
    except (ValueError, FileNotFoundError):
        return False
    return True


def _read_outcomes(record: Path, candidates: list[GridPoint]) -> list[SearchOutcome]:
    """The finished candidates. With a record that is missing or damaged, the search starts again."""
    try:
        entries = json.loads(record.read_bytes())
        outcomes = [SearchOutcome(GridPoint(**entry["candidate"]), entry["history"]) for entry in entries]
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return []
    return outcomes if [outcome.candidate for outcome in outcomes] == candidates[: len(outcomes)] else []
