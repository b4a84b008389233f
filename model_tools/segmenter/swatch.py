"""Good cloth to draw on, and how loud its own irregularity is at each scale."""

from collections.abc import Sequence

import cv2
import numpy as np

from edge_inspector.detection.flatten import STEPS_PER_DEVIATION

_LINE_PX = 96
# A frame has few places for a broad window, so chance reaches less far there and a fainter defect stands out.
_REACH_OF_CHANCE = np.array([1, 1, 0.95, 0.85, 0.75, 0.65, 0.95, 0.95, 0.9, 0.9])


def scale_views(image: np.ndarray) -> list[np.ndarray]:
    """The image as seen through six round windows (0.7 to 20 px) and four long thin ones."""
    views = [cv2.GaussianBlur(image, (3, 3), 0.7), cv2.pyrDown(image)]
    for _ in range(4):
        views.append(cv2.pyrDown(views[-1]))
    for level in (1, 2):
        length = _LINE_PX >> level
        views += [cv2.blur(views[level], (1, length)), cv2.blur(views[level], (length, 1))]
    return views


def _regularity(crop: np.ndarray) -> float:
    """The highest autocorrelation beyond 4 px: near 1 for a strict repeat, near 0 for grain."""
    detail = crop - cv2.GaussianBlur(crop, (0, 0), 6)
    correlation = np.fft.fftshift(np.fft.irfft2(np.abs(np.fft.rfft2(detail)) ** 2))
    row, column = (side // 2 for side in correlation.shape)
    energy = correlation[row, column] + 1e-9
    correlation[row - 4 : row + 5, column - 4 : column + 5] = 0
    return float(correlation.max() / energy)


class Swatch:
    """Flattened pieces of one style. Crops and defects are in units of the style's deviation."""

    def __init__(self, pieces: Sequence[np.ndarray], contrast: float, rng: np.random.Generator, samples: int = 40):
        self.pieces = pieces
        self.contrast = contrast  # of log brightness, which turns a deviation into a share of the light
        self.side_px = min(min(piece.shape) for piece in pieces)
        crops = [self.crop(min(self.side_px, 256), rng) for _ in range(samples)]
        spreads = [[view.std() for view in scale_views(crop)] for crop in crops]
        # However even the cloth, a broad change of under 0.6% is lighting, and a thin one under 0.25% is nothing.
        floors = np.array([0.0025] * 3 + [0.006] * 3 + [0.0025] * 4) / contrast
        self.noise = np.maximum(np.sqrt(np.mean(np.square(spreads), axis=0)) * _REACH_OF_CHANCE, floors)
        self.regularity = float(np.median([_regularity(crop[:64, :64]) for crop in crops]))

    def window(self, side_px: int, rng: np.random.Generator) -> np.ndarray:
        """A random int8 window of at most `side_px` a side."""
        piece = self.pieces[int(rng.integers(len(self.pieces)))]
        top, left = (rng.integers(max(0, length - side_px) + 1) for length in piece.shape)
        return piece[top : top + side_px, left : left + side_px]

    def crop(self, side_px: int, rng: np.random.Generator) -> np.ndarray:
        return self.window(side_px, rng) * np.float32(1 / STEPS_PER_DEVIATION)

    def loudness(self, change: np.ndarray) -> float:
        """How many times the cloth's own deviation a change reaches, through the window that suits it best."""
        peaks = [cv2.norm(view, cv2.NORM_INF) for view in scale_views(change)]
        return float(np.max(peaks / self.noise))
