"""Fits the tail of good cloth's evidence, and sets the level at which a defect is recorded."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from edge_inspector.detection.grid import CELL_PX
from edge_inspector.detection.manifest import Calibration

RECORD_RATE_PER_MEGAPIXEL = 0.05
_PEAK_WINDOW = np.ones((9, 9), np.uint8)  # peaks closer than this many cells are one


def peaks_of(evidence: np.ndarray) -> np.ndarray:
    """The highest local maxima, highest first."""
    tops = (evidence >= cv2.dilate(evidence, _PEAK_WINDOW)).view(np.uint8)
    _, first = np.unique(cv2.connectedComponents(tops)[1][tops > 0], return_index=True)  # a plateau counts once
    return np.sort(evidence[tops > 0][first])[::-1][:200]


def fit_tail(maps: Sequence[np.ndarray], least_level: float = -math.inf) -> Calibration:
    """Peaks over a threshold, with an exponential tail."""
    megapixels = sum(evidence.size for evidence in maps) * CELL_PX**2 / 1e6
    peaks = np.sort(np.concatenate([peaks_of(evidence) for evidence in maps]))[::-1]
    count = max(1, min(30, len(peaks) - 1))
    start = float(peaks[min(count, len(peaks) - 1)])
    scale = max(float(peaks[:count].mean()) - start, 1e-3)
    rate = count / megapixels
    base = float(np.median([np.median(evidence) for evidence in maps]))
    level = max(start + scale * math.log(rate / RECORD_RATE_PER_MEGAPIXEL), least_level, base + 1e-3)
    outline = base + 0.7 * (level - base)
    return Calibration(
        base=base, level=level, outline=outline, tail_start=start, tail_scale=scale, tail_peaks_per_megapixel=rate
    )
