"""Turn a study's raw answers into a de-identified run, or a naming study's into accepted words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from ocd_benchmarks.runs import format as runs
from ocd_benchmarks.runs.generated import generated_targets
from ocd_benchmarks.study import exports
from ocd_benchmarks.study import words as vocabulary
from ocd_benchmarks.study.exclusions import EXPOSURE_TOLERANCE_MS
from ocd_benchmarks.study.format import METADATA, Study, open_study
from ocd_benchmarks.study.marking import Exclusion, Marking, mark
from ocd_benchmarks.study.status import export_participants, per_list
from ocd_benchmarks.study.words import Word
from ocdgen.errors import OcdError
from ocdgen.files import locked

RESULTS = "results"
WORDS_FILE = "accepted-words.csv"
WRONG_ANSWERS_FILE = "wrong-answers.csv"
PEOPLE = "People"
DRY_RUN = "Dry run (not human data)"
DRY_RUN_NOTE = "These answers come from previews or scripts. They are not human data."
FEW_NAMINGS = 5
NOTABLY_SMALLER = 0.9


@dataclass(frozen=True)
class Scores:
    """What `score_study` wrote to `folder`."""

    folder: Path
    run: runs.Run | None
    """None for a naming study, whose result is `words`."""
    words: Sequence[Word]
    exclusions: Sequence[Exclusion]
    details: dict[str, object]
    notes: Sequence[str]


def score_study(
    folder: str | Path,
    out: str | Path | None = None,
    *,
    naming: str | Path | None = None,
    words: str | Path | None = None,
    min_people: int = 1,
    exposure_tolerance_ms: float = EXPOSURE_TOLERANCE_MS,
    unsure_is_wrong: bool = False,
    name: str = PEOPLE,
    overwrite: bool = False,
) -> Scores:
    """Mark the study in `folder` and write the results to `out`, by default its `results` folder.

    A class's accepted words come from the CSV file `words`, else from the naming study in the folder
    `naming`, else from the model-labelled catalog. The other arguments are the command's options.
    """
    study = open_study(folder)
    out = study.folder / RESULTS if out is None else Path(out)
    _check_destination(study, out, overwrite)
    if study.plan.mode == "naming":
        if naming or words:
            raise OcdError(f"{folder} is a naming study, which collects words. Drop --naming and --words.")
        marking, accepted = _collect_words(study, min_people)
        details = _counts(study, marking) | {"accepted words": len(accepted)}
        notes = [DRY_RUN_NOTE] * marking.dry_run + list(_thin_naming(study, marking))
        scores = Scores(out, None, accepted, marking.exclusions, details, notes)
    else:
        accepted, namers, notes = _accepted_words(study, naming, words, min_people)
        marking = mark(
            study,
            accepted,
            tolerance_ms=exposure_tolerance_ms,
            unsure_is_wrong=unsure_is_wrong,
            namers=namers,
        )
        details = _counts(study, marking) | _viewing(study, marking, accepted)
        notes = [*_caveats(marking), *notes]
        run = _make_run(study, marking, name, details, notes)
        scores = Scores(out, run, accepted, marking.exclusions, details, notes)
    _write(scores, marking)
    export_participants(study)
    return scores


def _check_destination(study: Study, out: Path, overwrite: bool) -> None:
    if out.resolve() == study.folder.resolve():
        raise OcdError(f"{out} holds participant IDs, and results must not. Choose another --out.")
    if not overwrite and out.is_dir() and any(not path.name.startswith(".") for path in out.iterdir()):
        raise OcdError(f"{out} is not empty. Add --overwrite to score into it again, or choose another --out.")


def _collect_words(study: Study, min_people: int) -> tuple[Marking, list[Word]]:
    marking = mark(study, vocabulary.catalog_words(study.plan.names))
    source = vocabulary.DRY_NAMING if marking.dry_run else vocabulary.NAMING
    people = {person.subject: person for person in marking.kept_participants()}
    public = (
        (subject, trial)
        for subject, trial in marking.kept_trials()
        if exports.public_answer(trial, people[subject]) != exports.REDACTED
    )
    return marking, vocabulary.named_words(public, source, min_people)


def _accepted_words(
    study: Study, naming: str | Path | None, words: str | Path | None, min_people: int
) -> tuple[list[Word], frozenset[str], list[str]]:
    """The words, the naming study's participant IDs, and caveats."""
    accepted = vocabulary.catalog_words(study.plan.names)
    namers, notes = frozenset[str](), list[str]()
    if naming is not None:
        source = open_study(naming)
        if source.plan.mode != "naming":
            raise OcdError(f"{naming} is not a naming study. Create one with --mode naming.")
        marking, named = _collect_words(source, min_people)
        accepted = vocabulary.preferring([w for w in named if w.class_name in study.plan.names], accepted)
        people = (marked.session.participant for marked in marking.everyone)
        namers = frozenset(person.external_id.lower() for person in people if not person.dry_run)
        notes += _thin_naming(source, marking)
    if words is not None:
        edited = vocabulary.preferring(vocabulary.read_words(Path(words), study.plan.names), accepted)
        matcher = vocabulary.matcher_for(edited)
        if lost := [word for word in accepted if word.class_name not in matcher.classes_named(word.word)]:
            notes.append(
                f"{Path(words).name} replaces the words of the classes that it lists, so {len(lost)} others "
                f"no longer count, such as {lost[0].word!r} for {lost[0].class_name}."
            )
        accepted = edited
    return accepted, namers, notes


