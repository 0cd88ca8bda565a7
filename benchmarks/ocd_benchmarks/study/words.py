"""The accepted words of each class, and where they come from."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from ocd_benchmarks.runs.matching import Matcher, plain
from ocd_benchmarks.study.exclusions import Trial
from ocd_benchmarks.tables import read_table, write_table
from ocdgen.errors import OcdError, pick

CATALOG = "catalog (model-labelled)"
NAMING = "naming study"
DRY_NAMING = "dry run of a naming study (not human data)"
EDITED = "researcher's file"
CONFUSION_SHARE = 0.25
"""Another class's name is taken for a mistake unless this share of a class's answers is that word."""
MAX_WORDS_MB = 5


@dataclass(frozen=True)
class Word:
    """A word that counts as right for a class."""

    class_name: str
    word: str
    source: str
    people: int | None = None


def catalog_words(names: Mapping[str, Sequence[str]]) -> list[Word]:
    return [Word(class_name, word, CATALOG) for class_name, words in names.items() for word in words]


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


def matcher_for(words: Iterable[Word]) -> Matcher:
    accepted: dict[str, list[str]] = {}
    for word in words:
        accepted.setdefault(word.class_name, []).append(word.word)
    return Matcher(accepted)


def read_words(path: Path, classes: Iterable[str]) -> list[Word]:
    """A CSV of `class_name,word`, such as an edited copy of what `write_words` stored."""
    words, classes = [], list(classes)
    for row in read_table(path, ["class_name", "word"], ["source"], limit_mb=MAX_WORDS_MB):
        name, word = row.text("class_name"), row.text("word")
        if "," in word or ";" in word:
            raise row.error(f"{word!r} looks like several words. Give each its own row.")
        try:
            class_name = pick("class", name, classes)
        except OcdError as error:
            raise row.error(str(error)) from None
        sources = {source.casefold(): source for source in (CATALOG, NAMING, DRY_NAMING)}
        words.append(Word(class_name, word, sources.get(row["source"].casefold(), EDITED)))
    if not words:
        raise OcdError(f"{path} lists no words. Add a row for each class and word.")
    return words


def write_words(path: Path, words: Iterable[Word]) -> None:
    write_table(path, ["class_name", "word", "source", "people"], map(asdict, words))


def describe_sources(words: Iterable[Word], classes: Iterable[str]) -> str:
    """Where the words of `classes` come from, as in "naming study, for 30 of 36 classes"."""
    shown = set(classes)
    pairs = {(word.source, word.class_name) for word in words if word.class_name in shown}
    counts = Counter(source for source, _ in pairs)
    return "; ".join(f"{source}, for {count} of {len(shown)} classes" for source, count in sorted(counts.items()))
