"""Turns a level's residual into evidence, by pooling its tone and its strength over windows of several shapes."""

import cv2
import numpy as np

from edge_inspector.detection.flatten import shrink
from edge_inspector.detection.grid import CELL_PX

_WINDOWS = ((2, 2), (4, 4), (1, 16), (16, 1))  # in cells, across and down: two spots, then along warp and weft


def pooled_views(residual: np.ndarray) -> np.ndarray:
    """View x row x column, one cell for each 4 x 4 pixels of the level: tone in each window, then strength."""
    tone, strength = shrink(residual, CELL_PX), np.sqrt(shrink(np.square(residual), CELL_PX))
    views = np.empty((2 * len(_WINDOWS), *tone.shape), np.float32)
    for first, cells in ((0, tone), (len(_WINDOWS), strength)):
        cells -= np.median(cells[::2, ::2] if cells.size > 1024 else cells)  # follows the drift from frame to frame
        for index, window in enumerate(_WINDOWS, first):
            cv2.blur(cells, window, dst=views[index], borderType=cv2.BORDER_CONSTANT)
    return views


def pooled_evidence(residual: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    """The most unusual view of each cell, in `deviations` of good cloth."""
    views = pooled_views(residual)
    views /= deviations[:, None, None]
    return np.abs(views, out=views).max(axis=0)
