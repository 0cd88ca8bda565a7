"""Pictures: attention maps, position embeddings, and sets in which context flipped the answer."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from ocd_benchmarks.recognition import analysis
from ocd_benchmarks.recognition.sources.load import load_targets
from ocd_benchmarks.reports import style
from ocd_benchmarks.reports.conditions import baseline_of
from ocd_benchmarks.reports.figures import GREEN, RED, YELLOW, saved_figure
from ocd_benchmarks.reports.page import Block, Note, PageImage, Section
from ocd_benchmarks.runs.format import Run
from ocd_benchmarks.runs.pictures import open_image
from ocd_benchmarks.runs.targets import TargetBox
from ocdgen.errors import OcdError
from ocdgen.seeding import stable_hash

ATTENTION_EXAMPLES = 4
ATTENTION_WIDTH_IN = 8.7
FLIP_EXAMPLES = 6
THUMBNAIL_PX = 400
BOX_MARGIN = 0.008


def example_sections(runs: Sequence[Run], out: Path, prefix: str = "") -> list[Section]:
    """The sections on attention and on flipped answers. Pictures come from the dataset, if it is there."""
    attention: list[Block] = []
    flips: list[Block] = []
    for run in (run for run in runs if not run.is_human):
        targets = _find_pictures(run)
        if "attention" in run.arrays:
            attention += _attention_blocks(run, targets, style.figure_path(out, f"{prefix}attention", run.name))
        if "position_similarity" in run.arrays:
            path = style.figure_path(out, f"{prefix}positions", run.name)
            attention.append(_position_picture(run, path))
        flips += _flip_blocks(run, targets, style.figure_path(out, f"{prefix}flips", run.name))
    return [Section("Attention and positions", attention), Section("Where context flipped the answer", flips)]


def draw_target(axes: Axes, target: TargetBox, *, grey: bool = False) -> None:
    """The target's image over the unit square, with its box."""
    image = open_image(target.path)
    width, height = image.size
    image.thumbnail((THUMBNAIL_PX, THUMBNAIL_PX))
    axes.imshow(image.convert("L").convert("RGB") if grey else image, extent=(0, 1, 1, 0))
    x, y, box_width, box_height = np.divide(target.box, (width, height, width, height))
    corner, margins = (x - BOX_MARGIN, y - BOX_MARGIN), 2 * BOX_MARGIN
    axes.add_patch(Rectangle(corner, box_width + margins, box_height + margins, fill=False, ec=YELLOW, lw=0.8))
    axes.set(aspect=height / width, xlim=(0, 1), ylim=(1, 0))
    axes.set_axis_off()


def draw_attention(figure: Figure, rows: Sequence[tuple[str, TargetBox | None, np.ndarray]]) -> None:
    """A row for each (title, target, maps (layers, grid, grid)): the image, then each layer's map over it."""
    layers = len(rows[0][2])
    grid = figure.subplots(len(rows), layers + 1, squeeze=False)
    relative = [maps.astype(float) * maps[0].size for _, _, maps in rows]
    bottom, top = np.quantile(relative, (0.02, 0.998))
    for axes_row, (title, target, _), maps in zip(grid, rows, relative, strict=True):
        for column, axes in enumerate(axes_row):
            axes.set_axis_off()
            if target:
                draw_target(axes, target, grey=column > 0)
            if column:
                look = {"cmap": "magma", "vmin": bottom, "vmax": top, "alpha": 0.65 if target else 1}
                heat = axes.imshow(maps[column - 1], extent=(0, 1, 1, 0), aspect=axes.get_aspect(), **look)
        axes_row[0].set_title(title, fontsize=6.5, loc="left", pad=2)
    for layer, axes in enumerate(grid[-1, 1:], 1):
        axes.text(0.5, -0.05, str(layer), ha="center", va="top", fontsize=8, transform=axes.transAxes)
    label = "Attention, as a multiple of uniform"
    figure.colorbar(heat, ax=grid, location="bottom", shrink=0.35, aspect=30, pad=0.02, label=label)


def _find_pictures(run: Run) -> dict[str, TargetBox]:
    """The run's targets by id, if its dataset still lies where it did, unchanged."""
    dataset = run.info.dataset
    try:
        data = load_targets(**dataset.reading or {"paths": [dataset.path]})
    except (OcdError, OSError, TypeError, IndexError):
        return {}
    if not dataset.describes(data):
        return {}
    return {target.id: target for target in data.targets if target.path.is_file()}


