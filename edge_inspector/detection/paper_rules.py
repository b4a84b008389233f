"""How the two papers decide. Evidence is the ratio to their own limits, so that above 1 is their "defective"."""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise

import cv2
import numpy as np

from edge_inspector.detection.grid import CELL_PX

BORDER_PX = 10  # that Tong's window W leaves out
_OPENING = np.ones((3, 3), np.uint8)


def synthesize_levels(ratios: Sequence[np.ndarray]) -> np.ndarray:
    """Mei eq. 10 and 11, then the opening. On ratios to each level's threshold, AND is minimum and OR is maximum."""
    joined = reduce(np.maximum, (np.minimum(finer, coarser) for finer, coarser in pairwise(ratios)))
    return cv2.morphologyEx(joined, cv2.MORPH_OPEN, _OPENING)


def inner_window(residual: np.ndarray) -> np.ndarray:
    return residual[BORDER_PX:-BORDER_PX, BORDER_PX:-BORDER_PX]


def beyond_limits(residual: np.ndarray, lower: float, upper: float) -> np.ndarray:
    """Tong eq. 13 on the signed residual, inside W; each cell takes its worst pixel."""
    ratios = np.zeros_like(residual)
    inner_window(ratios)[:] = np.maximum(inner_window(residual) / lower, inner_window(residual) / upper)
    return cv2.dilate(ratios, np.ones((CELL_PX, CELL_PX), np.uint8), anchor=(0, 0))[::CELL_PX, ::CELL_PX]
