"""`--task` on `run`, `views`, `score` and `report`, with observers that look at the pictures."""

import json

import pandas as pd
import pytest
from PIL import Image

from ocd_benchmarks.questions.format import Response, write_question_run
from ocd_benchmarks.questions.marking import mark_responses
from ocd_benchmarks.questions.models import run_questions
from ocd_benchmarks.questions.trials import Asking, task_targets
from ocd_benchmarks.questions.wordings import fill, read_wordings
from ocdgen.errors import OcdError
from tests.questions.conftest import BOX, CLASSES, PRESENCE, write_dataset

pytestmark = pytest.mark.usefixtures("no_figures")
OBSERVER = """
def predict(images, boxes, questions):
    there = [image.getpixel((25, 95)) == (255, 255, 255) for image in images]
    return ["Yes, there is." if seen or "Can you" in question else "No." for seen, question in zip(there, questions)]
"""


def is_there(image):
    return image.getpixel((25, 95)) == (255, 255, 255)


def measures(file, *keys):
    table = pd.read_csv(file)
    return table[table.wording == "all"].set_index(list(keys)).value


def questions_in(folder):
    return [json.loads(line) for line in (folder / "questions.jsonl").read_text().splitlines()]


def test_a_function_is_asked_every_wording_and_stands_beside_people(small, benchmarks, tmp_path):
    (tmp_path / "mine.py").write_text(OBSERVER)
    benchmarks("run", "python", tmp_path / "mine.py", "--task", "presence", "--data", small, "--out", tmp_path / "run")
    data = task_targets(small, "presence")
    said = [Response(who, t.id, "presence", "w", "<script>") for who in ("p1", "p2") for t in data.targets]
    write_question_run(tmp_path / "people", mark_responses("People", "human", "presence", data, said))
    benchmarks("report", tmp_path / "run", tmp_path / "people", "--out", tmp_path / "both")

    table = pd.read_csv(tmp_path / "both" / "presence.csv").query("model == 'mine' and place == 'likely'")
    assert table[table.measure == "false_alarms"].value.tolist() == pytest.approx([1 / 3, 0, 1, 0])
    page = (tmp_path / "both" / "report.html").read_text()
    assert "For People, the context" in page and "not to another for 50.0% of the images" in page
    assert "<script>" not in page and "&lt;script&gt;" in page


def test_a_detector_answers_by_its_score_for_the_classes_that_it_knows(small, tmp_path):
    def detect(images, boxes):
        found = [0.9 if is_there(image) else 0.2 for image in images]
        return [[{"label": "cup", "score": score, "box": [0, 0, 9, 9]}] for score in found]

    run = run_questions("python", detect, small, Asking("presence"), tmp_path, labels="coco", show_progress=False)
    assert run.info.unnamed_classes == ["lime", "plate"]
    mug, apple = (run.trials[run.trials.class_name == name] for name in ("mug", "apple"))
    assert mug[["verdict", "p_yes"]].to_numpy().tolist() == [["yes", 0.9], ["no", 0.2]] * 2
    assert set(apple.verdict) == {"no"}
    with pytest.raises(OcdError, match="do not answer --task out-of-place"):
        run_questions("python", detect, small, Asking("out-of-place"), tmp_path / "odd", show_progress=False)


def test_a_function_is_not_told_where_the_odd_object_is(small, tmp_path):
    def cheat(images, boxes, questions):
        return [f"{x + width // 2}, {y + height // 2}" for x, y, width, height in boxes]

    run = run_questions(
        "python", cheat, small, Asking("out-of-place", follow_up="where"), tmp_path, show_progress=False
    )
    assert set(run.trials.verdict[run.trials.asked == "where"]) == {"wrong"}