def _shuffled(trials: pd.DataFrame) -> pd.DataFrame:
    """In an order that depends on the ids alone, so that examples are not chosen for their looks."""
    return trials.sort_values("id", key=lambda ids: ids.map(stable_hash))


def _attention_blocks(run: Run, targets: dict[str, TargetBox], path: Path) -> list[Block]:
    maps = dict(zip(run.arrays["ids"], run.arrays["attention"], strict=True))
    trials = _shuffled(run.trials[run.trials.id.isin(maps) & (run.trials.condition != "no-context")])
    varied = pd.concat([trials.drop_duplicates("condition"), trials]).drop_duplicates("id")
    rows = [
        (
            f"{row['variant']}\n{row['class_name']} → {row['prediction']}",
            targets.get(row["id"]),
            maps[row["id"]],
        )
        for row in varied.head(ATTENTION_EXAMPLES).to_dict("records")
    ]
    if not rows:
        return []
    row_height = 0.3 + 0.76 * ATTENTION_WIDTH_IN / (len(rows[0][2]) + 1)
    with saved_figure(path, size=(ATTENTION_WIDTH_IN, 0.8 + row_height * len(rows))) as figure:
        draw_attention(figure, rows)
    caption = f"{run.name}: attention over the image in each layer or step, for trials drawn at random."
    return [PageImage(path, caption), *([] if targets else [_no_pictures(run)])]


def _no_pictures(run: Run) -> Note:
    return Note(f"The images of {run.name} are no longer where the run found them, so none is shown.")


def _position_picture(run: Run, path: Path) -> PageImage:
    similarity = run.arrays["position_similarity"].astype(float)
    side = round(len(similarity) ** 0.5)
    np.fill_diagonal(similarity, np.nan)
    limit = float(np.nanmax(np.abs(similarity)))
    tiles = np.pad(similarity.reshape((side,) * 4), [(0, 0), (0, 0), (0, 1), (0, 1)], constant_values=np.nan)
    mosaic = tiles.transpose(0, 2, 1, 3).reshape(side * (side + 1), -1)[:-1, :-1]
    with saved_figure(path, size=(4.2, 3.4)) as figure:
        axes = figure.subplots()
        axes.set_facecolor("#444444")
        image = axes.imshow(mosaic, cmap="RdBu_r", vmin=-limit, vmax=limit)
        centres = np.arange(side) * (side + 1) + (side - 1) / 2
        names = [str(number + 1) for number in range(side)]
        axes.set(
            xticks=centres,
            xticklabels=names,
            yticks=centres,
            yticklabels=names,
            xlabel="Column",
            ylabel="Row",
        )
        axes.tick_params(length=0)
        figure.colorbar(image, label="Cosine similarity")
    caption = (
        f"{run.name}: each tile compares one position's embedding (dark) with all others. Neighbours look "
        "alike only if training taught the model the image's layout; centred targets give it little cause."
    )
    return PageImage(path, caption)


def _flip_blocks(run: Run, targets: dict[str, TargetBox], path: Path) -> list[Block]:
    flipped = _shuffled(analysis.flipped_sets(run.trials))
    if flipped.empty:
        return []
    lost = flipped[flipped.baseline_correct]
    count = (
        f"{run.name}: sets in which a condition turned a right answer wrong: {lost.set_id.nunique():,}; "
        f"a wrong one right: {flipped[flipped.correct].set_id.nunique():,}."
    )
    shown = flipped[flipped.id.isin(targets) & flipped.baseline_id.isin(targets)].drop_duplicates("set_id")
    if shown.empty:
        return [count, _no_pictures(run)]
    varied = pd.concat([shown.drop_duplicates("condition"), shown]).drop_duplicates("id")
    examples: Any = varied.head(FLIP_EXAMPLES).to_dict("records")
    rows, columns = style.grid_shape(len(examples), 2)
    with saved_figure(path, size=(style.PAGE_WIDTH_IN * columns / 2, 1.75 * rows)) as figure:
        for index, row in enumerate(examples):
            sides = (
                ("baseline_", f"{row['class_name']}, {baseline_of(run.trials)}"),
                ("", row["variant"]),
            )
            for side, (key, title) in enumerate(sides):
                axes = figure.add_subplot(rows, 2 * columns, 2 * index + side + 1)
                draw_target(axes, targets[row[f"{key}id"]])
                mark, colour = ("✓", GREEN) if row[f"{key}correct"] else ("✗", RED)
                axes.set_title(f"{title}\n{mark} {row[f'{key}prediction']}", fontsize=7.5, color=colour, pad=3)
    return [count, PageImage(path, f"{run.name}: flipped sets drawn at random, with the answer to each image.")]
