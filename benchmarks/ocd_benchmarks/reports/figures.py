"""Figures in one style. They never touch pyplot, so they need no display and change no global state."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from ocdgen.files import write_atomic

# Okabe and Ito's palette, which readers with colour blindness can tell apart.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, YELLOW, GREY = "#CC79A7", "#56B4E9", "#F0E442", "#7F7F7F"
PALETTE = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY, YELLOW)
PNG_DPI = 200

STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "font.family": "DejaVu Sans",
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.prop_cycle": cycler(color=PALETTE),
    "grid.color": "#E4E4E4",
    "legend.frameon": False,
    "errorbar.capsize": 2,
    "figure.facecolor": "white",
    "pdf.fonttype": 42,
}


@contextmanager
def saved_figure(path: Path, *, size: tuple[float, float] = (6.5, 3.6)) -> Iterator[Figure]:
    """Yield a figure of `size` inches to draw on, then save it at `path` (a `.png`) and as a PDF beside it.

    Text is drawn as it is written, never as mathtext, so a log axis needs a plain tick formatter.
    """
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Glyph .* missing from")
        figure = Figure(figsize=size, layout="constrained")
        yield figure
        for kind, metadata in (("png", {}), ("pdf", {"CreationDate": None})):
            content = io.BytesIO()
            figure.savefig(content, format=kind, dpi=PNG_DPI, metadata=metadata)
            write_atomic(path.with_suffix(f".{kind}"), content.getvalue())
            figure.set_layout_engine(None)  # The PDF keeps the PNG's layout, which is slow to find.
