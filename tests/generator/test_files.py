import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocdgen.errors import OcdError
from ocdgen.files import claimed, decode_text, first_difference, read_json, read_text, read_toml

TEXT = st.characters(exclude_characters="\r\ufeff", exclude_categories=["Cs"])


@given(st.text(TEXT), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_unicode_is_never_taken_for_another_encoding(text, encoding):
    assert decode_text(text.encode(encoding)) == text


@given(st.binary(max_size=40))
def test_any_bytes_decode(content):
    assert "\r" not in decode_text(content)


@pytest.mark.parametrize("text", ["café", "½ €", "préféré é è à"])
def test_windows_text_decodes(text):
    assert decode_text(f"{text}\r\n".encode("cp1252")) == f"{text}\n"


@pytest.mark.parametrize(
    ("read", "name", "content", "message"),
    [
        (read_json, "a.json", "[" * 20_000, "nested too deeply"),
        (read_json, "a.json", "7" * 6000, "too many digits"),
        (read_json, "a.json", '{\n"a": }', "line 2"),
        (read_toml, "a.toml", "a = " + "[" * 3000, "nested too deeply"),
        (read_toml, "a.toml", "a = " + "7" * 6000, "too many digits"),
        (read_toml, "a.toml", "b." * 30_000 + "b = 1", "nested too deeply"),
        (read_json, "data.ZIP", "PK\3\4\0", "an archive. Unpack it"),
        (read_text, "a.npy", "\x93NUMPY\1\0", "a NumPy file"),
        (read_text, "a.xlsx", "PK\3\4\0", "Save it as CSV"),
        (read_text, "a.csv", "PK\3\4\0", "not a text file"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else None,
)
def test_a_bad_file_gets_its_cause(tmp_path, read, name, content, message):
    (tmp_path / name).write_bytes(content.encode("latin-1"))
    with pytest.raises(OcdError, match=message):
        read(tmp_path / name, limit_mb=1)


def run_job(folder, seed, **options):
    def differs(stored):
        return None if stored["seed"] == seed else f"a run with seed {stored['seed']}"

    with claimed(folder, ["*.csv"], record="job.json", differs=differs, **options) as earlier:
        (folder / "job.json").write_text(json.dumps({"seed": seed}))
        (folder / "result.csv").write_text(str(seed))
    return earlier


def test_a_folder_belongs_to_one_job(tmp_path):
    (tmp_path / "notes.txt").write_text("not in the way")
    assert run_job(tmp_path, 1) is None
    assert run_job(tmp_path, 1) == {"seed": 1}
    with pytest.raises(OcdError, match=r"holds a run with seed 1. Choose another --out, or add --overwrite"):
        run_job(tmp_path, 2, overwrite=False)
    assert run_job(tmp_path, 2, overwrite=True) is None
    (tmp_path / "result.csv").unlink()
    assert run_job(tmp_path, 3) is None, "a job that made nothing has nothing to protect"


@pytest.mark.parametrize(("name", "content"), [("mine.csv", ""), ("job.json", "{"), ("job.json", '{"name": 1}')])
def test_a_refused_folder_is_left_as_it_was(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    with pytest.raises(OcdError, match=rf"{name}.* Choose another --out\.$"):
        run_job(tmp_path, 1)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_litter_is_not_in_the_way_and_a_held_folder_is_refused(tmp_path):
    for name in (".DS_Store", "Thumbs.db"):
        (tmp_path / name).touch()
    with claimed(tmp_path), pytest.raises(OcdError, match="Another run"), claimed(tmp_path):
        pass


def test_the_first_difference_is_the_innermost():
    assert first_difference({"a": {"b": 1}, "c": 1}, {"a": {"b": 2}, "c": 2}) == ("b", 1, 2)
    assert first_difference({"a": 1}, {"a": 1, "new": 2}) == ("new", None, 2)
    assert first_difference({"a": {"b": 1}}, {"a": {"b": 1}}) is None
