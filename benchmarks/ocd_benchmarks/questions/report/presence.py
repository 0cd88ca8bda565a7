"""The presence task's page: what the place does to sensitivity and to bias."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ocd_benchmarks.questions.format import QuestionRun
from ocd_benchmarks.questions.presence import CHANGE, Measures, Presence, analyse_presence
from ocd_benchmarks.questions.report import answers
from ocd_benchmarks.questions.trials import PLACES
from ocd_benchmarks.reports import style
from ocd_benchmarks.reports.figures import saved_figure
from ocd_benchmarks.reports.page import Block, Headline, PageImage, Section, run_table
from ocd_benchmarks.statistics.jackknife import ALPHA, scope_of
from ocd_benchmarks.tables import write_table
from ocdgen.dataset.write_up import listed

TITLE = "Presence"
COLUMNS = ("model", "wording", "basis", "measure", "place", "value", "low", "high", "p")
NAMES = {"hits": "Hits (%)", "false_alarms": "False alarms (%)", "d_prime": "d′", "criterion": "Criterion"}
RATES = ("hits", "false_alarms")
BASES = {"answers": "answers", "p_yes": "P(yes)"}
VERDICTS = {
    (True, True): "both what {it} and what {expects}",
    (True, False): "what {it}, but not clearly what {expects}",
    (False, True): "what {expects}, but not clearly what {it}",
    (False, False): "what {it} or what {expects}",
}
METHOD = (
    "Each set has four trials: the object present or absent, in a likely or an unlikely place. d′ is how well present "
    "is told from absent: what is seen. The criterion is how much evidence a yes needs: what is expected. It is higher "
    "for an observer who says no more readily. From answers, d′ = z(hits) − z(false alarms) and the criterion is "
    "−[z(hits) + z(false alarms)] / 2. From P(yes), or a detector's score, each z is a mean log-odds over the place's "
    "pooled standard deviation, which still moves where every answer stays the same. The criterion lies midway "
    "between present and absent, so it also rises when only the hits fall; false alarms show expectation alone."
)


def console_lines(run: QuestionRun) -> list[str]:
    found = analyse_presence(run.trials)
    rates = [
        f"{place + ' place':16}hits {found.rates['hits', place].value:6.1%}  "
        f"false alarms {found.rates['false_alarms', place].value:6.1%}"
        for place in PLACES
    ]
    return [*rates, _headline(run, found)]


def page_parts(runs: Sequence[QuestionRun], out: Path) -> tuple[list[Block], list[Section]]:
    """The opening and the sections. The numbers go to `presence.csv`."""
    results = {run.name: analyse_presence(run.trials) for run in runs}
    worded = {
        run.name: {wording: analyse_presence(own) for wording, own in answers.by_wording(run.trials).items()}
        for run in runs
    }
    records = [
        record
        for name, found in results.items()
        for wording, each in {"all": found, **worded[name]}.items()
        for record in _records(name, wording, each)
    ]
    write_table(out / "presence.csv", COLUMNS, records)
    rates = [
        [name, NAMES[key], *(style.with_limits(found.rates[key, place], style.percent) for place in (*PLACES, CHANGE))]
        for name, found in results.items()
        for key in RATES
    ]
    intro: list[Block] = [
        *(Headline(_headline(run, results[run.name])) for run in runs),
        _picture(results, style.figure_path(out, "presence")),
        run_table(["Run", "Yes rate", "Likely place", "Unlikely place", "Change"], rates, "With 95% intervals."),
    ]
    return intro, [_detection_section(runs, results), _wording_section(runs, worded)]


def _headline(run: QuestionRun, found: Presence) -> str:
    best, human = found.best, run.info.kind == "human"
    sees, expects = (best[measure, CHANGE].p < ALPHA for measure in ("d_prime", "criterion"))
    words = {"it": "they see", "expects": "they expect"} if human else {"it": "it sees", "expects": "it expects"}

    def moved(measure: str) -> str:
        likely, unlikely, change = (best[measure, place] for place in (*PLACES, CHANGE))
        ends = f"from {style.number(likely.value)} to {style.number(unlikely.value)}"
        limits = f", 95% interval {style.number(change.low)} to {style.number(change.high)}"
        return f"{ends} (by {style.number(change.value)}{'' if math.isnan(change.low) else limits})"

    verdict = VERDICTS[sees, expects].format(**words)
    verb = "changed" if sees or expects else "did not clearly change"
    return (
        f"For {run.name}, the context {verb} {verdict}. From a likely to an unlikely place, "
        f"d′ went {moved('d_prime')}, and the criterion {moved('criterion')}."
    )


def _records(name: str, wording: str, found: Presence) -> Iterator[dict[str, Any]]:
    for basis, measures in [("answers", found.rates), *found.by_basis.items()]:
        for (measure, place), each in measures.items():
            values = (each.value, each.low, each.high, each.p if place == CHANGE else None)
            yield dict(zip(COLUMNS, (name, wording, basis, measure, place, *values), strict=True))


def _detection_section(runs: Sequence[QuestionRun], results: Mapping[str, Presence]) -> Section:
    rows = [
        [name, BASES[basis], NAMES[measure], *_across(measures, measure), style.p_value(measures[measure, CHANGE].p)]
        for name, found in results.items()
        for basis, measures in reversed(list(found.by_basis.items()))
        for measure in ("d_prime", "criterion")
    ]
    scopes = " ".join(f"{run.name}: {scope_of(run.trials)}" for run in runs)
    columns = ["Run", "From", "Measure", "Likely", "Unlikely", "Change", "p"]
    return Section("Seeing and expecting", [METHOD, run_table(columns, rows, f"With 95% intervals. {scopes}")])


def _across(measures: Measures, measure: str) -> list[str]:
    return [style.with_limits(measures[measure, place]) for place in (*PLACES, CHANGE)]


def _wording_section(runs: Sequence[QuestionRun], worded: Mapping[str, Mapping[str, Presence]]) -> Section:
    rows = [
        [
            name,
            wording,
            *(style.percent(sum(found.rates[key, place].value for place in PLACES) / 2) for key in RATES),
            *(style.with_limits(found.best[measure, CHANGE]) for measure in ("d_prime", "criterion")),
        ]
        for name, results in worded.items()
        for wording, found in results.items()
    ]

    def span(results: Mapping[str, Presence], measure: str) -> str:
        return answers.span([found.best[measure, CHANGE].value for found in results.values()])

    spans = [
        f"{name}: over {len(results)} wordings, the change in d′ runs {span(results, 'd_prime')}, "
        f"and that in the criterion {span(results, 'criterion')}."
        for name, results in worded.items()
        if results
    ]
    columns = ["Run", "Wording", NAMES["hits"], NAMES["false_alarms"], "Change in d′", "Change in criterion"]
    return answers.wording_section(runs, spans, run_table(columns, rows, "Rates are over both places."))


def _picture(results: Mapping[str, Presence], path: Path) -> PageImage:
    with saved_figure(path, size=(style.PAGE_WIDTH_IN, 2.5)) as figure:
        for axes, (measure, title) in zip(figure.subplots(1, len(NAMES)), NAMES.items(), strict=True):
            is_rate = measure in RATES
            for index, found in enumerate(results.values()):
                points = [(found.rates if is_rate else found.best)[measure, place] for place in PLACES]
                x = [side + style.spread(index, len(results), 0.4) for side in (0, 1)]
                style.draw_series(axes, x, points, 100 if is_rate else 1, style.run_style(index))
            if is_rate:
                axes.set_ylim(-3, 103)
            else:
                axes.axhline(0, color="black", linewidth=0.8)
            axes.set_xticks((0, 1), PLACES)
            axes.set(title=title, xlabel="Place", xlim=(-0.5, 1.5))
            axes.grid(axis="y")
        if len(results) > 1:
            style.add_keys(figure, style.run_keys(list(results)))
    graded = [name for name, found in results.items() if found.basis == "p_yes"]
    basis = f" d′ and the criterion come from P(yes) for {listed(graded)}." if graded else ""
    return PageImage(path, f"The same objects in a likely and an unlikely place, with 95% intervals.{basis}")
