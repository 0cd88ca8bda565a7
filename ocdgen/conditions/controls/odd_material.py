"""`odd-material`: `normal`, with the target in gold, brick or turf."""

from ocdgen.conditions.edited import Edited
from ocdgen.scene import Edit


class OddMaterial(Edited):
    name = "odd-material"
    follows = "normal"
    edit = Edit(odd_material=True)
