"""Score anyone's predictions. Nothing here needs torch."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ocd_benchmarks.recognition import folders
from ocd_benchmarks.recognition.labels import paper_labels, share_classes
from ocd_benchmarks.recognition.sources import cut_and_paste
from ocd_benchmarks.recognition.sources.load import annotation_files, load_targets
from ocd_benchmarks.runs.format import TRIALS_FILE, Answer, Kind, Run, make_run
from ocd_benchmarks.runs.label_sets import coco_name
from ocd_benchmarks.runs.targets import Paths, Target, TargetSet, as_paths
from ocd_benchmarks.tables import read_table
from ocdgen.catalog import catalog
from ocdgen.errors import OcdError, plain_name, unknown_name


@dataclass(frozen=True, slots=True)
class Guess:
    """One line of a predictions file."""

    where: str
    id: str
    prediction: str
    truth: str | None = None
    probability: float | None = None


def score_predictions(
    data: Paths,
    predictions: Paths,
    out: str | Path,
    *,
    dataset: str | None = None,
    condition: str | None = None,
    images: str | Path | None = None,
    name: str | None = None,
    kind: Kind | None = None,
    allow_missing: bool = False,
    overwrite: bool = False,
) -> Run:
    """Join predictions to the test targets by id, and write a run with its report.

    Args:
        data: datasets or annotation files; see `load_targets` for `dataset`, `condition` and `images`.
        predictions: CSV files of `id,prediction`, or the authors' JSON score files (one for each annotation
            file), or one of their `stats_expH_*.mat`, which needs no `data`.
        kind: `model` by default, but `human` for the authors' `*mturk*.mat`.
        allow_missing: score the targets that have a prediction, and say how many have none.
    """
    out, files = Path(out), as_paths(predictions)
    if any(file.resolve() == (out / TRIALS_FILE).resolve() for file in files):
        raise OcdError(f"The run would overwrite {out / TRIALS_FILE}. Choose another --out.")
    if any(file.suffix.lower() == ".mat" for file in files):
        run = _statistics_run(files, name, kind)
    else:
        name = name or default_name(files[0])
        test = load_targets(data, dataset, images=images, condition=condition)
        sources = [file for path in as_paths(data) for file, _ in annotation_files(path, dataset)]
        guesses = _join(test, _read_guesses(files, sources, test))
        test, answers = _mark(test, guesses, name, allow_missing)
        details = {"predictions": ", ".join(file.name for file in files)}
        run = make_run(name, kind or "model", test, answers, details=details)
    digest = hashlib.sha256(run.trials.to_csv().encode()).hexdigest()
    job = {
        "name": run.name,
        "kind": run.info.kind,
        "test_data": run.info.dataset.fingerprint,
        "predictions": digest,
    }
    with folders.claimed(out, job, overwrite=overwrite):
        return folders.finish(out, run)


def default_name(file: Path) -> str:
    """What a run is called after its predictions file."""
    stem = cut_and_paste.EXPERIMENT.sub("", file.stem).strip("_")
    return stem if stem and stem != "predictions" else file.resolve().parent.name


def _statistics_run(files: Sequence[Path], name: str | None, kind: Kind | None) -> Run:
    if len(files) > 1:
        raise OcdError("A .mat file holds all of a run's trials. Give it as the only --predictions.")
    test, verdicts = cut_and_paste.read_statistics(files[0])
    kind = kind or ("human" if "mturk" in files[0].name.lower() else "model")
    name = name or ("humans" if kind == "human" else files[0].stem)
    answers = [Answer(name, target.id, "", right) for target, right in zip(test.targets, verdicts, strict=True)]
    return make_run(name, kind, test, answers, details={"predictions": files[0].name})


def _read_guesses(files: Sequence[Path], sources: Sequence[Path], test: TargetSet) -> list[Guess]:
    if test.format != "cut-and-paste":
        return [guess for file in files for guess in _read_file(file)]
    guesses = []
    for position, file in enumerate(files):
        own = _read_file(file)
        if any(guess.id.isdigit() for guess in own):
            source = _annotations_for(file, position, len(files), sources)
            ids = {t.id.partition("-")[2]: t.id for t in cut_and_paste.cut_and_paste_targets(source).targets}
            own = [replace(guess, id=ids.get(guess.id, guess.id)) for guess in own]
        guesses += own
    return guesses


def _annotations_for(file: Path, position: int, count: int, sources: Sequence[Path]) -> Path:
    """The two Cut-and-paste files have the same ids and classes, so only names and order tell them apart."""
    experiment = cut_and_paste.experiment_of(file)
    named = {cut_and_paste.experiment_of(source): source for source in sources}
    if experiment and experiment in named:
        return named[experiment]
    if count == len(sources) and not (experiment and cut_and_paste.experiment_of(sources[position])):
        return sources[position]
    raise OcdError(
        f"{file.name} has no matching annotation file. Give exp_I with exp_I and exp_J with exp_J, "
        "one --annotations for each --predictions."
    )


def _read_file(file: Path) -> list[Guess]:
    if file.suffix.lower() == ".json":
        scores = enumerate(cut_and_paste.read_scores(file), 1)
        return [Guess(f"{file}, row {number}", key, guess, truth) for number, (key, truth, guess) in scores]
    guesses = []
    for row in read_table(file, ("id", "prediction"), ("probability",)):
        absent = row["probability"].lower() in ("", "na", "n/a", "nan")
        probability = None if absent else row.number("probability")
        if probability is not None and not 0 <= probability <= 1:
            raise row.error(f"'probability' is {row['probability']!r}. Write a number from 0 to 1.")
        guesses.append(Guess(f"{file}, line {row.line}", row.text("id"), row.text("prediction"), None, probability))
    return guesses


def _join(test: TargetSet, guesses: Iterable[Guess]) -> dict[str, Guess]:
    targets = {target.id: target for target in test.targets}
    spellings = {key.casefold(): key for key in targets} | {key: key for key in targets}
    joined: dict[str, Guess] = {}
    for guess in guesses:
        written = re.sub(r"^(\d+)\.0+$", r"\1", guess.id)
        key = spellings.get(written) or spellings.get(written.casefold())
        if key is None:
            raise OcdError(
                f"{guess.where}: the id {guess.id!r} is not a test target of {test.source}. "
                f"Ids there look like {test.targets[0].id!r}."
            )
        if key in joined:
            raise OcdError(f"{guess.where}: the id {key!r} is repeated (see {joined[key].where}). Keep one.")
        if guess.truth is not None and plain_name(guess.truth) != plain_name(targets[key].class_name):
            raise OcdError(
                f"{guess.where}: the target is {guess.truth!r} here but {targets[key].class_name!r} in the "
                "annotations. Give the annotation file that was scored."
            )
        joined[key] = guess
    return joined


def _mark(test: TargetSet, guesses: dict[str, Guess], name: str, allow_missing: bool) -> tuple[TargetSet, list[Answer]]:
    """Predictions may use the data's class names or everyday names, or all be in COCO-Stuff's label set."""
    own = {plain_name(everyday): key for key, everyday in test.names.items()} | {
        plain_name(key): key for key in test.names
    }
    label_of = {key: key for key in test.names}
    in_coco = {plain_name(coco_name(key)): coco_name(key) for key in test.names if _is_in_coco(key, test)}
    if test.format == "ocdgen":
        in_coco |= {plain_name(label): label for label in paper_labels()}
    words = {plain_name(guess.prediction) for guess in guesses.values()}
    if not words <= {*own, *catalog()} and words <= set(in_coco):
        shared = share_classes(in_coco.values(), test.names)
        test, own, label_of = shared.restrict(test), in_coco, shared.of_class
    elif test.format == "ocdgen":
        own = {plain_name(key): key for key in catalog()} | own
    else:
        own = {
            plain_name(key): own[plain_name(coco_name(key))] for key in catalog() if plain_name(coco_name(key)) in own
        } | own

    missing = [target.id for target in test.targets if target.id not in guesses]
    if missing and not allow_missing:
        raise OcdError(
            f"{len(missing):,} of {len(test):,} test targets have no prediction, such as {missing[0]!r}. "
            "Add the missing ids, or score the rest with --allow-missing."
        )
    test = test.keeping((t for t in test.targets if t.id in guesses), "{} test targets have no prediction.")

    def answer(target: Target) -> Answer:
        guess, label = guesses[target.id], label_of[target.class_name]
        if plain_name(guess.prediction) not in own:
            raise OcdError(f"{guess.where}: {unknown_name('class', guess.prediction, test.names)}")
        prediction = own[plain_name(guess.prediction)]
        return Answer(name, target.id, prediction, prediction == label, label, guess.probability)

    return test, [answer(target) for target in test.targets]


def _is_in_coco(name: str, test: TargetSet) -> bool:
    return test.format != "ocdgen" or (name in catalog() and catalog()[name].coco_name is not None)
