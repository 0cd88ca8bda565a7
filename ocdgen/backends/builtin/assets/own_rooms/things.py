"""What a room's nodes are, and which of them must leave when a class is the target."""

import re
from collections.abc import Collection, Mapping

import numpy as np

from ocdgen.backends.builtin.assets.own_rooms.survey import NodeNames, RoomSurvey
from ocdgen.backends.builtin.kit import Model
from ocdgen.catalog import ObjectClass, taken_out_with
from ocdgen.errors import plain_name
from ocdgen.own.rooms import NodesByName

SMALL_THING_M = (0.04, 0.7)
"""The longest side of a node that could be one of the classes."""
_RESTING_WITHIN_M, _RESTING_FOOTPRINT_M = 0.01, 0.03
"""How far above another a resting thing may start, and by how much it may be wider on each side."""
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_LONGEST_NAME_WORDS = 4


def listed_as(table: NodesByName, names: NodeNames) -> str | None:
    """A table's key for the innermost node that it lists."""
    return next((key for name in reversed(names) for key, listed in table.items() if name in listed), None)


def small_things(survey: RoomSurvey) -> dict[NodeNames, Model]:
    low, high = SMALL_THING_M
    return {names: model for names, model in survey.nodes.items() if low <= model.size.max() <= high}


def named_after(names: NodeNames, classes: Mapping[str, ObjectClass]) -> str | None:
    """The class, look-alike or part of a home that a node's whole name spells, as `Mug.003` and `Sink` do."""
    known = _our_names(classes)
    return next(filter(None, (known.get("".join(_words(name))) for name in reversed(names))), None)


def in_our_spelling(things: NodesByName, classes: Mapping[str, ObjectClass]) -> NodesByName:
    """With `Mouse pad` as `mouse_pad`, so that homes and questions know it."""
    known, spelt = _our_names(classes), NodesByName()
    for written, nodes in things.items():
        name = known.get(plain_name(written), written)
        spelt[name] = (*spelt.get(name, ()), *nodes)
    return spelt


def classes_by_node(
    survey: RoomSurvey, things: NodesByName, classes: Mapping[str, ObjectClass], staying: Collection[NodeNames]
) -> dict[NodeNames, frozenset[str]]:
    """The classes for which each node leaves: by the table, by any word of a small one's name, or by what holds it.

    A doubtful name is enough, since a thing that leaves for nothing does so in all of a set's pictures.
    """
    small, found = small_things(survey), {}
    for names in survey.nodes:
        if names in staying:
            found[names] = frozenset[str]()
        elif listed := listed_as(things, names):
            found[names] = _suggested([plain_name(listed)], classes)
        else:
            phrases = [phrase for name in names for phrase in _phrases(name)] if names in small else []
            found[names] = _suggested([*phrases, plain_name(named_after(names, classes) or "")], classes)
    for names in sorted(small.keys() - set(staying), key=lambda names: (small[names].bounds[0, 1], names)):
        holders = (other for other, model in survey.nodes.items() if found[other] and _rests_on(small[names], model))
        found[names] = found[names].union(*(found[other] for other in holders))
    return found


def _our_names(classes: Mapping[str, ObjectClass]) -> dict[str, str]:
    """By their plain forms."""
    names = [one for entry in classes.values() for home in entry.homes for one in (*home.anchors, *home.company)]
    names += [one for entry in classes.values() for one in entry.look_alikes]
    return {plain_name(name): name for name in (*names, *classes)}


def _suggested(phrases: Collection[str], classes: Mapping[str, ObjectClass]) -> frozenset[str]:
    """The classes that the phrases name, in the singular or the plural, and those that such things look like."""
    said = {form for phrase in phrases for form in (phrase, phrase.removesuffix("s"), phrase.removesuffix("es"))}
    meant = {name for name, entry in classes.items() if said & set(map(plain_name, (name, *entry.names)))}
    alike = {name for name, entry in classes.items() if said & set(map(plain_name, entry.look_alikes))}
    return frozenset(meant | alike).union(*map(taken_out_with, meant))


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def _phrases(name: str) -> list[str]:
    """Each run of words, without spaces: `SM_CoffeeMug_01` gives `mug` and `coffeemug`, among others."""
    words = _words(name)
    lengths = range(1, _LONGEST_NAME_WORDS + 1)
    return ["".join(words[first : first + length]) for first in range(len(words)) for length in lengths]


def _rests_on(thing: Model, holder: Model) -> bool:
    """On it or in it, as a cap on a bottle, or an apple in a bowl."""
    (low, high), (under_low, under_high) = thing.bounds, holder.bounds
    within = (low >= under_low - _RESTING_FOOTPRINT_M) & (high <= under_high + _RESTING_FOOTPRINT_M)
    middle = (low + high) / 2
    centred = (middle >= under_low) & (middle <= under_high)
    if not under_low[1] < low[1] <= under_high[1] + _RESTING_WITHIN_M:
        return False
    return bool(np.all(centred[::2]) and (np.all(within[::2]) or low[1] >= under_high[1] - _RESTING_WITHIN_M))
