"""The conditions, one to a file. It also exports what a user's own condition needs."""

from importlib import import_module
from importlib.metadata import entry_points

from ocdgen.backends.interface import Rejected
from ocdgen.conditions.co_occurrence import CoOccurrence
from ocdgen.conditions.gravity import Gravity
from ocdgen.conditions.gravity_co_occurrence import GravityCoOccurrence
from ocdgen.conditions.no_context import NoContext
from ocdgen.conditions.normal import Normal
from ocdgen.conditions.size import Size
from ocdgen.config import CONDITION_ENTRY_POINTS, Config, own_controls
from ocdgen.errors import OcdError
from ocdgen.planning.condition import Condition
from ocdgen.planning.evidence import Evidence
from ocdgen.planning.shots import Base, Draft, Shot
from ocdgen.scene import Edit

__all__ = ["Base", "Condition", "Draft", "Edit", "Evidence", "Rejected", "Shot", "conditions_for"]

_PAPERS = (Normal, NoContext, Gravity, CoOccurrence, GravityCoOccurrence, Size)


def conditions_for(config: Config, split: str = "test") -> list[Condition]:
    """What a set holds, or an image of another split, in the stored order."""
    if split != "test":
        return [Normal()]
    conditions = [dose for kind in _PAPERS for dose in kind.doses(config)]
    for name in config.controls:
        conditions += _own(name).doses(config) if name in own_controls() else _installed(name, config)
    return conditions


def _own(name: str) -> type[Condition]:
    module = import_module(f"{__name__}.controls.{name.replace('-', '_')}")
    return next(kind for kind in vars(module).values() if isinstance(kind, type) and vars(kind).get("name") == name)


def _installed(name: str, config: Config) -> list[Condition]:
    entry = entry_points(group=CONDITION_ENTRY_POINTS)[name]
    try:
        kind = entry.load()
        doses = list(kind.doses(config)) if isinstance(kind, type) and issubclass(kind, Condition) else None
    except Exception as error:  # Someone else's code may raise anything.
        raise OcdError(f"The condition {name!r} failed to load from {entry.value}: {error!r}. Fix that.") from error
    if doses is None:
        raise OcdError(f"{entry.value} is not a condition. Derive it from ocdgen.conditions.Condition.")
    for condition in doses:
        condition.name = name
    return doses
