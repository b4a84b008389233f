"""Evidence of a missing or doubled thread: too faint at any one place, but it runs a long way along warp or weft."""

import cv2
import numpy as np

from edge_inspector.detection.pooling import sparse_median

BLOCK_PX = 8
_STRAIGHT_BLOCKS = 8  # a thread keeps to one row for this long, even where the cloth bows
_POOLED_BLOCKS = (48, 5)  # along and across
_RIM_BLOCKS = 3  # a frame's rim is often shaded, and a thread lying along it shows in the next frame
_BAND_PASS = (cv2.getGaussianKernel(11, 1.0) - cv2.getGaussianKernel(11, 1.8)).astype(np.float32)
_ALONG = np.full(_STRAIGHT_BLOCKS, 1 / _STRAIGHT_BLOCKS, np.float32)


def line_strengths(blocks: np.ndarray) -> np.ndarray:
    """How strongly lines run along the rows of the image, less the frame's median."""
    lines = cv2.sepFilter2D(blocks, -1, _ALONG, _BAND_PASS)
    lines[:_RIM_BLOCKS] = lines[-_RIM_BLOCKS:] = 0
    energy = np.square(lines, out=lines)
    pooled = cv2.blur(energy, _POOLED_BLOCKS, borderType=cv2.BORDER_CONSTANT)
    # Held to what is there at the place itself, or a spot would be drawn out into a line.
    strengths = cv2.sqrt(cv2.max(cv2.min(pooled, cv2.blur(energy, (5, 3))), 0))
    return strengths - np.float32(sparse_median(strengths))


def line_evidence(quarter: np.ndarray, along_rows: bool) -> np.ndarray:
    """From the pyramid's quarter-size level, a map with one value a block."""
    blocks = cv2.pyrDown(quarter)
    return line_strengths(blocks) if along_rows else cv2.transpose(line_strengths(cv2.transpose(blocks)))
