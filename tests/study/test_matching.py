from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocd_benchmarks.runs.matching import Matcher, plain
from ocdgen.catalog import catalog

NAMES = {name: known.names for name, known in catalog().items()}
MATCHER = Matcher(NAMES)


def test_every_accepted_word_names_its_own_class_and_no_other():
    for name, words in NAMES.items():
        for word in words:
            assert MATCHER.classes_named(word) == {name}, word
    for words in permutations(["mug", "cup", "beaker"]):
        assert all(Matcher({"mug": words}).classes_named(word) == {"mug"} for word in words)


@pytest.mark.parametrize(
    ("class_name", "answers"),
    [
        ("mug", ["MUG", " Cup. ", "cups", "a mug", "mugg", "mig", "Coffee-Cup", "\uff4d\uff55\uff47"]),
        ("apple", ["aple", "appel", "applle", "apples", "aples"]),
        ("cutleryknife", ["knives", "knifes", "nife"]),
        ("mouse", ["mice", "mouse!", "mose"]),
        ("wineglass", ["glasses", "WineGlass", "wine glas"]),
        ("peach", ["peaches"]),
        ("cutlets", ["cutlet", "chop"]),
        ("pudding", ["Crème caramel"]),
        ("dishbowl", ["bolw", "bowls"]),
    ],
)
def test_case_plurals_and_slips_are_forgiven(class_name, answers):
    assert {answer: MATCHER.classes_named(answer) for answer in answers} == {a: {class_name} for a in answers}


@pytest.mark.parametrize(
    ("class_name", "answers"),
    [
        ("mug", ["computer", "gum", "rug", "cap", "cupcake", "mu", "not a mug", "???"]),
        ("pie", ["plate", "pig", "pipe", "pi"]),
        ("dishbowl", ["elbow", "blow", "owl"]),
        ("mouse", ["house"]),
        ("towel", ["tower"]),
        ("apple", ["apple pie", "pineapple", "apel"]),
        ("milkshake", ["shaker", "shakr"]),
    ],
)
def test_other_words_are_wrong_however_alike(class_name, answers):
    assert [answer for answer in answers if class_name in MATCHER.classes_named(answer)] == []


def test_other_scripts_match_as_they_are():
    matcher = Matcher({"mug": ["чашка", "马克杯", "कप"]})
    assert all(matcher.classes_named(answer) == {"mug"} for answer in ("ЧАШКА", "чашкаа", "马克杯", "कप"))
    assert not any(matcher.classes_named(answer) for answer in ("马克思", "कपि", "яблоко"))


def test_a_word_may_be_accepted_for_two_classes():
    matcher = Matcher({"pie": ["cake"], "poundcake": ["cake"]})
    assert matcher.classes_named("cakke") == {"pie", "poundcake"}


@given(st.text(max_size=30))
def test_any_text_that_has_letters_matches_itself(text):
    assert Matcher({"thing": [text]}).classes_named(text) == ({"thing"} if plain(text) else set())
