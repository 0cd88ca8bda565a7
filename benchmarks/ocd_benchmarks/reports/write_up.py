"""A methods paragraph for a run, from its own settings and trials, with the references to cite."""

import math
from collections.abc import Iterator, Sequence

import pandas as pd

from ocd_benchmarks.reports.conditions import baseline_of, in_order, with_cells
from ocd_benchmarks.reports.folder import Answered
from ocd_benchmarks.reports.page import Section
from ocd_benchmarks.runs.format import Run, RunInfo
from ocd_benchmarks.statistics.jackknife import scope_of
from ocdgen import __version__
from ocdgen.dataset.write_up import WHEN_PIGS_FLY, WriteUp, counted, listed

IN_CONTEXT = "Zhang, M., Tseng, C., & Kreiman, G. (2020). Putting visual object recognition in context. CVPR."
UNREL = "Peyre, J., Laptev, I., Schmid, C., & Sivic, J. (2017). Weakly-supervised learning of visual relations. ICCV."
FASTER_RCNN = (
    "Ren, S., He, K., Girshick, R., & Sun, J. (2015). Faster R-CNN: Towards real-time object detection with region "
    "proposal networks. arXiv:1506.01497."
)
_MODELS = {
    "crtnet": "a CRTNet (Bomatter et al., 2021)",
    "catnet": "a CATNet (Zhang et al., 2020)",
    "faster-rcnn": "a Faster R-CNN (Ren et al., 2015)",
    "crop-only": "a classifier of the object's crop",
    "classifier": "an image classifier",
    "zero-shot": "a zero-shot model",
    "detector": "an object detector",
    "vision-language": "a vision-language model",
}
_DATA = {
    "ocdgen": "made with ocdgen, after Bomatter et al. (2021)",
    "original-ocd": "of the Out-of-Context Dataset (Bomatter et al., 2021)",
    "cut-and-paste": "of the Cut-and-paste dataset (Zhang et al., 2020)",
    "unrel": "of UnRel (Peyre et al., 2017)",
    "coco": "annotated in COCO's format",
}
_SHOWN = {
    "crop": "the object's box",
    "masked": "the object's box, grey outside its outline",
    "marked": "the whole image, with a red frame round the object",
    "context": "the whole image, with the object hidden by a grey patch",
    "whole": "the whole image",
}
_QUESTION_MEASURES = {
    "presence": (
        "We compared d′ and the criterion between likely and unlikely places within sets. They came from the log-odds "
        "of yes where every answer had them, and otherwise from yes rates with the log-linear correction."
    ),
    "out-of-place": "We compared each violation with normal in the same sets, by its yes rate and the AUC.",
}
_READS_THE_SCENE = ("crtnet", "catnet")
_SETTINGS = ("processor's ", "uncertainty threshold", "timing", "exposure", "screen", "image size")
"""The beginnings of the details that a reader needs, and that no sentence of their own gives."""


def write_up(run: Answered) -> WriteUp:
    """How a run of any task was made and analysed, in words for a paper. Every figure is counted from the run."""
    info, trials = run.info, with_cells(run.trials)
    answering = _marking(info, trials) if info.task == "name" else _questions(info, trials)
    sentences = [*_subject(info, trials), *_data(info, trials), *_views(run), *answering, *_analysis(info, trials)]
    paragraph = " ".join(sentences)
    cited = {"Zhang et al.": IN_CONTEXT, "Peyre et al.": UNREL, "Ren et al.": FASTER_RCNN}
    return WriteUp(paragraph, (WHEN_PIGS_FLY, *(work for authors, work in cited.items() if authors in paragraph)))


def methods_section(runs: Sequence[Answered]) -> Section:
    write_ups = [write_up(run) for run in runs]
    references = sorted({reference for each in write_ups for reference in each.references})
    return Section("Methods", [*(each.paragraph for each in write_ups), *references])


def _subject(info: RunInfo, trials: pd.DataFrame) -> Iterator[str]:
    details, release = info.details, f"ocdgen {info.ocdgen_version}".strip()
    if info.kind == "human":
        count = trials.subject.nunique()
        people = details.get("answered by", f"{count:,} people" if count > 1 else "people")
        yield f"We scored the answers of {people} with {release}."
    elif "architecture" in details:
        kind = _MODELS.get(details["architecture"], details["architecture"])
        facts = f"backbone {details['backbone']}, {details['parameters']} parameters, weights {details['weights']}"
        yield f"With {release}, we tested {info.name}, {kind}: {facts}."
    else:
        yield f"We scored the answers of {info.name} with {release}."
    if {"trained on", "schedule"} <= set(details):
        data = details["trained on"].replace(" classes, ", " classes, from ", 1)
        yield f"It was trained on {data} ({details['schedule']}; seed {details.get('seed')})."
    if details.get("ablation", "none") != "none":
        yield f"It is the ablation {details['ablation']}."
    if settings := [f"{key}: {value}" for key, value in details.items() if key.startswith(_SETTINGS)]:
        yield f"Further settings were {'; '.join(settings)}."


