"""Decide whether a typed answer names a class."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache

from rapidfuzz.distance import OSA
from spellchecker import SpellChecker

from ocdgen.errors import plain_name

SHORTEST_SLIP = 3
RAREST_WORD = 200
"""A count in pyspellchecker's English list. Rarer entries, such as "appel", are likelier slips than meant."""
_ARTICLE = re.compile(r"^(a|an|the) (?=\S)")
_LATIN_ACCENTS = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
_IRREGULAR_PLURALS = {"mouse": "mice", "foot": "feet", "tooth": "teeth"}

LONGEST_NAME_WORDS = 5
LONGEST_SENTENCE_CHARACTERS = 2000
_SENTENCE_END = re.compile(r"[.!?\n]")
_CLAUSE_END = re.compile(r"[,;:()]|\b(?:but|rather(?! than))\b", re.IGNORECASE)
_DENIALS = {"no", "not", "t", "cannot", "neither", "nor", "without"}
"""What follows in the clause is not the answer. `t` is what `plain` leaves of "isn't"."""
_ASIDES = {
    *("on", "in", "inside", "into", "at", "by", "near", "next", "beside", "behind", "under", "above", "below", "over"),
    *("with", "for", "from", "against", "than", "made", "full", "containing", "holding", "shaped"),
}
"""What follows is where the answer is or what it holds, until one of `_VERBS`."""
_VERBS = {"is", "are", "s", "be", "looks", "appears", "seems", "shows", "see", "contains"}
_JOINS = {"of", "a", "an", "the"}
"""Between two names, as in "a glass of milkshake", these leave the second as the answer."""
_NOT_THE_THING = re.compile(
    r"\b\w+ (?:(?:shaped|colou?red|flavou?red|scented)(?! (?:like|as|in|with)\b)"
    r"|(?:rack|holder|pad|dispenser|shelf|stand|tree|trap|juice)s?)\b|\blime green\b"
)
"""A name that only describes something else, as in "a peach-coloured towel" and "a mouse pad"."""


def plain(text: str) -> str:
    """Lower-case words with single spaces, without punctuation, Latin accents or a leading article."""
    text = _LATIN_ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    kept = (c if unicodedata.category(c)[0] in "LMN" else " " for c in unicodedata.normalize("NFC", text))
    return _ARTICLE.sub("", " ".join("".join(kept).split()))


def spelling(text: str) -> str:
    """`plain` without spaces: "wine glass" and "Wineglass" have one spelling."""
    return plain_name(plain(text))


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

    def classes_in(self, text: str) -> frozenset[str]:
        """The classes that English sentences give as their answer, as in "It looks like a red Apple."

        The first sentence that names a class decides. What it denies ("not a mug") or sets aside ("on a plate")
        does not count, and "apple pie" is a pie. Naming several classes, as in "a mug or a bowl", names none.
        """
        text = text[:LONGEST_SENTENCE_CHARACTERS]
        if whole := self.classes_named(text):
            return whole
        for sentence in _SENTENCE_END.split(text):
            if named := [classes for clause in _CLAUSE_END.split(sentence) for classes in self._answers_in(clause)]:
                return frozenset.intersection(*named)
        return frozenset()

    def _answers_in(self, clause: str) -> list[frozenset[str]]:
        words, start = _NOT_THE_THING.sub(self._unless_a_name, plain(clause)).split(), 0
        answers: list[frozenset[str]] = []
        aside = follows_name = False
        while start < len(words) and words[start] not in _DENIALS:
            classes, length = self._longest_name(words[start : start + LONGEST_NAME_WORDS])
            if not classes:
                aside = words[start] in _ASIDES or (aside and words[start] not in _VERBS)
                follows_name = follows_name and words[start] in _JOINS
            elif not aside:
                answers = [*answers[:-1], classes] if follows_name else [*answers, classes]
                follows_name = True
            start += length
        return answers

    def _unless_a_name(self, phrase: re.Match[str]) -> str:
        return phrase[0] if spelling(phrase[0]) in self._classes else ""

    def _longest_name(self, words: list[str]) -> tuple[frozenset[str], int]:
        """The classes that the first of `words` name, and how many words that takes."""
        for length in range(len(words), 1, -1):
            if classes := self._classes.get("".join(words[:length])):
                return frozenset(classes), length
        return self.classes_named(words[0]), 1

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
