"""Score anyone's predictions. Nothing here needs torch."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast, get_args

import pandas as pd

from ocd_benchmarks.adapters.interface import Reply
from ocd_benchmarks.adapters.marking import (
    Marker,
    check_box_form,
    checked_threshold,
    detection_details,
    unanswered_notes,
)
from ocd_benchmarks.recognition import folders
from ocd_benchmarks.recognition.elsewhere import VIEW_MARK, trials_by_id, views_elsewhere
from ocd_benchmarks.recognition.predictions import Guess, guesses_in, read_guesses, whole_number, with_class_names
from ocd_benchmarks.recognition.recipes import Testing
from ocd_benchmarks.recognition.sources import cut_and_paste
from ocd_benchmarks.recognition.sources.load import annotation_files
from ocd_benchmarks.recognition.splits import load_test
from ocd_benchmarks.runs.format import (
    OTHER_TRIALS_FILE,
    TRIALS_FILE,
    VIEW_COLUMNS,
    Answer,
    Kind,
    Run,
    log_score,
    make_run,
    read_run,
)
from ocd_benchmarks.runs.label_sets import Labels, coco_stuff, is_coco, read_labels
from ocd_benchmarks.runs.targets import Paths, TargetBox, TargetSet, as_paths
from ocd_benchmarks.runs.views import Doses, View
from ocd_benchmarks.runs.vocabulary import Vocabulary
from ocdgen.errors import OcdError, pick, plain_name, unknown_name

KEPT_ANSWERS = ["id", "prediction", "correct", "probability", "true_score", "text", *VIEW_COLUMNS]
_NAMES_NO_MODEL = re.compile(r"(test|individual|scores?|results?|predictions?|epoch|\d+|[_\W])*", re.IGNORECASE)


def score_predictions(
    data: Paths,
    predictions: Paths | pd.DataFrame,
    out: str | Path,
    *,
    dataset: str | None = None,
    condition: str | None = None,
    images: str | Path | None = None,
    sets: int | None = None,
    conditions: str | Sequence[str] | None = None,
    skip_invalid: bool = False,
    keep_crowds: bool = False,
    box_format: str | None = None,
    name: str | None = None,
    kind: Kind | None = None,
    labels: Labels | None = None,
    numbering: str | None = None,
    free_text: bool = False,
    threshold: float | None = None,
    allow_missing: bool = False,
    view: str | None = None,
    margin: Doses = None,
    blur: Doses = None,
    same_target: bool | None = None,
    overwrite: bool = False,
) -> Run:
    """Join predictions to the test targets by id, and write a run with its report.

    Args:
        data: datasets or annotation files; see `Testing` for the options from `dataset` to `box_format`.
        predictions: a data frame or CSV or JSON files of `id` and `prediction`, a COCO results file, or the
            authors' score files (one for each annotation file), or one of their `stats_expH_*.mat`, which
            needs no `data`.
        kind: `model` by default, but `human` for the authors' `*mturk*.mat`.
        labels: what the model can answer: `coco`, `coco-stuff`, `imagenet`, a file with a label a line, or a list.
            Classes that it cannot name are left out. Without it, every target is scored.
        numbering: `index` or `category`, for predictions that are numbers and could be either.
        free_text: predictions are sentences, and one that names no class is wrong instead of an error.
        threshold: the lowest score at which a detector has found something; 0.5 by default.
        allow_missing: a target with no row is a wrong answer instead of an error.
        view: this and the next three are what `write_views` was given.
    """
    out, files = Path(out), [] if isinstance(predictions, pd.DataFrame) else as_paths(predictions)
    kind = kind and cast(Kind, pick("kind", kind, get_args(Kind)))
    for own in (out / TRIALS_FILE, out / OTHER_TRIALS_FILE):
        if any(file.resolve() == own.resolve() for file in files):
            raise OcdError(f"The run would overwrite {own}. Choose another --out.")
    if any(file.suffix.lower() == ".mat" for file in files):
        run = _statistics_run(files, name, kind)
    else:
        testing = Testing(data, dataset, images, condition, skip_invalid, sets=sets, keep_crowds=keep_crowds)
        testing = replace(testing, conditions=conditions, box_format=box_format)
        testing = replace(testing, view=view, margin=margin, blur=blur, same_target=same_target)
        test, listed = load_test(testing), None if labels is None else read_labels(labels)
        if isinstance(predictions, pd.DataFrame):
            guesses, subject = guesses_in(predictions), name or out.resolve().name
        else:
            guesses, subject = _read(files, testing, test, listed), name or default_name(files[0])
        guesses, notes = with_class_names(guesses, test, listed, numbering)
        marker = Marker(subject, Vocabulary(test, listed), free_text, checked_threshold(threshold))
        detecting = detection_details([guess.reply for guess in guesses], marker.threshold)
        if threshold is not None and not detecting:
            raise OcdError("These predictions are not a detector's results. Leave out --threshold.")
        test = marker.vocabulary.known_targets()
        answers = _mark(test, guesses, testing, marker, allow_missing)
        run = make_run(
            marker.subject,
            kind or "model",
            test,
            answers,
            details={"predictions": ", ".join(file.name for file in files) or "a data frame", **detecting},
            notes=[*notes, *unanswered_notes(answers), *([] if listed else _coco_hint(guesses, test))],
            unnamed_classes=marker.vocabulary.unknown,
            name_given=bool(name or any(map(cut_and_paste.experiment_of, files))),
        )
    job = {
        "name": run.name,
        "kind": run.info.kind,
        "test_data": run.info.dataset.fingerprint,
        "predictions": hashlib.sha256(run.all_trials.to_csv().encode()).hexdigest(),
    }
    with folders.claimed(out, job, overwrite=overwrite or _holds_these_answers(out, run)):
        return folders.finish(out, run)


def default_name(file: Path) -> str:
    """What a run is called after its predictions file. The authors' files say whose they are by their folder."""
    stem, folder = cut_and_paste.EXPERIMENT.sub("", file.stem).strip("_"), file.resolve().parent.name
    if cut_and_paste.experiment_of(file) and _NAMES_NO_MODEL.fullmatch(stem):
        return "-".join(filter(None, (folder, stem)))
    return folder if stem == "predictions" else stem


