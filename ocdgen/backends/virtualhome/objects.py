"""An object that is to be the target, and what must leave the scene for it."""

from collections.abc import Collection
from dataclasses import dataclass

from ocdgen.backends.interface import Rejected
from ocdgen.backends.virtualhome.graph import Graph
from ocdgen.catalog import taken_out_with
from ocdgen.errors import OcdError


class Unusable(Rejected, OcdError):
    """This player cannot show an object. A build counts it as a rejection; anything else stops."""


@dataclass(frozen=True)
class Specimen:
    """An object to be shown as the target."""

    class_name: str
    node_id: int | None = None
    """In its freshly loaded apartment. None for a new one of the player's first prefab of the class."""
    without: tuple[str, ...] = ()
    """Further classes to take out of the apartment."""


def to_clear(
    graph: Graph, subject: Specimen, matches_by_id: bool, parts: Collection[int] = (), strays: Collection[int] = ()
) -> set[int]:
    """The ids of the rest of the subject's classes, of their look-alikes and of `strays`, with all that must follow.

    The subject and its `parts` stay, but whatever it carries goes.
    """
    classes, own = {subject.class_name, *subject.without}, {subject.node_id, *parts}
    going = {node.id for node in graph.nodes if taken_out_with(node.name) & classes} | set(strays)
    while True:
        going |= graph.carried_by(going)
        mistaken = set() if matches_by_id else graph.mistaken_for(going - own)
        if mistaken & own:
            raise Unusable(f"this player cannot tell the {subject.class_name} from the next one")
        if not mistaken:
            return going - own
        going |= mistaken
