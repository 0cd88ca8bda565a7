"""What a command of the manual must print and leave behind, beyond a zero exit status."""

import csv
import re
from collections import Counter
from itertools import pairwise
from pathlib import Path

import ocdgen

NUMBER = r"[-+−]?\d[\d,]*(?:\.\d+)?"
GARBLED = re.compile(r"Traceback|\bnan\b|(?<=[a-z:,=] )None\b|<[\w.]+ object at 0x|np\.(?:float|int)\d+\(|\{[a-z_.]+\}")
"""What a slip in formatting leaves in a message."""


def assert_shows(output, lines):
    """Each of the manual's lines is a line of the output, in order. Tiny runs give other numbers, so any will do."""
    remaining = (" ".join(line.split()) for line in output.splitlines())
    for line in lines:
        parts = (map(re.escape, re.split(NUMBER, part)) for part in re.split(r"\.\.\.|…", " ".join(line.split())))
        pattern = re.compile(".*".join(NUMBER.join(part) for part in parts))
        assert any(map(pattern.fullmatch, remaining)), f"The manual shows {line!r}, but the output is:\n{output}"


def assert_outcome(words, output):
    """`words` are the command's as it was run, from the program's name on."""
    assert not GARBLED.search(output), output
    if out := _value(words, "--out"):
        assert "--dry-run" in words or Path(out).is_file() or any(Path(out).iterdir()), f"Nothing is in {out}"
    if "--help" not in words and "--dry-run" not in words and (check := CHECKS.get(" ".join(words[:2]))):
        check(words, output)


def _value(words, flag, default=None):
    """As for the command itself, the last one counts."""
    return dict(pairwise(words)).get(flag, default)


def _built(words, output):
    dataset = ocdgen.open_dataset(re.search(r"^Dataset in (.*) \(", output, re.MULTILINE)[1])
    assert ocdgen.verify(dataset.folder) == []
    assert dataset.folder.samefile(_value(words, "--out", dataset.folder))
    assert dataset.manifest.backend.name == _value(words, "--backend", "builtin")
    printed = re.findall(r"^  (\w+): ([\d,]+) images", output, re.MULTILINE)
    assert {split: int(count.replace(",", "")) for split, count in printed} == Counter(i.row.split for i in dataset)
    if classes := _value(words, "--classes"):
        assert {item.row.class_name for item in dataset} == set(classes.split(","))


def _rendered(words, output):
    (folder,) = {Path(image).parents[2] for image in re.findall(r"^  image +(.*)", output, re.MULTILINE)}
    assert ocdgen.verify(folder) == []
    if condition := _value(words, "--condition"):
        assert condition in {item.row.condition for item in ocdgen.open_dataset(folder)}


def _verified(words, output):
    folder = re.search(r"images in (.*) are sound", output)[1]
    assert f"All {len(ocdgen.open_dataset(folder)):,} images" in output


def _exported(words, output):
    dataset, out = ocdgen.open_dataset(words[2]), Path(_value(words, "--out"))
    if _value(words, "--format") == "webdataset":
        assert {path.name.split("-")[0] for path in out.glob("*.tar")} == set(dataset.splits)
    else:
        assert {item.path.name for item in dataset} <= {path.name for path in out.rglob("*.png")}


def _scored(words, output):
    """The desk's `mine.csv` always answers "mug", so it is right on the mugs alone."""
    if _value(words, "--predictions") == "mine.csv" and (out := _value(words, "--out")):
        with Path(out, "predictions.csv").open(encoding="utf-8") as file:
            trials = list(csv.DictReader(file))
        right = {trial["id"] for trial in trials if trial["correct"] in ("True", "1")}
        assert right and right == {trial["id"] for trial in trials if "-mug-" in trial["id"]}
        assert re.search(r"normal\b.*\b33\.3", output), output


def _diagnosed(words, output):
    assert all(re.match(r"(ok|no) ", line) for line in output.splitlines())
    assert bool(re.search(r"^ok +simulator", output, re.MULTILINE)) == any("--simulator" in word for word in words)


CHECKS = {
    "ocdgen build-dataset": _built,
    "ocdgen render": _rendered,
    "ocdgen verify": _verified,
    "ocdgen export": _exported,
    "ocdgen doctor": _diagnosed,
    "benchmarks score": _scored,
}
