"""The balance page: what else differs between conditions, so that a confound shows before a study is run."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ocdgen.dataset.format import Manifest
from ocdgen.dataset.gallery import templates
from ocdgen.dataset.variants import Variant, variants
from ocdgen.measures import LIKE_CONTRAST, LIKE_LUMINANCE
from ocdgen.records import Row

LIKE_SIZE, LIKE_VISIBILITY = 1.1, 1.05
PERCENTILES = (5, 25, 50, 75, 95)
LEAST_VALUE = 1e-4
"""Rows are rounded to this, so a ratio never divides by less."""
LISTED_IMAGES = 30


@dataclass(frozen=True)
class Measure:
    field: str
    title: str
    limit: float
    """The greatest factor, either way, by which an image may differ from its `normal` one and count as like it."""
    lower: str
    higher: str

    def is_varied_in(self, row: Row) -> bool:
        """Whether the row's condition is meant to change it."""
        if self.field == "size_dva":
            return row.condition == "size"
        if self.field == "contrast" and row.condition == "no-context":
            return True
        return self.field in ("luminance", "contrast") and row.condition == "odd-material"


MEASURES = (
    Measure("luminance", "Brightness", LIKE_LUMINANCE, "Darker", "Brighter"),
    Measure("contrast", "Contrast with the surround", LIKE_CONTRAST, "Fainter", "Stronger"),
    Measure("size_dva", "Size, in degrees", LIKE_SIZE, "Smaller", "Larger"),
    Measure("visible_fraction", "Visible fraction", LIKE_VISIBILITY, "Less", "More"),
)


@dataclass(frozen=True)
class Spread:
    """One measure in one kind of image, against the `normal` image of each one's set."""

    label: str
    count: int
    percentiles: list[float]
    ratio: float
    """The median of the sets' ratios."""
    lower: int
    higher: int
    by_design: bool
    unlike: list[tuple[Row, float]]
    """The images beyond the measure's limit, with their ratios."""


def spreads(rows: Sequence[Row], measure: Measure) -> list[Spread]:
    """For each kind of image that shows its target, in the sets of `rows` that have a `normal` one."""
    normal = {row.set_id: getattr(row, measure.field) for row in _normal(rows)}
    result = []
    for kind in _compared(rows):
        values = np.array([getattr(row, measure.field) for row in kind.rows])
        ratios = values.clip(LEAST_VALUE) / np.clip([normal[row.set_id] for row in kind.rows], LEAST_VALUE, None)
        lower, higher = ratios < 1 / measure.limit, ratios > measure.limit
        spread = Spread(
            kind.label,
            len(values),
            np.percentile(values, PERCENTILES).tolist(),
            float(np.median(ratios)),
            int(lower.sum()),
            int(higher.sum()),
            measure.is_varied_in(kind.rows[0]),
            [(kind.rows[index], float(ratios[index])) for index in np.flatnonzero(lower | higher)],
        )
        result.append(spread)
    return result


def balance_page(manifest: Manifest, rows: Sequence[Row]) -> str:
    """The text of `balance.html`."""
    tables = {measure: spreads(rows, measure) for measure in MEASURES}
    unlike = {measure: _furthest_first(table) for measure, table in tables.items()}
    page = templates().get_template("balance.html")
    return page.render(
        manifest=manifest,
        sets=len(_normal(rows)),
        tables=tables,
        unlike=unlike,
        unlike_sets={measure: len({row.set_id for row, _ in found}) for measure, found in unlike.items()},
        any_unlike=len({row.set_id for found in unlike.values() for row, _ in found}),
        listed=LISTED_IMAGES,
        places={field: _places(rows, field) for field in ("room", "support")},
        class_sets=Counter(row.class_name for row in _normal(rows)).most_common(),
    )


def _normal(rows: Sequence[Row]) -> list[Row]:
    return [row for row in rows if row.split == "test" and row.condition == "normal"]


def _compared(rows: Sequence[Row]) -> list[Variant]:
    set_ids = {row.set_id for row in _normal(rows)}
    return variants([row for row in rows if row.set_id in set_ids and row.has_target])


def _furthest_first(table: Sequence[Spread]) -> list[tuple[Row, float]]:
    found = [pair for spread in table if not spread.by_design for pair in spread.unlike]
    return sorted(found, key=lambda pair: min(pair[1], 1 / pair[1]))


def _places(rows: Sequence[Row], field: str) -> dict[str, dict[str, int]]:
    """Images by room or support, and then by kind: `normal`, and the kinds that move the target from there."""
    home = {row.set_id: (row.room, row.support) for row in _normal(rows)}
    counts = {
        kind.label: Counter("floor" if (at := getattr(row, field)).startswith("floor_") else at for row in kind.rows)
        for kind in _compared(rows)
        if kind.label == "normal" or any((row.room, row.support) != home[row.set_id] for row in kind.rows)
    }
    places = sum(counts.values(), Counter[str]()).most_common()
    return {place: {label: count[place] for label, count in counts.items()} for place, _ in places}
