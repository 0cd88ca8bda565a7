"""`no-target`: `normal` without the target. The box and the mask show where it was."""

from ocdgen.conditions.edited import Edited
from ocdgen.scene import Edit


class NoTarget(Edited):
    name = "no-target"
    follows = "normal"
    edit = Edit(present=False)
