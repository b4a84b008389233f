"""The Gaussian pyramid (Mei eq. 6) that both papers' methods work on."""

import cv2
import numpy as np

from edge_inspector.detection.grid import pad_to_stride

LEVELS = 3


def gaussian_pyramid(image: np.ndarray) -> list[np.ndarray]:
    """Float32 levels of the image, padded to whole strides."""
    levels: list[np.ndarray] = [pad_to_stride(image).astype(np.float32)]
    while len(levels) < LEVELS:
        levels.append(cv2.pyrDown(levels[-1]))
    return levels


def to_int8(image: np.ndarray) -> np.ndarray:
    """Rounded and clipped."""
    return cv2.addWeighted(image, 1, image, 0, 0, dtype=cv2.CV_8S)
