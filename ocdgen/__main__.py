"""The `ocdgen` program, also as `python -m ocdgen`."""

from ocdgen.startup import run_program


def start() -> None:
    run_program("ocdgen.cli", "ocdgen")


if __name__ == "__main__":
    start()
