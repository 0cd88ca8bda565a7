import csv
import shutil

import pytest
from click.testing import CliRunner

from ocd_benchmarks.cli import main
from ocd_benchmarks.runs.format import read_run
from ocd_benchmarks.runs.generated import generated_targets
from ocd_benchmarks.study.marking import stored_sessions
from ocd_benchmarks.study.score import score_study
from ocd_benchmarks.study.words import read_words
from ocdgen.errors import OcdError
from tests.study.participants import take_part
from tests.study.synthetic import make_rows, write_dataset

AWKWARD = ["<script>alert(1)</script>", "=1+1", "@SUM(A1)", "чашка", "杯子", "'); DROP TABLE answers;--"]


def column(path, name):
    with path.open(encoding="utf-8", newline="") as file:
        return [row[name] for row in csv.DictReader(file)]


def saying(**by_class):
    return lambda position, row: by_class.get(row.class_name)


def wrong_classes(scores):
    return set(scores.run.trials.query("not correct")["class_name"])


def test_the_run_is_de_identified_and_needs_no_dataset(new_study, six_sets, tmp_path):
    data = shutil.copytree(six_sets, tmp_path / "data")
    study = new_study(data=data)
    shutil.rmtree(data)
    link = {"PROLIFIC_PID": "5f0c1a2b9e", "SESSION_ID": "sess4711"}
    take_part(study, "5f0c1a2b9e", saying(mug="Cups", pie="plate", book="my id is 5F0C1A2B9E."), link=link)
    take_part(study, "leaver", lambda position, row: "I withdraw, 12 High St", trials=2)

    result = CliRunner().invoke(main, ["study", "score", str(study.folder)])
    assert "Accepted words: catalog (model-labelled), for 6 of 6 classes" in result.output
    assert "Accuracy: 66.7%" in result.output
    run = read_run(study.folder / "results")
    assert (run.name, run.is_human) == ("People", True)
    assert run.info.dataset.describes(generated_targets(six_sets))
    assert set(run.trials.query("not correct")["prediction"]) == {"plate", "[unrecognised]"}
    published = "".join(path.read_text().lower() for path in (study.folder / "results").iterdir())
    assert not [secret for secret in ("5f0c1a2b9e", "sess4711", "withdraw", tmp_path.name) if secret in published]
    assert set(column(study.folder / "results/responses.csv", "subject")) == set(run.trials["subject"])
    assert column(study.folder / "unrecognised-answers.csv", "answer") == ["my id is 5F0C1A2B9E."]
    assert column(study.folder / "participants.csv", "SESSION_ID") == ["sess4711", ""]
    assert column(study.folder / "participants.csv", "subject")[:1] == list(set(run.trials["subject"]))
    assert set(column(study.folder / "results/responses.csv", "image_width_deg")) == {"25.0"}


def test_awkward_answers_stay_text_and_private(new_study):
    study = new_study()
    take_part(study, "ann", lambda position, row: AWKWARD[position])
    folder = score_study(study.folder).folder
    assert [answer.answer for answer in stored_sessions(study)[0][1]] == AWKWARD
    defused = {f"'{text}" if text[0] in "=@" else text for text in AWKWARD}
    assert set(column(study.folder / "unrecognised-answers.csv", "answer")) == defused
    for name, field in (("predictions", "prediction"), ("responses", "answer"), ("wrong-answers", "answer")):
        assert set(column(folder / f"{name}.csv", field)) == {"[unrecognised]"}


def test_dont_know_is_wrong_and_costs_nobody_their_place(new_study, tmp_path):
    rows = make_rows(["mug", "pie"], sets=8, conditions=("normal", "no-context"))
    study = new_study(data=write_dataset(tmp_path / "data", rows), repeat_classes=True)
    take_part(study, "honest", lambda position, row: row.condition == "no-context" and "don't know")
    trials = score_study(study.folder).run.trials
    assert trials.groupby("condition")["correct"].agg(["mean", "size"]).values.tolist() == [[0, 8], [1, 8]]


