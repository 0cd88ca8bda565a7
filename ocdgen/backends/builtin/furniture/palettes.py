"""Named schemes of colour and joinery, one to an apartment."""

from dataclasses import dataclass
from typing import Literal

from ocdgen.backends.builtin.kit import Color


@dataclass(frozen=True)
class Palette:
    """Wood, counters and upholstery carry targets, so they are neither too dark nor too white to show a shadow."""

    look: Literal["modern", "classic", "midcentury"]
    """Sets the door fronts, handles and legs."""
    wood: Color
    cabinet: Color
    counter: Color
    stone: Literal["marble", "quartz", "concrete", "wood"]
    """What the counters are made of."""
    tile: Color
    upholstery: Color
    accent: Color
    metal: Literal["steel", "brass", "black"]
    wall: Color
    feature_wall: Color
    floor: Color


_TABLE = """
nordic     modern     d8bc96 f0efea d2b287 wood     f2f2ee a9adb0 d9a441 black f1efea b9c6c4 d5bf9f
sage       classic    c0a078 93a58c dcd8cf marble   f0ece0 cfc4b0 b5654a brass eee9dc b4bfa6 b48c60
navy       classic    b38f6b 2f4463 dad9d6 marble   eef0f0 b8b2a6 35527d brass e9e7e2 6f87a3 a07850
walnut     midcentury 9c7656 e9e2d0 dcd6c8 quartz   5f9a96 5f8f8c d9902f brass ece4d3 d2a45e bb9566
loft       modern     b08a60 4a4d52 b9b7b2 concrete dcdad5 b47a4c 56707d black dcdad6 a5705a 9a8c7c
coastal    classic    d3bd9c a9c4d3 dad7cf quartz   f3f4f2 dcd5c6 4f7fa3 steel f0f2f1 b7d0dc cdb99c
terracotta midcentury b58c66 e5d6bd dcd2c0 quartz   c27a58 c17f5e 6f7f55 black f0e4d2 d39a78 a87a52
forest     classic    ad8760 3d5c4b cfa772 wood     ebe8dd 74916f c99a3f brass e8e3d5 6c8672 8f6844
blush      modern     d6b893 dcbcb2 dcd8d4 marble   f1ebe7 c9a29b 587a73 brass f3ebe5 dbb7ab d0b896
graphite   modern     b9a48a 8b8f93 d7d6d3 quartz   a9bcc2 8590a0 c2553f steel e4e5e6 8e99a3 a69d92
farmhouse  classic    c4a073 ece4cf c39a66 wood     c9d6c8 b9a88c 9c4038 black f2ead8 d9c590 a57c4e
mustard    midcentury ab8260 d3a94c dad6cc quartz   f0eee6 c9a24e 2f5f6b steel eeeae0 7fa0a3 c4a273
japandi    modern     d0b083 b9996f dedad1 concrete d9d2c3 cdc5b5 7a8062 black e9e3d8 bfb29c c9b08a
bordeaux   classic    a17c5e 7a3a3f dcd5c9 marble   ede6d8 9d9aa6 7d3f52 steel ebe4dc b59fa3 8a6244
"""
"""A name, then `Palette`'s fields in order."""


def _read(table: str) -> dict[str, Palette]:
    rows: list[list] = [line.split() for line in table.strip().splitlines()]
    return {name: Palette(*fields) for name, *fields in rows}


PALETTES = _read(_TABLE)
