"""Evidence of a missing or doubled thread: too faint at any one place, but it runs a long way along warp or weft."""

import cv2
import numpy as np

from edge_inspector.detection.pooling import sparse_median

# Lengths are in blocks of 8 x 8 pixels.
_BAND_PASS = (cv2.getGaussianKernel(9, 0.7) - cv2.getGaussianKernel(9, 1.3)).astype(np.float32)
_STRAIGHT = np.full(8, 1 / 8, np.float32)  # a thread keeps to one row for this long, even where the cloth bows
_LONGER_THAN_A_SPOT = np.ones((1, 13), np.uint8)
_POOLED_LENGTH = 64
_ACROSS = np.ones((5, 1), np.uint8)
_PATH_STEP_CELLS, _PATH_STEPS = 4, 8  # each way; a path may move one cell aside in a step
_SIDESTEP = np.ones((1, 3), np.uint8)
_MOST_A_CELL = 4.0  # so that a spot does not make a line
_RIM = 3  # a frame's rim is often shaded, and a thread that lies along it shows in the next frame


def line_strengths(blocks: np.ndarray) -> np.ndarray:
    """How strongly lines run along the rows of the image, less the frame's median."""
    lines = cv2.sepFilter2D(blocks, -1, _STRAIGHT, _BAND_PASS)
    lines[:_RIM] = lines[-_RIM:] = 0
    squares = np.square(lines)
    energy = cv2.morphologyEx(cv2.blur(squares, (3, 5)), cv2.MORPH_OPEN, _LONGER_THAN_A_SPOT)
    pooled = cv2.blur(energy, (_POOLED_LENGTH, 1), borderType=cv2.BORDER_CONSTANT)
    strengths = cv2.sqrt(np.clip(pooled, 0, np.abs(energy)))  # no further than the line itself goes
    on_ridge = squares >= cv2.dilate(squares, _ACROSS)  # pooling spread the line over five rows
    return (strengths - np.float32(sparse_median(strengths))) * on_ridge


def line_evidence(blocks: np.ndarray, along_rows: bool) -> np.ndarray:
    """A map of cells."""
    strengths = line_strengths(blocks) if along_rows else cv2.transpose(line_strengths(cv2.transpose(blocks)))
    return cv2.resize(strengths, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)


def _path_strengths(evidence: np.ndarray) -> np.ndarray:
    """Down the columns, where each step is a whole row of memory."""
    rows = max(1, len(evidence) // _PATH_STEP_CELLS)
    steps = cv2.blur(evidence[: rows * _PATH_STEP_CELLS], (2, 1))
    np.minimum(steps, _MOST_A_CELL, out=steps)
    steps = cv2.resize(steps, (evidence.shape[1], rows), interpolation=cv2.INTER_AREA)
    steps[:, :_RIM] = steps[:, -_RIM:] = 0
    both_ways = cv2.merge([steps, steps[::-1]])
    sums = both_ways.copy()
    for _ in range(_PATH_STEPS if rows > 1 else 0):
        cv2.add(both_ways[1:], cv2.dilate(sums[:-1], _SIDESTEP), dst=sums[1:])
    means = (sums[..., 0] + sums[::-1, :, 1] - steps) / np.float32(2 * _PATH_STEPS + 1)
    strengths = np.minimum(means - np.float32(sparse_median(means)), steps)  # no further than the line itself goes
    return cv2.resize(strengths, evidence.shape[::-1], interpolation=cv2.INTER_NEAREST)


def path_evidence(evidence: np.ndarray, along_rows: bool) -> np.ndarray:
    """The mean of a map of cells along the best path through each, which may bow as a pick does."""
    return cv2.transpose(_path_strengths(cv2.transpose(evidence))) if along_rows else _path_strengths(evidence)
