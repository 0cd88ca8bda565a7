"""`no-target-co-occurrence`: `co-occurrence` without the target. The box and the mask show where it was."""

from ocdgen.conditions.edited import Edited
from ocdgen.scene import Edit


class NoTargetCoOccurrence(Edited):
    name = "no-target-co-occurrence"
    follows = "co-occurrence"
    edit = Edit(present=False)
