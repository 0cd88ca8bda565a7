"""What else differs between a condition and `normal` in the images that were tested, and so may explain an effect."""

from collections.abc import Sequence

import pandas as pd

from ocd_benchmarks.reports import style
from ocd_benchmarks.reports.conditions import WITHOUT_TARGET, comparisons
from ocd_benchmarks.reports.folder import Answered
from ocd_benchmarks.reports.page import Block, Note, Section, Table
from ocdgen.dataset.format import BALANCE
from ocdgen.dataset.write_up import listed

MEASURES = {"luminance": "brightness", "contrast": "contrast", "size_dva": "size"}
NOTABLE_RATIO = 1.5
NOTABLE_SHARE = 0.1
"""Of a condition's sets: with this many unlike `normal`, the report's opening says so."""
NOTABLE_ROOM_SHIFT = 0.2
"""The share of a condition's images that would have to change their kind of room to match `normal`'s."""
ON_PURPOSE = ("no-context", "size", "odd-material", *WITHOUT_TARGET)
"""Conditions whose very point changes these measures."""
TITLE = "What else differs"
REMEDIES = (
    f"The dataset's {BALANCE} has the details. The same target pixels remove a difference in brightness, but not one "
    "in contrast with the background. Testing both sets of each pair of a --preset swap dataset removes a "
    "difference in rooms."
)


def imbalance(runs: Sequence[Answered]) -> pd.DataFrame:
    """By variant: the shares of sets that are unlike `normal` in each measure, and the shift in rooms."""
    generated = [run.trials for run in runs if run.info.dataset.format == "ocdgen"]
    if not generated or not all(run.info.dataset.same_images(runs[0].info.dataset) for run in runs[1:]):
        return pd.DataFrame()
    images = pd.concat(generated).sort_values("luminance").drop_duplicates("id")
    rows = {}
    for about, before, after in comparisons(images[~images.condition.isin(WITHOUT_TARGET)]):
        pairs = after.merge(before, on="set_id", suffixes=("", "_before")).dropna(subset="luminance")
        if len(pairs):
            sides = {key: pairs[[key, f"{key}_before"]].abs() for key in MEASURES}
            shares = {
                MEASURES[key]: (side.max(axis=1) > NOTABLE_RATIO * side.min(axis=1)).mean()
                for key, side in sides.items()
            }
            rooms = pairs.room.value_counts().sub(pairs.room_before.value_counts(), fill_value=0)
            facts = {
                "rooms": rooms.clip(lower=0).sum() / len(pairs),
                "on_purpose": after.condition.iloc[0] in ON_PURPOSE,
            }
            rows[about["condition"]] = {"sets": len(pairs)} | shares | facts
    return pd.DataFrame.from_dict(rows, orient="index")


def confound_notes(shares: pd.DataFrame) -> list[Note]:
    """One note for the opening, if any condition differs notably by accident."""
    if shares.empty:
        return []
    accidents = shares[~shares.on_purpose]
    limits = dict.fromkeys(MEASURES.values(), NOTABLE_SHARE) | {"rooms": NOTABLE_ROOM_SHIFT}
    notable = pd.DataFrame({measure: accidents[measure] >= limit for measure, limit in limits.items()})
    if not notable.any(axis=None):
        return []
    first, *others = ((name, listed(list(row.index[row]))) for name, row in notable.iterrows() if row.any())
    differences = ["{} also differs from normal in {}".format(*first), *("{} in {}".format(*each) for each in others)]
    return [Note(f"In these images, {'; '.join(differences)}. That may explain part of an effect: see “{TITLE}”.")]


def confound_section(runs: Sequence[Answered], shares: pd.DataFrame) -> Section:
    if all(run.info.dataset.format != "ocdgen" for run in runs):
        return Section(TITLE, [])
    blocks: list[Block] = [f"Conditions can also differ in the target's light and contrast, and in rooms. {REMEDIES}"]
    if len(shares):
        columns = [*MEASURES.values(), "rooms"]
        rows = [
            [name, row.sets, *(style.number(100 * row[key], 0) for key in columns)] for name, row in shares.iterrows()
        ]
        caption = (
            f"The percentage of sets in which the target differs from normal's by more than {NOTABLE_RATIO:g} times, "
            "either way. Rooms: the percentage of images that would have to move to match normal's kinds of room."
        )
        blocks.append(Table(["Condition", "Sets", *map(str.capitalize, columns)], rows, caption))
    return Section(TITLE, blocks)
