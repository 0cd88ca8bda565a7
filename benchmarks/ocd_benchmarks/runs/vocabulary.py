"""Which of a dataset's classes a model's label, name or sentence means."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from ocd_benchmarks.runs.label_sets import (
    CLASS_OF_SYNSET,
    COCO_THINGS,
    COCO_UNUSED,
    IMAGENET_1K,
    coco_name,
    is_coco,
    is_imagenet,
)
from ocd_benchmarks.runs.matching import Matcher
from ocd_benchmarks.runs.targets import TargetSet
from ocdgen.catalog import ObjectClass, catalog
from ocdgen.errors import OcdError, plain_name

_SYNSET = re.compile(r"(n\d{8})\b ?(.*)")
Classes = frozenset[str]


class Vocabulary:
    """A class goes by its own name, its everyday names, its name in COCO and its synsets in ImageNet.

    Args:
        labels: all that the model can answer, where that is a fixed list. It decides which classes are
            `known`; a model's answers never do.
    """

    def __init__(self, data: TargetSet, labels: Sequence[str] | None = None) -> None:
        self._data, self._labels = data, labels
        self._is_imagenet = is_imagenet(labels or ())
        self._entries = {name: _catalog_entries(name, data) for name in data.classes}
        self._words = {name: self._words_of(name) for name in data.classes}
        self._meanings = self._meanings_of_names() | self._meanings_of_labels(labels or ())
        self._distinct = {self.classes_named(label) for label in labels or data.classes} - {frozenset()}
        self.known: Classes = frozenset().union(*self._distinct)
        """The classes that the model can name."""

    @property
    def is_open(self) -> bool:
        """The model has no fixed list of labels."""
        return self._labels is None

    @property
    def unknown(self) -> list[str]:
        return [name for name in self._data.classes if name not in self.known]

    @property
    def choices(self) -> int:
        """How many different answers the model can give. COCO's `cake` is one, for pie and pound cake."""
        return len(self._distinct)

    def known_targets(self) -> TargetSet:
        """The data without the classes that the model cannot name."""
        left_out = "{} test targets were left out, as the model does not have their classes."
        kept = self._data.keeping((t for t in self._data.targets if t.class_name in self.known), left_out)
        if not kept.targets:
            raise OcdError(
                f"The model's labels ({', '.join((self._labels or ())[:3])}...) and the data's classes "
                f"({', '.join(self._data.classes[:3])}...) have none in common. Check the class names."
            )
        return kept

    def is_name(self, text: str) -> bool:
        """Whether `text` is a label, or the name of a class of the data, the catalog or COCO."""
        return plain_name(text) in self._meanings or bool(_SYNSET.fullmatch(text))

    def accepts(self, text: str) -> bool:
        """Whether `text` is a name, or may be a label of the model's that is no class here."""
        return self.is_name(text) or not (self.is_open or text[0].isdigit())

    def classes_named(self, label: str) -> Classes:
        """The data's classes for which this name is right, if any."""
        if (meaning := self._meanings.get(plain_name(label))) is not None:
            return meaning
        if synset := _SYNSET.fullmatch(label):
            return self._meaning_of_synset(*synset.groups())
        first_word, comma, _ = label.partition(",")
        return self.classes_named(first_word) if comma and self._is_imagenet else frozenset()

    def classes_in(self, sentence: str) -> Classes:
        """The classes, of the data or the catalog, that a sentence gives as its answer. See `Matcher.classes_in`."""
        return self._matcher.classes_in(sentence)

    @cached_property
    def _matcher(self) -> Matcher:
        """It knows the rest of the catalog too, so that an apple pie is no apple in a dataset without pies."""
        used = {entry.name for entries in self._entries.values() for entry in entries}
        others = {name: (name, *entry.names) for name, entry in catalog().items() if name not in used}
        return Matcher(others | self._words)

    def _words_of(self, name: str) -> tuple[str, ...]:
        listed = (word for entry in self._entries[name] for word in (entry.name, *entry.names))
        return (name, self._data.names[name], *(self._data.synonyms.get(name) or listed))

    def _meanings_of_names(self) -> dict[str, Classes]:
        """A class's own name means that class alone."""
        meanings: dict[str, set[str]] = defaultdict(set)
        for name, words in self._words.items():
            for word in (*words, coco_name(name)):
                meanings[plain_name(word)].add(name)
        others = (*COCO_THINGS.values(), *(word for entry in catalog().values() for word in (entry.name, *entry.names)))
        return (
            {plain_name(word): frozenset() for word in others}
            | {word: frozenset(classes) for word, classes in meanings.items()}
            | {plain_name(name): frozenset([name]) for name in self._words}
        )

    def _meanings_of_labels(self, labels: Sequence[str]) -> dict[str, Classes]:
        """COCO's and ImageNet's labels go by their tables: COCO's `bottle` is not a ketchup bottle."""
        meanings: dict[str, Classes] = {}
        if is_coco(labels):
            meanings |= dict.fromkeys(map(plain_name, COCO_UNUSED), frozenset())
            for label in set(map(plain_name, labels)) - set(meanings):
                meanings[label] = frozenset(name for name in self._words if label in self._coco_spellings(name))
        for output, label in enumerate(labels if self._is_imagenet else ()):
            ours, words = IMAGENET_1K.get(output, ("",))[0], _SYNSET.sub(r"\2", label)
            meanings[plain_name(label)] = self._meaning_of_synset(ours.partition(" ")[0], words)
        for synset in filter(None, map(_SYNSET.fullmatch, labels)):
            if meaning := self._meaning_of_synset(*synset.groups()):
                meanings[plain_name(synset[2].partition(",")[0])] = meaning
        return meanings

    def _coco_spellings(self, name: str) -> set[str]:
        words = (coco_name(name),) if self._entries[name] else (coco_name(name), *self._words[name])
        return set(map(plain_name, words))

    def _meaning_of_synset(self, synset: str, lemmas: str) -> Classes:
        """Only classes outside the catalog go by a synset's words, since a `mouse` may be a rodent."""
        if ours := CLASS_OF_SYNSET.get(synset):
            meant = frozenset(name for name, entries in self._entries.items() if ours in (e.name for e in entries))
            if meant:
                return meant
        spellings = set(map(plain_name, lemmas.split(",")))
        return frozenset(name for name, words in self._own_spellings.items() if spellings & words)

    @cached_property
    def _own_spellings(self) -> dict[str, set[str]]:
        return {name: set(map(plain_name, words)) for name, words in self._words.items() if not self._entries[name]}


def _catalog_entries(name: str, data: TargetSet) -> list[ObjectClass]:
    """The catalog's classes that a class of the data stands for: COCO's `cake` is pie and pound cake."""
    if data.format == "ocdgen":
        return [catalog()[name]] if name in catalog() else []
    if own := catalog().get(plain_name(name)):
        return [own]
    return [entry for entry in catalog().values() if plain_name(entry.coco_name or "") == plain_name(coco_name(name))]
