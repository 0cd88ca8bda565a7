"""What makes a usable set a good one. Unlike a requirement, a preference may go unmet, at a cost."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Preference:
    unmet: str
    """What is so where it is not met, as `dataset.json` counts it."""
    weight: int
    worth_another_home: bool = False
    """Whether a set leaves its home, for the next of its class's, rather than miss this."""


READS_AS_LIFTED = Preference("seen against a level surface", 36, worth_another_home=True)
APART = Preference("merges with a neighbour", 28, worth_another_home=True)
STANDS_OUT = Preference("nearly too faint", 24)
CLEAR_GLASS = Preference("clutter shows through it", 20, worth_another_home=True)
SWAPPED_ALIKE = Preference("lit differently in its partner's place", 20, worth_another_home=True)
NOT_MOUNTED = Preference("square to the wall, as if fixed to it", 20)
LIKE_LIGHT = Preference("lit differently", 16)
NO_CLUTTER = Preference("seen against clutter", 16)
LIKE_CONTRAST = Preference("contrast differs", 14)
NAMES_ITS_ROOM = Preference("no recognisable room", 14)
SOME_SIZE = Preference("not even the mildest factor fits", 14, worth_another_home=True)
LARGE_ENOUGH_TO_TELL = Preference("too small to tell from what is behind", 14)
SHOWS_ITS_SHADOW = Preference("no shadow in view", 12)
SIZE_BIN = Preference("not in the small size bin", 10)
SHOWS_ITS_ROOM = Preference("too little context", 8)
ITS_TURN = Preference("not on the kind of support whose turn it was", 5)
PLAIN_BACKGROUND = Preference("an outline passes behind it", 5)
EVERY_DOSE = Preference("does not fit", 2)

FORECASTS = (LIKE_LIGHT, LIKE_CONTRAST, STANDS_OUT, SWAPPED_ALIKE)
"""Judged from a glance, until there is a picture to measure."""


def cost(unmet: Iterable[Preference]) -> int:
    return sum(preference.weight for preference in unmet)
