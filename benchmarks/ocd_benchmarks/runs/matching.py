"""Decide whether a typed answer names a class."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache

from rapidfuzz.distance import OSA
from spellchecker import SpellChecker

SHORTEST_SLIP = 3
RAREST_WORD = 200
"""A count in pyspellchecker's English list. Rarer entries, such as "appel", are likelier slips than meant."""
_ARTICLE = re.compile(r"^(a|an|the) (?=\S)")
_LATIN_ACCENTS = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
_IRREGULAR_PLURALS = {"mouse": "mice", "foot": "feet", "tooth": "teeth"}


def plain(text: str) -> str:
    """Lower-case words with single spaces, without punctuation, Latin accents or a leading article."""
    text = _LATIN_ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    kept = (c if unicodedata.category(c)[0] in "LMN" else " " for c in unicodedata.normalize("NFC", text))
    return _ARTICLE.sub("", " ".join("".join(kept).split()))


def spelling(text: str) -> str:
    """`plain` without spaces: "wine glass" and "Wineglass" have one spelling."""
    return plain(text).replace(" ", "")


def _plurals(word: str) -> set[str]:
    forms = {word + "s"}
    if word.endswith(("s", "x", "z", "ch", "sh", "o")):
        forms.add(word + "es")
    endings = {"y": "ies", "f": "ves", "fe": "ves", **_IRREGULAR_PLURALS}
    return forms | {word.removesuffix(old) + new for old, new in endings.items() if word.endswith(old)}


def _forms(word: str) -> set[str]:
    """A spelling in the singular and the plural, whichever it is given in."""
    if word.endswith("ss"):
        return {word} | _plurals(word)
    stems = {word[:-1], word[:-2], word[:-3] + "y", word[:-3] + "f", word[:-3] + "fe"}
    stems |= {word.removesuffix(plural) + singular for singular, plural in _IRREGULAR_PLURALS.items()}
    singulars = {stem for stem in stems if len(stem) >= SHORTEST_SLIP and word in _plurals(stem)}
    return {word} | _plurals(word) | singulars


@cache
def _english() -> SpellChecker:
    return SpellChecker(language="en")


def _may_be_a_slip(answer: str) -> bool:
    """A real word means what it says, and so does each character of Chinese, Japanese or Korean."""
    letters = spelling(answer)
    if sum(map(str.isalpha, letters)) < SHORTEST_SLIP or any(unicodedata.east_asian_width(c) == "W" for c in letters):
        return False
    return any(_english()[word] < RAREST_WORD for word in plain(answer).split())


class Matcher:
    """Reads answers against the accepted words of every class at once."""

    def __init__(self, accepted: Mapping[str, Iterable[str]]) -> None:
        self._classes: dict[str, set[str]] = {}
        for class_name, words in accepted.items():
            for word in filter(None, map(spelling, words)):
                for form in _forms(word):
                    self._classes.setdefault(form, set()).add(class_name)
        self._known: dict[str, frozenset[str]] = {}

    def classes_named(self, answer: str) -> frozenset[str]:
        """The classes for which `answer` is an accepted word, or else a slip of one.

        A slip is one letter added, dropped, changed or swapped with its neighbour. It counts only if it is
        not a common English word ("tower" is not "towel") and could not as well be another class's word.
        """
        if answer not in self._known:
            exact = self._classes.get(spelling(answer))
            self._known[answer] = frozenset(exact or self._slips(answer))
        return self._known[answer]

    def _slips(self, answer: str) -> set[str]:
        if not _may_be_a_slip(answer):
            return set()
        letters = spelling(answer)
        near = [
            classes
            for form, classes in self._classes.items()
            if len(form) >= SHORTEST_SLIP and OSA.distance(letters, form, score_cutoff=1) <= 1
        ]
        return set.intersection(*near) if near else set()