def test_each_exclusion_is_stated_and_counted(new_study):
    study, naming = new_study(), new_study("naming", mode="naming")
    take_part(naming, "Namer")
    take_part(study, "namer")
    take_part(study, "preview-1")
    take_part(study, "robot", scripted=True)
    take_part(study, "quitter", trials=5)
    take_part(study, "terse", lambda position, row: "abcdef"[position])
    take_part(study, "unsure", lambda position, row: ["Don't know", "idk", "???"][position % 3])
    take_part(study, "parrot", lambda position, row: "lamp")
    take_part(study, "nearly", lambda position, row: "lamp" if position else None)
    faults = [
        {"showings": 2},
        {"interrupted": True},
        {"exposure_ms": 250},
        {"exposure_ms": 216.7},
        {"image_width_px": 325},
        {},
    ]
    take_part(study, "unlucky", lambda n, row: "no idea" if n == 5 else None, measures=faults.__getitem__)

    scores = score_study(study.folder, naming=naming.folder, unsure_is_wrong=False)
    assert {each.rule: each.count for each in scores.exclusions} == {
        "a preview or a script": 2,
        "did not finish": 1,
        "took part in the naming study": 1,
        "more than 5 answers under 3 characters": 1,
        'more than 5 answers like "don\'t know"': 1,
        "one wrong answer more than 5 times": 1,
        "image shown more than once": 1,
        "page hidden during the trial": 1,
        "exposure not within 35 ms of 200 ms": 1,
        "image under 10 degrees wide": 1,
        'answer under 3 characters or like "don\'t know"': 1,
    }
    assert (len(scores.run.trials), scores.run.trials["correct"].sum()) == (7, 2)
    assert column(scores.folder / "responses.csv", "excluded").count("") == 7
    lenient = score_study(study.folder, exposure_tolerance_ms=50, overwrite=True)
    assert [each.count for each in lenient.exclusions[:4]] == [2, 1, 1, 3], "the namer stays out without --naming"
    assert (len(lenient.run.trials), lenient.run.trials["correct"].sum()) == (9, 3)


def test_scripts_alone_are_never_called_people(new_study):
    study = new_study()
    take_part(study, "robot", scripted=True)
    run = score_study(study.folder).run
    assert run.name == "Dry run (not human data)"
    assert "not human data" in run.info.notes[0]
    assert score_study(study.folder, name="Adults", overwrite=True).run.name == "Adults (dry run)"


def test_a_naming_study_supplies_the_words_of_the_classes_that_it_covers(new_study):
    study, naming = new_study(), new_study("naming", mode="naming", classes=["mug", "pie"])
    for number, (mug, pie) in enumerate([("Beaker", "plate"), *[("tankard", "quiche")] * 4]):
        take_part(naming, f"n{number}", saying(mug=mug, pie=pie))
    collected = score_study(naming.folder)
    assert [(word.word, word.people) for word in collected.words] == [("tankard", 4), ("quiche", 4)]
    assert collected.run is None

    take_part(study, "ann", saying(mug="beakers", pie="plate"))
    take_part(study, "bob", saying(mug="Mug", pie="quiche"))
    with pytest.raises(OcdError, match="Add --naming"):
        score_study(study.folder, words=collected.folder / "accepted-words.csv")
    scores = score_study(study.folder, naming=naming.folder)
    assert (wrong_classes(scores), scores.run.trials["correct"].sum()) == ({"mug", "pie"}, 10)
    assert scores.run.info.details["accepted words"] == (
        "catalog (model-labelled), for 4 of 6 classes; naming study, for 2 of 6 classes"
    )
    assert wrong_classes(score_study(study.folder, naming=naming.folder, min_people=1, overwrite=True)) == {"pie"}
    rehearsal = new_study("rehearsal", mode="naming", classes=["mug"])
    for name in ("preview-1", "preview-2"):
        take_part(rehearsal, name, saying(mug="beaker"))
    with pytest.raises(OcdError, match="previews or scripts alone"):
        score_study(study.folder, naming=rehearsal.folder, overwrite=True)
    with pytest.raises(OcdError, match="not a naming study"):
        score_study(study.folder, naming=study.folder, overwrite=True)


