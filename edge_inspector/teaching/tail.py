"""Fits the tail of good cloth's evidence: past some height, its peaks thin out exponentially."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from edge_inspector.detection.grid import CELL_PX
from edge_inspector.detection.pooling import sparse_median

TAIL_PEAKS, _PEAKS_KEPT = 30, 100
_APART_CELLS, _APART_ALONG_A_LINE_CELLS = 9, 129  # closer peaks are one


@dataclass(frozen=True)
class Peaks:
    """What is kept of one frame's evidence."""

    heights: np.ndarray  # the highest local maxima, highest first
    place_px: tuple[int, int]  # of the highest, down and across the cloth
    usual: float
    megapixels: float

    @property
    def highest(self) -> float:
        return float(self.heights[0])


def find_peaks(evidence: np.ndarray, hidden: np.ndarray | None = None, source: str = "") -> Peaks:
    window = [_APART_ALONG_A_LINE_CELLS if source.startswith(way) else _APART_CELLS for way in ("column", "row")]
    if hidden is not None:
        evidence = np.where(hidden, np.float32(0), evidence)
    # Equal heights count once: they are a plateau.
    heights = np.unique(evidence[evidence >= cv2.dilate(evidence, np.ones(window, np.uint8))])[::-1][
        :_PEAKS_KEPT
    ].copy()
    across, down = cv2.minMaxLoc(evidence)[3]
    place_px = (down * CELL_PX, across * CELL_PX)
    return Peaks(heights, place_px, sparse_median(evidence), evidence.size * CELL_PX**2 / 1e6)


@dataclass(frozen=True)
class Tail:
    start: float
    scale: float
    peaks_per_megapixel: float  # above the start

    def level(self, rate_per_megapixel: float) -> float:
        """The height that peaks pass so often."""
        return self.start + self.scale * math.log(self.peaks_per_megapixel / rate_per_megapixel)


def fit_tail(frames: Sequence[Peaks], count: int = TAIL_PEAKS) -> Tail:
    """Peaks over a threshold: the scale is the mean excess of the highest `count` over the next."""
    heights = np.sort(np.concatenate([frame.heights for frame in frames]))[::-1]
    heights = heights[: min(count, max(5, len(heights) // 3)) + 1]
    count = max(1, len(heights) - 1)
    scale = max(float(heights[:count].mean() - heights[-1]), 1e-3)
    return Tail(float(heights[-1]), scale, count / sum(frame.megapixels for frame in frames))
