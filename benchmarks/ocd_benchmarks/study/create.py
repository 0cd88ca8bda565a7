"""Build a study folder from a dataset."""

import secrets
from collections import Counter
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import cast, get_args

from pydantic import ValidationError

from ocd_benchmarks.questions.trials import check_view, task_targets
from ocd_benchmarks.questions.wordings import read_wordings
from ocd_benchmarks.runs.generated import generated_targets
from ocd_benchmarks.runs.showing import seen_as
from ocd_benchmarks.runs.targets import TargetBox, TargetSet
from ocd_benchmarks.runs.views import Doses, View, views_for
from ocd_benchmarks.study import format as layout
from ocd_benchmarks.study.format import Plan, Study, StudyMode, StudyTask, Timing
from ocd_benchmarks.study.jspsych import PACKAGES, library_files
from ocd_benchmarks.study.lists import Rules, design_lists, rotate_doses
from ocd_benchmarks.study.pictures import SHAPES, practice_trials, stimulus_png
from ocdgen.catalog import catalog
from ocdgen.dataset.format import MANIFEST, ROWS
from ocdgen.dataset.reader import read_manifest
from ocdgen.errors import OcdError, first_problem, pick
from ocdgen.files import claimed, write_atomic
from ocdgen.records import Row
from ocdgen.terminal import progress

NAMING_EXPOSURE_MS = 200
"""The paper's, for a target whose place has been cued."""
SEARCH_EXPOSURE_MS = 2000
"""For a question about the whole picture, which takes several glances."""
HIDDEN_TARGET = b"\nAfter the practice, a grey patch hides the object. **Guess** what is behind it.\n"
ABSENT_TARGET = b"\nAfter the practice, the box is sometimes empty. Then **guess** what object would be there.\n"
UNFINISHED = ".unfinished"
"""Marks a folder whose creation was interrupted, which may be written again."""


def create_study(
    data: str | Path,
    out: str | Path,
    *,
    mode: StudyMode = "recognition",
    task: str = "name",
    questions: str | Path | None = None,
    view: str | None = None,
    margin: Doses = None,
    blur: Doses = None,
    same_target: bool | None = False,
    classes: Sequence[str] = (),
    conditions: Sequence[str] = (),
    sets: int | None = None,
    trials: int | None = None,
    repeat_classes: bool = False,
    repeat_rooms: bool = False,
    practice: int = len(SHAPES),
    fixation_ms: int = 500,
    box_ms: int = 1000,
    exposure_ms: int | None = None,
    viewing_distance_cm: float | None = None,
    completion_code: str | None = None,
    declined_code: str | None = None,
    turned_away_code: str | None = None,
    seed: int = 0,
    show_progress: bool = False,
) -> Study:
    """Write the experiment on the test split of `data` to the new folder `out`.

    The arguments are the options of `benchmarks study create`. `plan.notes` of the result says what limits
    the lists.
    """
    out, task = Path(out), cast(StudyTask, pick("task", task, get_args(StudyTask)))
    code = completion_code or secrets.token_hex(4).upper()
    layout.check_codes(code, declined_code, turned_away_code)
    _refuse_study(out)
    views = _views(task, view, margin, blur, same_target)
    if mode == "naming" and (task != "name" or views != [View("marked")] or set(conditions) - {"normal"}):
        raise OcdError(
            "A naming study shows normal context only, as rendered. Leave out --conditions, --task and views."
        )
    whole = generated_targets(data)
    shown = _select(whole, task, classes, ["normal"] if mode == "naming" else conditions, sets)
    by_view = [seen_as(shown, each) for each in views]
    wordings = _wordings(task, questions)
    rows = [target.row for target in shown.targets if target.row]
    library = library_files()
    design = design_lists(rows, Rules(repeat_classes, repeat_rooms, trials), seed=seed, show_progress=show_progress)
    lists, list_views = rotate_doses(design, rows, len(views))
    shapes = list(practice_trials(practice, rows[0].height / rows[0].width, task))
    if exposure_ms is None:
        exposure_ms = NAMING_EXPOSURE_MS if task == "name" else SEARCH_EXPOSURE_MS
    try:
        plan = Plan(
            id=secrets.token_hex(8),
            mode=mode,
            task=task,
            wordings=wordings,
            views=views,
            seed=seed,
            timing=Timing(fixation_ms=fixation_ms, box_ms=box_ms, exposure_ms=exposure_ms),
            viewing_distance_cm=viewing_distance_cm,
            completion_code=code,
            declined_code=declined_code,
            turned_away_code=turned_away_code,
            packages={package.name: package.version for package in PACKAGES},
            dataset=str(whole.source.resolve()),
            fingerprint=whole.fingerprint(),
            names=_everyday_names(whole),
            conditions=design.conditions,
            notes=[*shown.notes, *design.notes],
            practice=[trial for trial, _ in shapes],
            lists=lists,
            images=[row.id for row in rows],
            list_views=list_views,
            boxes={seen.id: seen.box for seen, row in zip(by_view[0], rows, strict=True) if seen.box != row.bbox},
            matched=[target.id for target in by_view[0] if target.matched],
        )
    except ValidationError as error:
        raise OcdError(f"Cannot create the study: {first_problem(error)}.") from None
    study = Study(out, plan)
    files = {out / layout.LIBRARY / name: content for name, content in library.items()}
    files |= {study.practice_picture(index): picture for index, (_, picture) in enumerate(shapes)}
    files |= _metadata(whole.source, out / layout.METADATA) | _default_texts(study, rows)
    _write(study, by_view, files, show_progress)
    return study


