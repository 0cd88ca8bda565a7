"""`likely-place`: the move of `co-occurrence`, but to another home: moved without being misplaced."""

import math
from collections.abc import Iterator

from ocdgen.backends.interface import require
from ocdgen.conditions.normal import Normal
from ocdgen.planning.evidence import Evidence, Others
from ocdgen.planning.homes import Site, homes_for
from ocdgen.planning.shots import Base, Draft, Shot
from ocdgen.seeding import Rng, choose

MIN_MOVE_M = 0.5
OTHER_HOME_SHARE = 0.8
"""Of the proposals; the rest try every home, since the base's may be the only one that its camera fits."""


class LikelyPlace(Normal):
    name = "likely-place"
    required = False
    attempts = 160
    sites: list[Site]

    def prepare(self, draft: Draft, rng: Rng) -> None:
        self.sites = homes_for(draft)

    def propose(self, base: Base, rng: Rng) -> Shot:
        others = [site for site in self.sites if site.name != base.home]
        site = choose(rng, others if others and rng.random() < OTHER_HOME_SHARE else self.sites)
        (room, support), placement = site.stand(base.draft, rng)
        distance = math.dist(placement.center, base.shot.placement.center)
        require(room.name != base.shot.stage.room.name or distance >= MIN_MOVE_M, "hardly moved")
        return base.moved_to(room, placement, support.kind)

    def invariants(self, image: Evidence, others: Others) -> Iterator[str]:
        yield from super().invariants(image, others)
        normal = others.get("normal")
        if normal and normal.row.room == image.row.room and normal.row.target_center == image.row.target_center:
            yield "the target has not moved"
