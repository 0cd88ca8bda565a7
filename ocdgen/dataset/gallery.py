"""The gallery: one offline page that holds its own data and draws a screenful at a time."""

from collections.abc import Sequence

from jinja2 import Environment, PackageLoader

from ocdgen.dataset.format import Manifest
from ocdgen.dataset.variants import variants
from ocdgen.records import Row

_NAMES = ("id", "set_id", "pair_id", "split", "file_name", "condition", "class_name", "instance")
_PLACE = ("apartment", "room", "support", "home")
_FIGURES = ("has_target", "bbox", "width", "height", "size_dva", "lift_m", "luminance", "contrast")


def templates() -> Environment:
    """The dataset's page templates, which escape whatever they are given."""
    environment = Environment(loader=PackageLoader("ocdgen.dataset"), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def gallery_page(manifest: Manifest, rows: Sequence[Row]) -> str:
    """The text of `index.html`."""
    fields, kinds = (*_NAMES, *_PLACE, *_FIGURES), variants(rows)
    columns = {id(row): column for column, kind in enumerate(kinds) for row in kind.rows}
    data = {
        "fields": (*fields, "column"),
        "rows": [[*(getattr(row, field) for field in fields), columns[id(row)]] for row in rows],
        "labels": [kind.label for kind in kinds],
        "canReject": not manifest.samples,
    }
    return templates().get_template("gallery.html").render(manifest=manifest, images=len(rows), data=data)
