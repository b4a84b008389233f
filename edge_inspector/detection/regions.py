"""From a map of scores to outlined regions."""

import cv2
import numpy as np

from edge_inspector.detection.grid import CELL_PX
from edge_inspector.detection.manifest import Axis
from edge_inspector.detection.results import Box, Region, Shape

_SPOT_PX = 48
_ELONGATION = 3
_JOIN = np.ones((5, 5), np.uint8)  # pieces within four cells of each other are one fault
_HALO_WINDOW = np.ones((33, 33), np.uint8)
_HALO_SHARE, _HALO_SHARE_BESIDE_LOGITS = 0.45, 0.7  # of the highest score in that window
_OUTLINE_LOGIT = 0.75


def shape_class(width_px: int, height_px: int, warp_axis: Axis) -> Shape:
    along, across = (height_px, width_px) if warp_axis == "y" else (width_px, height_px)
    if max(along, across) > _SPOT_PX / 2:
        if along >= _ELONGATION * across:
            return "warpwise"
        if across >= _ELONGATION * along:
            return "weftwise"
    return "spot" if max(along, across) <= _SPOT_PX else "area"


def suspect_cells(scores: np.ndarray, outline: float, floor: float, logits: np.ndarray | None) -> np.ndarray:
    """Cells above `outline`, less the halo that a glaring fault casts. The segmenter's logits outline best."""
    share = _HALO_SHARE if logits is None else _HALO_SHARE_BESIDE_LOGITS
    highest_near = cv2.dilate(scores, _HALO_WINDOW)
    # A floor below the outline adds weak candidates far from any fault, and changes no fault's shape.
    least = np.clip(0.9 * highest_near, min(floor, outline), outline)
    suspect = scores > np.maximum(share * highest_near, least)
    return (suspect if logits is None else suspect | (logits > _OUTLINE_LOGIT)).view(np.uint8)


def find_regions(
    scores: np.ndarray, grown: np.ndarray, floor: float, cloth: Box, warp_axis: Axis
) -> tuple[tuple[Region, ...], np.ndarray]:
    """The groups of `grown` cells that score above `floor` somewhere, highest first; and their cells."""
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(cv2.dilate(grown, _JOIN))
    seeds = (scores > floor) & (grown > 0)
    peaks = np.zeros(count, np.float32)
    np.maximum.at(peaks, labels[seeds].astype(int), scores[seeds])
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
