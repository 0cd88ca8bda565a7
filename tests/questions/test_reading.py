import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ocd_benchmarks.questions.reading import read_point, read_verdict

PRESENCE = {
    "yes": [
        *("Yes, there is.", "yes", " YES!", "**Yes**", "Assistant: Yes.", "yes there is a mug", "True", "1", "Y"),
        *("There is a mug on the table.", "I can see one.", "I looked closely, and the answer is yes."),
        *("Yes, but there is no saucer.", "<think>No mug at first.</think> Yes.", '{"answer": "yes"}'),
        "Is there a mug in the image? Answer yes or no. Yes.",
        "Yes. Would you like to know more?",
    ],
    "no": [
        *(
            "No.",
            "no",
            "Nope",
            "No, there isn't.",
            "There is no mug.",
            "I don\N{RIGHT SINGLE QUOTATION MARK}t see a mug.",
        ),
        *("I'm sorry, but I can't see any mug here.", "No mug is visible.", "There is not.", "false", "0"),
        *("There is a bowl, but no mug.", "No, but there is a bowl.", "The image does not contain a mug."),
    ],
    "refusal": ["I'm sorry, I can't help with that.", "As an AI, I cannot view images.", "No image was provided."],
    "unclear": [
        *("Maybe.", "No idea", "I can't tell whether there is a mug.", "Yes and no", "yes/no", "Yes. No."),
        *("There might be a mug.", "A kitchen with a table.", "Yesterday", "Notable", "?", "Is there a mug?"),
    ],
}
OUT_OF_PLACE = {
    "yes": ["Yes, there is no support under the mug.", "The mug is floating.", "Not everything looks normal."],
    "no": ["Nothing is out of place.", "Everything looks normal.", "Nothing.", "I don't see anything odd."],
    "unclear": ["A mug.", "It could be odd."],
}


@pytest.mark.parametrize("verdict", PRESENCE)
def test_answers_about_presence(verdict):
    found = {answer: read_verdict(answer, lambda clause: "mug" in clause) for answer in PRESENCE[verdict]}
    assert found == dict.fromkeys(PRESENCE[verdict], verdict)


@pytest.mark.parametrize("verdict", OUT_OF_PLACE)
def test_answers_about_oddness(verdict):
    assert {answer: read_verdict(answer) for answer in OUT_OF_PLACE[verdict]} == dict.fromkeys(
        OUT_OF_PLACE[verdict], verdict
    )


@pytest.mark.parametrize(
    ("answer", "point"),
    [
        ("120, 45", (120, 45)),
        ("It is at (x=120.5, y=45).", (120.5, 45)),
        ('{"x1": 10, "y1": 20, "x2": 30, "y2": 60}', (20, 40)),
        ("[0.5, 0.25]", (100, 25)),
        ("1, 0", (1, 0)),
        ("the mug", None),
        ("1, 2, 3", None),
    ],
)
def test_points(answer, point):
    assert read_point(answer, 200, 100) == point


@settings(max_examples=50, derandomize=True)
@given(st.text("yes no?.,1-<>\n"), st.sampled_from(["Yes", "No"]))
def test_a_plain_opening_is_never_read_as_its_opposite(rest, opening):
    assert read_verdict(f"{opening}. {rest}") in (opening.lower(), "unclear")
    read_point(rest, 200, 100)
