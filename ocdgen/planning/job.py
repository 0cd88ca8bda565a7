"""One piece of a build: a matched set of `test`, or an image of `train` or `val`."""

from dataclasses import dataclass

from ocdgen.records import set_id

INSTANCES = 4
"""Tried before a job counts as a shortfall."""


@dataclass(frozen=True)
class Job:
    split: str
    class_name: str
    index: int
    apartments: tuple[int, ...]
    """The one to use, then others for when the set cannot be made there."""
    small: bool
    """Whether to aim for the small size bin, if the instance can look that small."""
    replaced: int = 0
    """How many sets were rejected in this one's place."""
    partner: "Job | None" = None
    """In the swap design, the set that is made together with this one."""

    @property
    def id(self) -> str:
        return set_id(self.split, self.class_name, self.index, self.replaced)

    @property
    def members(self) -> tuple["Job", ...]:
        return (self, self.partner) if self.partner else (self,)

    def apartment(self, redraw: int) -> int:
        """A new instance is cheap and a new apartment is not, so the first redraw stays in the first apartment."""
        return self.apartments[max(redraw - 1, 0) % len(self.apartments)]
