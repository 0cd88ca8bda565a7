"""A study that release 0.1.1 wrote, with three finishers, one person half-way, and its results."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest
from starlette.testclient import TestClient

from ocd_benchmarks.runs.format import read_run
from ocd_benchmarks.study.format import open_study
from ocd_benchmarks.study.marking import stored_sessions
from ocd_benchmarks.study.score import score_study
from ocd_benchmarks.study.serve import open_site
from ocd_benchmarks.study.status import study_status
from tests.study.participants import answer_body, as_participant

RELEASED = Path(__file__).parents[1] / "released" / "study"


@pytest.fixture
def study(jspsych, tmp_path):
    folder = shutil.copytree(RELEASED, tmp_path / "study")
    (folder / "jspsych").mkdir()
    for name, content in jspsych.items():
        (folder / "jspsych" / name).write_bytes(content)
    return open_study(folder)


def test_the_original_exclusions_give_the_releases_result(study):
    before = read_run(RELEASED / "results")
    after = score_study(study.folder, unsure_is_wrong=False, overwrite=True).run
    columns = ["subject", "id", "condition", "size_bin", "correct"]
    assert after.trials[columns].equals(before.trials[columns])
    assert after.info.dataset.same_images(before.info.dataset)
    kept = (study.folder / "earlier-words-1.csv").read_bytes()
    assert kept == (RELEASED / "results/accepted-words.csv").read_bytes()
    assert len(score_study(study.folder, overwrite=True).run.trials) == len(before.trials) + 1


def test_someone_half_way_goes_on(study):
    assert study_status(study.folder)[0].startswith("Finished: 3. Not finished: 1.")
    site = open_site(study)
    with closing(site.store):
        client = TestClient(site.app(), headers=as_participant("p04"))
        assert client.get("/api/study").json()["marked"]
        assert client.get("/api/session").json()["answered"] == 1
        for position in (1, 2):
            assert client.get(f"/api/images/{position}").content.startswith(b"\x89PNG")
            client.post("/api/showings", json={"position": position, "key": "0" * 16})
            state = client.post("/api/answers", json=answer_body(position, "mug")).json()
    assert state["completion_code"] == "OLD011"
    assert [answer.showings for answer in stored_sessions(study)[-1][1]] == [1, 2, 1]
