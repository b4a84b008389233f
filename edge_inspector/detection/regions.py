"""From a map of scores to outlined regions."""

import cv2
import numpy as np

from edge_inspector.detection.grid import CELL_PX
from edge_inspector.detection.manifest import Axis
from edge_inspector.detection.results import Box, Region, Shape

_SPOT_PX = 48
_ELONGATION = 3
_JOIN = np.ones((5, 5), np.uint8)  # pieces within four cells of each other are one fault


def shape_class(width_px: int, height_px: int, warp_axis: Axis) -> Shape:
    along, across = (height_px, width_px) if warp_axis == "y" else (width_px, height_px)
    if max(along, across) > _SPOT_PX / 2:
        if along >= _ELONGATION * across:
            return "warpwise"
        if across >= _ELONGATION * along:
            return "weftwise"
    return "spot" if max(along, across) <= _SPOT_PX else "area"


def find_regions(
    scores: np.ndarray, floor: float, outline: float, cloth: Box, warp_axis: Axis
) -> tuple[tuple[Region, ...], np.ndarray]:
    """Regions with a cell above `floor`, each grown down to `outline`, highest first; and their cells."""
    grown = (scores > min(outline, floor)).view(np.uint8)
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(cv2.dilate(grown, _JOIN))
    seeds = scores > floor
    peaks = np.zeros(count, np.float32)
    np.maximum.at(peaks, labels[seeds], scores[seeds])
    flagged, regions = np.zeros(scores.shape, np.uint8), []
    for label in np.argsort(-peaks, kind="stable")[: np.count_nonzero(peaks)]:
        left, top, columns, rows = boxes[label, :4].tolist()
        window = np.s_[top : top + rows, left : left + columns]
        cells = grown[window] & (labels[window] == label)
        flagged[window] |= cells * np.uint8(255)
        x, y, width, height = (CELL_PX * value for value in cv2.boundingRect(cells))
        x, y = x + left * CELL_PX, y + top * CELL_PX
        box = Box(cloth.x + x, cloth.y + y, min(width, cloth.width - x), min(height, cloth.height - y))
        regions.append(Region(box, float(peaks[label]), shape_class(box.width, box.height, warp_axis)))
    return tuple(regions), flagged
