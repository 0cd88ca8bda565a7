"""The command-line options that choose views, for models and for people."""

from collections.abc import Callable
from typing import Any

import click

from ocd_benchmarks.runs.views import VIEW_KINDS


def _doses(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> tuple[float, ...]:
    return tuple(click.FLOAT(part, option, context) for text in texts for part in text.split(","))


def view_options(default: str, *, both: bool = False) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Gives a command `view`, `margin`, `blur` and `same_target`, for `views_for`. Each is empty unless given.

    `default` names the default view in the help, and `both` says there that same-target trials are added.
    """
    doses: dict[str, Any] = {"multiple": True, "callback": _doses, "metavar": "N[,N...]"}
    options = (
        click.option(
            "--view",
            type=click.Choice(VIEW_KINDS, case_sensitive=False),
            help="The box; the image with the box drawn; the box, grey outside the mask; the image with the "
            f"target hidden; or the plain image.  [default: {default}]",
        ),
        click.option("--margin", **doses, help="Widen the crop so many times. One dose each."),
        click.option("--blur", **doses, help="Reduce the box to so many samples across; 0 is sharp. One dose each."),
        click.option(
            "--same-target/--as-rendered",
            default=None,
            help="Give every condition with normal's silhouette normal's target pixels.  "
            f"[default: {'both' if both else 'as rendered'}]",
        ),
    )

    def apply(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return apply
