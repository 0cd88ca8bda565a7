"""What a built-in target is made of."""

from ocdgen.backends.builtin.kit import Model
from ocdgen.scene import Array, Target, vector


class TargetModel:
    """An instance's model, centred on the origin, with its description for planning."""

    def __init__(
        self,
        class_name: str,
        instance: str,
        model: Model,
        max_turn_deg: float = 180,
        credit: str | None = None,
        outline: Array | None = None,
    ) -> None:
        """`outline` is the (n, 3) points that planning uses in place of the model's vertices."""
        centre = model.bounds.mean(axis=0)
        self.model, self.credit = model.move(*-centre), credit
        points = self.model.vertices if outline is None else outline - centre
        transparent = any(part.material.glass for part in model.parts)
        self.target = Target(class_name, instance, vector(model.size), points, max_turn_deg, transparent)
