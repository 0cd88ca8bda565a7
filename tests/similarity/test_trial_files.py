import json
import shutil

import h5py
import numpy as np
import pytest

from ocd_benchmarks.similarity.run import prepare_judgments
from ocd_benchmarks.similarity.settings import Settings
from ocd_benchmarks.similarity.trial_files import read_trials
from ocdgen.errors import OcdError

HEADER = "participant,query,first,second,others\n"


def shown(trials):
    return [[trials.names[i] for i in row if i >= 0] for row in trials.stimuli]


def local_id(number):
    return np.base_repr(number, 36).zfill(7)


def write_listing(folder, count):
    lines = [f"{local_id(n)}|/val/n{n % 7}/{n}.JPEG|n{n % 7}" for n in range(1, count + 1)]
    (folder / "stimuli.txt").write_text("\n".join(["local_id|filepath|wordnet_id", *lines]))


def json_trial(query, references, chosen, grade=-1):
    kinds = {"content:query": query} | {f"content:reference_{i}": n for i, n in enumerate(references)}
    kinds |= {f"behavior:rank_{i}": n for i, n in enumerate(chosen)}
    interactions = [{"kind": kind, "detail": f"PZ004{local_id(n)}"} for kind, n in kinds.items()]
    interactions.append({"kind": "behavior:submit_response", "detail": "NA"})
    kind = f"rank:{len(references)}rank{len(chosen)}"
    return {"kind": kind, "grade_objective": grade, "interactions": interactions}


def write_release(folder, trials):
    (folder / "train_seqs").mkdir(parents=True)
    write_listing(folder, 40)
    session = {"data": [{"anonymous_id": "someone", "sequence": trials}]}
    (folder / "train_seqs" / "seq_1.json").write_text(json.dumps(session))
    return folder


def test_csv_as_a_spreadsheet_saves_it(tmp_path):
    text = "Study 1\r\nParticipant;Query;First;Second;Others\r\np;q;b;a;d | c\r\n;;;;\r\np;q;q;a;b|c\r\n"
    (tmp_path / "t.csv").write_bytes(text.encode("utf-8-sig"))
    (tmp_path / "c.csv").write_text("Name,Class\nA.png,Dog\nb.png,dog\nc.png,cat\nd.png,cow\nq.png,cat\n")
    trials = read_trials(tmp_path / "t.csv", tmp_path / "c.csv")
    assert shown(trials) == [["q", "b", "a", "c", "d"]]
    assert trials.catch_trials == 1
    assert trials.classes == ["dog", "dog", "cat", "cow", "cat"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("p,q,a,a,b|c", "line 3: 'a' is among the references twice"),
        ("p,q,a,b,c|a", "line 3: 'a' is among the references twice"),
        ("p,q,a,b,", "line 3: 'others' is empty"),
        ("p,q,a,b,c||d", "line 3: 'others' has an empty entry"),
        ("p,q,a,b,c,d", "line 3: the row has 6 cells"),
        (",q,a,b,c", "line 3: 'participant' is empty"),
    ],
)
def test_a_malformed_csv_trial_is_named(tmp_path, row, message):
    (tmp_path / "t.csv").write_text(f"{HEADER}p,q,a,b,c\n{row}\n")
    with pytest.raises(OcdError, match=message):
        read_trials(tmp_path / "t.csv")


@pytest.mark.parametrize(
    ("labels", "message"),
    [("q,1\na,1\nb,2\n", r"no class for 'c' \(t.csv, line 2\)"), ("q,1\nq,2\n", "line 3: 'q' already has")],
)
def test_class_labels_must_be_complete_and_agree(tmp_path, labels, message):
    (tmp_path / "t.csv").write_text(f"{HEADER}p,q,a,b,c\n")
    (tmp_path / "c.csv").write_text(f"name,class\n{labels}")
    with pytest.raises(OcdError, match=message):
        read_trials(tmp_path / "t.csv", tmp_path / "c.csv")


def test_one_participant_in_two_cases_and_rs_missing_labels_are_named(tmp_path):
    (tmp_path / "t.csv").write_text(HEADER + "Anna,q,a,b,c\nanna,q,a,c,b\n" * 5)
    (tmp_path / "c.csv").write_text('"","name","class"\n"1","q","x"\n"2","a","x"\n"3","b",NA\n"4","c",NA\n')
    trials = read_trials(tmp_path / "t.csv", tmp_path / "c.csv")
    assert set(trials.participants) == {"Anna"} and "'Anna = anna'" in trials.notes[0]
    assert "2 stimuli is missing (NA) in c.csv: 'b', 'c'" in trials.notes[1]
    assert prepare_judgments(trials, Settings(split_by="participant")).same_class == 0