def _data(info: RunInfo, trials: pd.DataFrame) -> Iterator[str]:
    generated, sets = info.dataset.format == "ocdgen", _distinct(trials.set_id)
    size = counted(trials.id.nunique(), "image" if generated else "object")
    parts = [
        sets and counted(sets, "matched set"),
        counted(trials.class_name.nunique(), "class"),
        _distinct(trials.apartment) and counted(_distinct(trials.apartment), "apartment"),
    ]
    yield (
        f"The test had {size}{'' if generated else ' in images'} {_DATA[info.dataset.format]}, from "
        f"{listed([part for part in parts if part])} (fingerprint {info.dataset.fingerprint})."
    )
    if len(conditions := in_order(trials, "variant")) > 1:
        yield f"The conditions were {listed(conditions)}."
    if unnamed := info.unnamed_classes:
        yield f"We left out {counted(len(unnamed), 'class')} for which the model has no label."


def _views(run: Answered) -> Iterator[str]:
    if (view := run.info.view) is None:
        return
    margins, blurs, same_target = [view.margin], [view.blur or math.nan], [view.same_target]
    if isinstance(run, Run):
        margins, blurs, same_target = (list(run.all_trials[key].unique()) for key in ("margin", "blur", "same_target"))
    shown = _SHOWN[view.kind]
    if margins != [1]:
        shown += f", widened {listed([f'{margin:g}' for margin in sorted(margins)])} times"
    architecture = run.info.details.get("architecture")
    if architecture in _READS_THE_SCENE and view.kind == "crop":
        shown += ", and the whole image"
    elif architecture == "faster-rcnn" and view.kind == "crop":
        shown = "the whole image, with the object's box as the only proposal"
    yield f"Each trial showed {shown}."
    if samples := sorted(blur for blur in blurs if not math.isnan(blur)):
        also = "shown sharp, and also " if len(samples) < len(blurs) else ""
        yield f"The box was {also}reduced to {listed([f'{n:g}' for n in samples])} samples along its longer side."
    if any(same_target):
        given = "Images were shown as rendered, and again with" if len(same_target) > 1 else "Images were shown with"
        yield f"{given} the object's pixels taken from the normal image, wherever it had the same outline."


def _marking(info: RunInfo, trials: pd.DataFrame) -> Iterator[str]:
    details = info.details
    if "question" in details:
        yield f"The question was “{details['question']}”"
    if "prompt" in details:
        yield f"Each class had the prompt “{details['prompt']}”"
    if "a detection counts" in details:
        yield f"The strongest detection at the object's box was the answer, {details['a detection counts']}."
    elif choices := info.choices or details.get("classes to choose from"):
        yield f"The answer was the likeliest of {counted(choices, 'class')}."
    elif "accepted words" in details or trials.text.ne("").any():
        yield "Answers were matched to each class's names, allowing for plurals and one slip of spelling."
    if unanswered := int(trials.outcome.isin(("unmatched", "no-answer")).sum()):
        yield f"In {counted(unanswered, 'trial')} no class was named, which counted as wrong."


def _questions(info: RunInfo, trials: pd.DataFrame) -> Iterator[str]:
    if "says yes" in info.details:
        yield f"The detector was taken to say yes {info.details['says yes']}."
    else:
        yield f"We asked {listed([f'“{wording}”' for wording in trials.wording.unique()])}"


def _analysis(info: RunInfo, trials: pd.DataFrame) -> Iterator[str]:
    matched, baseline = trials[trials.set_id != ""], baseline_of(trials)
    if matched.empty or baseline is None or matched.condition.nunique() < 2:
        return
    if info.task == "name":
        yield (
            f"An effect is the accuracy in {baseline} minus that of the same objects in another condition, with each "
            "set counted once. Tests are two-sided, with Holm's correction over conditions."
        )
    else:
        yield f"{_QUESTION_MEASURES[info.task]} Refusals and unclear answers counted as not yes."
    later = "" if info.ocdgen_version == __version__ else f", computed with ocdgen {__version__}"
    yield f"We give 95% jackknife intervals{later}. {scope_of(matched)}"


def _distinct(column: pd.Series) -> int:
    return column[column != ""].nunique()
