"""The commands that make and check datasets."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import ocdgen

PATH = click.Path(path_type=Path)
_FOR_A_STORED_SCENE = ("out", "config", "resolution", "quality", "simulator_url", "simulator_exe")
assets_option = click.option("--assets", metavar="sweethome3d|none", help="Use an installed pack.  [default: none]")
simulator_url_option = click.option(
    "--simulator-url", multiple=True, metavar="URL", help="A running VirtualHome player; repeat for more workers."
)
simulator_exe_option = click.option(
    "--simulator-exe", type=PATH, metavar="FILE", help="A VirtualHome player to launch."
)


def picture_options(command: Callable[..., None]) -> Callable[..., None]:
    """The flags that `render` and `build-dataset` share."""
    options = (
        click.option("--config", type=PATH, metavar="FILE.toml", help="Settings; flags override them."),
        click.option("--seed", type=int, help="Decides every random choice.  [default: 0]"),
        click.option("--resolution", metavar="WxH", help="Image size, such as 1280x1024."),
        click.option("--backend", metavar="builtin|virtualhome", help="What makes the pictures.  [default: builtin]"),
        simulator_url_option,
        simulator_exe_option,
        click.option("--quality", metavar="fast|reference", help="'reference' is converged, and takes minutes."),
        click.option("--background", metavar="grey|noise", help="For no-context.  [default: grey]"),
        assets_option,
    )
    for option in reversed(options):
        command = option(command)
    return command


@click.command()
@click.option(
    "--condition",
    metavar="NAME",
    help="normal, no-context, gravity, co-occurrence, gravity-co-occurrence, size, or a control.",
)
@click.option(
    "--object", "object_class", metavar="CLASS", help="The target's class.  [default: the config's own class, or mug]"
)
@click.option("--apartment", type=int, help="A test apartment, from 0.")
@click.option("--room", metavar="NAME", help="Where the set starts; a usual room for the class.")
@click.option("--support", metavar="NAME", help="What the set starts on, such as coffeetable.")
@click.option("--from", "dataset", type=PATH, metavar="DIR", help="A dataset, to draw one of its images again.")
@click.option("--id", "image_id", metavar="ID", help="That image, such as test-mug-00000-normal.")
@click.option("--out", type=PATH, default="ocd-render", show_default=True, metavar="DIR", help="Can be added to.")
@picture_options
def render(dataset: Path | None, image_id: str | None, **arguments: Any) -> None:
    """Render one object in one condition, or draw a stored image again.

    The same flags give the same matched set, so try one condition after another.
    """
    given = {name: value for name, value in arguments.items() if value not in (None, ())}
    if dataset and image_id:
        flags = {parameter.name: parameter.opts[0] for parameter in render.params}
        if decided := [flags[name] for name in given if name not in _FOR_A_STORED_SCENE]:
            raise click.UsageError(f"The stored scene decides {', '.join(decided)}. Leave that out with --from.")
        samples = [ocdgen.redraw(dataset, image_id, progress=True, **given)]
    elif dataset or image_id or "condition" not in given:
        raise click.UsageError("Give --condition NAME, or both --from DIR and --id ID.")
    else:
        samples = ocdgen.render(progress=True, **given)
    for sample in samples:
        row = sample.row
        click.echo(f"{row.class_name}, {row.condition}: apartment {row.apartment}, {row.room}, {row.support}")
        click.echo(f"  image    {sample.path}\n  mask     {sample.mask_path}\n  preview  {sample.preview_path}")


@click.command("build-dataset")
@click.option("--preset", metavar="NAME", help="demo, small, paper, swap or questions.  [default: small]")
@click.option("--sets", type=int, help="Matched sets for each class.")
@click.option("--classes", metavar="A,B", help="Only these classes.")
@click.option("--splits", metavar="A,B", help="Some of test, train and val.")
@click.option("--controls", metavar="A,B", help="Further images for each set, such as no-target.")
@click.option("--workers", type=int, help="Processes.  [default: one for each core or simulator]")
@click.option("--scheduler", metavar="ADDRESS", help="Build on a Dask cluster.")
@click.option("--dry-run", is_flag=True, help="Print counts, time and disk, and write nothing.")
@click.option("--out", type=PATH, default="ocd-dataset", show_default=True, metavar="DIR")
@picture_options
def build_dataset(out: Path, dry_run: bool, scheduler: str | None, **arguments: Any) -> None:
    """Build matched test sets and training images.

    Run the same command again to resume. With more sets, classes, splits or controls, it grows the dataset.
    """
    from ocdgen.cli.reports import describe_dataset, describe_estimate

    if dry_run:
        click.echo("Timing a few images...", err=True)
        click.echo(describe_estimate(ocdgen.estimate(**arguments), out))
        return
    try:
        click.echo(describe_dataset(ocdgen.build_dataset(out, scheduler=scheduler, progress=True, **arguments)))
    except ocdgen.ShortfallError as error:
        click.echo(describe_dataset(error.dataset))
        raise


@click.command()
@click.argument("folder", type=PATH, metavar="DIR")
def verify(folder: Path) -> None:
    """Recheck a dataset from its files."""
    problems = ocdgen.verify(folder, progress=True)
    for problem in problems:
        click.echo(problem)
    if problems:
        raise ocdgen.OcdError(
            f"Problems found in {folder}: {len(problems)}. "
            "Repeat the command that made it, which restores whatever is missing or changed."
        )
    click.echo(f"All {len(ocdgen.open_dataset(folder)):,} images in {folder} are sound.")


@click.command()
@click.argument("folder", type=PATH, metavar="DIR")
@click.argument("set_id", metavar="SET")
@click.option("--why", required=True, metavar="TEXT", help="The reason, which the dataset keeps.")
def reject(folder: Path, set_id: str, why: str) -> None:
    """Drop a whole set. The next build makes another in its place."""
    dropped = ocdgen.reject(folder, set_id, why)
    click.echo(f"Dropped {' and '.join(dropped)}. Repeat the command that built {folder} to fill the gap.")


@click.command()
@click.argument("folder", type=PATH, metavar="DIR")
def methods(folder: Path) -> None:
    """Print a methods paragraph for a dataset, and what to cite."""
    click.echo(ocdgen.methods(folder))


@click.command()
@click.argument("folder", type=PATH, metavar="DIR")
@click.option("--format", required=True, metavar="yolo|webdataset|huggingface")
@click.option("--out", type=PATH, required=True, metavar="DIR", help="A new folder.")
def export(folder: Path, format: str, out: Path) -> None:
    """Copy a dataset into another tool's format."""
    click.echo(f"Exported to {ocdgen.export(folder, format, out, progress=True)}")
