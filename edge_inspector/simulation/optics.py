"""A lamp, a lens and a sensor: what a camera makes of the cloth in front of it."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from edge_inspector.simulation.cloth import Cloth

SHARP_PX = 0.65
_NOISE_LEVELS = 2.0
_CORNER_FALL_OFF = 0.12
_NOISE_SLACK = 512  # columns


@dataclass(frozen=True)
class Speck:
    """Dirt on the lens: a soft shadow at a fixed place in the frame."""

    x_px: int
    y_px: int
    radius_px: int = 10
    opacity: float = 0.6


class Optics:
    """Takes frames whose rows run along the roll. `light`, `blur_px` and `specks` may be changed at any time.

    A `clear` one adds next to nothing, for photographs that have been through a real lens and sensor already.
    """

    def __init__(self, width_px: int, height_px: int, seed: int = 0, clear: bool = False) -> None:
        self.width_px, self.height_px = width_px, height_px
        self.light = 1.0
        self.blur_px = 0.2 if clear else SHARP_PX
        self._noise_levels = 0.5 if clear else _NOISE_LEVELS
        self.specks: list[Speck] = []
        self._rng = np.random.default_rng([seed, 4])
        self._noise = np.empty((0, 0), np.int8)
        across, along = (np.linspace(-1, 1, size, dtype=np.float32) ** 2 for size in (width_px, height_px))
        fall_off = 0.0 if clear else _CORNER_FALL_OFF
        self._vignette = (255 * (1 - fall_off * (across + along[:, None]) / 2)).round().astype(np.uint8)

    def expose(
        self, cloth: Cloth, top_mm: float, left_mm: float = 0.0, smear_mm: float = 0.0, gain: float = 1.0
    ) -> np.ndarray:
        """The frame whose corner is at the given place, while the cloth moves `smear_mm` during the exposure."""
        top_px, fraction = divmod(top_mm / cloth.mm_per_px, 1)
        smear_px = abs(smear_mm) / cloth.mm_per_px
        margin = math.ceil(3 * self.blur_px + smear_px / 2) + 1
        left_px = round(left_mm / cloth.mm_per_px)
        view = cloth.view(int(top_px) - margin, self.height_px + 2 * margin, left_px, self.width_px)
        along = self._kernel(margin, fraction + np.linspace(-0.5, 0.5, 2 * margin) * smear_px)
        frame = cv2.sepFilter2D(view, -1, self._kernel(math.ceil(3 * self.blur_px), np.zeros(1)), along)
        frame = frame[margin:-margin]
        for speck in self.specks:
            _shade(frame, speck)
        vignette = self._vignette if frame.ndim == 2 else cv2.merge([self._vignette] * 3)
        frame = cv2.multiply(frame, vignette, scale=gain * self.light / 255)
        return cv2.add(frame, self._fresh_noise(frame), dtype=cv2.CV_8U)

    def _kernel(self, radius: int, centres: np.ndarray) -> np.ndarray:
        taps = np.exp(-0.5 * ((np.arange(-radius, radius + 1) - centres[:, None]) / self.blur_px) ** 2).sum(axis=0)
        return (taps / taps.sum()).astype(np.float32)

    def _fresh_noise(self, frame: np.ndarray) -> np.ndarray:
        """Rows drawn at random from a bank, since fresh random numbers would cost more than the rest of the frame."""
        row_size = frame[0].size
        if self._noise.shape[1] != row_size + _NOISE_SLACK:
            noise = self._rng.standard_normal((2 * len(frame), row_size + _NOISE_SLACK), np.float32)
            self._noise = (noise * self._noise_levels).round().astype(np.int8)
        rows, start = self._rng.permutation(len(self._noise))[: len(frame)], self._rng.integers(_NOISE_SLACK)
        return self._noise[:, start : start + row_size][rows].reshape(frame.shape)


def _shade(frame: np.ndarray, speck: Speck) -> None:
    reach = 2 * speck.radius_px
    top, left = max(speck.y_px - reach, 0), max(speck.x_px - reach, 0)
    patch = frame[top : speck.y_px + reach, left : speck.x_px + reach]
    y, x = np.indices(patch.shape[:2])
    radius = np.hypot(y + top - speck.y_px, x + left - speck.x_px) / speck.radius_px
    passed = 1 - speck.opacity * np.exp(-(radius**4))
    patch[:] = patch * (passed if frame.ndim == 2 else passed[..., None])
