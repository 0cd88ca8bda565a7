"""Contact sheets: labelled pictures in a grid."""

import io
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from ocdgen import terminal
from ocdgen.errors import OcdError
from ocdgen.files import write_atomic

FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}
MAX_SIDE_PX = 16_000
_MARGIN_PX, _CAPTION_PX = 8, 24
_FONT_SIZES_PX = (16, 14, 12)
_PAPER, _INK = "#ffffff", "#1c1c1c"


@dataclass(frozen=True)
class Cell:
    """Pictures side by side over one caption. They are only drawn when the sheet is."""

    caption: str
    pictures: Sequence[Callable[[], NDArray[np.uint8]]]


def check_destination(out: Path, overwrite: bool) -> None:
    """Refuse a path that a sheet cannot or may not be written to."""
    if out.suffix.lower() not in FORMATS or out.is_dir():
        raise OcdError(f"Cannot write a contact sheet to {out}. Give a file name that ends in .png or .jpg.")
    if out.exists() and not overwrite:
        raise OcdError(f"{out} exists. Choose another --out, or add --overwrite.")


def write_sheet(
    cells: Sequence[Cell], picture_size: tuple[int, int], out: Path, columns: int | None = None, progress: bool = False
) -> None:
    """Draw cells whose pictures are all `picture_size` (width, height). The grid is near 4:3 unless told otherwise."""
    width, height = picture_size
    step_x, step_y = width * max(len(cell.pictures) for cell in cells) + _MARGIN_PX, height + _CAPTION_PX + _MARGIN_PX
    columns = min(columns or max(round(math.sqrt(len(cells) * step_y / step_x * 4 / 3)), 1), len(cells))
    size = (_MARGIN_PX + columns * step_x, _MARGIN_PX + math.ceil(len(cells) / columns) * step_y)
    if max(size) > MAX_SIDE_PX:
        raise OcdError(f"The sheet would be {size[0]}x{size[1]} px; the limit is {MAX_SIDE_PX} a side. Ask for less.")
    sheet = Image.new("RGB", size, _PAPER)
    pen = ImageDraw.Draw(sheet)
    with terminal.progress("Pictures", sum(len(cell.pictures) for cell in cells), show=progress) as advance:
        for index, cell in enumerate(cells):
            left, top = _MARGIN_PX + index % columns * step_x, _MARGIN_PX + index // columns * step_y
            for place, draw in enumerate(cell.pictures):
                sheet.paste(Image.fromarray(draw()), (left + place * width, top))
                advance(1)
            caption, font = _fitting(cell.caption, step_x - _MARGIN_PX)
            pen.text((left, top + height + 3), caption, _INK, font)
    encoded = io.BytesIO()
    sheet.save(encoded, FORMATS[out.suffix.lower()], quality=88)
    write_atomic(out, encoded.getvalue())


def _fitting(caption: str, width_px: int) -> tuple[str, ImageFont.FreeTypeFont | ImageFont.ImageFont]:
    """The largest font in which a caption fits, or the smallest with the caption cut short."""
    for size in _FONT_SIZES_PX:
        font = ImageFont.load_default(size)
        if font.getlength(caption) <= width_px:
            break
    while font.getlength(caption) > width_px:
        caption = caption[:-2] + "…"
    return caption, font
