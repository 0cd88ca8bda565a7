"""The gallery: one offline page that holds its own data and draws a screenful at a time."""

from collections.abc import Sequence

from jinja2 import Environment, PackageLoader

from ocdgen.dataset.format import Manifest
from ocdgen.records import Row

_FIELDS = ("set_id", "split", "file_name", "condition", "class_name", "apartment", "room", "support")
_FIGURES = (
    "bbox",
    "width",
    "height",
    "size_dva",
    "lift_m",
    "scale",
    "luminance",
    "contrast",
    "visible_fraction",
)


def templates() -> Environment:
    """The dataset's page templates, which escape whatever they are given."""
    environment = Environment(loader=PackageLoader("ocdgen.dataset"), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def gallery_page(manifest: Manifest, rows: Sequence[Row]) -> str:
    """The text of `index.html`."""
    fields = (*_FIELDS, *_FIGURES)
    data = {
        "fields": fields,
        "rows": [[getattr(row, field) for field in fields] for row in rows],
    }
    return templates().get_template("gallery.html").render(manifest=manifest, images=len(rows), data=data)
