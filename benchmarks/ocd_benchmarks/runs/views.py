"""Views: the ways in which a stored image can be shown to a model or a person. `showing` draws them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, cast, get_args

from ocd_benchmarks.plain_values import make_plain, plain_value
from ocdgen.errors import OcdError, pick, unknown_name

ViewKind = Literal["crop", "marked", "masked", "context", "whole"]
VIEW_KINDS: tuple[ViewKind, ...] = get_args(ViewKind)
Doses = float | str | Iterable[float] | None


@dataclass(frozen=True, slots=True)
class View:
    """One way to show a target."""

    kind: ViewKind = "crop"
    """`crop`: the box. `masked`: the box, grey outside the mask. `whole`: the image. `marked`: the image with
    the box drawn. `context`: the image with the target hidden."""
    margin: float = 1.0
    """The crop is so many times as wide and as high as the box."""
    blur: int | None = None
    """The box is reduced to so many samples along its longer side."""
    same_target: bool = False
    """Images that have `normal`'s silhouette get `normal`'s target pixels."""

    def __post_init__(self) -> None:
        make_plain(self, "blur")
        if self.kind not in VIEW_KINDS:
            raise unknown_name("view", self.kind, VIEW_KINDS)
        if not (math.isfinite(self.margin) and self.margin >= 1):
            raise OcdError(f"--margin is {self.margin:g}. Give 1, which is the box itself, or more.")
        if self.margin != 1 and self.kind != "crop":
            raise OcdError(f"--margin widens a crop, and the view is {self.kind!r}. Add --view crop, or leave it out.")
        if self.blur is not None and self.blur < 1:
            raise OcdError(f"--blur is {self.blur}. Give the number of samples across the box, 1 or more.")
        if self.kind == "context" and (self.blur or self.same_target):
            raise OcdError("--view context hides the target. Leave out --blur and --same-target.")

    @property
    def label(self) -> str:
        """Such as `crop, margin 3, blur 5, same target`."""
        margin, blur = self.margin != 1 and f"margin {self.margin:g}", self.blur and f"blur {self.blur}"
        return ", ".join(part for part in (self.kind, margin, blur, self.same_target and "same target") if part)


def views_for(kind: str, margin: Doses = None, blur: Doses = None, same_target: bool | None = False) -> list[View]:
    """A view for each margin and blur, in the order given. The first is a run's main view.

    Args:
        blur: samples across the box; 0 stands for the sharp picture.
        same_target: None gives each view twice, as rendered and then with the same target.
    """
    kind = cast(ViewKind, pick("view", kind, VIEW_KINDS))
    blurs = _listed(blur) or [0.0]
    if fractional := [samples for samples in blurs if not samples.is_integer()]:
        raise OcdError(f"--blur is {fractional[0]:g}. Give a whole number of samples, such as 5.")
    both = same_target is None and kind != "context"
    return [
        View(kind, times, int(samples) or None, same)
        for same in ((False, True) if both else (bool(same_target),))
        for times in _listed(margin) or [1.0]
        for samples in blurs
    ]


def default_kind(kind: str, margin: Doses) -> str:
    """`kind`, unless a margin is given, which only a crop has."""
    return "crop" if _listed(margin) else kind


def _listed(doses: Doses) -> list[float]:
    given = () if doses is None else doses.split(",") if isinstance(doses, str) else plain_value(doses)
    try:
        return list(dict.fromkeys(map(float, given if isinstance(given, Iterable) else [given])))
    except (TypeError, ValueError):
        raise OcdError(f"{doses!r} is no margin or blur. Give a number, or a list of numbers.") from None
