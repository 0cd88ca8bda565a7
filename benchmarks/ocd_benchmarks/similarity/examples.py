"""The paper's Figure 1: one triplet's similarities, without and with its context."""

import textwrap
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from PIL import ImageOps

from ocd_benchmarks.reports.figures import BLUE, GREEN, GREY, PURPLE, RED, saved_figure
from ocd_benchmarks.reports.page import PageImage
from ocd_benchmarks.runs.pictures import open_image
from ocd_benchmarks.similarity.images import list_images
from ocd_benchmarks.similarity.names import IMAGE_SUFFIXES, NameIndex
from ocd_benchmarks.similarity.results import Judgments, SimilarityResults
from ocd_benchmarks.similarity.settings import INSENSITIVE, SENSITIVE
from ocd_models.similarity import NO_CHOICE, SimilarityModel
from ocdgen.seeding import stream

EXAMPLES = 2
NEIGHBOURS = 4
LETTERS = "ABC"
COLOURS = (BLUE, GREEN, PURPLE)
LABEL_LENGTH = 28
BODY_HEIGHT = 7.2
THUMBNAIL_SIZE = (400, 400)
TITLES = {INSENSITIVE: "Without context", SENSITIVE: "With context"}


@dataclass(frozen=True)
class _Stimulus:
    """A stimulus in the figure: item `family` of the triplet if `place` is 0, else one of its neighbours."""

    stimulus: int
    family: int
    place: int

    @property
    def tag(self) -> str:
        return f"{LETTERS[self.family].lower()}{self.place}" if self.place else LETTERS[self.family]


class ExampleFigures:
    """Draws the examples of each embeddings file into `folder`, and collects them in `pictures`."""

    def __init__(self, folder: Path, judgments: Judgments, images: Path | None) -> None:
        self.folder = folder
        self.trials = judgments.trials
        self.test = judgments.splits["test"]
        self.pictures: list[PageImage] = []
        self.files: list[Path] = []
        if images is not None:
            found = list_images(images)
            names = list(found)
            self.files = [found[names[i]] for i in NameIndex(names, images).find_stimuli(self.trials, "image")]

    def draw(
        self, results: SimilarityResults, label: str, models: dict[str, SimilarityModel], vectors: torch.Tensor
    ) -> None:
        helped = results.correct((label, SENSITIVE)) & ~results.correct((label, INSENSITIVE))
        harmed = results.correct((label, INSENSITIVE)) & ~results.correct((label, SENSITIVE))
        pool = np.flatnonzero(helped) if helped.any() else np.arange(len(self.test))
        drawn_from = (
            f"the {helped.sum():,} test triplets that only the context-sensitive model of the two gets right "
            f"(the reverse holds for {harmed.sum():,})"
            if helped.any()
            else "all test triplets, as context corrects none"
        )
        rows = stream(results.settings.seed, "examples").permutation(pool)[:EXAMPLES]
        table = vectors.cpu().numpy()
        for number, row in enumerate(rows, 1):
            path = self.folder / f"{label}-example-{number}.png"
            choices = {arm: results.choices[label, arm][row] for arm in TITLES}
            self._draw_example(path, row, choices, models, table)
            caption = (
                f"{label}: a triplet drawn at random from {drawn_from}. The context-insensitive model is on "
                "the left and the context-sensitive one on the right, each with its own scale. Top: the most "
                "similar pair stays, and the third item is odd. Middle: similarities with each item's nearest "
                "neighbours, in lower case. Bottom: the items as lines from the origin, in their two leading "
                "directions. Similarity is the dot product, so long lines that point the same way are most alike."
            )
            self.pictures.append(PageImage(path, caption))

    def _draw_example(
        self,
        path: Path,
        row: int,
        choices: dict[str, int],
        models: dict[str, SimilarityModel],
        table: np.ndarray,
    ) -> None:
        context = self.test.context[row]
        points = _with_neighbours(self.test.items[row], context, models[INSENSITIVE].project(table))
        labels = [f"{_shortened(self.trials.names[point.stimulus])}  {point.tag}" for point in points]
        header_height = 2.0 if self.files else 0.9
        with saved_figure(path, size=(8, BODY_HEIGHT + header_height)) as figure:
            layout = figure.add_gridspec(2, 1, height_ratios=[header_height, BODY_HEIGHT])
            header, body = figure.add_subfigure(layout[0]), figure.add_subfigure(layout[1])
            self._draw_header(header, row)
            grid = body.subplots(3, 2, height_ratios=[1, 3.4, 3])
            for column, (arm, title) in enumerate(TITLES.items()):
                projected = models[arm].project(table[[point.stimulus for point in points]], table[context])
                answer = "a tie" if choices[arm] == NO_CHOICE else f"{LETTERS[choices[arm]]} is odd"
                grid[0, column].set_title(f"{title}: {answer}", fontweight="bold")
                _draw_pairs(grid[0, column], projected[[point.place == 0 for point in points]], choices[arm])
                _draw_matrix(grid[1, column], projected, points, labels if column == 0 else None)
                _draw_directions(grid[2, column], projected, points)

    def _draw_header(self, header: SubFigure, row: int) -> None:
        judge = "the simulated participant" if self.trials.simulated else "the participant"
        header.suptitle(f"By the choices of {judge}, {LETTERS[self.test.odd[row]]} is odd")
        stimuli = [self.test.context[row], *self.test.items[row]]
        panels = zip(header.subplots(1, 4), stimuli, ["Context", *LETTERS], ["black", *COLOURS], strict=True)
        for axes, stimulus, title, colour in panels:
            axes.set_title(title, color=colour, fontweight="bold")
            axes.set_axis_off()
            if self.files:
                axes.imshow(ImageOps.contain(open_image(self.files[stimulus]), THUMBNAIL_SIZE))
            else:
                name = textwrap.fill(_shortened(self.trials.names[stimulus], 2 * LABEL_LENGTH), LABEL_LENGTH)
                axes.text(0.5, 1, name, ha="center", va="top", fontsize=11)


