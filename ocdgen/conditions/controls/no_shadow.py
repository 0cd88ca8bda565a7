"""`no-shadow`: `normal`, with a target that casts no shadow or reflection."""

from ocdgen.conditions.edited import Edited
from ocdgen.scene import Edit


class NoShadow(Edited):
    name = "no-shadow"
    follows = "normal"
    edit = Edit(shadow=False)
