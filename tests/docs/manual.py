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


def _joined(block):
    return block.replace("\\\n", "").splitlines()


def _as_run(line):
    return " ".join(line.split("#")[0].split())


def _sessions(block):
    """Each command after a `$ ` prompt, with the lines that follow it."""
    for text in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        command, *lines = _joined(text)
        yield _as_run(command), [line for line in lines if line.strip()]


def console_outputs(block):
    return dict(_sessions(block))


def command_groups():
    """Each code block's commands, in order, and each command in running text. No group comes twice."""
    groups = []
    for token in _tokens():
        if token.type in ("fence", "code_block", "code_inline") and token.info in ("", "sh", "console"):
            lines = [command for command, _ in _sessions(token.content)] or map(_as_run, _joined(token.content))
            groups.append(tuple(line for line in lines if PROGRAM.match(line)))
    blocks = [group for group in groups if len(group) > 1]
    alone = [group for group in groups if len(group) == 1 and not any(group[0] in block for block in blocks)]
    return list(dict.fromkeys(blocks + alone))


def shown_outputs():
    """By command, the lines that the manual shows under it."""
    blocks = (console_outputs(token.content) for token in _tokens() if token.info == "console")
    return {command: lines for block in blocks for command, lines in block.items() if lines}


def printed_by(code):
    """What a Python example says that it prints, in comments that start with an arrow."""
    return re.findall(r"# -> (.*)", code)


def python_examples():
    return [token.content for token in _tokens() if token.info == "python"]


def python_example(containing):
    return next(code for code in python_examples() if containing in code)


def toml_example(containing):
    return next(token.content for token in _tokens() if token.info == "toml" and containing in token.content)
