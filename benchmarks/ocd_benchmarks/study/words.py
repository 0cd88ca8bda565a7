"""The accepted words of each class, and where they come from."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from ocd_benchmarks.runs.matching import Matcher, plain, spelling
from ocd_benchmarks.study.exclusions import Trial
from ocd_benchmarks.tables import read_table, write_table
from ocdgen.catalog import catalog
from ocdgen.errors import OcdError, pick

CATALOG = "catalog (model-labelled)"
NAMING = "naming study"
DRY_NAMING = "dry run of a naming study (not human data)"
OWN = "the class's own name"
EDITED = "researcher's file"
CONFUSION_SHARE = 0.25
"""Another class's name is taken for a mistake unless this share of a class's answers is that word."""
MIN_PEOPLE = 2
"""One person alone may have named the wrong object, or typed something private."""
MAX_WORDS_MB = 5
_BETWEEN_WORDS = re.compile(r"[,;/|\n]| or ", re.IGNORECASE)
_GARBLED = re.compile(r"[\xa1-\xff]{4}|^[\xa1-\xff]{2,}$")
"""What a word in another script becomes when its legacy encoding is read as Windows-1252."""


@dataclass(frozen=True)
class Word:
    """A word that counts as right for a class."""

    class_name: str
    word: str
    source: str
    people: int | None = None


def catalog_words(names: Mapping[str, Sequence[str]]) -> list[Word]:
    listed = [Word(class_name, word, CATALOG) for class_name, words in names.items() for word in words]
    return with_own_names(listed, names)


def named_words(trials: Iterable[tuple[str, Trial]], source: str, min_people: int) -> list[Word]:
    """The words that at least `min_people` gave in a naming study, from its (subject, trial) pairs."""
    votes = {(subject, trial.row.class_name, plain(trial.answer.answer)): trial for subject, trial in trials}
    people = Counter((class_name, word) for _, class_name, word in votes)
    totals = Counter(class_name for _, class_name, _ in votes)
    confusions = {key[1:] for key, trial in votes.items() if trial.named and not trial.correct}
    return [
        Word(class_name, word, source, count)
        for (class_name, word), count in sorted(people.items(), key=lambda pair: (pair[0][0], -pair[1], pair[0]))
        if count >= min_people
        and ((class_name, word) not in confusions or count >= CONFUSION_SHARE * totals[class_name])
    ]


def preferring(preferred: Sequence[Word], others: Sequence[Word]) -> list[Word]:
    """`preferred`, and from `others` the classes that it lacks."""
    covered = {word.class_name for word in preferred}
    words = [*preferred, *(word for word in others if word.class_name not in covered)]
    return sorted(words, key=lambda word: word.class_name)


def with_own_names(words: Sequence[Word], names: Mapping[str, Sequence[str]]) -> list[Word]:
    """`words`, and each class's own name and first everyday name, which no source can take away."""
    spelt = {(word.class_name, spelling(word.word)) for word in words}
    own = {(name, spelling(word)): word for name, everyday in names.items() for word in (name, everyday[0])}
    added = [Word(key[0], word, OWN) for key, word in own.items() if key not in spelt]
    return sorted([*words, *added], key=lambda word: word.class_name)


def matcher_for(words: Iterable[Word]) -> Matcher:
    accepted: dict[str, list[str]] = {}
    for word in words:
        accepted.setdefault(word.class_name, []).append(word.word)
    return Matcher(accepted)


def read_words(path: Path, classes: Iterable[str]) -> list[Word]:
    """A CSV of `class_name,word`, such as an edited copy of what `write_words` stored.

    It may have been made for a larger dataset, so built-in classes beyond `classes` are passed over.
    """
    words, classes = [], set(classes)
    sources = {source.casefold(): source for source in (CATALOG, NAMING, DRY_NAMING, OWN)}
    for row in read_table(path, ["class_name", "word"], ["source", "people"], limit_mb=MAX_WORDS_MB, warn_unread=True):
        name, cell = row.text("class_name"), row.text("word")
        if _GARBLED.search(cell):
            raise row.error(f"{cell!r} looks like text in another encoding. Save the file as CSV UTF-8.")
        try:
            class_name = pick("class", name, [*catalog(), *classes])
        except OcdError as error:
            raise row.error(str(error)) from None
        listed = [word.strip() for word in _BETWEEN_WORDS.split(cell) if spelling(word)]
        if not listed or row.is_missing("word"):
            raise row.error(f"{cell!r} is no word. Write one there, or remove the row.")
        people = None if row.is_missing("people") else row.integer("people")
        words += [Word(class_name, word, sources.get(row["source"].casefold(), EDITED), people) for word in listed]
    if not words:
        raise OcdError(f"{path} lists no words. Add a row for each class and word.")
    if others := sorted({word.class_name for word in words} - classes):
        warnings.warn(f"{path}: the dataset has no {', '.join(others)}, so their words are not used.", stacklevel=2)
    return [word for word in words if word.class_name in classes]


def write_words(path: Path, words: Iterable[Word]) -> None:
    write_table(path, ["class_name", "word", "source", "people"], map(asdict, words))


def describe_sources(words: Iterable[Word], classes: Iterable[str]) -> str:
    """Where the words of `classes` come from, as in "naming study, for 30 of 36 classes"."""
    shown = set(classes)
    pairs = {(word.source, word.class_name) for word in words if word.class_name in shown and word.source != OWN}
    counts = Counter(source for source, _ in pairs)
    return "; ".join(f"{source}, for {n} of {len(shown)} classes" for source, n in sorted(counts.items())) or OWN
