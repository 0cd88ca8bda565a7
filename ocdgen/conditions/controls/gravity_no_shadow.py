"""`gravity-no-shadow`: `gravity`, with a target that casts no shadow or reflection."""

from ocdgen.conditions.edited import Edited
from ocdgen.scene import Edit


class GravityNoShadow(Edited):
    name = "gravity-no-shadow"
    follows = "gravity"
    edit = Edit(shadow=False)
