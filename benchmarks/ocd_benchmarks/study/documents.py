"""The researcher's texts, from Markdown to what the page shows."""

import base64
import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from markdown_it import MarkdownIt

from ocdgen.errors import OcdError
from ocdgen.files import read_text

MAX_TEXT_MB = 0.2
MAX_PICTURE_MB = 2
PLACEHOLDER = "[REPLACE"
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_PICTURE_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp", ".svg": "svg+xml"}


@dataclass(frozen=True)
class RenderedText:
    """A text without its comments. `html` holds its pictures, so it is all that a participant sees."""

    markdown: str
    html: str

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.html.encode()).hexdigest()

    @property
    def is_template(self) -> bool:
        return PLACEHOLDER in self.markdown


def read_document(path: Path) -> RenderedText:
    """Render a Markdown file. HTML in it stays text, and links open in a new tab, which leaves the study running."""
    markdown = _COMMENT.sub("", read_text(path, limit_mb=MAX_TEXT_MB))
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    blocks = parser.parse(markdown)
    for token in (child for block in blocks for child in block.children or ()):
        if token.type == "image":
            token.attrs["src"] = _embedded(path, str(token.attrs["src"]))
        elif token.type == "link_open":
            token.attrs["target"] = "_blank"
    return RenderedText(markdown, parser.renderer.render(blocks, parser.options, {}))


def _embedded(document: Path, source: str) -> str:
    if source.startswith("data:"):
        return source
    name, folder = unquote(source), document.parent.resolve()
    picture = (folder / name).resolve()
    kind = _PICTURE_TYPES.get(picture.suffix.lower())
    if not (kind and picture.is_relative_to(folder) and picture.is_file()):
        raise OcdError(
            f"{document} shows {name!r}, which is no picture in the study's folder. "
            "Put a PNG, JPEG, GIF, WebP or SVG file there, and give its name."
        )
    if picture.stat().st_size > MAX_PICTURE_MB * 1e6:
        raise OcdError(f"{picture} is larger than the limit of {MAX_PICTURE_MB} MB. Scale it down.")
    return f"data:image/{kind};base64,{base64.b64encode(picture.read_bytes()).decode()}"
