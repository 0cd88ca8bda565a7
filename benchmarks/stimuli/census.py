"""Count where a dataset's targets stand and how alike they are lit, and draw contact sheets of its sets.

python benchmarks/stimuli/census.py ocd-dataset [--sheets FOLDER]
"""

from collections.abc import Iterator
from pathlib import Path

import click
import pandas as pd
from PIL import Image, ImageDraw

import ocdgen
from ocdgen.catalog import catalog, is_floor
from ocdgen.dataset.reader import Dataset
from ocdgen.measures import LIKE_CONTRAST, LIKE_LUMINANCE

TABLES = ("kitchentable", "coffeetable")
MOVED = ("gravity", "co-occurrence", "gravity-co-occurrence")
SHOWN = ("normal", *MOVED)
TILE_WIDTH_PX, SETS_PER_SHEET = 400, 6


def table_of(dataset: Dataset) -> pd.DataFrame:
    """The `normal` images and the moved ones. Of several lifts, the main one."""
    rows = [item.row for item in dataset if item.row.condition in SHOWN]
    kept = (row for row in rows if row.split != "test" or row.id == f"{row.set_id}-{row.condition}")
    return pd.DataFrame(row.model_dump() | {"eye_m": row.camera.position[1]} for row in kept)


def shares(values: pd.Series) -> str:
    return ", ".join(f"{name} {share:.0%}" for name, share in values.value_counts(normalize=True).items())


def counted(holds: pd.Series) -> str:
    return f"{holds.sum()} of {len(holds)} ({holds.mean():.0%})"


def census(table: pd.DataFrame) -> Iterator[str]:
    for split, rows in table[table.condition == "normal"].groupby("split"):
        yield f"{split}: normal targets on a dining or coffee table: {counted(rows.support.isin(TABLES))}"
        yield f"{split}: {rows.class_name.nunique()} classes, in {rows.home.nunique()} homes: {shares(rows.room)}"
    by_condition = {name: rows.set_index("set_id") for name, rows in table[table.split == "test"].groupby("condition")}
    if not by_condition:
        return
    normal, odd = by_condition["normal"], by_condition["co-occurrence"]
    yield f"co-occurrence supports: {shares(odd.support.where(~odd.support.map(is_floor), 'floor'))}"
    yield f"co-occurrence rooms: {shares(odd.room)}"
    known = normal.class_name[normal.class_name.isin(catalog())]
    usualness = [(catalog()[name].usualness, set_id) for set_id, name in known.items()]
    more_usual = pd.Series([of(odd.room[set_id]) > of(normal.room[set_id]) for of, set_id in usualness], dtype=bool)
    yield f"co-occurrence in a more usual room than normal: {counted(more_usual)}"
    for name in MOVED:
        for measure, factor in (("luminance", LIKE_LUMINANCE), ("contrast", LIKE_CONTRAST)):
            alike = (by_condition[name][measure] / normal[measure]).between(1 / factor, factor)
            yield f"{name}: {measure} within {factor:g} times normal's: {counted(alike)}"
    for name in SHOWN:
        lowest, median, highest = by_condition[name].eye_m.quantile([0, 0.5, 1])
        yield f"{name}: cameras from {lowest:.2f} to {highest:.2f} m up, with a median of {median:.2f}"


def draw_sheets(dataset: Dataset, table: pd.DataFrame, folder: Path) -> None:
    """A row for each set."""
    folder.mkdir(parents=True, exist_ok=True)
    set_ids = list(dict.fromkeys(table.set_id[table.split == "test"]))
    size = (TILE_WIDTH_PX, round(TILE_WIDTH_PX * table.height.iloc[0] / table.width.iloc[0]))
    for number, start in enumerate(range(0, len(set_ids), SETS_PER_SHEET)):
        sheet = Image.new("RGB", (len(SHOWN) * size[0], SETS_PER_SHEET * size[1]), "white")
        for line, set_id in enumerate(set_ids[start : start + SETS_PER_SHEET]):
            for column, name in enumerate(SHOWN):
                tile = dataset[f"{set_id}-{name}"].image().resize(size, Image.Resampling.LANCZOS)
                ImageDraw.Draw(tile).text(
                    (4, 2), name if column else set_id, "white", stroke_width=2, stroke_fill="black"
                )
                sheet.paste(tile, (column * size[0], line * size[1]))
        sheet.save(folder / f"sheet-{number:02}.png")


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--sheets", type=click.Path(file_okay=False, path_type=Path), help="A folder for contact sheets.")
def main(folder: Path, sheets: Path | None) -> None:
    dataset = ocdgen.open_dataset(folder)
    table = table_of(dataset)
    for line in census(table):
        click.echo(line)
    if sheets:
        draw_sheets(dataset, table, sheets)


if __name__ == "__main__":
    main()
