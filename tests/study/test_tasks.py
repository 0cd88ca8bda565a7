"""The yes-or-no tasks, from what the server sends to the run."""

from contextlib import closing

import pytest
from click.testing import CliRunner
from starlette.testclient import TestClient

from ocd_benchmarks.cli import main
from ocd_benchmarks.questions.format import read_question_run
from ocd_benchmarks.study.marking import stored_sessions
from ocd_benchmarks.study.serve import open_site
from ocdgen.errors import OcdError
from tests.study.participants import answer_body, as_participant, take_part


def test_presence_asks_about_each_class_and_points_at_nothing(new_study, question_sets, tmp_path):
    (tmp_path / "mine.toml").write_text('presence = ["Any {object}?", "Seen {an_object}?"]')
    study = new_study(data=question_sets, task="presence", questions=tmp_path / "mine.toml", practice=2)
    site = open_site(study)
    with closing(site.store):
        client = TestClient(site.app(), headers=as_participant("ann"))
        state = client.post("/api/session", json={"participant": "ann"}).json()
        practice = client.get("/api/study").json()["practice"]
        bodies = [answer_body(0, "maybe"), answer_body(0, "yes", point=[0.5, 0.5]), answer_body(0, "yes")]
        assert [client.post("/api/answers", json=body).status_code for body in bodies] == [400, 400, 200]
    rows = [study.rows[image] for image in stored_sessions(study)[0][0].image_ids]
    assert state["questions"] == [f"Any {row.class_name}?" for row in rows]
    assert len({row.condition for row in rows}) == 4
    assert state["boxes"] == [None] * 4
    assert [(each["word"], each["box"]) for each in practice] == [("yes", None), ("no", None)]


def test_peoples_answers_become_a_question_run(new_study, question_sets):
    study = new_study(data=question_sets, task="presence", exposure_ms=200)
    for number in range(4):
        take_part(study, f"p{number}", lambda _, row: "no" if "co-occurrence" in row.condition else "yes")
    assert CliRunner().invoke(main, ["study", "score", str(study.folder)]).exit_code == 0
    run = read_question_run(study.folder / "results")
    assert (run.info.kind, run.info.task, run.info.dataset.path) == ("human", "presence", "")
    said_yes = run.trials.query("verdict == 'yes'")
    assert said_yes["condition"].value_counts().to_dict() == {"normal": 4, "no-target": 4}
    assert (run.trials["id"].nunique(), run.trials["wording"].nunique()) == (16, 3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": "presence", "conditions": ["normal"]}, "all four"),
        ({"task": "out-of-place", "conditions": ["gravity"]}, "normal and a violation"),
        ({"task": "out-of-place", "view": "marked"}, "must not point at the target"),
    ],
)
def test_a_study_that_could_not_be_scored_is_not_made(new_study, question_sets, options, message):
    with pytest.raises(OcdError, match=message):
        new_study(data=question_sets, **options)