def _refuse_study(out: Path) -> None:
    if (out / layout.PLAN).exists():
        raise OcdError(f"{out} already holds a study, which is never overwritten. Choose another --out.")


def _views(task: StudyTask, kind: str | None, margin: Doses, blur: Doses, same_target: bool | None) -> list[View]:
    """Nobody may see an image twice, so `same_target` is on or off, and never both as for a model."""
    usual = "marked" if task == "name" else "whole"
    views = views_for(kind or (usual if margin is None or margin == () else "crop"), margin, blur, bool(same_target))
    return views if task == "name" else [check_view(task, views)]


def _wordings(task: StudyTask, questions: str | Path | None) -> dict[str, list[str]]:
    if task == "name":
        if questions:
            raise OcdError("--questions words the yes-or-no tasks. Add --task, or leave it out.")
        return {}
    asked = (task, "where") if task == "out-of-place" else (task,)
    return {name: template.wordings for name, template in read_wordings(questions).items() if name in asked}


def _select(
    data: TargetSet, task: StudyTask, classes: Sequence[str], conditions: Sequence[str], sets: int | None
) -> TargetSet:
    if repeated := [name for name, count in Counter(target.id for target in data.targets).items() if count > 1]:
        raise OcdError(f"The id {repeated[0]!r} stands twice in {data.source}. Run 'ocdgen verify' on it.")
    if task != "name":
        data = task_targets(data, task)
    targets, available = list(data.targets), {target.condition for target in data.targets}
    for field, what, names in (("class_name", "class", classes), ("condition", "condition", conditions)):
        if names:
            present = {getattr(target, field) for target in targets}
            wanted = {pick(what, name, present) for name in names}
            targets = [target for target in targets if getattr(target, field) in wanted]
    left = {target.condition for target in targets}
    if task == "presence" and left != available:
        raise OcdError("--task presence needs all four of its conditions. Leave --conditions out.")
    if task == "out-of-place" and not left > {"normal"}:
        raise OcdError("--task out-of-place needs normal and a violation. Give both with --conditions.")
    set_ids: dict[str, dict[str, None]] = {}
    for target in targets:
        set_ids.setdefault(target.class_name, {})[target.set_id] = None
    kept = {set_id for of_class in set_ids.values() for set_id in list(of_class)[:sets]}
    return data.keeping(target for target in targets if target.set_id in kept)


def _everyday_names(data: TargetSet) -> dict[str, list[str]]:
    """Names for every class of the dataset, so that an answer can be read as another class."""
    built_in = {name: entry.names for name, entry in catalog().items()}
    return {name: list(data.synonyms.get(name) or built_in.get(name) or [name]) for name in data.classes}


def _metadata(dataset: Path, folder: Path) -> dict[Path, bytes]:
    manifest = read_manifest(dataset)
    manifest = manifest.model_copy(update={"counts": {"test": manifest.counts["test"]}})
    return {
        folder / MANIFEST: manifest.model_dump_json(indent=1).encode(),
        folder / "test" / ROWS: (dataset / "test" / ROWS).read_bytes(),
    }


def _default_texts(study: Study, rows: Sequence[Row]) -> dict[Path, bytes]:
    templates = resources.files("ocd_benchmarks.study").joinpath("texts")
    kind = study.plan.mode if study.plan.task == "name" else study.plan.task
    sources = {name: name for name in layout.TEXTS} | {"instructions": f"instructions-{kind}"}
    texts = {name: templates.joinpath(f"{source}.md").read_bytes() for name, source in sources.items()}
    if study.plan.views[0].kind == "context":
        texts["instructions"] += HIDDEN_TARGET
    elif study.plan.task == "name" and not all(row.has_target for row in rows):
        texts["instructions"] += ABSENT_TARGET
    return {study.text_path(name): text for name, text in texts.items() if not study.text_path(name).exists()}


def _write(study: Study, by_view: list[list[TargetBox]], files: dict[Path, bytes], show_progress: bool) -> None:
    with claimed(study.folder, record=UNFINISHED):
        _refuse_study(study.folder)
        write_atomic(study.folder / UNFINISHED, "{}")
        with progress("Copying images", sum(map(len, by_view)), show=show_progress) as advance:
            for number, targets in enumerate(by_view):
                for target in targets:
                    write_atomic(study.stimulus(target.id, number), stimulus_png(target))
                    advance(1)
        for path, content in files.items():
            write_atomic(path, content)
        write_atomic(study.folder / layout.PLAN, study.plan.model_dump_json(indent=1))
        (study.folder / UNFINISHED).unlink()
