"""The kinds of image that sets hold: a condition, or one dose of it. Pages give each its own column or line."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from ocdgen.records import CONDITIONS, Row


@dataclass(frozen=True)
class Variant:
    label: str
    rows: list[Row]


def variants(rows: Sequence[Row]) -> list[Variant]:
    """The six conditions and then the controls, each from its smallest dose."""
    groups: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        groups[row.id.removeprefix(f"{row.set_id}-") if row.id != row.set_id else row.condition].append(row)
    rank = {name: place for place, name in enumerate(dict.fromkeys([*CONDITIONS, *(row.condition for row in rows)]))}
    ordered = sorted(groups.values(), key=lambda group: (rank[group[0].condition], *_dose(group)))
    conditions = [group[0].condition for group in ordered]
    return [Variant(_label(group, has_doses=conditions.count(group[0].condition) > 1), group) for group in ordered]


def _dose(group: Sequence[Row]) -> tuple[float, float]:
    return round(median(row.scale for row in group), 2), round(median(row.lift_m for row in group), 3)


def _label(group: Sequence[Row], has_doses: bool) -> str:
    condition, (scale, lift_m) = group[0].condition, _dose(group)
    if scale != 1:
        return f"{condition} ×{scale:g}"
    return f"{condition} {lift_m:g} m" if has_doses else condition