def _holds_these_answers(out: Path, run: Run) -> bool:
    """Whether `out` has just these scored predictions, perhaps from another release, so that nothing can be lost."""
    try:
        stored = read_run(out)
    except OcdError:
        return False
    same_job = stored.name == run.name and stored.info.details == run.info.details
    same_data = stored.info.dataset.same_images(run.info.dataset) and stored.info.kind == run.info.kind
    return same_job and same_data and stored.all_trials[KEPT_ANSWERS].equals(run.all_trials[KEPT_ANSWERS])


def _statistics_run(files: Sequence[Path], name: str | None, kind: Kind | None) -> Run:
    if len(files) > 1:
        raise OcdError("A .mat file holds all of a run's trials. Give it as the only --predictions.")
    test, verdicts = cut_and_paste.read_statistics(files[0])
    kind = kind or ("human" if "mturk" in files[0].name.lower() else "model")
    name = name or ("humans" if kind == "human" else files[0].stem)
    answers = [Answer(name, target.id, "", right) for target, right in zip(test.targets, verdicts, strict=True)]
    return make_run(name, kind, test, answers, details={"predictions": files[0].name})


def _read(files: Sequence[Path], testing: Testing, test: TargetSet, labels: Sequence[str] | None) -> list[Guess]:
    guesses = []
    for position, file in enumerate(files):
        own = [replace(g, id=whole_number(g.id)) for g in read_guesses(file, test, coco_ids=is_coco(labels or ()))]
        if test.format == "cut-and-paste" and any(guess.id.isdigit() for guess in own):
            sources = [part for path in as_paths(testing.data) for part, _ in annotation_files(path, testing.dataset)]
            source = _annotations_for(file, position, len(files), sources)
            ids = {
                t.id.partition("-")[2]: t.id
                for t in load_test(replace(testing, data=source, dataset=test.format)).targets
            }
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


