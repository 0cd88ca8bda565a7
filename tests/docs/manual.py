"""The commands and the Python examples in the project's Markdown."""

import re
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *(p for name in ("docs", "examples", "unity_ext") for p in (ROOT / name).rglob("*.md"))]
PROGRAM = re.compile(r"(ocdgen|benchmarks|python|accelerate|make|pip|caddy) ")


def _tokens():
    for page in sorted(PAGES):
        for token in MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8")):
            yield from token.children or [token]


def command_groups():
    """Each code block's commands, in order, and each command in running text. No group comes twice."""
    groups = []
    for token in _tokens():
        if token.type in ("fence", "code_block", "code_inline") and token.info in ("", "sh", "console"):
            lines = (line.removeprefix("$ ") for line in token.content.replace("\\\n", "").splitlines())
            groups.append(tuple(" ".join(line.split("#")[0].split()) for line in lines if PROGRAM.match(line)))
    blocks = [group for group in groups if len(group) > 1]
    alone = [group for group in groups if len(group) == 1 and not any(group[0] in block for block in blocks)]
    return list(dict.fromkeys(blocks + alone))


def python_examples():
    return [token.content for token in _tokens() if token.info == "python"]


def python_example(containing):
    return next(code for code in python_examples() if containing in code)


def toml_example(containing):
    return next(token.content for token in _tokens() if token.info == "toml" and containing in token.content)
