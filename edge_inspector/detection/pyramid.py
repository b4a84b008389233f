"""The Gaussian pyramid (Mei eq. 6) that both papers' methods work on."""

from collections.abc import Sequence

import cv2
import numpy as np

from edge_inspector.detection.grid import pad_to_stride


def gaussian_pyramid(image: np.ndarray, gains: Sequence[float]) -> list[np.ndarray]:
    """One float32 level a gain, of the image padded to whole strides. Gains restore the contrast lost to blurring."""
    level, levels = pad_to_stride(image).astype(np.float32), []
    for index, gain in enumerate(gains):
        level = cv2.pyrDown(level) if index else level
        levels.append(level if gain == 1 else level * np.float32(gain))
    return levels


def to_int8(image: np.ndarray) -> np.ndarray:
    """Rounded and clipped."""
    return cv2.addWeighted(image, 1, image, 0, 0, dtype=cv2.CV_8S)
