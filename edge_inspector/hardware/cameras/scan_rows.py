"""From lines at known positions to overlapping frames with square pixels.

Row k shows the cloth from k to k + 1 pixels of travel. Where the cloth has run back and forward again, the last pass
forward counts, so no cloth shows twice in a frame. No frame spans cloth that the lines have missed.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

WIDEST_PITCH_PX = 2.0  # lines further apart than this have missed cloth


class Cut(NamedTuple):
    image: np.ndarray
    end_px: int


class ScanRows:
    """Takes up to half of `height_px` lines at a time, and cuts a frame every `step_px` of travel."""

    def __init__(self, height_px: int, step_px: int) -> None:
        self._height, self._step = height_px, step_px
        self._ring = np.empty((0, 0), np.uint8)  # row k is at k modulo its length
        self._start = self._end = 0  # the rows that it holds
        self._cut_at = self._step_from = -math.inf
        self._last: tuple[np.ndarray, float] | None = None  # line and position

    def add(self, lines: np.ndarray, positions_px: np.ndarray) -> list[Cut]:
        if not self._ring.size:
            self._ring = np.zeros((2 * self._height + 2, *lines.shape[1:]), np.uint8)
        leaps = np.flatnonzero(np.abs(np.diff(positions_px)) > WIDEST_PITCH_PX) + 1
        cuts = []
        for run, run_px in zip(np.split(lines, leaps), np.split(positions_px, leaps), strict=True):
            if self._last and run_px[0] - self._last[1] > WIDEST_PITCH_PX:
                cuts += self.interrupt()
            cuts += self._add_run(run, run_px)
        return cuts

    def flush(self) -> list[Cut]:
        """A frame that ends at the newest row, if no frame has shown that row."""
        return [self._cut(self._end)] if self._end - self._start >= self._height and self._end > self._cut_at else []

    def interrupt(self) -> list[Cut]:
        """Lines have been lost."""
        self._last = None
        cuts, self._start = self.flush(), self._end
        return cuts

    def _add_run(self, run: np.ndarray, positions_px: np.ndarray) -> list[Cut]:
        lines = [line[None] for line in run]  # OpenCV takes a line of one dimension for a column
        if self._last:
            lines, positions_px = [self._last[0], *lines], np.r_[self._last[1], positions_px]
        is_new = self._last is None
        self._last = lines[-1], positions_px[-1]
        # The lines whose cloth does not come back under the camera later in this run.
        least_later_px = np.minimum.accumulate(positions_px[::-1])[::-1]
        kept = np.flatnonzero(np.r_[positions_px[:-1] < least_later_px[1:], True])
        kept_px = positions_px[kept]
        first, end = (math.ceil(px - 0.5) for px in (kept_px[0], kept_px[-1]))
        self._start = first if is_new else max(min(self._start, first), end - len(self._ring))
        self._end, self._step_from = end, min(self._step_from, first)
        before, shares = np.divmod(np.interp(np.arange(first, end) + 0.5, kept_px, np.arange(len(kept))), 1)
        early = before.astype(int)
        late = np.minimum(early + 1, len(kept) - 1)
        for row, one, other, share in zip(range(first, end), kept[early], kept[late], shares.tolist(), strict=True):
            cv2.addWeighted(lines[one], 1 - share, lines[other], share, 0, self._ring[row % len(self._ring), None])
        cuts = []
        while (due := max(self._step_from + self._step, self._start + self._height)) <= end:
            cuts.append(self._cut(int(due)))
        return cuts

    def _cut(self, end: int) -> Cut:
        self._cut_at = self._step_from = end
        return Cut(self._ring[np.arange(end - self._height, end) % len(self._ring)], end)
