"""From a map of scores to outlined regions."""

from collections.abc import Mapping

import cv2
import numpy as np

from edge_inspector.detection.grid import CELL_PX
from edge_inspector.detection.manifest import Axis
from edge_inspector.detection.results import Box, Region, Shape

_SPOT_PX = 48
_ELONGATION = 3
_JOIN = np.ones((5, 5), np.uint8)  # pieces within four cells of each other are one defect
_HALO_WINDOW = np.ones((33, 33), np.uint8)
_HALO_SHARE, _HALO_SHARE_BESIDE_LOGITS = 0.45, 0.7  # of the highest score in that window
_NEAR_PEAK = 0.9
_COARSE_REACH = np.ones((7, 7), np.uint8)  # coarse patches blur a sharp defect over so many cells
_SHARP, _SHARP_SHARE = 12.0, 0.4  # in deviations; and of that, where its own outline lies
_MOST_OF_FRAME, _LARGE_DEFECT_SHARE = 0.25, 0.35
_OUTLINE_LOGIT = 0.75
_RUNNING_PX = 160
_STANDS_OUT, _FRINGE = 2.0, 0.7  # times a running line's usual score: on it, and beside it
_ACROSS_THE_LANE = np.ones((9, 13), np.uint8)


def shape_class(width_px: int, height_px: int, warp_axis: Axis) -> Shape:
    along, across = (height_px, width_px) if warp_axis == "y" else (width_px, height_px)
    if max(along, across) > _SPOT_PX / 2:
        if along >= _ELONGATION * across:
            return "warpwise"
        if across >= _ELONGATION * along:
            return "weftwise"
    return "spot" if max(along, across) <= _SPOT_PX else "area"


def suspect_cells(scores: np.ndarray, outline: float, floor: float, maps: Mapping[str, np.ndarray]) -> np.ndarray:
    """Cells above `outline`, less the halo that a glaring defect casts. The finest of the `maps` outline best."""
    logits = maps.get("logits")
    share = _HALO_SHARE if logits is None else _HALO_SHARE_BESIDE_LOGITS
    highest_near = cv2.dilate(scores, _HALO_WINDOW)
    # A floor below the outline adds weak candidates far from any defect, and changes no defect's shape.
    least = np.clip(_NEAR_PEAK * highest_near, min(floor, outline), outline)
    suspect = scores > np.maximum(share * highest_near, least)
    if "specks" in maps:
        sharpest_near = cv2.dilate(maps["specks"], _COARSE_REACH)
        is_blur = (sharpest_near > _SHARP) & (maps["specks"] < _SHARP_SHARE * sharpest_near)
        suspect &= ~is_blur | (scores > _NEAR_PEAK * highest_near)
    if logits is None and suspect.mean() > _MOST_OF_FRAME:  # a large defect pulls on the lighting of all the rest
        suspect &= scores > _LARGE_DEFECT_SHARE * scores.max()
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
        for piece, peak in _apart_from_running(cells, scores[window], floor, warp_axis) or [(cells, peaks[label])]:
            box = _box_of(piece, cloth.x + left * CELL_PX, cloth.y + top * CELL_PX, cloth)
            regions.append(Region(box, float(peak), shape_class(box.width, box.height, warp_axis)))
    return tuple(sorted(regions, key=lambda region: -region.score)), flagged


def part_above(scores: np.ndarray, cloth: Box, box: Box, level: float) -> Box:
    """The part of a region that reaches a level."""
    left, top = (box.x - cloth.x) // CELL_PX, (box.y - cloth.y) // CELL_PX
    cells = scores[top : top - (-box.height // CELL_PX), left : left - (-box.width // CELL_PX)] >= level
    return _box_of(cells.view(np.uint8), box.x, box.y, cloth) if cells.any() else box


def _box_of(cells: np.ndarray, left_px: int, top_px: int, cloth: Box) -> Box:
    x, y, width, height = (CELL_PX * value for value in cv2.boundingRect(np.ascontiguousarray(cells)))
    x, y = x + left_px, y + top_px
    return Box(x, y, min(width, cloth.x + cloth.width - x), min(height, cloth.y + cloth.height - y))


def _apart_from_running(
    cells: np.ndarray, scores: np.ndarray, floor: float, warp_axis: Axis
) -> list[tuple[np.ndarray, float]]:
    """A line along the warp, and each thing that crosses it, touches it or stands out on it; or nothing."""
    if warp_axis == "x":
        return [(piece.T, peak) for piece, peak in _apart_from_running(cells.T, scores.T, floor, "y")]
    is_lane = cells.mean(axis=0) > 0.5
    if len(cells) * CELL_PX < _RUNNING_PX or not 0 < is_lane.sum() < len(cells) / 5:
        return []
    scores = np.ascontiguousarray(scores * cells)
    lane = cv2.dilate(is_lane[None].view(np.uint8), _JOIN).astype(bool)
    along = (scores * lane).max(axis=1)
    usual = float(np.median(along[along > 0]))
    foreign = np.where(lane, scores > _STANDS_OUT * max(usual, floor), scores > 0).view(np.uint8)
    count, labels = cv2.connectedComponents(cv2.dilate(foreign, _ACROSS_THE_LANE))
    pieces, running = [], np.array(cells)
    for near in (labels == label for label in range(1, count)):
        if (peak := float((scores * (near & (foreign > 0))).max())) > max(floor, _FRINGE * usual):
            pieces.append((foreign & near, peak))
            running[near] = 0
    peak = float((scores * running).max())
    return [*pieces, (running, peak)] if pieces and peak > floor else []
