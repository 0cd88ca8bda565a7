"""The `benchmarks` program, also as `python -m ocd_benchmarks`, which is how `accelerate launch` starts it."""

from ocdgen.startup import run_program


def start() -> None:
    run_program("ocd_benchmarks.cli", "benchmarks")


if __name__ == "__main__":
    start()