def test_triplets_without_a_context_are_called_that(tmp_path):
    np.savetxt(tmp_path / "t.txt", [[4, 0, 2], [1, 3, 2]], fmt="%d")
    np.save(tmp_path / "t.npy", [[4, 0, 2]])
    (tmp_path / "t.csv").write_text("image1\timage2\timage3\tchoice\n4\t1\t2\t3\n")
    for suffix in ("txt", "npy", "csv"):
        with pytest.raises(OcdError, match="have no context"):
            read_trials(tmp_path / f"t.{suffix}")


def test_json_release_as_folder_zip_or_session(tmp_path):
    references = range(30, 38)
    sequence = [json_trial(10, references, [36, 31]), json_trial(30, references, [30, 31], grade=100)]
    folder = write_release(tmp_path / "hsj", [*sequence, json_trial(1, [2, 3], [2])])
    archive = shutil.move(shutil.make_archive(tmp_path / "a", "zip", tmp_path, "hsj"), tmp_path / "download")
    for path in (folder, archive, folder / "train_seqs", folder / "train_seqs" / "seq_1.json"):
        trials = read_trials(path)
        assert shown(trials) == [[f"{n}.JPEG" for n in (10, 36, 31, 30, 32, 33, 34, 35, 37)]]
        assert (trials.participants, trials.catch_trials, trials.other_tasks) == (["someone"], 1, 1)
        assert trials.classes[trials.names.index("10.JPEG")] == "n3"


@pytest.mark.parametrize(
    ("trial", "message"),
    [
        (
            json_trial(1, range(2, 10), [2, 20]),
            "trial 1 is malformed.*'20.JPEG' is repeated or is not a reference",
        ),
        (json_trial(1, range(2, 10), [2]) | {"kind": "rank:8rank2"}, "trial 1: 'behavior:rank_1' is missing"),
        (None, "seq_1.json, trial 1 is malformed"),
        (json_trial(41, range(2, 10), [2, 3]), "does not list the id '0000015'.*seq_1.json, trial 1"),
    ],
)
def test_a_malformed_json_trial_is_named(tmp_path, trial, message):
    with pytest.raises(OcdError, match=message):
        prepare_judgments(read_trials(write_release(tmp_path, [trial])), Settings())


@pytest.mark.parametrize(("mask_zero", "catalog_start"), [(None, 0), (False, 0), (True, 0), (True, 1)])
def test_hdf5_joins_by_id_and_pads_by_its_flag(tmp_path, mask_zero, catalog_start):
    ids = np.array([3, 0, 5, 1, 4, 2])
    with h5py.File(tmp_path / "catalog.hdf5", "w") as file:
        file["stimulus_id"] = ids + catalog_start
        file["stimulus_filepath"] = np.array([f"n{n // 2}/{n}.JPEG" for n in ids], dtype="S")
        file["class_id"] = ids // 2
    rows = np.array([[1, 5, 2, 3, 4], [2, 4, 3, 0, -1], [1, 1, 2, 3, 4], [1, 2, 3, -1, -1]])
    with h5py.File(tmp_path / "obs-1.hdf5", "w") as file:
        file["stimulus_set"] = rows + bool(mask_zero)
        file["n_select"], file["agent_id"] = [2, 2, 2, 1], [7, 8, 7, 7]
        if mask_zero is not None:
            file["mask_zero"] = mask_zero
    for path in (tmp_path, tmp_path / "obs-1.hdf5"):
        trials = read_trials(path)
        assert shown(trials) == [[f"{n}.JPEG" for n in row] for row in ([1, 5, 2, 3, 4], [2, 4, 3, 0])]
        assert (trials.participants, trials.catch_trials, trials.other_tasks) == (["7", "8"], 1, 1)
        assert trials.classes == list("001122")
    (tmp_path / "catalog.hdf5").write_text("not HDF5")
    with pytest.raises(OcdError, match=r"catalog\.hdf5 is not in psiz's HDF5 format"):
        read_trials(tmp_path)


@pytest.mark.parametrize(
    ("name", "total", "catch"),
    [("ilsvrc2012_val_hsj", 130, 8), ("birds16_rank2019", 60, 6), ("skin_lesions2018_rank2018", 89, 9)],
)
def test_real_psiz_files(shared_data, name, total, catch):
    trials = read_trials(shared_data / "rankings" / "psiz" / name)
    assert (trials.stimuli.shape, trials.catch_trials) == ((total - catch, 9), catch)


def test_real_session_whose_choices_are_not_listed_first(shared_data, tmp_path):
    source = shared_data / "rankings" / "psiz" / "ilsvrc2012_val_hsj" / "test_seqs" / "seq_c.json"
    shutil.copyfile(source, tmp_path / "seq_c.json")
    write_listing(tmp_path, 1000)
    trials = read_trials(tmp_path)
    first = shown(trials)[trials.origins.index("seq_c.json, trial 1")]
    assert first[:3] == [f"{int(code, 36)}.JPEG" for code in ("G0", "N6", "ES")]
    assert not trials.unlisted
