"""`benchmarks embed` and `benchmarks run context-similarity`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from ocd_benchmarks.similarity.settings import BACKBONES, DEFAULT_RANKS, SPLIT_UNITS, Settings
from ocdgen.errors import require_extra

PATH = click.Path(path_type=Path)
DEFAULTS = Settings()

device_option = click.option(
    "--device",
    default="auto",
    show_default=True,
    help="cpu, cuda or cuda:N; auto takes a CUDA GPU if there is one.",
)


def grid_option(flag: str, name: str, kind: type, defaults: Sequence[float], meaning: str) -> Callable:
    """An option whose values are searched. It may be repeated, or list values with commas."""

    def parse(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> tuple:
        convert = click.types.convert_type(kind)
        values = tuple(convert(part.strip(), parameter, context) for text in given for part in text.split(","))
        return values or getattr(DEFAULTS, name)

    text = f"{meaning}  [default: {','.join(f'{value:g}' for value in defaults)}]"
    return click.option(flag, name, multiple=True, metavar="LIST", callback=parse, help=text)


@click.command()
@click.argument("images", type=PATH)
@click.option("--backbone", required=True, metavar="NAME", help=f"{', '.join(BACKBONES)}, a hub name or a folder.")
@click.option("--out", required=True, type=PATH, metavar="FILE.npz", help="Where names and vectors are written.")
@click.option("--batch-size", default=16, show_default=True, help="Images computed at once.")
@device_option
@click.option("--overwrite", is_flag=True, help="Compute everything again, and replace whatever --out holds.")
def embed(images: Path, backbone: str, out: Path, **options: Any) -> None:
    """Embed a folder of images with a pretrained backbone.

    IMAGES is searched with its subfolders; a generated dataset gives its images without their masks.
    Run again, it computes only new and changed images.
    """
    require_extra("models", "torch", "torchvision", "timm", "transformers")
    from ocd_benchmarks.similarity.embed import embed_images

    result = embed_images(images, backbone, out, **options)
    click.echo(f"{out} holds {len(result):,} vectors of {result.vectors.shape[1]} numbers from {result.backbone}.")


@click.command("context-similarity")
@click.option(
    "--trials",
    required=True,
    type=PATH,
    help="ImageNet-HSJ (zip, folder or obs-*.hdf5), or a CSV with participant, query, first, second, others.",
)
@click.option(
    "--embeddings",
    required=True,
    multiple=True,
    type=PATH,
    metavar="FILE",
    help="The stimuli's vectors, as .npz, .npy or CSV. Repeat it to compare backbones.",
)
@click.option("--names", type=PATH, metavar="FILE", help="A name a line, for embeddings that have no names.")
@click.option("--out", required=True, type=PATH, metavar="DIR", help="For the report, tables and models.")
@click.option("--classes", type=PATH, metavar="FILE", help="A CSV with name, class: the stimuli's class labels.")
@click.option("--images", type=PATH, metavar="DIR", help="The stimuli's images, to show in the examples.")
@click.option(
    "--split-by",
    default=DEFAULTS.split_by,
    show_default=True,
    metavar=f"[{'|'.join(SPLIT_UNITS)}]",
    help="auto and display keep a display's repeats together; participant, as in the paper, does not.",
)
@grid_option("--rank", "ranks", int, DEFAULT_RANKS, "Rows of the context's matrix.")
@grid_option("--temperature", "temperatures", float, DEFAULTS.temperatures, "Softmax temperatures.")
@grid_option(
    "--transform-penalty",
    "transform_penalties",
    float,
    DEFAULTS.transform_penalties,
    "Weights that hold the transform near the identity.",
)
@grid_option(
    "--context-penalty",
    "context_penalties",
    float,
    DEFAULTS.context_penalties,
    "Weights that hold the similarity near the cosine.",
)
@grid_option("--learning-rate", "learning_rates", float, DEFAULTS.learning_rates, "SGD learning rates.")
@click.option("--epochs", default=DEFAULTS.epochs, show_default=True, help="The most epochs for a candidate.")
@click.option(
    "--patience",
    default=DEFAULTS.patience,
    show_default=True,
    help="Stop a candidate after this many epochs without a gain; 0 never stops.",
)
@click.option("--batch-size", type=int, help="Triplets a step.  [default: 1/32 of the data, from 32 to 2048]")
@click.option("--seed", default=DEFAULTS.seed, show_default=True, help="Sets the split, shuffles and weights.")
@device_option
def context_similarity(
    trials: Path,
    embeddings: tuple[Path, ...],
    out: Path,
    names: Path | None,
    classes: Path | None,
    images: Path | None,
    device: str,
    **options: Any,
) -> None:
    """Predict odd-one-out judgments, with and without their context.

    Every combination of the LIST options (values separated by commas) is trained; the best on validation is
    tested once. Run again, it resumes.
    """
    settings = Settings(**options)
    require_extra("models", "torch", "safetensors")
    from ocd_benchmarks.similarity.findings import answer, caveats
    from ocd_benchmarks.similarity.run import run_context_similarity
    from ocd_benchmarks.similarity.run_folder import REPORT

    results = run_context_similarity(
        trials, embeddings, out, names=names, classes=classes, images=images, settings=settings, device=device
    )
    width = max(map(len, results.labels))
    for (label, arm), found in results.accuracies.items():
        click.echo(f"{label:<{width}}  {arm:<19}  {found.estimate:.3f}  [{found.low:.3f}, {found.high:.3f}]")
    for label in results.labels:
        click.echo(answer(results, label))
    for caveat in caveats(results):
        click.echo(f"Note: {caveat}")
    click.echo(f"Report: {out / REPORT}")
