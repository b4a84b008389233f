"""From flagged cells to flagged pixels."""

import cv2
import numpy as np

from edge_inspector.detection.grid import CELL_PX
from edge_inspector.detection.pooling import sparse_median

_THIN_PX = 10  # from a fault's rim to its middle
_RIM_SHARE = 0.4  # of the depth beyond that
_CORE_WINDOW, _CORE_DROP = np.ones((13, 13), np.uint8), 4.0
_TONE_BLUR_PX = 1.0


def cells_to_pixels(cells: np.ndarray, interpolation: int = cv2.INTER_NEAREST) -> np.ndarray:
    return cv2.resize(cells, None, fx=CELL_PX, fy=CELL_PX, interpolation=interpolation)


def _core(logits: np.ndarray, tones: np.ndarray) -> np.ndarray:
    """The pixels that are nearly as sure and as far from the cloth's tone as any near them."""
    weight = cells_to_pixels(logits, cv2.INTER_CUBIC)[: tones.shape[0], : tones.shape[1]] + tones
    return weight > cv2.dilate(weight, _CORE_WINDOW) - _CORE_DROP


def _tones(flat: np.ndarray) -> np.ndarray:
    return np.abs(cv2.GaussianBlur(flat.astype(np.float32), (0, 0), _TONE_BLUR_PX))


def refined_mask(flagged: np.ndarray, logits: np.ndarray, flat: np.ndarray) -> np.ndarray:
    """A thin fault is narrowed to its own pixels. A broad one gains a rim, since a stain fades out past its outline."""
    mask = np.zeros(flat.shape, np.uint8)
    tone_deviation = 1.48 * sparse_median(_tones(flat[:256, :256])) + 1e-3
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(flagged)
    for label in range(1, count):
        left, top, columns, rows = boxes[label, :4].tolist()
        spare = 2 + round(_RIM_SHARE * min(rows, columns))
        cells = np.s_[max(0, top - spare) : top + rows + spare, max(0, left - spare) : left + columns + spare]
        pixels = tuple(slice(part.start * CELL_PX, part.stop * CELL_PX) for part in cells)
        view = mask[pixels]
        inside = cells_to_pixels((labels[cells] == label).view(np.uint8))[: view.shape[0], : view.shape[1]]
        depth_px = min(float(cv2.distanceTransform(inside, cv2.DIST_L2, 3).max()), min(view.shape))
        if depth_px > _THIN_PX:
            view[cv2.distanceTransform(1 - inside, cv2.DIST_C, 3) <= _RIM_SHARE * (depth_px - _THIN_PX)] = 255
        else:
            core = _core(logits[cells], _tones(flat[pixels]) / tone_deviation) & (inside > 0)
            view[core if core.any() else inside > 0] = 255
    return mask
