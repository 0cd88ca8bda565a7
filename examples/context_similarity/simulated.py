"""From generated images to a context-similarity report, with SIMULATED judgments.

    python examples/context_similarity/simulated.py OUT

No person judges anything here. A simulated participant follows a known rule: when the query shows a large
object, it chooses two references whose objects are both large or both small; otherwise, two pictures that are
both bright or both dark. The report shows how much of that rule each arm recovers.
"""

import tempfile
from pathlib import Path

import click
import numpy as np
from scipy.stats import rankdata, zscore

import ocdgen
from ocd_benchmarks.similarity.embed import embed_images
from ocd_benchmarks.similarity.run import run_context_similarity
from ocd_benchmarks.similarity.settings import Settings
from ocd_benchmarks.similarity.simulation import Rule, simulate_trials
from ocd_benchmarks.tables import write_table
from ocdgen.files import write_atomic

CLASSES = "apple,book,microwave,mug,pillow,wineglass"
NOISE = 0.02


def size_or_brightness(items: list[ocdgen.Item]) -> Rule:
    sizes = zscore(rankdata([item.row.size_dva for item in items]))
    brightnesses = zscore(rankdata([np.mean(item.image().convert("L")) for item in items]))

    def rule(query: int, references: np.ndarray) -> np.ndarray:
        attended = (sizes if sizes[query] > 0 else brightnesses)[references]
        return np.outer(attended, attended)

    return rule


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.option("--classes", default=CLASSES, help="Three or more object classes.")
@click.option("--backbone", default="facebook/dinov2-small")
@click.option("--trials", default=3000)
@click.option("--epochs", default=20)
def main(out: Path, classes: str, backbone: str, trials: int, epochs: int) -> None:
    dataset = ocdgen.build_dataset(
        out / "dataset", classes=classes, sets=1, splits=["test"], resolution="320x256", progress=True
    )
    embeddings = embed_images(dataset.folder, backbone, out / f"{Path(backbone).name}.npz")

    items = {item.path.relative_to(dataset.folder).as_posix(): item for item in dataset}
    trials_file, classes_file = out / "simulated-trials.csv", out / "simulated-classes.csv"
    with tempfile.TemporaryDirectory() as folder:
        wanted = Path(folder) / trials_file.name
        simulate_trials(wanted, list(items), size_or_brightness(list(items.values())), trials=trials, noise=NOISE)
        if trials_file.exists() and trials_file.read_bytes() != wanted.read_bytes():
            raise click.ClickException(f"{out} holds other simulated trials. Choose another folder.")
        write_atomic(trials_file, wanted.read_bytes())
    labels = [{"name": name, "class": item.row.class_name} for name, item in items.items()]
    write_table(classes_file, ["name", "class"], labels)

    grid = Settings(ranks=[8], temperatures=[0.1], transform_penalties=[1e-4], epochs=epochs)
    results = run_context_similarity(
        trials_file,
        embeddings.path,
        out / "results",
        classes=classes_file,
        images=dataset.folder,
        settings=grid,
    )
    click.echo("Accuracy on simulated judgments:")
    for row in results.summary():
        click.echo(f"  {row['arm']:<20} {row['accuracy']:.3f}")
    click.echo(f"Report: {out / 'results' / 'report.html'}")


if __name__ == "__main__":
    try:
        main()
    except ocdgen.OcdError as error:
        raise SystemExit(f"Error: {error}") from None
