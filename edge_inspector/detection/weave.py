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


def _detail_shares(ahead: np.ndarray, behind: np.ndarray, window: tuple[int, int]) -> np.ndarray:
    detail = cv2.boxFilter(shrink(shrink(cv2.absdiff(ahead, behind).view(np.uint8), 2), 2), cv2.CV_32F, window)
    return cv2.addWeighted(detail, (1 - _FLOOR) / (sparse_median(detail) + 0.5), detail, 0, _FLOOR)


def weave_evidence(flat: np.ndarray) -> np.ndarray:
    """For each whole cell, how far its detail along warp or weft falls short of the usual."""
    here = flat[:-_STEP_PX, :-_STEP_PX]
    down = _detail_shares(flat[_STEP_PX:, :-_STEP_PX], here, _WINDOW_CELLS)
    across = _detail_shares(flat[:-_STEP_PX, _STEP_PX:], here, _WINDOW_CELLS[::-1])
    least = cv2.erode(cv2.min(down, across), _AT_A_CORNER, anchor=(0, 0))
    return np.square(cv2.log(np.minimum(least, 1)))  # squared, so that its tail is exponential
