"""What reports' sections share: names, colours, keys and number formats."""

import math
import re
import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ocd_benchmarks.reports.figures import BLUE, GREEN, ORANGE, PALETTE, PURPLE, RED
from ocd_benchmarks.reports.page import MISSING
from ocd_benchmarks.statistics.jackknife import Estimate

FIGURES = "figures"
PAGE_WIDTH_IN = 7.2
CONDITION_COLOURS = {
    "normal": "#222222",
    "no-context": "#A9A9A9",
    "gravity": BLUE,
    "co-occurrence": ORANGE,
    "gravity-co-occurrence": RED,
    "size": GREEN,
    "NC": "#222222",
    "CG": BLUE,
    "IG": RED,
    "MC": "#A9A9A9",
}
BIN_NAMES = {
    "all": "all sizes",
    "small": "≤ 2°",
    "large": "> 2°",
    "1": "0.5–1°",
    "2": "1.75–2.25°",
    "3": "3.5–4.5°",
    "4": "7–9°",
}
MARKERS = "osD^vPX*"
KEY_LETTERS_PER_INCH = 13
KEY_SYMBOL_LETTERS = 7
KEY_LINE_IN = 0.2


def figure_path(out: Path, *words: str) -> Path:
    """A file name that is safe whatever the words hold."""
    return out / FIGURES / f"{slug('-'.join(words))}.png"


def slug(text: str) -> str:
    return re.sub(r"\W+", "-", text.lower()).strip("-")[:80]


def bin_name(size_bin: str) -> str:
    return BIN_NAMES.get(size_bin, size_bin)


def condition_colours(cells: Sequence[str]) -> dict[str, Any]:
    """The paper's conditions keep their colours in every figure; the others get pale ones."""
    others = [cell for cell in cells if cell not in CONDITION_COLOURS]
    pale = [PURPLE, *matplotlib.colormaps["Set3"](range(12)), *matplotlib.colormaps["tab20b"](range(20))]
    return {**CONDITION_COLOURS, **{cell: pale[index % len(pale)] for index, cell in enumerate(others)}}


def run_style(index: int) -> dict[str, str]:
    """A run's colour and marker."""
    return {"color": PALETTE[index % len(PALETTE)], "marker": MARKERS[(index + index // 8) % len(MARKERS)]}


def spread(index: int, count: int, width: float) -> float:
    """The offset of one of `count` things that share a slot of `width`."""
    return (index - (count - 1) / 2) * width / count


def grid_shape(panels: int, most_columns: int) -> tuple[int, int]:
    """Rows and columns, as evenly filled as can be."""
    rows = math.ceil(panels / most_columns)
    return rows, math.ceil(panels / rows)


def panels(figure: Figure, count: int, most_columns: int) -> list[Axes]:
    """`count` axes that share their y axis."""
    axes = list(np.ravel(figure.subplots(*grid_shape(count, most_columns), sharey=True)))
    for spare in axes[count:]:
        spare.remove()
    return axes[:count]


def run_keys(names: Sequence[str]) -> list[Artist]:
    """A key for each run, in its colour and marker."""
    looks: list[Any] = [run_style(index) for index in range(len(names))]
    return [Line2D([], [], label=name, markersize=4.5, **look) for name, look in zip(names, looks, strict=True)]


def add_keys(figure: Figure, keys: Sequence[Artist]) -> None:
    """Put a legend under the figure, which grows to hold it. Long names wrap, and get fewer columns."""
    letters = int(figure.get_figwidth() * KEY_LETTERS_PER_INCH)
    labels = [textwrap.wrap(str(key.get_label()), letters - KEY_SYMBOL_LETTERS) or [""] for key in keys]
    longest = max(len(line) for label in labels for line in label)
    rows, columns = grid_shape(len(keys), max(1, letters // (longest + KEY_SYMBOL_LETTERS)))
    figure.set_figheight(figure.get_figheight() + KEY_LINE_IN * (rows + sum(len(label) - 1 for label in labels)))
    figure.legend(keys, ["\n".join(label) for label in labels], loc="outside lower center", ncols=columns)


def label_rows(axes: Axes, names: Sequence[str]) -> None:
    """Name the rows of a chart of intervals, from the top."""
    axes.set_yticks(range(len(names)), [textwrap.fill(name, 30) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")


def draw_interval(axes: Axes, x: Sequence[float], y: float, look: dict[str, Any], *, filled: bool = True) -> None:
    """A marker on a level line, from `x` as the value and its two limits."""
    axes.plot(x[1:], [y, y], color=look["color"], linewidth=1.2)
    axes.plot(x[0], y, markersize=5, markerfacecolor=look["color"] if filled else "white", **look)


def draw_series(
    axes: Axes, x: Sequence[float], points: Sequence[Estimate], factor: float, look: dict[str, Any]
) -> None:
    """Joined markers with upright intervals, all multiplied by `factor`."""
    lows, values, highs = (
        factor * np.array([getattr(point, key) for point in points]) for key in ("low", "value", "high")
    )
    axes.vlines(x, lows, highs, color=look["color"], linewidth=1.2)
    axes.plot(x, values, markersize=5, linewidth=1, **look)


def percent(share: float) -> str:
    return number(100 * share, 1)


def number(value: float, digits: int = 2) -> str:
    """With a real minus sign, which zero never gets."""
    return MISSING if math.isnan(value) else f"{value:z.{digits}f}".replace("-", "−")


def interval(value: float, low: float, high: float, shown: Callable[[float], str] = number) -> str:
    """Such as `4.2 [1.0, 7.4]`."""
    return shown(value) if math.isnan(low) else f"{shown(value)} [{shown(low)}, {shown(high)}]"


def with_limits(found: Estimate, shown: Callable[[float], str] = number) -> str:
    return interval(found.value, found.low, found.high, shown)


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else number(p, 3)
