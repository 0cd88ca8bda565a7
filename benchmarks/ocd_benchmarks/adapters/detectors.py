"""Detectors of transformers: DETR, and those that answer as it does, such as YOLOS and RT-DETR."""

from collections.abc import Sequence
from typing import Any

import torch
from PIL import Image
from torchvision.ops import box_convert

from ocd_benchmarks.adapters.interface import LOWEST_DETECTION_SCORE, Detection, Reply
from ocd_benchmarks.adapters.networks import Network
from ocd_benchmarks.devices import Hardware


class HubDetector(Network):
    """Gives every label's score for every box. The library's own post-processing keeps a box's best label only,
    which would leave a mislabelled target's class without a score.
    """

    kind = "detector"
    default_view = "whole"

    def __init__(self, source: str, net: Any, processor: Any, labels: Sequence[str], hardware: Hardware) -> None:
        super().__init__(source, net, hardware, [processor.to_json_string(), labels])
        self._processor, self._labels = processor, labels
        self.labels = labels

    def replies(self, images: Sequence[Image.Image], questions: Sequence[str]) -> list[Reply]:
        return [self._detect(image) for image in images]

    def _detect(self, image: Image.Image) -> Reply:
        """One image at a time, so that the size of another never pads it."""
        output = self.net(**self._processor(images=image, return_tensors="pt").to(self.hardware.device))
        logits = self.finite(output.logits[0])
        has_no_object_output = logits.shape[1] > len(self._labels)
        scores = logits.softmax(1)[:, :-1] if has_no_object_output else logits.sigmoid()
        boxes = box_convert(self.finite(output.pred_boxes[0]), "cxcywh", "xywh") * torch.tensor(image.size * 2)
        detections = []
        for query, label in (scores >= LOWEST_DETECTION_SCORE).nonzero().tolist():
            x, y, width, height = boxes[query].round(decimals=1).tolist()
            score = round(float(scores[query, label]), 5)
            detections.append(Detection(self._labels[label], score, (x, y, width, height)))
        return Reply(detections=sorted(detections, key=lambda found: -found.score))