def _shown_classes(study: Study) -> set[str]:
    return {study.rows[image].class_name for image in study.plan.images}


def _thin_naming(study: Study, marking: Marking) -> Iterator[str]:
    answers = Counter(trial.row.class_name for _, trial in marking.kept_trials())
    if thin := sum(answers[name] < FEW_NAMINGS for name in _shown_classes(study)):
        yield (
            f"The naming study has fewer than {FEW_NAMINGS} answers for {thin} classes, "
            "so common words for them may be missing."
        )


def _counts(study: Study, marking: Marking) -> dict[str, object]:
    kept = marking.kept_participants()
    return {
        "participants": f"{len(kept)} of {len(marking.everyone)}",
        "participants per list": per_list(study, kept),
        "trials": sum(1 for _ in marking.kept_trials()),
    }


def _viewing(study: Study, marking: Marking, accepted: Sequence[Word]) -> dict[str, object]:
    answers = [trial.answer for _, trial in marking.kept_trials()]
    return {
        "accepted words": vocabulary.describe_sources(accepted, _shown_classes(study)),
        "exposure": _spread([answer.exposure_ms or 0 for answer in answers], "ms"),
        "screen": _spread([answer.pixels_per_degree for answer in answers], "pixels per degree"),
        "image size": _spread([100 * exports.shown_scale(answer) for answer in answers], "percent of nominal"),
    }


def _spread(values: Sequence[float], unit: str) -> str:
    return f"median {median(values):.0f} {unit} (range {min(values):.0f} to {max(values):.0f})"


def _caveats(marking: Marking) -> Iterator[str]:
    if marking.dry_run:
        yield DRY_RUN_NOTE
    scale = median(exports.shown_scale(trial.answer) for _, trial in marking.kept_trials())
    if scale < NOTABLY_SMALLER:
        yield (
            f"Screens showed the images at a median {scale:.0%} of their nominal visual angle. "
            "Size bins use the nominal size, as for models."
        )


def _make_run(study: Study, marking: Marking, name: str, details: dict[str, object], notes: list[str]) -> runs.Run:
    data = replace(generated_targets(study.folder / METADATA), source=Path(study.plan.dataset))
    people = {person.subject: person for person in marking.kept_participants()}
    answers = [
        runs.Answer(subject, trial.row.id, exports.public_answer(trial, people[subject]), trial.correct)
        for subject, trial in marking.kept_trials()
    ]
    excluded = {
        f"excluded {group}": "; ".join(
            f"{each.rule}: {each.count}" for each in marking.exclusions if each.applies_to == group
        )
        for group in ("participants", "trials")
    }
    if marking.dry_run:
        name = DRY_RUN if name == PEOPLE else f"{name} (dry run)"
        details = details | {"answered by": "previews or scripts"}
    return runs.make_run(name, "human", data, answers, details=details | excluded, notes=notes)


def _write(scores: Scores, marking: Marking) -> None:
    with locked(scores.folder):
        vocabulary.write_words(scores.folder / WORDS_FILE, scores.words)
        exports.write_responses(scores.folder / "responses.csv", marking)
        exports.write_exclusions(scores.folder / "exclusions.csv", marking)
        if scores.run is not None:
            exports.write_wrong_answers(scores.folder / WRONG_ANSWERS_FILE, marking)
            runs.write_run(scores.folder, scores.run)
