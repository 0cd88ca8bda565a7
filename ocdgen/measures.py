"""Figures read from an image and its mask, the same way when building and when verifying."""

import math
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from ocdgen.srgb import luminance

Pixels = NDArray[np.uint8]
Mask = NDArray[np.bool_]

GREY = 128
MIN_SILHOUETTE_IOU = 0.97
LIKE_LUMINANCE, LIKE_CONTRAST = 1.25, 2.0
"""The greatest factors, either way, by which a target may differ from `normal`'s and count as lit alike."""
SURROUND_SHARE = 0.25
"""The width of the ring around the target, as a share of its box's √area."""
NOMINAL_WIDTH_PX = 1280
PIXELS_PER_DEGREE = 31.2
"""On the paper's display, for an image of the nominal width."""
SIZE_BIN_SPLIT_DVA = 2.0


def size_in_degrees(box_width: float, box_height: float, image_width: int) -> float:
    """The paper's size of a box: √area over 31.2 px a degree, scaled with the image's width."""
    return math.sqrt(box_width * box_height) / (PIXELS_PER_DEGREE * image_width / NOMINAL_WIDTH_PX)


def size_bin(size_dva: float) -> Literal["small", "large"]:
    """The paper's two bins: at most 2°, and above."""
    return "small" if size_dva <= SIZE_BIN_SPLIT_DVA else "large"


@dataclass(frozen=True)
class Appearance:
    bbox: tuple[int, int, int, int]
    size_dva: float
    luminance: float
    """The target's mean relative luminance, from 0 to 1."""
    contrast: float
    """The RMS CIELAB distance of the target's pixels from the mean colour of its surround, over 100."""


def mask_box(mask: Mask) -> tuple[int, int, int, int]:
    """The mask's extent as x, y, width and height; all zero if it is empty."""
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return x, y, width, height


def touches_frame(mask: Mask) -> bool:
    return bool(mask[[0, -1]].any() or mask[:, [0, -1]].any())


def differ(first: float, second: float, factor: float) -> bool:
    """Whether either is more than `factor` times the other."""
    return first > factor * second or second > factor * first


def overlap(first: Mask, second: Mask) -> float:
    """Intersection over union."""
    return int(np.count_nonzero(first & second)) / max(int(np.count_nonzero(first | second)), 1)


def measure(image: Pixels, mask: Mask) -> Appearance:
    """The appearance of a target whose mask is not empty."""
    x, y, width, height = box = mask_box(mask)
    ring = max(2, round(SURROUND_SHARE * (width * height) ** 0.5))
    thin = max(1, ring // 24)  # Large targets are measured on every few pixels.
    window = np.s_[max(y - ring, 0) : y + height + ring, max(x - ring, 0) : x + width + ring]
    if not mask[window][::thin, ::thin].any():
        thin = 1
    pixels, inside = image[window][::thin, ::thin], mask[window][::thin, ::thin]
    distance = cv2.distanceTransform((~inside).astype(np.uint8), cv2.DIST_L2, 3)
    surround = ~inside & (distance <= ring / thin)
    lab = cv2.cvtColor(pixels.astype(np.float32) / 255, cv2.COLOR_RGB2Lab).astype(float)
    differences = lab[inside] - lab[surround].mean(axis=0) if surround.any() else np.zeros((1, 3))
    return Appearance(
        box,
        round(size_in_degrees(width, height, image.shape[1]), 4),
        round(float(luminance(pixels[inside]).mean()), 4),
        round(float(np.sqrt((differences**2).sum(axis=1).mean())) / 100, 4),
    )
