"""The context-similarity benchmark, from trials and embeddings to a report."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from ocd_benchmarks.devices import own_torch_state, pick_device
from ocd_benchmarks.similarity import run_folder
from ocd_benchmarks.similarity.embeddings import load_embeddings
from ocd_benchmarks.similarity.examples import ExampleFigures
from ocd_benchmarks.similarity.names import list_names
from ocd_benchmarks.similarity.report import write_similarity_report
from ocd_benchmarks.similarity.results import Judgments, SimilarityResults, write_tables
from ocd_benchmarks.similarity.search import search
from ocd_benchmarks.similarity.settings import BASELINE, CONTROL, INSENSITIVE, SENSITIVE, Settings
from ocd_benchmarks.similarity.training import TrainingData, context_distance_choices, model_choices
from ocd_benchmarks.similarity.trial_files import read_trials
from ocd_benchmarks.similarity.trials import Trials
from ocd_benchmarks.similarity.triplets import (
    class_upper_bound,
    drop_same_class,
    make_triplets,
    shuffle_contexts,
    split_triplets,
    split_unit,
)
from ocd_models.similarity import FrozenSimilarity, SimilarityModel
from ocdgen.errors import OcdError

StrPath = str | os.PathLike[str]


def run_context_similarity(
    trials: StrPath,
    embeddings: StrPath | Sequence[StrPath],
    out: StrPath,
    *,
    names: StrPath | None = None,
    classes: StrPath | None = None,
    images: StrPath | None = None,
    settings: Settings | None = None,
    device: str = "auto",
    show_progress: bool = True,
) -> SimilarityResults:
    """Train and test the four arms on each embeddings file, and write models, tables and a report to `out`.

    `trials` and `classes` are as for `read_trials`, and `names` as for `load_embeddings`. `images` is the
    stimuli's folder, for the example figures.

    Calling again with the same arguments resumes. `summary()` of the result gives the accuracies.
    """
    settings, out, target = settings or Settings(), Path(out), pick_device(device, only_cuda=True)
    paths = [Path(embeddings)] if isinstance(embeddings, str | os.PathLike) else [Path(p) for p in embeddings]
    if not paths:
        raise OcdError("There are no embeddings to test. Give at least one file with --embeddings.")
    files = dict(zip(run_folder.labels_for(paths), paths, strict=True))
    judgments = prepare_judgments(read_trials(trials, classes), settings)
    settings = replace(settings, split_by=split_unit(judgments.trials, settings.split_by))
    # Every file is checked before any training, and read again in its turn, so that one is held at a time.
    digests = {
        label: run_folder.digest(_vectors(path, names, judgments.trials, settings)) for label, path in files.items()
    }
    figures = ExampleFigures(out / run_folder.FIGURES, judgments, None if images is None else Path(images))
    results = SimilarityResults(judgments, settings)
    arrays = [array for part in judgments.splits.values() for array in (part.context, part.items, part.odd)]
    with run_folder.claimed_for_run(out, settings, run_folder.digest(*arrays), digests), own_torch_state(target):
        for label, path in files.items():
            vectors = torch.from_numpy(_vectors(path, names, judgments.trials, settings)).to(target)
            models = _train_and_test(results, label, vectors, out / run_folder.MODELS / label, show_progress)
            figures.draw(results, label, models, vectors)
        write_tables(results, out)
        write_similarity_report(results, figures.pictures, out)
    return results


def prepare_judgments(trials: Trials, settings: Settings) -> Judgments:
    """Make, filter and split the triplets."""
    if trials.unlisted:
        raise OcdError(
            f"stimuli.txt does not list the id {list_names(trials.unlisted)} (the first is used in "
            f"{trials.first_use(trials.unlisted[0])}). Use the dataset's complete stimuli.txt."
        )
    made = make_triplets(trials, settings.seed)
    kept = made if trials.classes is None else drop_same_class(made, trials.classes)
    splits = split_triplets(kept, trials, split_unit(trials, settings.split_by), settings.seed)
    bound = None if trials.classes is None else class_upper_bound(kept, trials.classes)
    return Judgments(trials, splits, len(made) - len(kept), bound)


def _vectors(path: Path, names: StrPath | None, trials: Trials, settings: Settings) -> np.ndarray:
    """(n, d) in the order of `trials.names`. Also stops if the grid does not suit their length."""
    embeddings = load_embeddings(path, names)
    settings.candidates(SENSITIVE, embeddings.vectors.shape[1])
    return embeddings.vectors[embeddings.index.find_stimuli(trials, "embedding")]


def _train_and_test(
    results: SimilarityResults, label: str, vectors: torch.Tensor, folder: Path, show_progress: bool
) -> dict[str, SimilarityModel]:
    """Add one embeddings file's searches and test choices to `results`, and return its models by arm."""
    splits = results.judgments.splits
    problem = TrainingData(vectors, splits["train"], splits["validation"], results.settings)
    models: dict[str, SimilarityModel] = {BASELINE: FrozenSimilarity(vectors.shape[1]).to(vectors.device)}
    for arm in (INSENSITIVE, SENSITIVE):
        models[arm], results.searches[label, arm] = search(problem, arm, folder, show=show_progress)
    for arm, model in models.items():
        results.choices[label, arm] = model_choices(model, vectors, splits["test"])
    results.choices[label, CONTROL] = context_distance_choices(models[INSENSITIVE], vectors, splits["test"])
    shuffled = shuffle_contexts(splits["test"], results.settings.seed)
    results.wrong_context[label] = model_choices(models[SENSITIVE], vectors, shuffled)
    return models
