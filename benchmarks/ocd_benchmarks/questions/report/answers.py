"""How the answers were read, and how much they depend on the wording."""

from collections.abc import Sequence

import pandas as pd

from ocd_benchmarks.questions.format import QuestionRun
from ocd_benchmarks.questions.out_of_place import verdicts
from ocd_benchmarks.reports import style
from ocd_benchmarks.reports.conditions import in_order
from ocd_benchmarks.reports.page import Block, Note, Section, Table, run_table
from ocdgen.dataset.write_up import listed

READINGS = {"yes": "Yes", "no": "No", "refusal": "Refusal", "unclear": "Unclear", "missing": "Missing"}
UNREAD = ("refusal", "unclear", "missing")
MOST_EXAMPLES = 10
ONE_SIDED = 0.95
"""A run that gives one answer this often is told so."""


def answer_notes(run: QuestionRun) -> list[str]:
    """What the reader must know of the answers before trusting the rates."""
    asked, notes = verdicts(run.trials), []
    if unread := [f"{count:,} {kind}" for kind in UNREAD if (count := (asked.verdict == kind).sum())]:
        notes.append(
            f"Of {len(asked):,} answers, some are neither yes nor no ({listed(unread)}). They count as not yes."
        )
    if 0 < (lacking := asked.p_yes.isna().sum()) < len(asked):
        notes.append(f"{lacking:,} answers have no P(yes), so only the answers' words are used.")
    for kind in ("yes", "no"):
        if (share := (asked.verdict == kind).mean()) >= ONE_SIDED:
            notes.append(
                f"{style.percent(share)}% of the answers are “{kind}”, which leaves the rates little room to differ. "
                "Go by P(yes) where there is one, or try other wordings with --questions."
            )
    return notes


def answer_section(runs: Sequence[QuestionRun]) -> Section:
    rows, examples = [], list[Block]()
    for run in runs:
        asked = verdicts(run.trials)
        for variant in in_order(asked, "variant"):
            own = asked.verdict[asked.variant == variant]
            rows.append([run.name, variant, *(int((own == kind).sum()) for kind in READINGS)])
        unread = run.trials[run.trials.verdict.isin(("refusal", "unclear"))]
        if len(unread):
            commonest = unread.value_counts(["answer", "verdict"]).head(MOST_EXAMPLES).reset_index()
            caption = f"{run.name}: the commonest refusals and unclear answers."
            examples.append(Table(["Answer", "Read as", "Times"], commonest.to_numpy().tolist(), caption))
    caption = "Every answer to the yes-or-no question. A run's trials.csv has each one, with how it was read."
    return Section("Answers", [run_table(["Run", "Condition", *READINGS.values()], rows, caption), *examples])


def by_wording(trials: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The yes-or-no trials of each wording that was used in every condition. Empty if there was only one."""
    asked = verdicts(trials)
    groups = {str(wording): own for wording, own in asked.groupby("wording", sort=False)}
    whole = {wording: own for wording, own in groups.items() if set(own.condition) == set(asked.condition)}
    return whole if len(groups) > 1 else {}


def wording_section(runs: Sequence[QuestionRun], spans: Sequence[str], table: Table) -> Section:
    """`spans` says for each run how far its result moves, and `table` gives it for each wording."""
    if not table.rows:
        return Section("Wordings", [Note("Each run had one wording, so its result may depend on that wording.")])
    blocks: list[Block] = list(spans)
    for run in runs:
        images = verdicts(run.trials).groupby(["subject", "id"]).yes.agg(["size", "nunique"])
        if len(asked_again := images[images["size"] > 1]):
            share = style.percent((asked_again["nunique"] > 1).mean())
            blocks.append(f"{run.name} says yes to one wording and not to another for {share}% of the images.")
    return Section("Wordings", [*blocks, table])


def span(values: Sequence[float]) -> str:
    return f"from {style.number(min(values))} to {style.number(max(values))}"
