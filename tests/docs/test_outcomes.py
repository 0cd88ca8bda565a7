"""The checks on the manual's outputs can fail."""

import pytest

from tests.docs.manual import console_outputs, printed_by
from tests.docs.outcomes import assert_outcome, assert_shows

BLOCK = "$ ocdgen verify \\\n  data  # Slow.\nAll 1,008 images in ... are sound.\nDone\n$ ocdgen doctor\n"


def test_a_console_block_gives_each_command_its_lines():
    lines = ["All 1,008 images in ... are sound.", "Done"]
    assert console_outputs(BLOCK) == {"ocdgen verify data": lines, "ocdgen doctor": []}
    assert_shows("Checked: 3/3\nAll 3 images in  here are sound.\nDone\n", lines)


@pytest.mark.parametrize(
    "output", ["", "All 3 images in here are unsound.\nDone", "Done\nAll 3 images in a are sound."]
)
def test_a_line_that_is_missing_or_out_of_order_fails(output):
    with pytest.raises(AssertionError, match="The manual shows"):
        assert_shows(output, console_outputs(BLOCK)["ocdgen verify data"])


def test_an_arrow_says_what_python_prints():
    assert printed_by("print(size)  # -> (640, 512)\nprint(row)  # A remark.\n") == ["(640, 512)"]


@pytest.mark.parametrize("output", ["accuracy nan%", "Saved to {out}", "np.float64(0.5)"])
def test_a_garbled_message_fails(output):
    with pytest.raises(AssertionError):
        assert_outcome(["benchmarks", "run"], output)


def test_a_command_that_leaves_nothing_fails(tmp_path):
    with pytest.raises(AssertionError, match="Nothing is in"):
        assert_outcome(["benchmarks", "report", "--out", str(tmp_path)], "Done")
