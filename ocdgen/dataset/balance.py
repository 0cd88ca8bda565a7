"""The balance page: what else differs between conditions, so that a confound shows before a study is run."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ocdgen.dataset.format import Manifest
from ocdgen.dataset.gallery import templates
from ocdgen.records import Row

MEASURES = {
    "size_dva": "Size, in degrees",
    "contrast": "Contrast with the surround",
    "luminance": "Brightness: relative luminance",
    "visible_fraction": "Visible fraction",
}
PERCENTILES = (5, 25, 50, 75, 95)
NOTABLE_SHIFT = 0.2
"""In standard deviations of `normal`: Cohen's small effect."""


@dataclass(frozen=True)
class Spread:
    """One measure in one kind of image."""

    variant: str
    count: int
    percentiles: list[float]
    change: float
    """The mean difference from `normal` in the same sets."""
    shift: float | None
    """`change` in standard deviations of `normal`; None where that does not vary."""


def spreads(rows: Sequence[Row], measure: str) -> list[Spread]:
    """For each kind of image in the sets of `rows` that have a `normal` one."""
    normal = {row.set_id: getattr(row, measure) for row in rows if row.split == "test" and row.condition == "normal"}
    pairs: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for row in rows:
        if row.set_id in normal:
            pairs[row.id.removeprefix(f"{row.set_id}-")].append((getattr(row, measure), normal[row.set_id]))
    deviation = float(np.std(list(normal.values()))) if normal else 0.0
    result = []
    for variant, paired in pairs.items():
        values, bases = np.array(paired).T
        change = float((values - bases).mean())
        shift = change / deviation if deviation > 1e-3 else None
        result.append(Spread(variant, len(values), np.percentile(values, PERCENTILES).tolist(), change, shift))
    return result


def balance_page(manifest: Manifest, rows: Sequence[Row]) -> str:
    """The text of `balance.html`."""
    measures = {title: spreads(rows, measure) for measure, title in MEASURES.items()}
    return templates().get_template("balance.html").render(manifest=manifest, measures=measures, notable=NOTABLE_SHIFT)