def test_the_researchers_words_win_and_keep_their_label(new_study, tmp_path):
    study, words = new_study(), tmp_path / "words.csv"
    take_part(study, "ann", saying(mug="Tässe"))
    take_part(study, "bob", saying(mug="Mug"))
    words.write_bytes("\ufeffMy words\r\nClass Name;Word\r\n\r\nMug;tasse\r\n".encode())
    scores = score_study(study.folder, words=words)
    assert wrong_classes(scores) == set()
    assert "researcher's file, for 1 of 6" in scores.details["accepted words"]
    assert "3 others no longer count, such as 'cup' for mug" in scores.notes[-1]
    again = score_study(study.folder, words=scores.folder / "accepted-words.csv", overwrite=True)
    assert again.words == scores.words
    words.write_text("class_name,word\nmugs,cup\n")
    with pytest.raises(OcdError, match="line 2: Unknown class 'mugs'"):
        score_study(study.folder, words=words, overwrite=True)


@pytest.mark.parametrize("cell", ["cup/beaker", "cup or beaker", "cup | beaker", '"cup, beaker"'])
def test_several_words_in_a_cell_each_count(tmp_path, cell):
    (tmp_path / "words.csv").write_text(f"class_name,word\nmug,{cell}\n")
    assert [word.word for word in read_words(tmp_path / "words.csv", ["mug"])] == ["cup", "beaker"]


def test_words_that_cannot_be_read_are_named(tmp_path):
    path = tmp_path / "words.csv"
    path.write_bytes("class_name;word\nmug;чашка\n".encode("cp1251"))
    with pytest.raises(OcdError, match=r"line 2.*another encoding"):
        read_words(path, ["mug"])
    path.write_text("class_name,word,word 2\nmug,cup,beaker\n")
    with pytest.warns(UserWarning, match="not read: word 2"):
        read_words(path, ["mug"])
    path.write_text("class_name,word\nmug,cup\nmug,NA\n")
    with pytest.raises(OcdError, match="line 3: 'NA' is no word"):
        read_words(path, ["mug"])


def test_words_that_pandas_saved_for_a_larger_dataset_are_read(tmp_path):
    (tmp_path / "words.csv").write_text(",class_name,word,people\n0,mug,cup,5.0\n1,mug,mug,\n2,book,novel,2.0\n")
    with pytest.warns(UserWarning, match="the dataset has no book"):
        words = read_words(tmp_path / "words.csv", ["mug"])
    assert [(word.word, word.people) for word in words] == [("cup", 5), ("mug", None)]


def test_edited_words_are_never_lost(new_study):
    study = new_study()
    take_part(study, "ann", saying(mug="tankard"))
    words = score_study(study.folder).folder / "accepted-words.csv"
    edited = words.read_text() + "mug,tankard\n"
    words.write_text(edited)
    with pytest.raises(OcdError, match="has been edited"):
        score_study(study.folder, overwrite=True)
    assert wrong_classes(score_study(study.folder, words=words, overwrite=True)) == set()
    score_study(study.folder, overwrite=True)
    assert [path.read_text() for path in study.folder.glob("earlier-words-*")] == [edited]


def test_each_answer_keeps_its_view(new_study):
    study = new_study(classes=["mug", "pie"], conditions=["gravity"], blur=[0, 3], same_target=True)
    for name in ("ann", "bob"):
        take_part(study, name)
    run = score_study(study.folder).run
    assert run.info.view.label == "marked, same target"
    assert (len(run.trials), list(run.other_trials["blur"])) == (2, [3, 3])
    assert set(run.trials["id"]) == set(run.other_trials["id"])
    assert run.all_trials["matched"].all()


def test_nothing_to_score_or_nowhere_to_put_it_gets_one_line(new_study):
    study = new_study()
    with pytest.raises(OcdError, match="Nobody has finished"):
        score_study(study.folder)
    take_part(study, "parrot", lambda position, row: "lamp")
    with pytest.raises(OcdError, match="or one wrong word: 1"):
        score_study(study.folder)
    take_part(study, "ann")
    score_study(study.folder)
    with pytest.raises(OcdError, match="--overwrite"):
        score_study(study.folder)
    other = new_study("other", classes=["mug"]).folder
    for out in (study.folder, study.folder.parent, study.folder / "jspsych", other, other / "results"):
        with pytest.raises(OcdError, match=r"participant IDs|study itself|another study"):
            score_study(study.folder, out, overwrite=True)
