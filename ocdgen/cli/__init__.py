"""The `ocdgen` command. Commands are thin, and import what they need only when they run."""

import gc

import click

from ocdgen.cli import assets, datasets, doctor
from ocdgen.terminal import Program


@click.group(
    cls=Program,
    commands=[
        datasets.render,
        datasets.build_dataset,
        datasets.verify,
        datasets.reject,
        datasets.methods,
        datasets.export,
        assets.assets,
        doctor.doctor,
    ],
)
@click.version_option(package_name="ocdgen")
def main() -> None:
    """Generate matched in- and out-of-context image datasets."""
    gc.set_threshold(20_000)  # At the default, collections during imports delay the first image.
