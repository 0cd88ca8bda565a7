"""Set the effect of an unlikely place side by side for runs on different datasets, as a table and a figure.

python examples/results/figure.py effects.png "CRTNet=runs/swap-crtnet" "DETR=runs/detr"
"""

from pathlib import Path

import click
import pandas as pd
from matplotlib.lines import Line2D

from ocd_benchmarks.recognition import read_run
from ocd_benchmarks.recognition.effects import effects_of
from ocd_benchmarks.reports.figures import BLUE, saved_figure
from ocd_benchmarks.reports.style import PAGE_WIDTH_IN, add_keys, draw_interval, interval, label_rows, number
from ocdgen.errors import OcdError

CONDITION = "co-occurrence"
FORMS = {False: "As rendered", True: "With the same target"}
LOOK = {"color": BLUE, "marker": "o"}
ROW_HEIGHT_IN, FORM_OFFSET = 0.45, 0.15


def misplacement_effects(run: str) -> pd.DataFrame:
    """A row for each form of the run's main view."""
    effects = effects_of(read_run(Path(run)))
    forms = effects[effects.condition == CONDITION].drop_duplicates("same_target").set_index("same_target")
    if len(forms) < len(FORMS):
        raise OcdError(f"{run} lacks {CONDITION} as rendered or with the same target. Run the model on both.")
    return forms


def table_row(name: str, effects: pd.DataFrame) -> str:
    rendered, same = (effects.loc[form] for form in FORMS)
    points = [interval(row.effect, row.low, row.high, lambda value: number(value, 1)) for row in (rendered, same)]
    return f"| {' | '.join([name, str(rendered.sets), number(rendered.baseline, 1), *points])} |"


def draw(runs: dict[str, pd.DataFrame], path: Path) -> None:
    with saved_figure(path, size=(PAGE_WIDTH_IN, ROW_HEIGHT_IN * (len(runs) + 1))) as figure:
        axes = figure.subplots()
        for line, effects in enumerate(runs.values()):
            for form, row in effects.iterrows():
                height = line + (FORM_OFFSET if form else -FORM_OFFSET)
                draw_interval(axes, (row.effect, row.low, row.high), height, LOOK, filled=bool(form))
        axes.axvline(0, color="black", linewidth=0.8)
        axes.set_xlabel("Points of accuracy lost in an unlikely place, with 95% intervals")
        label_rows(axes, list(runs))
        fills = {form: BLUE if form else "white" for form in FORMS}
        add_keys(figure, [Line2D([], [], label=FORMS[form], markerfacecolor=fills[form], **LOOK) for form in FORMS])


@click.command(help=__doc__)
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@click.argument("named_runs", nargs=-1, required=True, metavar="NAME=RUN...")
def main(out: Path, named_runs: tuple[str, ...]) -> None:
    named = (text.rpartition("=") for text in named_runs)
    try:
        runs = {name or run: misplacement_effects(run) for name, _, run in named}
    except OcdError as error:
        raise click.ClickException(str(error)) from None
    for name, effects in runs.items():
        click.echo(table_row(name, effects))
    draw(runs, out)


if __name__ == "__main__":
    main()
