"""What a condition is."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

from ocdgen.backends.interface import Frame, Quality
from ocdgen.config import Config
from ocdgen.planning.evidence import Evidence, Others
from ocdgen.planning.preferences import Preference
from ocdgen.planning.shots import Base, Draft, Shot
from ocdgen.scene import Edit
from ocdgen.seeding import Rng


class Condition(ABC):
    """One image of a set. The planner applies the common checks to whatever it proposes."""

    name: str
    """Stored as the row's `condition`."""
    required = False
    """Whether a set without this image is rejected. Otherwise the gap is reported."""
    wanted: Preference | None = None
    """For an image that is not required: the preference that a set without it misses.
    An image that is neither required nor wanted has no say in which base is chosen."""
    edit: Edit | None = None
    """The change that it makes to the target, if any."""
    same_silhouette = True
    lit_alike = False
    """Whether to prefer shots whose target has `normal`'s luminance and contrast."""
    attempts = 1
    """Proposals to try for each base. More than one only helps if they are random."""

    @classmethod
    def doses(cls, config: Config) -> Sequence["Condition"]:
        """One for each image that it adds to a set."""
        return [cls()]

    @property
    def variant(self) -> str:
        """The end of the image's id, unique within a set."""
        return self.name

    def prepare(self, draft: Draft, rng: Rng) -> None:  # noqa: B027
        """Make the choices that must hold across retries."""

    @abstractmethod
    def propose(self, base: Base, rng: Rng) -> Shot:
        """A candidate, or raise `Rejected`."""

    def check(self, shot: Shot, config: Config) -> None:  # noqa: B027
        """Raise `Rejected` if a shot breaks a rule of this condition. Its target is in the frame, and cuts nothing."""

    def unmet(self, shot: Shot, config: Config) -> Iterator[Preference]:
        """The preferences that a shot misses, cheapest to judge first. It may yet fail `check`."""
        return iter(())

    def confirm(self, shot: Shot, config: Config) -> None:  # noqa: B027
        """Like `check`, but only for a shot about to be rendered: the place for a slow rule."""

    def draw(self, shot: Shot, config: Config, quality: Quality, normal: Frame | None) -> Frame:
        """The picture. `normal` is the set's, if that has been drawn."""
        return shot.stage.render(shot.placement, shot.camera, config.resolution, quality)

    def invariants(self, image: Evidence, others: Others) -> Iterator[str]:
        """What is wrong with a finished image, in words. The build and `verify` both ask."""
        return iter(())
