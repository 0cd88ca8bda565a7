"""Write the pictures and questions for a model that runs elsewhere. `scoring` reads its answers back."""

import json
import re
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from ocd_benchmarks.adapters.names import naming_question
from ocd_benchmarks.recognition.recipes import Testing
from ocd_benchmarks.recognition.splits import checked, load_test
from ocd_benchmarks.runs.exporting import PICTURES, write_pictures
from ocd_benchmarks.runs.showing import seen_as, shown_box
from ocd_benchmarks.runs.targets import TargetBox, TargetSet, as_paths
from ocd_benchmarks.runs.views import View, default_kind, views_for
from ocdgen.errors import OcdError
from ocdgen.files import claimed, write_atomic

QUESTIONS_FILE = "questions.jsonl"
VIEWS_FILE = "views.json"
VIEWS_VERSION = 1
DEFAULT_VIEW = "marked"
VIEW_MARK = "@"
DATA_OPTIONS = ("dataset", "images", "condition", "sets", "skip_invalid", "keep_crowds", "box_format")


def write_views(
    out: str | Path, testing: Testing | None = None, *, question: str | None = None, overwrite: bool = False
) -> Path:
    """Write each test target's picture in each view, and return the path of `questions.jsonl`.

    Its lines have `id`, `image`, `question`, and the target's `box` in that picture. They are in the order of
    the pictures' names, which say nothing of the class. `question` may hold `{classes}` and `{box}`.
    """
    testing, out = testing or Testing(), Path(out)
    test, views = checked(load_test(testing), testing), views_elsewhere(testing)
    trials = trials_by_id(test, views)
    record = {"version": VIEWS_VERSION, "dataset": test.fingerprint(), "views": [view.label for view in views]}
    record |= {"trials": len(trials), "question": question}
    record["conditions"] = sorted({target.condition for target in test.targets})

    def differs(stored: object) -> str | None:
        return None if stored == record else "other pictures or questions"

    if out.is_dir() and not (out / VIEWS_FILE).exists() and (out / PICTURES).exists():
        raise OcdError(f"{out / PICTURES} is in the way, and was not written by this command. Choose another --out.")
    with claimed(out, (QUESTIONS_FILE, PICTURES), record=VIEWS_FILE, differs=differs, overwrite=overwrite) as same:
        if not same:
            (out / QUESTIONS_FILE).unlink(missing_ok=True)
            shutil.rmtree(out / PICTURES, ignore_errors=True)
            write_atomic(out / VIEWS_FILE, json.dumps(record, indent=2) + "\n")
        images = write_pictures(list(trials.values()), out, show_progress=testing.show_progress)
        lines = [
            {"id": key, "image": image, "question": naming_question(target, test, question), "box": shown_box(target)}
            for image, (key, target) in sorted(zip(images, trials.items(), strict=True), key=lambda pair: pair[0])
        ]
        write_atomic(out / QUESTIONS_FILE, "".join(json.dumps(line) + "\n" for line in lines))
    return out / QUESTIONS_FILE


def scoring_command(testing: Testing, answers: str) -> str:
    """The command that scores the answers to what `write_views` wrote, and records how they were shown."""
    views, conditions = views_elsewhere(testing), testing.conditions or ""
    margins, blurs = dict.fromkeys(view.margin for view in views), dict.fromkeys(view.blur or 0 for view in views)
    options = {
        **{name: getattr(testing, name) for name in DATA_OPTIONS},
        "conditions": conditions if isinstance(conditions, str) else ",".join(conditions),
        "view": views[0].kind,
        "margin": any(margin != 1 for margin in margins) and ",".join(f"{margin:g}" for margin in margins),
        "blur": any(blurs) and ",".join(map(str, blurs)),
        "same_target": views[0].same_target,
    }
    words = [word for path in as_paths(testing.data) for word in ("--data", str(path))]
    for name, value in options.items():
        if value:
            words += [f"--{name.replace('_', '-')}", *([] if value is True else [str(value)])]
    return shlex.join(["benchmarks", "score", "--free-text", "--predictions", answers, *words])


def views_elsewhere(testing: Testing) -> list[View]:
    """As `Testing.views`, but with the same target only when that is asked for."""
    kind = testing.view or default_kind(DEFAULT_VIEW, testing.margin)
    return views_for(kind, testing.margin, testing.blur, bool(testing.same_target))


def trials_by_id(data: TargetSet, views: Sequence[View]) -> dict[str, TargetBox]:
    """Every target in every view. In the first its id is its own, and in others such as `ID@marked-blur-5`."""
    suffixes = ["", *(VIEW_MARK + re.sub(",? ", "-", view.label) for view in views[1:])]
    return {
        target.id + suffix: target
        for view, suffix in zip(views, suffixes, strict=True)
        for target in seen_as(data, view)
    }
