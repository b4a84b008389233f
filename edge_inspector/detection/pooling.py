"""Turns each level's residual into evidence, in deviations of good cloth, and joins the levels."""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise

import cv2
import numpy as np

from edge_inspector.detection.flatten import shrink
from edge_inspector.detection.grid import CELL_PX

_MOST_DRIFT = 1.6  # of the taught strength; past it the frame's own median is itself a defect


def sparse_median(values: np.ndarray) -> float:
    """The median of about a thousand of a map's values, evenly spread."""
    sample = values.ravel()[:: values.size // 1024 | 1]
    return float(np.partition(sample, len(sample) // 2)[len(sample) // 2])


def cell_strengths(residual: np.ndarray) -> np.ndarray:
    """The root mean square of each 4 x 4 pixels of the level: Mei's patch norm, up to a constant."""
    return cv2.sqrt(shrink(np.square(residual), CELL_PX))


def in_deviations(strengths: np.ndarray, usual: float, deviation: float) -> np.ndarray:
    """Measured from the frame's own median, which follows the drift from frame to frame."""
    return (strengths - np.float32(min(sparse_median(strengths), _MOST_DRIFT * usual))) * np.float32(1 / deviation)


def join_levels(levels: Sequence[np.ndarray]) -> np.ndarray:
    """Mei's AND of adjacent levels and OR of the pairs, with a mean as a softer AND."""
    return reduce(np.maximum, (finer + coarser for finer, coarser in pairwise(levels))) * np.float32(0.5)
