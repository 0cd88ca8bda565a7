"""Procedural textures that tile. Give them to a material with `tile_m`, the metres that one repeat covers."""

import cv2
import numpy as np
from numpy.typing import NDArray

from ocdgen.backends.builtin.kit.colors import Color, rgb, shade
from ocdgen.backends.builtin.kit.materials import Texture
from ocdgen.backends.builtin.kit.noise import Bitmap, noise2
from ocdgen.seeding import Rng


def blend(low: Color, high: Color, share: NDArray[np.floating]) -> Texture:
    """`low` where the (height, width) `share` is 0 and `high` where it is 1."""
    ramp = np.rint(np.linspace(rgb(low), rgb(high), 256) * 255).astype(np.uint8)
    levels = (np.clip(share, 0, 1) * 255).astype(np.uint8)
    return Texture(cv2.LUT(cv2.cvtColor(levels, cv2.COLOR_GRAY2RGB), ramp[None]))


def mottled(rng: Rng, low: Color, high: Color, cells: int | tuple[int, int] = 8, size: int = 256) -> Texture:
    """Clouds of two colours: plaster, skin, crust. Unequal `cells` give streaks."""
    return blend(low, high, 0.5 + 0.5 * noise2(rng, size, cells, 4))


def wood(rng: Rng, color: Color, size: int = 512) -> Texture:
    """Grain along u, for a repeat of about 1 m."""
    return blend(shade(color, 0.7), shade(color, 1.15), _grain(rng, size))


def planks(rng: Rng, color: Color, rows: int = 12, size: int = 768) -> Texture:
    """Staggered floorboards along u, for a repeat of about 2 m."""
    grain = _grain(rng, size, rings=30)
    for board in np.array_split(grain, rows):
        board[:, : size // 2] += rng.uniform(-0.16, 0.16)
        board[:, size // 2 :] += rng.uniform(-0.16, 0.16)
        board[:, [0, size // 2]] = board[0] = -0.6
        board[:] = np.roll(board, rng.integers(size), axis=1)
    return blend(shade(color, 0.42), shade(color, 1.2), (grain + 0.6) / 1.75)


def tiles(
    rng: Rng,
    color: Color,
    grout: Color,
    columns: int = 4,
    rows: int = 4,
    *,
    staggered: bool = False,
    second: Color | None = None,
    size: int = 512,
) -> Texture:
    """Tiles or bricks; with `second`, a chequerboard."""
    picture = np.empty((size, size, 3), np.float32)
    for row, band in enumerate(np.array_split(picture, rows)):
        for column, tile in enumerate(np.array_split(band, columns, axis=1)):
            base = second if second and (row + column) % 2 else color
            tile[:] = rgb(base) * rng.uniform(0.96, 1.03)
            tile[:2] = tile[:, :2] = rgb(grout)
        if staggered and row % 2:
            band[:] = np.roll(band, size // columns // 2, axis=1)
    return Texture.from_floats(picture * (1 + 0.025 * noise2(rng, size, 12))[..., None])


def marble(rng: Rng, color: Color, vein: Color, size: int = 512) -> Texture:
    """Veined stone, for a repeat of about 1 m."""
    veins = np.exp(-18 * np.abs(noise2(rng, size, (2, 3), 6)))
    return blend(color, vein, 0.1 + 0.55 * veins + 0.15 * noise2(rng, size, 6, 4))


def speckled(rng: Rng, color: Color, speck: Color, cover: float = 0.3, size: int = 256) -> Texture:
    """Granite, crumb or sponge: `speck` covers about the share `cover`."""
    grains = noise2(rng, size, size // 4, 2)
    return blend(color, speck, 0.5 + 2 * (grains - np.quantile(grains[::4, ::4], 1 - cover)))


def fabric(rng: Rng, color: Color, size: int = 256) -> Texture:
    """A plain weave, for a repeat of about 0.3 m."""
    threads = noise2(rng, size, (12, size // 2), 1) + noise2(rng, size, (size // 2, 12), 1)
    return blend(shade(color, 0.84), shade(color, 1.14), 0.5 + 0.35 * threads)


def stripes(colors: list[Color], width_px: int = 16) -> Texture:
    """Equal bands across u; repeat a colour to widen its band."""
    return Texture.from_floats(np.repeat([[rgb(color) for color in colors]] * 2, width_px, axis=1))


def _grain(rng: Rng, size: int, rings: int = 18) -> Bitmap:
    across = np.arange(size, dtype=np.float32)[:, None] * (rings / size)
    growth = across + 1.3 * noise2(rng, size, (2, 7), 3)
    fibres = noise2(rng, size, (6, size // 4), 2)
    return 0.72 - 0.35 * (growth - np.floor(growth)) ** 2 + 0.2 * fibres + 0.12 * noise2(rng, size, (2, 12), 1)
