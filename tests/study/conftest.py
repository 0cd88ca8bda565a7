import pytest

from ocd_benchmarks.study.create import create_study
from ocd_benchmarks.study.jspsych import library_files
from ocdgen.errors import OcdError
from tests.programs import need
from tests.study.synthetic import make_rows, off_centre, write_dataset


@pytest.fixture(scope="session")
def jspsych():
    """Fetched by npm on first use, and then cached."""
    try:
        return library_files()
    except OcdError:
        need("npm", "npm")
        raise


@pytest.fixture(scope="session")
def six_sets(tmp_path_factory):
    """One set each of six classes, which gives six lists of six trials."""
    return write_dataset(tmp_path_factory.mktemp("six sets"), make_rows())


@pytest.fixture(scope="session")
def question_sets(tmp_path_factory):
    """Four sets with what the yes-or-no tasks need."""
    conditions = ("normal", "gravity", "co-occurrence", "no-target", "no-target-co-occurrence")
    rows = [off_centre(row) for row in make_rows(["apple", "book", "mug", "plate"], conditions=conditions)]
    return write_dataset(tmp_path_factory.mktemp("question sets"), rows, {"framing": "off-centre"})


@pytest.fixture
def new_study(jspsych, six_sets, tmp_path):
    def create(name="study", data=six_sets, **options):
        return create_study(data, tmp_path / name, **{"practice": 0, "completion_code": "C0DE42", **options})

    return create
