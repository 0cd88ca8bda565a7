"""The conditions: how each changes a set's base. It also exports what a user's own condition needs."""

from collections.abc import Callable, Sequence
from importlib.metadata import entry_points

from ocdgen.backends.interface import Rejected
from ocdgen.conditions.condition import Base, Condition, Draft
from ocdgen.conditions.controls import ConstantSize, Edited, FixedCamera, LikelyPlace
from ocdgen.conditions.in_place import Gravity, Size
from ocdgen.conditions.relocated import CoOccurrence, GravityCoOccurrence
from ocdgen.config import CONDITION_ENTRY_POINTS, Config
from ocdgen.errors import OcdError
from ocdgen.planning.checks import Shot
from ocdgen.scene import Edit

__all__ = ["Base", "Condition", "Draft", "Edit", "Rejected", "Shot", "conditions_for"]

_CONTROLS: dict[str, Callable[[Config], Sequence[Condition]]] = {
    "likely-place": lambda config: [LikelyPlace()],
    "gravity-fixed-camera": lambda config: [FixedCamera()],
    "size-constant": lambda config: [ConstantSize(scale) for scale in config.scales],
    "no-shadow": lambda config: [Edited("no-shadow", Edit(shadow=False))],
    "gravity-no-shadow": lambda config: [Edited("gravity-no-shadow", Edit(shadow=False), raised=True)],
    "no-target": lambda config: [Edited("no-target", Edit(present=False))],
    "odd-material": lambda config: [Edited("odd-material", Edit(odd_material=True))],
}


def conditions_for(config: Config) -> list[Condition]:
    """What a set holds beside `normal` and `no-context`, in the stored order."""
    conditions = [
        *(Gravity(lift, main=lift == config.main_lift_m) for lift in config.lifts_m),
        CoOccurrence(),
        GravityCoOccurrence(),
        *(Size(scale) for scale in config.scales),
    ]
    for name in config.controls:
        conditions += _CONTROLS[name](config) if name in _CONTROLS else [_installed(name)]
    return conditions


def _installed(name: str) -> Condition:
    entry = entry_points(group=CONDITION_ENTRY_POINTS)[name]
    try:
        condition = entry.load()()
    except Exception as error:  # Someone else's code may raise anything.
        raise OcdError(f"The condition {name!r} failed to load from {entry.value}: {error!r}. Fix that.") from error
    if not isinstance(condition, Condition):
        raise OcdError(f"{entry.value} is not a condition. Derive it from ocdgen.conditions.Condition.")
    condition.name = name
    return condition
