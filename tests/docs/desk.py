"""A user's folder, in which a line from the manual runs as typed, with options added to make it tiny."""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import click
from accelerate.commands.launch import launch_command_parser
from click.testing import CliRunner

import ocd_benchmarks.cli
import ocdgen.cli
from tests.docs.inputs import MAKERS
from tests.docs.manual import ROOT, command_groups
from tests.docs.outcomes import assert_outcome

PROGRAMS = {"ocdgen": ocdgen.cli.main, "benchmarks": ocd_benchmarks.cli.main}
PLACEHOLDERS = {
    "--ablation NAME": "--ablation shared-encoder",
    "--condition NAME": "--condition no-shadow",
    "--condition C": "--condition size",
    "--format F": "--format webdataset",
    "--id ID": "--id test-mug-00000-normal",
    " SET ": " test-mug-00000 ",
    "--out DIR": "--out out",
    "RUN...": "runs/crtnet",
    "FILE.csv": "mine.csv",
    " DIR": " ocd-dataset",
    "[SOURCE]": "classes",
    "run ...": "run catnet",
}
TINY_NETWORK = "--weights random --epochs 1 --device cpu"
TINY_OPTIONS = {
    r"ocdgen render": "--resolution 128x96",
    r"ocdgen render (?!--from|.*rooms.toml)": "--apartment 0",
    r"ocdgen assets list own $": "--config lab.toml",
    r"ocdgen build-dataset .*(virtualhome|stapler|swap)": "--resolution 200x160 --splits test --workers 1",
    r"ocdgen build-dataset .*virtualhome": "--classes mug",
    r"ocdgen build-dataset .*results/swap": "--classes mouse,toothbrush --sets 1",
    r"ocdgen build-dataset .*results/swap.toml": "--classes apple,barsoap",
    r"ocdgen build-dataset (?!.*(virtualhome|stapler|swap))": "--resolution 128x96",
    r"ocdgen build-dataset (?!.*(virtualhome|stapler|swap|--classes mug))": "--sets 1 --classes apple,book,mug",
    r"ocdgen build-dataset (?!.*scheduler)": "--workers 1",
    r"ocdgen build-dataset .*(scheduler|sweethome3d)": "--classes mug --splits test",
    r"ocdgen build-dataset .*ocd-questions": "--classes mug",
    r"python .*calibration.py": "--experiments 1",
    r"ocdgen assets preview (?!own)": "--classes mug --instances 1 --apartments 0 --height 64",
    r"ocdgen build-dataset .*recognisability": "--splits test",
    r"ocdgen assets install": "--from tiny.sh3f",
    r"benchmarks run (crtnet|crop-only|catnet|ablations)": TINY_NETWORK,
    r"benchmarks .*--sets": "--sets 1",
    r"benchmarks run siglip": "--weights tiny-siglip",
    r"benchmarks judge": "--model tiny-siglip --room-images 1",
    r"benchmarks embed .": "--backbone tiny-siglip",
    r"benchmarks run context-similarity .": "--epochs 1",
    r"python .*planning_time.py": "--classes mug --resolution 128x96",
    r"python .*figures.py": "--count 2",
    r"python .*simulated.py": "--classes apple,book,mug --backbone tiny-siglip --trials 60 --epochs 1",
    r"python .*context_similarity.py": "--triplets 800 --stimuli 50 --dimensions 32 --rank 2",
    r"python .*crtnet_evaluation.py": "--rounds 1 --layers 1",
    r"python .*against_cycles.py": "--classes mug --resolution 80x64 --cycles-images 0 --reference-images 1",
    r"python .*scaling.py": "--classes mug --sets 1 --workers 1",
}
TIMED = re.compile(r"speed/(context_similarity|crtnet_evaluation)")
"""These scripts fail when they miss a speed target, which no test may depend on."""


class Desk:
    def __init__(self, request):
        self.request = request

    def dataset(self):
        self.provide("ocd-dataset")
        return ocdgen.open_dataset("ocd-dataset")

    def provide(self, name):
        if name in MAKERS and not Path(name).exists():
            MAKERS[name](self, Path(name))

    def install(self, package):
        subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--target", "site", package], check=True)
        self.request.getfixturevalue("monkeypatch").syspath_prepend(Path("site").resolve())

    def run_group_with(self, text):
        for line in next(group for group in command_groups() if text in group[0]):
            self.run(line)

    def run(self, line):
        """Returns what the line printed."""
        for placeholder, value in PLACEHOLDERS.items():
            line = line.replace(placeholder, value)
        if "tcp://HOST:8786" in line:
            line = line.replace("tcp://HOST:8786", self.request.getfixturevalue("scheduler"))
        program, *words = shlex.split(line.removesuffix("&"))
        if program in PROGRAMS and _only_names_a_command(PROGRAMS[program], words):
            return self._invoke(PROGRAMS[program], [*words, "--help"]).output
        if program == "accelerate":
            return self._launch(words)

        tiny = (options for pattern, options in TINY_OPTIONS.items() if re.match(pattern, f"{line} "))
        words += " ".join(tiny).split()
        if re.match("benchmarks (run|evaluate|judge|views|score)", line) and not re.search("--data|--trials", line):
            self.dataset()
        for before, word in zip([program, *words], words, strict=False):
            if before not in ("--out", "benchmarks"):
                self.provide(word)
        words = [str(ROOT / word) if word.startswith(("examples/", "benchmarks/")) else word for word in words]
        if program == "python":
            return self._script(words)
        result = self._invoke(PROGRAMS[program], words + ["--port", "0"] * ("serve" in words))
        assert_outcome([program, *words], result.stdout)
        return result.output

    def _invoke(self, command, words, timed=False):
        result = CliRunner().invoke(command, words, catch_exceptions=False)
        assert result.exit_code == 0 or (timed and "times" in result.stdout), f"{words}\n{result.output}"
        return result

    def _script(self, words):
        script, *words = words
        self.request.getfixturevalue("monkeypatch").syspath_prepend(Path(script).parent)
        return self._invoke(runpy.run_path(script)["main"], words, timed=bool(TIMED.search(script))).output

    def _launch(self, words):
        """In this process; `tests/recognition` trains on two."""
        launch = launch_command_parser().parse_args(words[1:])
        assert launch.module and runpy.run_module(launch.training_script)["start"]
        return self.run(shlex.join(["benchmarks", *launch.training_script_args]))


def _only_names_a_command(command, words):
    """Running text names commands without the arguments that they need."""
    if words == ["render"]:  # It needs one of two options, so neither is marked as required.
        return True
    for word in words:
        if not isinstance(command, click.Group) or not command.get_command(None, word):
            return False
        command = command.get_command(None, word)
    return isinstance(command, click.Group) or any(option.required for option in command.params)
