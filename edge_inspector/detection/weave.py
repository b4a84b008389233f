"""Evidence of a place where the weave is gone but the tone is not: floats, fuzz, or a hole over a like background.

Patches cannot show it, since a blank one lies in the very middle of the memory.
"""

import cv2
import numpy as np

from edge_inspector.detection.cloth import CLIPPED
from edge_inspector.detection.flatten import shrink
from edge_inspector.detection.grid import CELL_PX

_STEP_PX = 2
_WINDOW_CELLS = (2, 6)  # across a thread, and along it
_AT_A_CORNER = np.ones((2, 2), np.uint8)  # an even window is centred between four cells
_AROUND_CELLS = (25, 25)
_MOST_CLIPPED = 0.05  # of the pixels around
_FLOOR = 0.2  # of the usual detail; the sensor's noise is no weave


def _detail_shares(ahead: np.ndarray, behind: np.ndarray, window: tuple[int, int]) -> np.ndarray:
    detail = cv2.boxFilter(shrink(shrink(cv2.absdiff(ahead, behind).view(np.uint8), 2), 2), cv2.CV_32F, window)
    usual = cv2.blur(detail, _AROUND_CELLS)  # focus and sheen change across the view
    return cv2.divide(detail, usual + np.float32(0.5), scale=1 - _FLOOR) + np.float32(_FLOOR)


def weave_evidence(flat: np.ndarray, grey: np.ndarray) -> np.ndarray:
    """For each whole cell, how far its detail along warp or weft falls short of the cloth's around it."""
    here = flat[:-_STEP_PX, :-_STEP_PX]
    down = _detail_shares(flat[_STEP_PX:, :-_STEP_PX], here, _WINDOW_CELLS)
    across = _detail_shares(flat[:-_STEP_PX, _STEP_PX:], here, _WINDOW_CELLS[::-1])
    least = cv2.erode(cv2.min(down, across), _AT_A_CORNER, anchor=(0, 0))
    if grey.max() >= CLIPPED:  # too much light takes the weave too
        clipped = shrink((grey >= CLIPPED).view(np.uint8) * np.uint8(255), CELL_PX)[: least.shape[0], : least.shape[1]]
        least[cv2.blur(clipped, (7, 7)) > 255 * _MOST_CLIPPED] = 1
    return np.square(cv2.log(np.minimum(least, 1)))  # squared, so that its tail is exponential
