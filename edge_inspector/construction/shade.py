"""The shade of the cloth in one frame, as logarithms of brightness. The warp runs down the picture."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

CELL_PX = 16
BANDS = 32  # along a frame
_RIM = 3  # cells that smoothing spoils
_GROUND_WITHIN = (0.12, 0.08, 0.05, 0.035)  # of log brightness, closing in
_LEAST_COLUMNS, _MOST_CELLS = 20, 2000  # that a pattern's ground is fitted to
_FLATNESS = np.diag([0, 1, 1, 10, 10]) * 1e-5  # keeps the surface level where no cell holds it
_TO_GREY = np.array([0.114, 0.587, 0.299], np.float32)


class Ground(NamedTuple):
    """Which part of a style stands for its shade: on a pattern, one colour, however much of it is in view."""

    even: bool  # whether the cloth is one colour once a fine pattern is blurred
    quantile: float  # of brightness


GROUNDS = (Ground(True, 0.5), Ground(False, 0.88), Ground(False, 0.5), Ground(False, 0.12))


class Shade(NamedTuple):
    level: np.ndarray  # one number for grey, three for BGR
    bands: np.ndarray  # brightness along the frame, less that of the level
    rim: float  # the share of the frame's length, at each end, that the bands leave out
    side: np.ndarray | None  # the right edge of the view over the left, as `level`; None if a pattern hides it


def brightness(level: np.ndarray) -> float:
    return float(level @ _TO_GREY if len(level) == 3 else level[0])


def cell_means(pixels: np.ndarray) -> np.ndarray:
    """Rows x columns x channels. Every pixel counts, since a sample of them would beat with the threads."""
    if abs(pixels.strides[0]) < abs(pixels.strides[1]):  # a turned view is far faster along its memory
        return np.ascontiguousarray(cell_means(pixels.swapaxes(0, 1)).swapaxes(0, 1))
    rows, columns = pixels.shape[0] // CELL_PX, pixels.shape[1] // CELL_PX
    whole = pixels[: rows * CELL_PX, : columns * CELL_PX]
    sums = whole.reshape(rows, CELL_PX, *whole.shape[1:]).sum(axis=1, dtype=np.uint16)
    return np.atleast_3d(cv2.resize(sums, (columns, rows), interpolation=cv2.INTER_AREA)) / np.float32(CELL_PX)


def measure_shade(cells: np.ndarray, ground: Ground) -> Shade:
    rim, across = 0.0, 0
    if ground.even:
        down, across = (min(_RIM, (count - 2) // 2) for count in cells.shape[:2])
        rim = down / len(cells)
        cells = np.atleast_3d(cv2.GaussianBlur(cells, (2 * across + 1, 2 * down + 1), 1.5))
        cells = cells[down : len(cells) - down, across : cells.shape[1] - across]
    logs = np.log(cells + np.float32(0.5))
    greys = logs @ _TO_GREY if logs.shape[2] == 3 else logs[..., 0]
    rows, columns = greys.shape
    low, high = (int((ground.quantile + side) * (greys.size - 1)) for side in (-0.08, 0.08))
    level = logs.reshape(greys.size, -1)[greys.ravel().argsort()[low : high + 1]].mean(axis=0)
    ranked = np.sort(greys, axis=1)[:, round(ground.quantile * (columns - 1))]
    bands = np.interp((np.arange(BANDS) + 0.5) * rows / BANDS - 0.5, np.arange(rows), ranked) - brightness(level)
    if not ground.even:
        return Shade(level, bands, rim, _side_of_ground(logs, greys - brightness(level)))
    lane = max(columns // 3, 1)
    lanes = (part.reshape(rows * lane, -1) for part in (logs[:, :lane], logs[:, -lane:]))
    left, right = (np.sort(part, axis=0)[len(part) // 2] for part in lanes)
    return Shade(level, bands, rim, (right - left) * (columns + 2 * across) / (columns - lane))


@lru_cache(maxsize=16)
def _surface_terms(shape: tuple[int, ...], step: int) -> tuple[np.ndarray, np.ndarray]:
    """For every so many cells: the terms, of which the squares take up the lens's fall-off; and which side it is on."""
    y, x = ((np.indices(shape).reshape(2, -1)[:, ::step].T + 0.5) / shape - 0.5).T
    return np.array([np.ones_like(x), x, y, x * x, y * y]), np.array([x < -0.2, x > 0.2], float)


def _side_of_ground(logs: np.ndarray, greys: np.ndarray) -> np.ndarray | None:
    """The slope of a smooth surface through the cells of one colour. `greys` are about 0 in those."""
    if greys.shape[1] < _LEAST_COLUMNS:
        return None
    step = greys.size // _MOST_CELLS + 1
    terms, sides = _surface_terms(greys.shape, step)
    misses = heights = greys.ravel()[::step]
    for within in _GROUND_WITHIN:
        weights = np.exp(-np.minimum(np.square(misses / within), 25))
        weighed = terms * (weights := weights / weights.sum())
        inverse = cv2.invert(weighed @ terms.T + _FLATNESS)[1]
        misses = heights - inverse @ (weighed @ heights) @ terms
    is_on_both_sides = (sides @ weights).min() > 0.03
    return inverse[1] @ weighed @ logs.reshape(greys.size, -1)[::step] if is_on_both_sides else None


def colour_difference(taught: np.ndarray, change: np.ndarray) -> float:
    """Between a BGR level and the same changed, in CIELAB and at equal brightness. Pixels are taken as sRGB."""
    pair = np.exp([[taught, taught + change - brightness(change)]]).astype(np.float32) / 255
    light = np.where(pair > 0.04045, ((pair + 0.055) / 1.055) ** 2.4, pair / 12.92)  # OpenCV's table errs by up to 0.5
    first, second = cv2.cvtColor(np.minimum(light, 1), cv2.COLOR_LBGR2Lab)[0, :, 1:]
    return float(np.hypot(*(first - second)))
