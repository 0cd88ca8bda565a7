import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocd_benchmarks.tables import read_records, read_table, write_table
from ocdgen.errors import OcdError

CLEAN = "image_id,score\ncafé,1.5\nb,2\n"


def read(tmp_path, content, **options):
    path = tmp_path / "table.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, ["image_id", "score"], ["note"], **options)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=|\n" + CLEAN.replace(",", "|"),
        CLEAN.replace("image_id,score", " Image ID , SCORE"),
        'My "scores", 2024\n,\n\n' + CLEAN + ",\n\n",
        CLEAN.replace("\nb", "\nimage_id,score\nb"),
        '"","image.id","score"\n"1","café",1.5\n"2","b",2\n',
        "Scores, by image, in May\nimage_id;score;remark, if any\ncafé;1,5;a, b, c, d\nb;2;e, f, g, h\n",
        "image_id;score;;;\ncafé;1,5;;;\nb;2;;;\n",
        'extra,score,image_id\nx, "1.5",café,\ny,2.0,b\n',
    ],
)
def test_files_as_people_save_them_read_alike(tmp_path, content):
    rows = read(tmp_path, content)
    assert [(row["image_id"], row.number("score"), row["note"]) for row in rows] == [
        ("café", 1.5, ""),
        ("b", 2, ""),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("image_id,points\na,1\n", "no column 'score'"),
        ("image_id,score,Score\na,1,2\n", "two columns are named 'score'"),
        ("title\n\nimage_id,score\na,1\nb,1,5\n", "line 5: the row has 3 cells"),
        ('image_id,score\n"a,1\nb,2\n', "line 2: the row cannot be read"),
        ('sep=,\nimage_id,score\n"a\nb",1\nc,nan\n', "line 5: 'score' is 'nan'"),
        ('image_id,score\na,"1,234"\n', "ambiguous"),
        ("image_id,score,\na,1,2\n", "line 2: the row has 3 cells and the header names 2"),
        ("image_id,score\na\n", "line 2: 'score' is empty"),
    ],
)
def test_faults_are_named(tmp_path, content, message):
    with pytest.raises(OcdError, match=message):
        [row.number("score") for row in read(tmp_path, content)]


def test_missing_values_of_other_tools(tmp_path):
    rows = read(tmp_path, "image_id,score\na,NA\nb,#N/A\nc,\nd,0\n")
    assert [row.is_missing("score") for row in rows] == [True, True, True, False]


def test_a_table_without_names(tmp_path):
    (tmp_path / "t.csv").write_text("a;0,5;1\n\nb;2;-1,25\n")
    rows = [(row.line, row["1"], row.number("2"), row.number("3")) for row in read_records(tmp_path / "t.csv")]
    assert rows == [(1, "a", 0.5, 1), (3, "b", 2, -1.25)]


def test_size_limit(tmp_path):
    with pytest.raises(OcdError, match="larger than the limit"):
        read(tmp_path, CLEAN, limit_mb=1e-5)


def test_formulas_are_defused_and_numbers_are_not(tmp_path):
    values = ["=1+1", "@x", " +cmd", -0.5, None]
    write_table(tmp_path / "t.csv", ["a", "b"], [{"a": value, "b": 1} for value in values])
    assert (tmp_path / "t.csv").read_text() == "a,b\n'=1+1,1\n'@x,1\n' +cmd,1\n-0.5,1\n,1\n"


@given(st.lists(st.text("ab1'\"=+-@,;\n\t é").map(str.strip), max_size=5))
def test_text_survives_a_round_trip(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("table") / "t.csv"
    write_table(path, ["n", "text"], [{"n": 1, "text": text} for text in texts])
    assert [row["text"] for row in read_table(path, ["n", "text"])] == texts
