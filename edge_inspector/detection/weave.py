"""Evidence of a place where the weave is gone but the tone is not: floats, fuzz, or a hole over a like background.

Patches cannot show it, since a blank one lies in the very middle of the memory.
"""

import cv2
import numpy as np

from edge_inspector.detection.flatten import shrink
from edge_inspector.detection.pooling import sparse_median

_STEP_PX = 2
_WINDOW_CELLS = (2, 6)  # across a thread, and along it
_AT_A_CORNER = np.ones((2, 2), np.uint8)  # an even window is centred between four cells
_FLOOR = 0.2  # of the usual detail; the sensor's noise is no weave


def weave_evidence(unsigned: np.ndarray) -> np.ndarray:
    """For each whole cell, how far its detail along warp or weft falls short of the usual."""
    down = cv2.absdiff(unsigned[_STEP_PX:], unsigned[:-_STEP_PX])
    across = cv2.absdiff(unsigned[:, _STEP_PX:], unsigned[:, :-_STEP_PX])
    rows, columns = min(down.shape[0], across.shape[0]) // 4, min(down.shape[1], across.shape[1]) // 4
    shares = []
    for steps, window in ((down, _WINDOW_CELLS), (across, _WINDOW_CELLS[::-1])):
        detail = cv2.boxFilter(shrink(shrink(steps, 2), 2)[:rows, :columns], cv2.CV_32F, window)
        usual = sparse_median(detail) + 0.5
        shares.append(cv2.addWeighted(detail, (1 - _FLOOR) / usual, detail, 0, _FLOOR))
    least = cv2.erode(cv2.min(*shares), _AT_A_CORNER, anchor=(0, 0))
    return np.square(cv2.log(np.minimum(least, 1)))  # squared, so that its tail is exponential
