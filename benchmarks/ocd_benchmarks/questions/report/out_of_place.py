"""The out-of-place task's page: which violations are noticed, and whether the right object is found."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ocd_benchmarks.questions import out_of_place as analysis
from ocd_benchmarks.questions.format import BASELINE_COLUMNS, QuestionRun
from ocd_benchmarks.questions.out_of_place import Finding, LiftCurve, Violation
from ocd_benchmarks.questions.report import answers
from ocd_benchmarks.reports import style
from ocd_benchmarks.reports.conditions import in_order
from ocd_benchmarks.reports.figures import saved_figure
from ocd_benchmarks.reports.page import Block, Headline, Note, PageImage, Section, run_table
from ocd_benchmarks.statistics.jackknife import ALPHA, Estimate, scope_of
from ocd_benchmarks.statistics.paired import holm
from ocd_benchmarks.tables import write_table
from ocdgen.dataset.write_up import listed

TITLE = "Out of place"
COLUMNS = ("model", "wording", "condition", "measure", "value", "low", "high", "p_holm")
NOTABLE_SHORTCUT = 0.1
"""By how much the centre or the largest object may beat a random object before the page says so."""
WELL_SAMPLED = 0.75
"""The share of the sets that a violation needs, so that luck with a few does not put it in the headline."""
METHOD = (
    "normal is the false-alarm trial, and each violation is compared with it in the same sets. The AUC is the chance "
    "that a violation's image is judged odder than a normal one, by P(yes) or else by one observer's yeses. "
    "Chance is ½. A single yes or no gives a lower AUC than a graded answer of the same sensitivity."
)
FINDING_METHOD = (
    "An answer is right if it names the target, or points inside its box. Models are asked whatever their yes or no "
    "was, and people only after a yes. Nothing is out of place in normal, so its row shows how often the target is "
    "chosen anyway. The last three columns show how often pointing with no understanding would be right."
)


def console_lines(run: QuestionRun) -> list[str]:
    found = analysis.violations(run.trials)
    lines = [
        f"{each.variant:24}yes {each.yes.value:6.1%}  normal {each.normal:6.1%}  AUC {each.auc.value:.2f}"
        for each in found
    ]
    return [*lines, _headline(run, found, analysis.lift_curve(run.trials))]


def page_parts(runs: Sequence[QuestionRun], out: Path) -> tuple[list[Block], list[Section]]:
    """The opening and the sections. The numbers go to `out-of-place.csv`."""
    violations = {run.name: analysis.violations(run.trials) for run in runs}
    findings = {run.name: analysis.findings(run.trials) for run in runs}
    curves = {run.name: curve for run in runs if (curve := analysis.lift_curve(run.trials))}
    worded = {
        run.name: {wording: analysis.violations(own) for wording, own in answers.by_wording(run.trials).items()}
        for run in runs
    }
    records = []
    for name, found in violations.items():
        for wording, each in {"all": found, **worded[name]}.items():
            records += _violation_records(name, wording, each)
        records += _other_records(name, findings[name], curves.get(name))
    write_table(out / "out-of-place.csv", COLUMNS, records)

    intro: list[Block] = [Headline(_headline(run, violations[run.name], curves.get(run.name))) for run in runs]
    trials = pd.concat(run.trials for run in runs)
    if variants := [name for name in in_order(trials, "variant") if name != "normal"]:
        intro.append(_picture(violations, variants, style.figure_path(out, "out-of-place")))
    return [*intro, _violation_table(runs, violations)], [
        Section("Which object", [FINDING_METHOD, *_finding_blocks(findings)]),
        Section("The height of floating", [_curve_picture(curves, style.figure_path(out, "lifts"))] if curves else []),
        _wording_section(runs, worded),
    ]


def _adjusted(found: Sequence[Violation]) -> list[float]:
    return holm([each.change.p for each in found]).tolist()


def _headline(run: QuestionRun, found: Sequence[Violation], curve: LiftCurve | None) -> str:
    if not found:
        return f"{run.name}: no set has answers both in normal and in a violation yet."
    says = "say" if run.info.kind == "human" else "says"
    asked = analysis.verdicts(run.trials)
    normal, others = (
        style.percent(asked[(asked.condition == "normal") == side].groupby("set_id").yes.mean().mean())
        for side in (True, False)
    )
    sentence = (
        f"{run.name} {says} that something is out of place in {others}% of violations and {normal}% of normal images."
    )
    by_rate = [each.change.value > 0 and p < ALPHA for each, p in zip(found, _adjusted(found), strict=True)]
    if noticed := [each.variant for each, clear in zip(found, by_rate, strict=True) if clear]:
        sentence += f" The yes rate is clearly higher for {listed(noticed)}."
    else:
        sentence += " No violation clearly raises the yes rate."
    enough = WELL_SAMPLED * max(each.sets for each in found)
    best = max((each for each in found if each.sets >= enough), key=lambda each: each.auc.value)
    among = "" if best.auc.value == max(each.auc.value for each in found) else " among violations that most sets have"
    sentence += f" The best AUC{among} is {style.with_limits(best.auc)}, for {best.variant}."
    return f"{sentence} {_noticing(curve)}" if curve else sentence


def _noticing(curve: LiftCurve) -> str:
    found, highest = curve.noticed_m, curve.lifts_m[-1]
    if math.isnan(found.estimate):
        return "Floating has no threshold, as normal always gets a yes."
    if math.isinf(found.estimate):
        return f"Floating is not noticed half the time at any lift up to {highest:g} m."
    high = f"over {highest:g}" if math.isinf(found.high) else f"{found.high:.2f}"
    limits = "" if math.isnan(found.low) else f" (95% interval {found.low:.2f} to {high})"
    return f"Floating is noticed half the time at {found.estimate:.2f} m{limits}."


def _record(*cells: object) -> dict[str, Any]:
    return dict.fromkeys(COLUMNS) | dict(zip(COLUMNS, cells, strict=False))


def _limits(found: Estimate) -> tuple[float, float, float]:
    return found.value, found.low, found.high


def _violation_records(name: str, wording: str, found: Sequence[Violation]) -> list[dict[str, Any]]:
    return [
        _record(name, wording, each.variant, *cells)
        for each, p in zip(found, _adjusted(found), strict=True)
        for cells in (
            ("yes", *_limits(each.yes)),
            ("yes_in_normal", each.normal),
            ("change", *_limits(each.change), p),
            ("auc", *_limits(each.auc)),
        )
    ]


def _other_records(name: str, findings: Sequence[Finding], curve: LiftCurve | None) -> list[dict[str, Any]]:
    records = [
        _record(name, "all", each.variant, *cells)
        for each in findings
        for cells in (
            ("right_after_yes", *_limits(each.after_yes)),
            ("right", *_limits(each.always)),
            *each.baselines.items(),
        )
    ]
    if curve:
        height = curve.noticed_m
        records.append(_record(name, "all", "gravity", "noticed_m", height.estimate, height.low, height.high))
    return records


def _violation_table(runs: Sequence[QuestionRun], violations: Mapping[str, Sequence[Violation]]) -> Block:
    rows = [
        [
            *(name, each.variant, each.sets, style.percent(each.yes.value), style.percent(each.normal)),
            *(style.with_limits(each.change, style.percent), style.p_value(p), style.with_limits(each.auc)),
        ]
        for name, found in violations.items()
        for each, p in zip(found, _adjusted(found), strict=True)
    ]
    scopes = " ".join(f"{run.name}: {scope_of(run.trials)}" for run in runs)
    columns = ["Run", "Violation", "Sets", "Yes (%)", "In normal", "Difference", "p (Holm)", "AUC"]
    return run_table(columns, rows, f"With 95% intervals. {METHOD} {scopes}")


def _finding_blocks(findings: Mapping[str, Sequence[Finding]]) -> list[Block]:
    rows = [
        [
            name,
            each.variant,
            *(style.with_limits(share, style.percent) for share in (each.after_yes, each.always)),
            *(style.percent(each.baselines[column]) for column in BASELINE_COLUMNS),
        ]
        for name, found in findings.items()
        for each in found
    ]
    columns = [
        "Run",
        "Condition",
        "Right after a yes",
        "Right, yes or not",
        "Centre",
        "Largest object",
        "Random object",
    ]
    blocks: list[Block] = [run_table(columns, rows, "In percent, with 95% intervals.")]
    shortcuts = dict.fromkeys(
        each.variant
        for found in findings.values()
        for each in found
        if max(each.baselines.values()) > each.baselines["by_random"] + NOTABLE_SHORTCUT
    )
    if shortcuts:
        where = listed(list(shortcuts))
        blocks.append(Note(f"In {where}, the centre or the largest object beats a random one. Compare with that."))
    return blocks


def _wording_section(runs: Sequence[QuestionRun], worded: Mapping[str, Mapping[str, Sequence[Violation]]]) -> Section:
    rows, spans = [], []
    for name, results in worded.items():
        means = {
            wording: pd.DataFrame([(each.yes.value, each.normal, each.auc.value) for each in found]).mean().tolist()
            for wording, found in results.items()
            if found
        }
        for wording, (yes, normal, area) in means.items():
            rows.append([name, wording, style.percent(yes), style.percent(normal), style.number(area)])
        if means:
            areas = answers.span([area for *_, area in means.values()])
            spans.append(f"{name}: over {len(means)} wordings, the mean AUC runs {areas}.")
    table = run_table(["Run", "Wording", "Yes (%)", "In normal", "AUC"], rows, "Means over the violations.")
    return answers.wording_section(runs, spans, table)


def _picture(violations: Mapping[str, Sequence[Violation]], variants: Sequence[str], path: Path) -> PageImage:
    height = 0.7 + len(variants) * (0.16 + 0.09 * len(violations))
    with saved_figure(path, size=(style.PAGE_WIDTH_IN, height)) as figure:
        left, right = style.panels(figure, 2, 2)
        for index, found in enumerate(violations.values()):
            for each in found:
                y = variants.index(each.variant) + style.spread(index, len(violations), 0.7)
                style.draw_interval(left, [100 * value for value in _limits(each.change)], y, style.run_style(index))
                style.draw_interval(right, _limits(each.auc), y, style.run_style(index))
        for axes, chance, label in ((left, 0.0, "Yes rate above normal's (points)"), (right, 0.5, "AUC")):
            axes.axvline(chance, color="black", linewidth=0.8, zorder=1)
            axes.set_xlabel(label)
            style.label_rows(axes, variants)
        if len(violations) > 1:
            style.add_keys(figure, style.run_keys(list(violations)))
    return PageImage(path, "Each violation against normal, with 95% intervals. The line is chance.")


def _curve_picture(curves: Mapping[str, LiftCurve], path: Path) -> PageImage:
    with saved_figure(path, size=(style.PAGE_WIDTH_IN, 2.8)) as figure:
        axes = figure.subplots()
        for index, curve in enumerate(curves.values()):
            look, nudge = style.run_style(index), style.spread(index, len(curves), 0.02 * curve.lifts_m[-1])
            style.draw_series(axes, [lift + nudge for lift in curve.lifts_m], curve.yes, 100, look)
            if math.isfinite(curve.noticed_m.estimate):
                axes.axvline(curve.noticed_m.estimate, color=look["color"], linestyle="--", linewidth=1)
        axes.set(xlabel="Lift (m); 0 is normal", ylabel="Yes (%)", ylim=(-3, 103))
        axes.grid(axis="y")
        if len(curves) > 1:
            style.add_keys(figure, style.run_keys(list(curves)))
    caption = (
        "The yes rate at each lift, with 95% intervals. A dashed line is the height at which floating is noticed: "
        "where the rate is halfway from normal's to 100%."
    )
    return PageImage(path, caption)
