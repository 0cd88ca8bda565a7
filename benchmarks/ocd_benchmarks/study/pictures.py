"""The pictures that participants see: the dataset's images in a view, and drawn practice shapes."""

import io
import math
from collections.abc import Iterator
from dataclasses import replace

from PIL import Image, ImageDraw

from ocd_benchmarks.questions.wordings import fill
from ocd_benchmarks.runs import showing
from ocd_benchmarks.runs.targets import TargetBox
from ocd_benchmarks.study.format import PracticeTrial, StudyTask
from ocdgen.errors import OcdError
from ocdgen.seeding import Rng, stream

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"IDAT", b"IEND")
CHUNK_OVERHEAD = 12
PRACTICE_WIDTH_PX = 1280
SUPERSAMPLING = 2
CLUTTER_BLOCKS = 40

Corners = list[tuple[float, float]]


def stimulus_png(target: TargetBox) -> bytes:
    """What a person sees of a target in its view, as a PNG with no text in it that could name the class.

    A crop lies in its place on grey, so that it keeps its size and its cue. The page draws the box of `marked`.
    """
    if target.view.kind == "marked":
        target = replace(target, view=replace(target.view, kind="whole"))
    if target.view.kind == "whole" and not showing.is_edited(target) and _is_plain_png(target):
        chunks = _chunks(target.path.read_bytes())
        return PNG_SIGNATURE + b"".join(chunk for chunk in chunks if chunk[4:8] in PIXEL_CHUNKS)
    assert target.image_size
    is_cropped = target.view.kind in ("crop", "masked")
    corner = showing.crop_edges(target.box, target.image_size, target.view.margin)[:2] if is_cropped else (0, 0)
    picture = Image.new("RGB", target.image_size, showing.GREY_RGB)
    picture.paste(showing.show(target).image, corner)
    return _encode(picture)


def _is_plain_png(target: TargetBox) -> bool:
    """Whether the file can be copied without decoding it, which is many times quicker."""
    try:
        with Image.open(target.path) as image:
            is_plain = (image.format, image.mode, image.size) == ("PNG", "RGB", target.image_size)
            image.verify()
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise OcdError(f"Cannot read {target.path} ({error}). Run 'ocdgen verify' on the dataset.") from None
    return is_plain


def _chunks(png: bytes) -> Iterator[bytes]:
    start = len(PNG_SIGNATURE)
    while start < len(png):
        end = start + int.from_bytes(png[start : start + 4]) + CHUNK_OVERHEAD
        yield png[start:end]
        start = end


def _encode(image: Image.Image) -> bytes:
    content = io.BytesIO()
    image.save(content, format="PNG", compress_level=3)
    return content.getvalue()


def _star() -> Corners:
    radii = [1.0, 0.4] * 5
    return [(r * math.sin(n * math.pi / 5), -r * math.cos(n * math.pi / 5)) for n, r in enumerate(radii)]


def _heart() -> Corners:
    """A square on its corner, with a half circle on each of its upper sides."""
    radius = math.sqrt(0.5) * 0.8
    angles = [math.radians(degrees) for degrees in range(-135, 46, 10)]
    right = [(0.4 + radius * math.cos(angle), -0.3 + radius * math.sin(angle)) for angle in angles]
    return [*right, (0, 0.9), *((-x, y) for x, y in reversed(right))]


def _arrow() -> Corners:
    return [(-1, -0.25), (0.2, -0.25), (0.2, -0.7), (1, 0), (0.2, 0.7), (0.2, 0.25), (-1, 0.25)]


SHAPES = {
    "star": (_star(), "#F5C518", 90),
    "heart": (_heart(), "#D6336C", 55),
    "arrow": (_arrow(), "#12409E", 35),
}
"""Outline, colour and radius in pixels. They shrink, to prepare people for small targets."""


OFF_CENTRE = {"star": (0.3, 0.35), "heart": (0.5, 0.5), "arrow": (0.7, 0.65)}
"""Where each shape lies when nothing points at it, as shares of the picture."""
LEFT_OUT = "heart"
"""The shape whose practice question has the answer no."""


def practice_trials(count: int, aspect: float, task: StudyTask) -> Iterator[tuple[PracticeTrial, bytes]]:
    """Up to three shapes amid clutter, each with its PNG. `aspect` is height over width."""
    width, height = PRACTICE_WIDTH_PX, round(PRACTICE_WIDTH_PX * aspect)
    for shape, (outline, colour, radius) in list(SHAPES.items())[:count]:
        word, question, (across, down) = shape, None, (0.5, 0.5)
        if task != "name":
            word, (across, down) = "no" if shape == LEFT_OUT else "yes", OFF_CENTRE[shape]
            question = fill("Is there {an_object}?", shape) if task == "presence" else "Is any shape not a rectangle?"
        image = _clutter(width * SUPERSAMPLING, height * SUPERSAMPLING, stream("practice", shape))
        points = [(across * width + radius * x, down * height + radius * y) for x, y in outline]
        if word != "no":
            ImageDraw.Draw(image).polygon([(x * SUPERSAMPLING, y * SUPERSAMPLING) for x, y in points], colour)
        xs, ys = zip(*points, strict=True)
        bbox = (round(min(xs)), round(min(ys)), round(max(xs) - min(xs)), round(max(ys) - min(ys)))
        trial = PracticeTrial(word=word, question=question, bbox=bbox, width=width, height=height)
        yield trial, _encode(image.reduce(SUPERSAMPLING))


def _clutter(width: int, height: int, rng: Rng) -> Image.Image:
    image = Image.new("RGB", (width, height), (176, 170, 160))
    for _ in range(CLUTTER_BLOCKS):
        left, top = rng.uniform(-0.1, 0.95, 2) * (width, height)
        across, down = rng.uniform(0.05, 0.3, 2) * (width, height)
        colour = rng.integers(120, 200) + rng.integers(-18, 18, 3)
        ImageDraw.Draw(image).rectangle((left, top, left + across, top + down), tuple(colour.tolist()))
    return image
