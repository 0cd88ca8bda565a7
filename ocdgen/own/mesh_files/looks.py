"""Materials and lights as files describe them, in terms that every format shares."""

from dataclasses import dataclass, field
from typing import Literal

from ocdgen.scene import Vector

UvTransform = tuple[tuple[float, float, float], tuple[float, float, float]]
"""The matrix that takes (u, v, 1) to where a texture is read. v runs upwards."""
Wrap = Literal["repeat", "clamp", "mirror"]
Channel = Literal["red", "green", "blue", "alpha", "brightest", "mask"]
"""`mask` is the alpha of an image that has any, and otherwise its brightness."""


@dataclass(frozen=True)
class ImageFile:
    """An image's bytes, and what to call it in a message."""

    name: str
    content: bytes = field(repr=False)


@dataclass(frozen=True)
class TextureMap:
    """An image, and how it is laid on a surface."""

    image: ImageFile
    uv_set: int = 0
    transform: UvTransform = ((1, 0, 0), (0, 1, 0))
    wrap: tuple[Wrap, Wrap] = ("repeat", "repeat")
    blocky: bool = False
    """Whether texels show as squares when enlarged."""


@dataclass(frozen=True)
class Paint:
    """An sRGB colour times a texture. Either may be lacking."""

    color: Vector | None = None
    texture: TextureMap | None = None


@dataclass(frozen=True)
class Amount:
    """A number from 0 to 1 that may vary over a surface: `offset` + `factor` × a texture's channel."""

    factor: float
    texture: TextureMap | None = None
    channel: Channel = "brightest"
    offset: float = 0.0


@dataclass(frozen=True)
class Look:
    """The default is for a surface that has no material."""

    base: Paint = Paint()
    roughness: Amount = Amount(0.5)
    metal: Amount = Amount(0.0)
    metal_paint: Paint | None = None
    """For where it is metal, if that is not `base`."""
    glow: Paint | None = None
    glow_strength: float = 1.0
    opacity: Amount | None = None
    """Times the vertices' alpha. None for a surface that ignores both."""
    cutoff: float | None = None
    """The opacity below which there is no surface. With None, what is behind shows through in proportion."""
    transmission: Amount = Amount(0.0)
    thin: bool = False
    """Whether its glass is a skin, and not the surface of a solid."""
    one_sided: bool = False
    """Whether viewers hide it from behind."""


@dataclass(frozen=True)
class FileLamp:
    """A light in a file, in the file's units and axes."""

    kind: Literal["point", "spot", "directional"]
    position: Vector
    direction: Vector
    color: Vector
    intensity: float
    """Candela; lux for a directional one."""
