"""The commands that show and add models."""

from pathlib import Path
from typing import Any

import click

import ocdgen
from ocdgen.cli.datasets import PATH, assets_option
from ocdgen.terminal import Group

config_option = click.option(
    "--config", type=PATH, metavar="FILE.toml", help="Settings, with your own classes and rooms."
)


@click.group(cls=Group)
def assets() -> None:
    """List, preview and install models."""


@assets.command("list")
@click.argument("source", required=False)
@config_option
def list_source(source: str | None, config: Path | None) -> None:
    """Say what each source holds, or list one.

    SOURCE is classes, rooms, own, own-rooms or sweethome3d.
    """
    rows = ocdgen.list_assets(source, config)
    table = [[column.upper() for column in rows[0]], *(list(row.values()) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for line in table:
        click.echo("  ".join(text.ljust(width) for text, width in zip(line, widths, strict=True)).rstrip())


@assets.command()
@click.argument("source", required=False)
@click.option("--out", type=PATH, metavar="FILE", help="Ends in .png or .jpg.  [default: ocd-SOURCE.png]")
@config_option
@assets_option
@click.option("--classes", metavar="A,B", help="Only these classes.")
@click.option("--apartments", metavar="0,1", help="Only the rooms of these apartments.")
@click.option("--instances", type=click.IntRange(1, 24), default=3, show_default=True, help="Of each class.")
@click.option("--height", "height_px", type=click.IntRange(64, 1024), help="Of each picture, in pixels.")
@click.option("--unused", is_flag=True, help="Also the pack's models that datasets do not use.")
@click.option("--overwrite", is_flag=True, help="Replace the file if it exists.")
def preview(**arguments: Any) -> None:
    """Write a contact sheet.

    SOURCE is classes, rooms, own, own-rooms or sweethome3d. The default is own-rooms for a
    config that has any, and otherwise classes.
    """
    click.echo(f"Contact sheet: {ocdgen.preview_assets(progress=True, **arguments)}")


@assets.command()
@click.argument("pack")
@click.argument("more_files", nargs=-1, type=PATH, metavar="")
@click.option("--from", "files", multiple=True, type=PATH, metavar="FILE...", help=".sh3f files, or folders of them.")
def install(pack: str, files: tuple[Path, ...], more_files: tuple[Path, ...]) -> None:
    """Add an artist-made pack to your cache.

    PACK is sweethome3d. Without --from it comes from Debian's sweethome3d-furniture, which is
    downloaded (120 MB, no root needed) unless it is installed. Only --assets switches it on.
    """
    from ocdgen.backends.builtin.assets.listing import describe_pack

    ocdgen.install_assets(pack, files + more_files, progress=True)
    click.echo(f"Installed: {describe_pack()}.")
