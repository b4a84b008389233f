"""The picture that is kept of a defect."""

from collections.abc import Callable

import cv2
import numpy as np

from edge_inspector.detection.results import Box
from edge_inspector.records.store import Row

_LEAST_PX = 256  # enough to teach from, if the defect is called false
_MOST_PX = 1024
_MARGIN_PX = 48


def take_snapshot(frame: np.ndarray, box: Box) -> Callable[[], Row]:
    """Crops at once, so that the frame can be freed, and leaves the compression to whoever calls the result."""
    top, rows = _span(box.y, box.height, frame.shape[0])
    left, columns = _span(box.x, box.width, frame.shape[1])
    crop = frame[top : top + rows, left : left + columns].copy()
    x_px, y_px = max(box.x - left, 0), max(box.y - top, 0)
    place = {"x_px": x_px, "y_px": y_px, "width_px": min(box.width, columns), "height_px": min(box.height, rows)}
    return lambda: {key: int(value) for key, value in place.items()} | {"png": cv2.imencode(".png", crop)[1].tobytes()}


def _span(start: int, size: int, frame_size: int) -> tuple[int, int]:
    span = min(max(size + 2 * _MARGIN_PX, _LEAST_PX), _MOST_PX, frame_size)
    return min(max(start + (size - span) // 2, 0), frame_size - span), span
