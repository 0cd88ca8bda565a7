"""Check homes and odd places against people's votes from Housekeep (Kant et al. 2022).

    python benchmarks/stimuli/placement_votes.py housekeep-votes.csv [--dataset ocd-dataset] [--list]

The table has the columns object, room, receptacle, tidy, untidy and implausible: how many of ten people would find
the object there in a tidy house, in an untidy one, or in neither.
"""

from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path

import click
import pandas as pd

import ocdgen
from ocdgen.catalog import catalog

SAME_NAME = ("apple", "book", "cereal", "coffeemaker", "keyboard", "mouse", "mug", "peach", "pillow", "plate", "plum")
OBJECTS = {name: name for name in (*SAME_NAME, "towel")} | {
    "barsoap": "soap_dish",
    "candle": "candle_holder",
    "condimentbottle": "condiment",
    "condimentshaker": "salt_shaker",
    "cupcake": "snack_cake",
    "cutleryknife": "knife",
    "dishbowl": "bowl",
    "lime": "lemon",
    "pudding": "pudding_box",
    "remotecontrol": "remote_control",
    "slippers": "shoe",
    "toothbrush": "electric_toothbrush",
    "washingsponge": "sponge",
}
"""Housekeep's object for each class that has one, or close kin; model-labelled."""
PLACES = {
    ("bathroom", "bathroomcounter"): ("bathroom", "counter"),
    ("bathroom", "bathtray"): ("bathroom", "bathtub"),
    ("bathroom", "floor_bathroom"): ("bathroom", "carpet"),
    ("bathroom", "toilet"): ("bathroom", "toilet"),
    ("bathroom", "washingmachine"): ("utility_room", "washer"),
    ("bedroom", "bed"): ("bedroom", "bed"),
    ("bedroom", "bench"): ("bedroom", "chest"),
    ("bedroom", "desk"): ("bedroom", "table"),
    ("bedroom", "floor_bedroom"): ("bedroom", "carpet"),
    ("bedroom", "nightstand"): ("bedroom", "table"),
    ("kitchen", "cuttingboard"): ("kitchen", "counter"),
    ("kitchen", "dishwasher"): ("kitchen", "counter"),
    ("kitchen", "floor_kitchen"): ("kitchen", "carpet"),
    ("kitchen", "kitchencounter"): ("kitchen", "counter"),
    ("kitchen", "kitchentable"): ("kitchen", "table"),
    ("kitchen", "sideboard"): ("dining_room", "console_table"),
    ("kitchen", "stove"): ("kitchen", "stove"),
    ("livingroom", "bookshelf"): ("living_room", "shelf"),
    ("livingroom", "coffeetable"): ("living_room", "coffee_table"),
    ("livingroom", "desk"): ("living_room", "table"),
    ("livingroom", "floor_livingroom"): ("living_room", "carpet"),
    ("livingroom", "sideboard"): ("living_room", "console_table"),
    ("livingroom", "sofa"): ("living_room", "sofa"),
    ("livingroom", "tvstand"): ("living_room", "console_table"),
    ("study", "bookshelf"): ("home_office", "shelf"),
    ("study", "desk"): ("home_office", "table"),
    ("study", "floor_study"): ("home_office", "carpet"),
}
"""Housekeep's room and receptacle for each of our rooms and supports; model-labelled."""
VOTES = ["tidy", "untidy", "implausible"]
HALF = 5
"""Of the ten votes."""

Entry = tuple[str, str, str, str]
"""A class, "home" or "odd", a kind of room and a kind of support."""


def catalog_entries() -> Iterator[Entry]:
    """Each room and support once for each class."""
    for name, entry in catalog().items():
        homes = {place for home in entry.homes for place in product(home.rooms, home.supports)}
        yield from ((name, "home", *place) for place in sorted(homes))
        yield from ((name, "odd", *place) for place in entry.odd_places)


def dataset_entries(folder: Path) -> Iterator[Entry]:
    """Each `normal` and `co-occurrence` test image."""
    dataset = ocdgen.open_dataset(folder)
    for condition, role in (("normal", "home"), ("co-occurrence", "odd")):
        rows = (item.row for item in dataset.images("test") if item.row.condition == condition)
        yield from ((row.class_name, role, row.room, row.support) for row in rows)


def with_votes(entries: Iterable[Entry], votes_file: Path) -> pd.DataFrame:
    """The entries that people voted on."""
    known = [
        (name, role, f"{room} {support}", OBJECTS[name], *PLACES[room, support])
        for name, role, room, support in entries
        if name in OBJECTS and (room, support) in PLACES
    ]
    ours = pd.DataFrame(known, columns=["class", "role", "place", "object", "room", "receptacle"])
    return ours.merge(pd.read_csv(votes_file))[["class", "role", "place", *VOTES]]


def agreement(table: pd.DataFrame) -> dict[str, float]:
    """Shares, from 0 to 1."""
    homes, odd = table[table.role == "home"], table[table.role == "odd"]
    pairs = homes.merge(odd, on="class", suffixes=("_home", "_odd"))
    return {
        "homes that most would expect, in a tidy or an untidy house": (homes.implausible < HALF).mean(),
        "homes that half or more call tidy": (homes.tidy >= HALF).mean(),
        "odd places that fewer than half call tidy": (odd.tidy < HALF).mean(),
        "odd places that half or more call implausible": (odd.implausible >= HALF).mean(),
        "pairs in which more call the odd place implausible": (pairs.implausible_odd > pairs.implausible_home).mean(),
        "pairs in which more call the home implausible": (pairs.implausible_odd < pairs.implausible_home).mean(),
    }


@click.command(help=__doc__)
@click.argument("votes_file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--dataset", type=click.Path(exists=True, path_type=Path), help="Judge its images, not the catalog.")
@click.option("--list", "listed", is_flag=True, help="Also print every place with its votes.")
def main(votes_file: Path, dataset: Path | None, listed: bool) -> None:
    table = with_votes(dataset_entries(dataset) if dataset else catalog_entries(), votes_file)
    if listed:
        click.echo(table.to_string(index=False))
    counts = table.role.value_counts()
    click.echo(f"{counts['home']} homes and {counts['odd']} odd places of {table['class'].nunique()} classes")
    click.echo(table.groupby("role")[VOTES].mean().round(1).to_string())
    for name, share in agreement(table).items():
        click.echo(f"{share:4.0%}  {name}")


if __name__ == "__main__":
    main()
