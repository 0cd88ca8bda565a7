"""The commands that test a model from elsewhere."""

from pathlib import Path
from typing import Any

import click

from ocd_benchmarks.recognition.commands.options import (
    TORCH,
    choice,
    combine,
    folder_for,
    name_option,
    settings,
    testing_options,
)
from ocd_benchmarks.recognition.commands.report import announce
from ocd_benchmarks.recognition.recipes import Testing
from ocdgen.errors import require_extra


def _zero_shot_command(family: str, summary: str) -> click.Command:
    @click.option("--view", type=choice(("crop", "marked")), default="crop", show_default=True)
    @click.option("--weights", "--backbone", help="Another model on the Hugging Face hub, or its folder.")
    @combine(testing_options, name_option)
    def test(out: Path | None, name: str | None, overwrite: bool, view: Any, **options: Any) -> None:
        require_extra("models", *TORCH, "transformers", "sentencepiece")
        from transformers.utils import logging

        from ocd_benchmarks.recognition.evaluation import run_zero_shot

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        out, testing = out or folder_for(name or f"{family}-{view}"), settings(Testing, options)
        weights = options["weights"]
        announce(run_zero_shot(family, out, testing, weights=weights, view=view, name=name, overwrite=overwrite))

    return click.command(family, help=summary)(test)


MODEL_COMMANDS = (
    _zero_shot_command("siglip", "Zero-shot SigLIP, on the crop or the marked image."),
    _zero_shot_command("clip", "Zero-shot CLIP, on the crop or the marked image."),
)
