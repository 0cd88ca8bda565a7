"""From a config's table to a furnished room."""

import warnings

from ocdgen.backends.builtin.assets.own_rooms.furnishing import check_names, furnish
from ocdgen.backends.builtin.assets.own_rooms.survey import RoomSurvey, survey_room
from ocdgen.backends.builtin.pieces import FurnishedRoom
from ocdgen.config import Config
from ocdgen.errors import OcdError
from ocdgen.own.tables import about


def load_room(
    name: str, config: Config, apartment: int = 0, *, strict: bool = True, quiet: bool = False
) -> tuple[FurnishedRoom, RoomSurvey]:
    """Unless `strict`, a wrong node name is only a warning, so that a preview can show the right ones.

    Unless `quiet`, it warns of what is not drawn.
    """
    own = config.own_rooms[name]
    with about(f"Room {name}"):
        source = own.file.read()
        survey = survey_room(source, own)
        try:
            check_names(own, survey)
        except OcdError as error:
            if strict:
                raise
            warnings.warn(f"Room {name}: {error}", stacklevel=2)
        room = furnish(name, own, apartment, survey, config.object_classes(), source.caveats)
    if not quiet:
        source.warn_of_caveats()
        if not own.things and any(control.startswith("no-target") for control in config.controls):
            warnings.warn(
                f"Room {name} lists no `things`, so a picture with no target may show another object of its class. "
                "See the nodes with 'ocdgen assets preview own-rooms --config FILE', and list them.",
                stacklevel=2,
            )
    return room, survey
