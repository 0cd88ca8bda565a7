"""Label one box in one image."""

from dataclasses import dataclass
from pathlib import Path

import torch

from ocd_benchmarks.devices import own_torch_state
from ocd_benchmarks.recognition.batches import Preprocessing
from ocd_benchmarks.recognition.inference import model_errors
from ocd_benchmarks.recognition.report.examples import draw_attention
from ocd_benchmarks.recognition.subjects import checkpoint_subject
from ocd_benchmarks.reports.figures import saved_figure
from ocd_benchmarks.runs.pictures import box_problem, open_image
from ocd_benchmarks.runs.targets import Box, TargetBox
from ocdgen.errors import OcdError


@dataclass(frozen=True)
class Prediction:
    """A model's answer for one box."""

    probabilities: dict[str, float]
    """By class, most likely first."""
    confidence: float | None
    """CRTNet's p, the weight of the crop's own prediction."""
    picture: Path | None
    """The drawing of the attention, if one was asked for and the model has any."""
    notes: tuple[str, ...]


def predict(
    checkpoint: str | Path,
    image: str | Path,
    box: Box,
    out: str | Path | None = None,
    *,
    labels: str | Path | None = None,
    threshold: float | None = None,
    overwrite: bool = False,
) -> Prediction:
    """Label `box` (x, y, width, height in pixels of the upright image), and draw the attention to `out`."""
    left, top, width, height = map(float, box)
    target = TargetBox("box", Path(image), (left, top, width, height), "", "")
    if problem := box_problem(target.box, open_image(target.path).size):
        raise OcdError(f"{image}: {problem}. Correct --box.")
    picture = _free_path(Path(out), target.path, overwrite) if out else None
    with model_errors(), own_torch_state(torch.device("cpu")), torch.no_grad():
        subject = checkpoint_subject(Path(checkpoint), labels, threshold=threshold)
        output = subject.model(*Preprocessing.of(subject.model).inputs([target], [0]))
        pairs = zip(subject.labels, output.logits[0].softmax(0).tolist(), strict=True)
        ranked = sorted(pairs, key=lambda pair: -pair[1])
        if output.attention is None:
            picture = None
        elif picture:
            with saved_figure(picture, size=(12, 2.3)) as figure:
                title = f"{ranked[0][0]} ({ranked[0][1]:.0%})"
                draw_attention(figure, [(title, target, output.attention[0].numpy())])
    confidence = None if output.confidence is None else float(output.confidence)
    return Prediction(dict(ranked), confidence, picture, tuple(subject.notes))


def _free_path(out: Path, image: Path, overwrite: bool) -> Path:
    if out.suffix != ".png":
        raise OcdError(f"{out} does not end in .png. Give --out such a name; a PDF is saved beside it.")
    if out.resolve() == image.resolve():
        raise OcdError(f"{out} is the image itself. Choose another --out.")
    for path in (out, out.with_suffix(".pdf")):
        if path.exists() and not overwrite:
            raise OcdError(f"{path} exists. Choose another --out, or add --overwrite.")
    return out
