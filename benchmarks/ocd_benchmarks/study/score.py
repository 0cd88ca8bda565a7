"""Turn a study's raw answers into a de-identified run, or a naming study's into accepted words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from ocd_benchmarks.questions.format import QuestionRun, write_question_run
from ocd_benchmarks.runs.format import Run, write_run
from ocd_benchmarks.runs.matching import spelling
from ocd_benchmarks.study import exports
from ocd_benchmarks.study import words as vocabulary
from ocd_benchmarks.study.as_run import as_run
from ocd_benchmarks.study.exclusions import EXPOSURE_TOLERANCE_MS, Trial
from ocd_benchmarks.study.format import Plan, Study, open_study
from ocd_benchmarks.study.marking import Exclusion, Marking, mark, stored_sessions, usable_finishers
from ocd_benchmarks.study.results import WORDS_FILE, check_results_folder, writing_results
from ocd_benchmarks.study.status import export_participants, per_list
from ocd_benchmarks.study.store import Participant, Store
from ocd_benchmarks.study.words import Word
from ocdgen.errors import OcdError

RESULTS = "results"
WRONG_ANSWERS_FILE = "wrong-answers.csv"
UNRECOGNISED_FILE = "unrecognised-answers.csv"
"""Private, so it lies in the study's folder."""
PEOPLE = "People"
DRY_RUN = "Dry run (not human data)"
DRY_RUN_NOTE = "These answers come from previews or scripts. They are not human data."
FEW_NAMINGS = 5
NOTABLY_SMALLER = 0.9


@dataclass(frozen=True)
class StudyScores:
    """What `score_study` wrote to `folder`."""

    folder: Path
    run: Run | QuestionRun | None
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
    min_people: int = vocabulary.MIN_PEOPLE,
    exposure_tolerance_ms: float = EXPOSURE_TOLERANCE_MS,
    unsure_is_wrong: bool = True,
    name: str = PEOPLE,
    overwrite: bool = False,
) -> StudyScores:
    """Mark the study in `folder` and write the results to `out`, by default its `results` folder.

    A class's accepted words come from the CSV file `words`, else from the naming study in the folder
    `naming`, else from the model-labelled catalog. Its own name is always accepted. The other arguments are the
    command's options.
    """
    study = open_study(folder)
    out = study.folder / RESULTS if out is None else Path(out)
    words_file = None if words is None else Path(words)
    check_results_folder(study, out, words_file)
    if (naming or words) and study.plan.mode == "naming":
        raise OcdError(f"{folder} is a naming study, which collects words. Drop --naming and --words.")
    if words and study.plan.task != "name":
        raise OcdError(f"The answers in {folder} are yes or no, so it needs no words. Drop --words.")
    if study.plan.mode == "naming":
        marking, accepted = _collect_words(study, min_people)
        details = _counts(study, marking) | {"accepted words": len(accepted)}
        notes = [DRY_RUN_NOTE] * marking.dry_run + list(_thin_naming(study, marking))
        scores = StudyScores(out, None, accepted, marking.exclusions, details, notes)
    else:
        source = None if naming is None else _open_naming(naming)
        namers = _namers(study, source)
        accepted, notes = _accepted_words(study, source, words_file, min_people)
        marking = mark(
            study, accepted, tolerance_ms=exposure_tolerance_ms, unsure_is_wrong=unsure_is_wrong, namers=namers
        )
        if not marking.dry_run:
            _check_origin(accepted, namers)
        details = _counts(study, marking) | _viewing(study, marking, accepted)
        notes = [*_caveats(marking), *notes]
        run = _labelled_run(study, marking, name, details, notes)
        scores = StudyScores(out, run, accepted, marking.exclusions, details, notes)
    with writing_results(study, out, overwrite) as earlier_words:
        _write(study, scores, marking)
    with closing(Store(study)) as store:
        store.set_usable(usable_finishers(marking.everyone))
    export_participants(study)
    if earlier_words:
        return replace(scores, notes=[*scores.notes, f"The earlier {WORDS_FILE} is kept as {earlier_words}."])
    return scores


def _open_naming(folder: str | Path) -> Study:
    source = open_study(folder)
    if source.plan.mode != "naming":
        raise OcdError(f"{folder} is not a naming study. Create one with --mode naming.")
    return source


def _namers(study: Study, source: Study | None) -> frozenset[str]:
    """Those who joined `source`, or any naming study with which `study` was scored before."""
    joined = stored_sessions(source) if source else []
    with closing(Store(study)) as store:
        return store.namers(adding=(person.external_id for person, _ in joined if not person.dry_run))