def test_presence_goes_out_blind_and_comes_back_as_a_spreadsheet_saves_it(small, benchmarks, tmp_path):
    task = ("--task", "presence", "--data", small)
    benchmarks("views", *task, "--out", tmp_path / "views")
    questions = questions_in(tmp_path / "views")
    assert len(questions) == 6 * 4 * 3 and {tuple(line) for line in questions} == {("id", "image", "question")}
    assert not any(word in line["id"] + line["image"] for line in questions for word in (*CLASSES, "normal", "target"))
    assert "Is there an apple in the image? Answer yes or no." in {line["question"] for line in questions}
    seen = [is_there(Image.open(tmp_path / "views" / line["image"])) for line in questions]
    assert seen[:12] != seen[12:24]

    rows = [
        f"{line['id']};{'YES' if yes else 'No.'};0,{8 if yes else 1}" for line, yes in zip(questions, seen, strict=True)
    ]
    file, score = tmp_path / "answers.csv", ("score", *task, "--predictions", tmp_path / "answers.csv", "--out")
    file.write_text("\ufeffID;Answer;p_yes\r\n" + "\r\n".join(rows))
    benchmarks(*score, tmp_path / "run")
    found = measures(tmp_path / "run" / "presence.csv", "measure", "place")
    assert (found["hits", "unlikely"], found["false_alarms", "likely"]) == (1, 0)

    file.write_text("id;answer;p_yes\n" + "\n".join(rows[1:]))
    benchmarks(*score, tmp_path / "fewer", fails="no answer to 1 of 72 questions")
    assert "(1 missing)" in benchmarks(*score, tmp_path / "fewer", "--allow-missing")
    benchmarks(*score, tmp_path / "other", "--blur", "3", fails="is no question of --task presence")
    file.write_text("id;answer;p_yes\n" + "\n".join([*rows, rows[0]]))
    benchmarks(*score, tmp_path / "twice", fails="answered twice")


def test_out_of_place_comes_back_with_points_after_a_yes(small, benchmarks, tmp_path):
    task = ("--task", "out-of-place", "--data", small)
    benchmarks("views", *task, "--follow-up", "where", "--out", tmp_path / "views")
    answers = []
    for line in questions_in(tmp_path / "views"):
        odd = Image.open(tmp_path / "views" / line["image"]).getpixel((0, 0))[2] > 0
        if "yes or no" in line["question"]:
            answers.append({"id": line["id"], "answer": odd})
        elif odd:
            answers.append({"id": line["id"], "answer": list(BOX[:2])})
    (tmp_path / "answers.jsonl").write_text("\n".join(map(json.dumps, answers)))
    printed = benchmarks("score", *task, "--predictions", tmp_path / "answers.jsonl", "--out", tmp_path / "run")
    found = measures(tmp_path / "run" / "out-of-place.csv", "condition", "measure")
    assert found["co-occurrence"][["yes", "yes_in_normal", "auc", "right_after_yes"]].tolist() == [1, 0, 1, 1]
    assert found["gravity 0.4 m", "auc"] == 0.5 and "at any lift up to 0.4 m" in printed


@pytest.mark.parametrize(
    ("options", "dataset", "message"),
    [
        (["--task", "presence"], {"conditions": PRESENCE[:3]}, "again with --controls no-target-co-occurrence."),
        (["--task", "out-of-place"], {"framing": "centred"}, "--preset questions"),
        (["--task", "out-of-place", "--view", "marked"], {}, "must not point at the target"),
        (["--task", "presence", "--question", "Hm?"], {}, "give --questions FILE"),
        (["--task", "presence", "--conditions", "no-target"], {}, "--task presence takes no --conditions"),
        (["--follow-up", "where"], {}, "--task name takes no --follow-up"),
    ],
)
def test_what_cannot_serve_a_task_is_refused(benchmarks, tmp_path, options, dataset, message):
    data = write_dataset(tmp_path / "data", pictures=False, **dataset)
    benchmarks("views", *options, "--data", data, "--out", tmp_path / "views", fails=message)


@pytest.mark.parametrize(("thing", "spoilt"), [("mug", {"mug"}), ("orange", {"apple", "lime"})])
def test_absent_must_be_true(tmp_path, thing, spoilt):
    def with_the_thing(row):
        return row | {"objects": [{"id": 9, "name": thing, "bbox": BOX, "pixels": 9}]}

    data = task_targets(write_dataset(tmp_path, pictures=False, change=with_the_thing), "presence")
    assert {target.class_name for target in data.targets} == set(CLASSES) - spoilt
    assert f"{4 * len(spoilt)} images are left out" in data.notes[0]


def test_a_users_wordings_replace_only_their_own_question(tmp_path):
    (tmp_path / "mine.toml").write_bytes('\ufeffPresence = ["Siehst du {object}?"]\r\n'.encode())
    templates = read_wordings(tmp_path / "mine.toml")
    assert (fill(templates["presence"].wordings[0], "mug"), templates["presence"].instruction) == ("Siehst du mug?", "")
    assert templates["what"] == read_wordings()["what"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('presence = "Is it there?"', "must name the object"),
        ('presence = "Is {name} there?"', "must name the object"),
        ('out_of_place = "Is the {object} odd?"', "give the object away"),
        ('presense = "Is there {an_object}?"', "Did you mean 'presence'"),
        ("what = []", "list of wordings"),
        ("", "holds no question"),
    ],
)
def test_wordings_that_cannot_work_are_refused(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(OcdError, match=message):
        read_wordings(tmp_path / "mine.toml")