def _mark(
    test: TargetSet, guesses: Sequence[Guess], testing: Testing, marker: Marker, allow_missing: bool
) -> list[Answer]:
    """An answer for every target of `test`, in every view that `testing` names."""
    knows_view = any(
        option not in (None, ()) for option in (testing.view, testing.margin, testing.blur, testing.same_target)
    )
    trials = trials_by_id(test, views_elsewhere(testing) if knows_view else [View("whole")])
    joined = _join(test, trials, guesses)
    if (missing := [key for key in trials if key not in joined]) and not allow_missing:
        raise OcdError(
            f"{len(missing):,} of {len(trials):,} test targets have no prediction, such as {missing[0]!r}. Add their "
            "ids, count them as wrong with --allow-missing, or name the model's classes with --labels."
        )
    for guess in joined.values():
        if guess.reply.text and not marker.free_text and not marker.vocabulary.accepts(guess.reply.text):
            problem = unknown_name("class", guess.reply.text, test.classes)
            raise OcdError(
                f"{guess.where}: {problem} Give the model's own with --labels, or mark any words with --free-text."
            )
    found = [joined.get(key) or Guess("", key, Reply()) for key in trials]
    targets, replies = list(trials.values()), [guess.reply for guess in found]
    check_box_form(targets, replies, marker.threshold)
    answers = map(_with_stated_scores, marker.mark(targets, replies), found)
    return [answer if knows_view else replace(answer, view=None) for answer in answers]


def _with_stated_scores(answer: Answer, guess: Guess) -> Answer:
    if guess.true_score is not None:
        answer = replace(answer, true_score=guess.true_score, log_probability=log_score(guess.true_score))
    return answer if guess.probability is None else replace(answer, probability=guess.probability)


def _join(test: TargetSet, trials: Mapping[str, TargetBox], guesses: Iterable[Guess]) -> dict[str, Guess]:
    """Guesses by trial. One for a target that was left out, such as a crowd, is passed over."""
    spellings = {key.casefold(): key for key in trials} | {key: key for key in trials}
    left_out = {key.casefold() for key in (*test.left_out, *(target.id for target in test.origin))} - set(spellings)
    joined: dict[str, Guess] = {}
    for guess in guesses:
        written = guess.id if guess.id in trials else whole_number(guess.id)
        key = spellings.get(written) or spellings.get(written.casefold())
        image_id = written.casefold().partition(VIEW_MARK)[0]
        if key is None and image_id in left_out:
            continue
        if key is None and image_id in spellings:
            raise OcdError(
                f"{guess.where}: the id {guess.id!r} is of a further view. "
                "Give the --view, --margin, --blur and --same-target that 'benchmarks views' was given."
            )
        if key is None:
            raise OcdError(
                f"{guess.where}: the id {guess.id!r} is not a test target of {test.source}. "
                f"Ids there look like {test.targets[0].id!r}."
            )
        if key in joined:
            raise OcdError(f"{guess.where}: the id {key!r} is repeated (see {joined[key].where}). Keep one.")
        if guess.truth is not None and plain_name(guess.truth) != plain_name(trials[key].class_name):
            raise OcdError(
                f"{guess.where}: the target is {guess.truth!r} here but {trials[key].class_name!r} in the "
                "annotations. Give the annotation file that was scored."
            )
        joined[key] = guess
    return joined


def _coco_hint(guesses: Iterable[Guess], test: TargetSet) -> list[str]:
    """What a model says never decides which images it is marked on, but it may show that `labels` was forgotten."""
    said = {plain_name(guess.reply.text) for guess in guesses if guess.reply.text}
    coco = list(coco_stuff().values())
    if test.format != "ocdgen" or said <= set(map(plain_name, test.classes)) or said - set(map(plain_name, coco)):
        return []
    hint = "Every answer is a name from COCO, which lacks {} of the classes. Add --labels coco to leave those out."
    return [hint.format(len(lacking))] if (lacking := Vocabulary(test, coco).unknown) else []
