"""From scripted answers to the report that sets a study beside models."""

from dataclasses import replace

import pytest
from click.testing import CliRunner

from ocd_benchmarks.cli import main
from ocd_benchmarks.recognition.report.consistency import consistency_section
from ocd_benchmarks.reports.page import Note
from ocd_benchmarks.runs.format import Answer, make_run, write_run
from ocd_benchmarks.runs.generated import generated_targets
from ocd_benchmarks.study.score import score_study
from ocd_benchmarks.study.words import Word, write_words
from ocd_benchmarks.tables import read_table
from tests.study.participants import take_part
from tests.study.synthetic import make_rows, write_dataset

AWKWARD = {"apple": "<script>alert(1)", "book": "=1+1", "mug": "杯子", "pie": "чашка"}


def is_hard(image):
    return image.class_name in AWKWARD and image.condition in ("no-context", "gravity")


def model_run(data):
    targets = generated_targets(data)
    answers = [Answer("twin", t.id, "plate" if is_hard(t) else t.class_name, not is_hard(t)) for t in targets.targets]
    return make_run("Twin", "model", targets, answers)


def test_the_report_sets_the_study_beside_a_model_and_keeps_answers_as_text(new_study, tmp_path, browser):
    data = write_dataset(tmp_path / "data", make_rows(sets=2))
    study = new_study(data=data)
    for number in range(24):
        take_part(study, f"s{number}", lambda _, row: is_hard(row) and AWKWARD[row.class_name], scripted=True)
    write_run(tmp_path / "model", model_run(data))
    write_words(tmp_path / "words.csv", [Word("plate", word, "") for word in AWKWARD.values()])
    runs = [score_study(study.folder, words=tmp_path / "words.csv").folder, tmp_path / "model"]
    result = CliRunner().invoke(main, ["report", *map(str, runs), "--out", str(tmp_path / "report")])
    assert result.exit_code == 0, result.output

    [correlation] = read_table(tmp_path / "report/correlation.csv", ["cells", "r"])
    assert (correlation.integer("cells"), correlation.number("r")) == (12, pytest.approx(1))
    consistency = read_table(tmp_path / "report/consistency.csv", ["compared_with", "kappa"])
    assert {row["compared_with"]: row.number("kappa") for row in consistency} == pytest.approx(
        {"Each other (ceiling)": 1, "Twin": 1}
    )
    with browser.new_context() as context:
        page = context.new_page()
        page.goto((tmp_path / "report/report.html").as_uri(), timeout=120_000)
        assert set(AWKWARD.values()) <= set(page.locator("td").all_inner_texts())
        assert page.locator("script").count() == 0
        assert "They are not human data." in page.inner_text("body")
        assert "a cross for 500 ms, the box for 1,000 ms, then the image for 200 ms" in page.inner_text("body")
        assert "24 people" not in page.inner_text("body")


def test_a_model_tested_on_other_images_of_the_same_ids_is_left_out(new_study, six_sets, tmp_path):
    study = new_study()
    take_part(study, "ann")
    model = model_run(six_sets)
    dataset = model.info.dataset.model_copy(update={"fingerprint": "another", "annotations": "others"})
    other = replace(model, info=model.info.model_copy(update={"dataset": dataset}))
    section = consistency_section([score_study(study.folder).run, other], tmp_path)
    notes = " ".join(block.text for block in section.blocks if isinstance(block, Note))
    assert "another dataset" in notes
    assert "no ceiling" in notes
    assert len(read_table(tmp_path / "consistency.csv", ["kappa"])) == 1
