"""Draw figures from a dataset: one matched set, pairs of normal and gravity images, or one image in every view.

python examples/figures.py set ocd-demo test-mug-00000 matched-set.jpg
python examples/figures.py pairs ocd-dataset gravity-pairs.jpg
python examples/figures.py views ocd-demo test-mug-00000-co-occurrence views.jpg
"""

import click
from PIL import Image, ImageDraw, ImageFont, ImageOps

import ocdgen
from ocd_benchmarks.runs.generated import generated_targets
from ocd_benchmarks.runs.showing import seen_as, show
from ocd_benchmarks.runs.views import View
from ocdgen.records import CONDITIONS

GAP_PX = 6
VIEWS = (
    *(View("whole"), View("marked"), View("context"), View("marked", blur=5)),
    *(View("crop"), View("masked"), View("crop", margin=3), View("crop", margin=3, same_target=True)),
)


def tiled(pictures: list[Image.Image], columns: int) -> Image.Image:
    width, height = pictures[0].width + GAP_PX, pictures[0].height + GAP_PX
    sheet = Image.new("RGB", (columns * width - GAP_PX, -(-len(pictures) // columns) * height - GAP_PX), "white")
    for index, picture in enumerate(pictures):
        sheet.paste(picture, (index % columns * width, index // columns * height))
    return sheet


def captioned(item: ocdgen.Item, width: int = 600) -> Image.Image:
    row, zoom = item.row, width / item.row.width
    picture = item.image().resize((width, round(row.height * zoom)), Image.Resampling.LANCZOS)
    x, y, box_width, box_height = (zoom * value for value in row.bbox)
    ImageDraw.Draw(picture).rectangle((x - 3, y - 3, x + box_width + 2, y + box_height + 2), outline="#ff2d20", width=2)
    return with_caption(picture, f"size x{row.scale:g}" if row.condition == "size" else row.condition)


def with_caption(picture: Image.Image, caption: str) -> Image.Image:
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(24)
    draw.rectangle((0, 0, font.getlength(caption) + 20, 38), "white")
    draw.text((10, 5), caption, "black", font)
    return picture


def close_up(item: ocdgen.Item) -> Image.Image:
    """The target and what is beneath it."""
    width, height = item.row.width, item.row.height
    reach = height * (0.3 if item.row.size_dva < 2 else 0.5)
    window = (width / 2 - 0.6 * reach, height / 2 - 0.6 * reach, width / 2 + 0.6 * reach, height / 2 + reach)
    return item.image().resize((150, 200), Image.Resampling.LANCZOS, window)


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command("set")
@click.argument("folder")
@click.argument("set_id")
@click.argument("out")
def one_set(folder: str, set_id: str, out: str) -> None:
    sets = {matched.id: matched for matched in ocdgen.open_dataset(folder).sets()}
    if set_id not in sets:
        raise click.BadParameter(f"there is no set {set_id}; the first is {next(iter(sets))}")
    images = [images[len(images) // 2] for name in CONDITIONS if (images := sets[set_id].in_condition(name))]
    tiled([captioned(item) for item in images], 3).save(out, quality=90)


@main.command()
@click.argument("folder")
@click.argument("out")
@click.option("--count", default=50, help="Spread evenly over the dataset's sets.")
def pairs(folder: str, out: str, count: int) -> None:
    sets = list(ocdgen.open_dataset(folder).sets())
    chosen = [sets[index] for index in sorted({step * len(sets) // count for step in range(count)})]
    halves = [[close_up(matched.in_condition(name)[-1]) for name in ("normal", "gravity")] for matched in chosen]
    tiled([tiled(pair, 2) for pair in halves], 5).save(out, quality=85)


@main.command()
@click.argument("folder")
@click.argument("image_id")
@click.argument("out")
def views(folder: str, image_id: str, out: str) -> None:
    data = generated_targets(folder)
    ids = [target.id for target in data.targets]
    if image_id not in ids:
        raise click.BadParameter(f"there is no image {image_id}; the first is {ids[0]}")
    shown = {view.label: show(seen_as(data, view)[ids.index(image_id)]).image for view in VIEWS}
    tiles = [with_caption(ImageOps.pad(image, (440, 352), color="white"), label) for label, image in shown.items()]
    tiled(tiles, 4).save(out, quality=88)


if __name__ == "__main__":
    main()