def _with_neighbours(items: np.ndarray, context: int, embedded: np.ndarray) -> list[_Stimulus]:
    """The triplet, and in turns the nearest stimuli to each item that no other has taken."""
    points = [_Stimulus(int(item), family, 0) for family, item in enumerate(items)]
    closeness = embedded[items] @ embedded.T
    closeness[:, [context, *items]] = -np.inf
    for place in range(1, min(NEIGHBOURS, (len(embedded) - 4) // 3) + 1):
        for family in range(3):
            nearest = int(closeness[family].argmax())
            closeness[:, nearest] = -np.inf
            points.append(_Stimulus(nearest, family, place))
    return sorted(points, key=lambda point: (point.family, point.place))


def _draw_pairs(axes: Axes, triplet: np.ndarray, odd: int) -> None:
    """The three numbers that decide the answer."""
    pairs = [(1, 2), (0, 2), (0, 1)]
    names = [f"{LETTERS[first]} and {LETTERS[second]}" for first, second in pairs]
    similarities = [triplet[first] @ triplet[second] for first, second in pairs]
    axes.barh(names, similarities, color=[RED if left_out == odd else GREY for left_out in range(3)])
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set_xlabel("Similarity")


def _draw_matrix(axes: Axes, projected: np.ndarray, points: list[_Stimulus], labels: list[str] | None) -> None:
    similarities = projected @ projected.T
    np.fill_diagonal(similarities, np.nan)
    image = axes.imshow(similarities, cmap="viridis", aspect="auto")
    axes.figure.colorbar(image, ax=axes, label="Similarity", fraction=0.05, pad=0.02)
    tags = [point.tag for point in points]
    axes.set_xticks(range(len(points)), tags, fontsize=7)
    axes.set_yticks(range(len(points)), labels or tags, fontsize=7)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    for ticks in (axes.get_xticklabels(), axes.get_yticklabels()):
        for tick, point in zip(ticks, points, strict=True):
            tick.set(color=COLOURS[point.family], fontweight="normal" if point.place else "bold")


def _draw_directions(axes: Axes, projected: np.ndarray, points: list[_Stimulus]) -> None:
    """Not centred, since that would keep distances and change dot products."""
    directions, lengths, _ = np.linalg.svd(np.pad(projected, [(0, 0), (0, 1)]), full_matrices=False)
    shares = lengths**2 / ((lengths**2).sum() or 1)
    for point, (x, y) in zip(points, directions[:, :2] * lengths[:2], strict=True):
        colour, is_item = COLOURS[point.family], point.place == 0
        face, ink, layer = (colour, "white", 4) if is_item else ("#FFFFFFB0", colour, 2)
        axes.plot([0, x], [0, y], color=colour, linewidth=1.8 if is_item else 0.4, zorder=layer - 1)
        axes.scatter(x, y, s=220 if is_item else 150, facecolor=face, edgecolor=colour, zorder=layer)
        size = 10 if is_item else 6.5
        axes.text(x, y, point.tag, ha="center", va="center_baseline", size=size, color=ink, zorder=layer)
    axes.set_xlabel(f"First direction ({shares[0]:.0%} of squared length)")
    axes.set_ylabel(f"Second direction ({shares[1]:.0%})")
    axes.margins(0.1)
    axes.set_aspect("equal", adjustable="datalim")


def _shortened(name: str, length: int = LABEL_LENGTH) -> str:
    name = PurePosixPath(name).stem if len(name) > length and name.lower().endswith(IMAGE_SUFFIXES) else name
    return name if len(name) <= length else f"{name[: length // 2]}…{name[1 - length // 2 :]}"
