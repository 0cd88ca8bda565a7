"""How near a picture is to the reference picture of the same scene. Pictures are (height, width, 3) sRGB bytes."""

import cv2
import numpy as np
from skimage.metrics import structural_similarity

FINE_BLUR_PX, COARSE_BLUR_PX = 0.8, 8.0
BLACK_LEVELS = 10


def detail(picture: np.ndarray) -> np.ndarray:
    """Outlines, textures and shadows, apart from exposure and tint: a band of the logarithm of grey."""
    levels = np.log(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32) + BLACK_LEVELS)
    return cv2.GaussianBlur(levels, (0, 0), FINE_BLUR_PX) - cv2.GaussianBlur(levels, (0, 0), COARSE_BLUR_PX)


def detail_error(picture: np.ndarray, reference: np.ndarray) -> float:
    """0 for the reference's own detail, and 1 for none."""
    wanted = detail(reference)
    return float(np.sqrt(np.mean((detail(picture) - wanted) ** 2) / np.mean(wanted**2)))


def ssim(picture: np.ndarray, reference: np.ndarray, box: tuple[int, int, int, int] | None = None) -> float:
    """Over the frame, or within a box of left, top, width and height."""
    mean, local = structural_similarity(picture, reference, channel_axis=2, full=True)
    if box is None:
        return float(mean)
    x, y, width, height = box
    return float(local[y : y + height, x : x + width].mean())
