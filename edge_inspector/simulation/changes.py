"""Stretches of simulated cloth that are off specification: in pick density, skew, bow, width or shade."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from edge_inspector.simulation.weave import STRIP_ROWS

_REACH_PX = 4  # of the resampling


@dataclass(frozen=True)
class Change:
    """It is half there at `start_mm` and at `end_mm`, and comes and goes over `ramp_mm`."""

    start_mm: float
    end_mm: float
    ramp_mm: float = 10.0
    picks_percent: float = 0.0  # more picks a cm
    skew_percent: float = 0.0  # of the width, by which a pick's right end lies later in the roll than its left
    bow_percent: float = 0.0  # of the width, by which a pick's middle lies later than its ends
    narrower_mm: float = 0.0  # half at each selvedge; the ends crowd together
    shade_percent: float = 0.0  # lighter
    side_shade_percent: float = 0.0  # by which the right selvedge is lighter than the left
    redder_percent: float = 0.0  # on colour cloth
    side_redder_percent: float = 0.0  # by which the right selvedge is redder than the left

    def share(self, along_mm: np.ndarray) -> np.ndarray:
        return np.clip(np.minimum(along_mm - self.start_mm, self.end_mm - along_mm) / self.ramp_mm + 0.5, 0, 1)

    def rows_gained(self, along_mm: np.ndarray, mm_per_px: float) -> np.ndarray:
        """The sound cloth's rows that the extra picks have used up. Past the change it is a whole number."""

        def passed_mm(edge_mm: float) -> np.ndarray:
            into_mm = along_mm - edge_mm + self.ramp_mm / 2
            return np.clip(into_mm, 0, self.ramp_mm) ** 2 / (2 * self.ramp_mm) + np.maximum(into_mm - self.ramp_mm, 0)

        length_mm = self.end_mm - self.start_mm
        rows = round(length_mm * self.picks_percent / 100 / mm_per_px)
        return rows * (passed_mm(self.start_mm) - passed_mm(self.end_mm)) / length_mm


def altered_strip(
    sound: Callable[[int], np.ndarray], index: int, changes: Sequence[Change], mm_per_px: float, background: int
) -> np.ndarray:
    """A strip of the cloth with the changes made to it. `sound` gives the strips without them."""
    if not changes:
        return sound(index)
    rows = index * STRIP_ROWS + np.arange(STRIP_ROWS)
    along_mm = (rows + 0.5) * mm_per_px

    def amount(name: str) -> np.ndarray:
        return np.sum([getattr(change, name) * change.share(along_mm) for change in changes], axis=0)[:, None]

    strip = sound(index)
    width_px = strip.shape[1]
    across = (np.arange(width_px) + 0.5) / width_px - 0.5
    gained = np.sum([change.rows_gained(along_mm, mm_per_px) for change in changes], axis=0)[:, None]
    later = (amount("skew_percent") * across + amount("bow_percent") * (0.5 - 4 * across**2)) * width_px / 100
    from_across = across / (1 - amount("narrower_mm") / (width_px * mm_per_px))
    if gained.any() or later.any() or amount("narrower_mm").any():
        from_rows = rows[:, None] + gained - later
        first, last = int(from_rows.min() - _REACH_PX) // STRIP_ROWS, int(from_rows.max() + _REACH_PX) // STRIP_ROWS
        source = np.concatenate([strip if number == index else sound(number) for number in range(first, last + 1)])
        x, y = ((from_across + 0.5) * width_px - 0.5).astype(np.float32), (from_rows - first * STRIP_ROWS)
        strip = cv2.remap(source, x, y.astype(np.float32), cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REPLICATE)
    gain = (1 + amount("shade_percent") / 100) * (1 + amount("side_shade_percent") / 100 * across)
    if strip.ndim == 3:
        redder = amount("redder_percent") + amount("side_redder_percent") * across
        gain = gain[..., None] * (1 + redder[..., None] / 100 * np.array([0, 0, 1]))
    strip = np.clip(strip * gain, 0, 255).round().astype(np.uint8)
    strip[abs(from_across) > 0.5] = background
    return strip
