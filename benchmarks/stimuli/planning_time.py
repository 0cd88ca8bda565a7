"""Build a dataset on one core, and say what share of the CPU time went to planning.

    python benchmarks/stimuli/planning_time.py timed-dataset [--splits test]

A timer samples the stack, so it needs Linux or macOS. Planning is the search for shots, with its glances. It leaves
out furnishing and lighting rooms, which drawing needs anyway, and compiling kernels.
"""

import signal
import time
import traceback
from collections import defaultdict
from pathlib import Path
from types import FrameType
from typing import Any

import click

import ocdgen

INTERVAL_S = 0.01
PARTS = {
    "compiling": ("numba/core/dispatcher.py", "_compile_for_args"),
    "furnishing": ("builtin/backend.py", "_prepare_room"),
    "lighting": ("builtin/stage.py", "_light"),
    "planning": ("planning/planner.py", "_candidates"),
    "drawing": ("planning/planner.py", "_draw"),
}
"""The file and function of each. A sample counts for the first that is on the stack."""


def part_of(frame: FrameType | None) -> str:
    stack = [(each.f_code.co_filename, each.f_code.co_name) for each, _ in traceback.walk_stack(frame)]
    found = (
        part for part, (end, called) in PARTS.items() for file, name in stack if name == called and file.endswith(end)
    )
    return next(found, "the rest")


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--config", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--splits", help="As for 'ocdgen build-dataset', like the next two.")
@click.option("--classes")
@click.option("--resolution")
def main(folder: Path, config: Path | None, **options: str | None) -> None:
    settings: dict[str, Any] = {key: value for key, value in options.items() if value}
    seconds: dict[str, float] = defaultdict(float)
    last = time.process_time()

    def sample(number: int, frame: FrameType | None) -> None:
        nonlocal last
        before, last = last, time.process_time()
        seconds[part_of(frame)] += last - before

    previous = signal.signal(signal.SIGPROF, sample)
    signal.setitimer(signal.ITIMER_PROF, INTERVAL_S, INTERVAL_S)
    try:
        ocdgen.build_dataset(folder, config, workers=1, progress=True, **settings)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)
        for part, spent in sorted(seconds.items(), key=lambda item: -item[1]):
            click.echo(f"{spent:7.1f} s  {spent / sum(seconds.values()):4.0%}  {part}")


if __name__ == "__main__":
    main()
