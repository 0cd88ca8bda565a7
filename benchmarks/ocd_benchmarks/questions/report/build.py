"""Put the report of a question task together from runs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ocd_benchmarks.questions.format import QuestionRun
from ocd_benchmarks.questions.report import answers, out_of_place, presence
from ocd_benchmarks.reports import confounds, folder
from ocd_benchmarks.reports.conditions import with_cells
from ocd_benchmarks.reports.page import Note, write_report
from ocd_benchmarks.reports.write_up import methods_section

PAGES = {"presence": presence, "out-of-place": out_of_place}


def write_question_report(runs: Sequence[QuestionRun], out: Path) -> Path:
    """Write the report of `runs`, which are of one task, into `out`, which the caller has locked."""
    runs = [replace(run, trials=with_cells(run.trials)) for run in folder.named_apart(runs)]
    page = PAGES[runs[0].info.task]
    with folder.replacing_report(out):
        intro, sections = page.page_parts(runs, out)
        intro += [Note(f"{run.name}: {note}") for run in runs for note in answers.answer_notes(run)]
        imbalance = confounds.imbalance(runs)
        intro += [*folder.run_notes(runs), *confounds.confound_notes(imbalance), *folder.comparison_notes(runs)]
        sections += [
            answers.answer_section(runs),
            confounds.confound_section(runs, imbalance),
            folder.runs_section(runs),
            methods_section(runs),
        ]
        title = folder.page_title(page.TITLE, runs)
        write_report(out / folder.PAGE, title, [section for section in sections if section.blocks], intro=intro)
    return out / folder.PAGE


def question_lines(run: QuestionRun) -> list[str]:
    """What a command prints of a finished run."""
    run = replace(run, trials=with_cells(run.trials))
    notes = [f"Note: {note}" for note in [*answers.answer_notes(run), *folder.caveats(run.info)]]
    return [run.name, *(f"  {line}" for line in [*PAGES[run.info.task].console_lines(run), *notes])]
