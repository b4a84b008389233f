"""Evidence of a missing or doubled thread: too faint at any one place, but it runs a long way along warp or weft."""

import cv2
import numpy as np

from edge_inspector.detection.pooling import sparse_median

# Lengths are in blocks of 8 x 8 pixels.
_BAND_PASS = (cv2.getGaussianKernel(9, 0.7) - cv2.getGaussianKernel(9, 1.3)).astype(np.float32)
_STRAIGHT = np.full(8, 1 / 8, np.float32)  # a thread keeps to one row for this long, even where the cloth bows
_LONGER_THAN_A_SPOT = np.ones((1, 13), np.uint8)
_POOLED_LENGTH = 64
_RIM = 3  # a frame's rim is often shaded, and a thread that lies along it shows in the next frame


def line_strengths(blocks: np.ndarray) -> np.ndarray:
    """How strongly lines run along the rows of the image, less the frame's median."""
    lines = cv2.sepFilter2D(blocks, -1, _STRAIGHT, _BAND_PASS)
    lines[:_RIM] = lines[-_RIM:] = 0
    energy = cv2.morphologyEx(cv2.blur(np.square(lines), (3, 5)), cv2.MORPH_OPEN, _LONGER_THAN_A_SPOT)
    pooled = cv2.blur(energy, (_POOLED_LENGTH, 1), borderType=cv2.BORDER_CONSTANT)
    strengths = cv2.sqrt(np.clip(pooled, 0, np.abs(energy)))  # no further than the line itself goes
    return strengths - np.float32(sparse_median(strengths))


def line_evidence(quarter: np.ndarray, along_rows: bool) -> np.ndarray:
    """From the pyramid's quarter-size level, a map with one value a block."""
    blocks = cv2.pyrDown(quarter)
    return line_strengths(blocks) if along_rows else cv2.transpose(line_strengths(cv2.transpose(blocks)))