def _check_origin(accepted: Sequence[Word], namers: frozenset[str]) -> None:
    """Refuse words with which people's answers cannot be marked fairly."""
    sources = {word.source for word in accepted}
    if vocabulary.DRY_NAMING in sources:
        raise OcdError(
            "The naming study's words come from previews or scripts alone, and cannot mark people's answers. "
            "Have people finish it, or score without its words."
        )
    if vocabulary.NAMING in sources and not namers:
        raise OcdError(
            "The words come from a naming study, whose participants have seen the pictures. "
            "Add --naming with its folder, so that they are left out."
        )


def _collect_words(study: Study, min_people: int) -> tuple[Marking, list[Word]]:
    marking = mark(study, vocabulary.catalog_words(study.plan.names))
    source = vocabulary.DRY_NAMING if marking.dry_run else vocabulary.NAMING
    trials = ((person.subject, trial) for person, trial in marking.kept_trials() if _may_be_a_word(trial, person))
    return marking, vocabulary.named_words(trials, source, min_people)


def _may_be_a_word(trial: Trial, person: Participant) -> bool:
    """Collected words are published, so text with a digit, an @ or the person's ID in it is none."""
    text = trial.answer.answer
    is_private = "@" in text or any(map(str.isdigit, text)) or spelling(person.external_id) in spelling(text)
    return bool(trial.named) or not is_private


def _accepted_words(
    study: Study, source: Study | None, words_file: Path | None, min_people: int
) -> tuple[list[Word], list[str]]:
    """The words, and caveats."""
    names, notes = study.plan.names, list[str]()
    if study.plan.task != "name":
        return [], notes
    accepted = vocabulary.catalog_words(names)
    if source:
        marking, named = _collect_words(source, min_people)
        accepted = vocabulary.preferring([word for word in named if word.class_name in names], accepted)
        notes += _thin_naming(source, marking)
    if words_file:
        edited = vocabulary.preferring(vocabulary.read_words(words_file, names), accepted)
        matcher = vocabulary.matcher_for(vocabulary.with_own_names(edited, names))
        if lost := [word for word in accepted if word.class_name not in matcher.classes_named(word.word)]:
            notes.append(
                f"The words file replaces the words of the classes that it lists, so {len(lost)} others "
                f"no longer count, such as {lost[0].word!r} for {lost[0].class_name}."
            )
        accepted = edited
    return vocabulary.with_own_names(accepted, names), notes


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
    trials = [trial for _, trial in marking.kept_trials()]
    answers = [trial.answer for trial in trials]
    return {
        **({"accepted words": vocabulary.describe_sources(accepted, _shown_classes(study))} if accepted else {}),
        "timing": _timing(study.plan),
        "exposure": _spread([answer.exposure_ms or 0 for answer in answers], "ms"),
        "screen": _spread([answer.pixels_per_degree for answer in answers], "pixels per degree"),
        "image size": _spread([100 * exports.shown_scale(trial) for trial in trials], "percent of nominal"),
    }


def _timing(plan: Plan) -> str:
    timing = plan.timing
    cue = f"the box for {timing.box_ms:,} ms, " if plan.task == "name" else ""
    return f"a cross for {timing.fixation_ms:,} ms, {cue}then the image for {timing.exposure_ms:,} ms"


def _spread(values: Sequence[float], unit: str) -> str:
    return f"median {median(values):.0f} {unit} (range {min(values):.0f} to {max(values):.0f})"


def _caveats(marking: Marking) -> Iterator[str]:
    if marking.dry_run:
        yield DRY_RUN_NOTE
    scale = median(exports.shown_scale(trial) for _, trial in marking.kept_trials())
    if scale < NOTABLY_SMALLER:
        yield (
            f"Screens showed the images at a median {scale:.0%} of their nominal visual angle. "
            "Size bins use the nominal size, as for models."
        )


def _labelled_run(
    study: Study, marking: Marking, name: str, details: dict[str, object], notes: list[str]
) -> Run | QuestionRun:
    excluded = {
        f"excluded {group}": "; ".join(
            f"{each.rule}: {each.count}" for each in marking.exclusions if each.applies_to == group
        )
        for group in ("participants", "trials")
    }
    if marking.dry_run:
        name = DRY_RUN if name == PEOPLE else f"{name} (dry run)"
        details = details | {"answered by": "previews or scripts"}
    return as_run(study, marking, name, details | excluded, notes)


def _write(study: Study, scores: StudyScores, marking: Marking) -> None:
    exports.write_responses(scores.folder / "responses.csv", study, marking)
    exports.write_exclusions(scores.folder / "exclusions.csv", marking)
    if isinstance(scores.run, QuestionRun):
        write_question_run(scores.folder, scores.run)
        return
    vocabulary.write_words(scores.folder / WORDS_FILE, scores.words)
    exports.write_unrecognised_answers(study.folder / UNRECOGNISED_FILE, marking)
    if scores.run is not None:
        exports.write_wrong_answers(scores.folder / WRONG_ANSWERS_FILE, marking)
        write_run(scores.folder, scores.run)
