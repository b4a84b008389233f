"""Batches for the segmenter: crops with faults drawn on them, the answer for each cell, and its weight."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from edge_inspector.detection.flatten import STEPS_PER_DEVIATION, shrink
from edge_inspector.detection.grid import CELL_PX
from model_tools.segmenter.faults import draw_fault
from model_tools.segmenter.harmless import varied_crop, vary_imaging
from model_tools.segmenter.swatch import Swatch

_PIXELS_A_BATCH = 8 * 160 * 160
_FAULTS_A_CROP = (0, 0, 1, 1, 1, 2, 2, 3)
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def draw_lesson(swatch: Swatch, side_px: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    crop = varied_crop(swatch, side_px, rng)
    faulty = np.zeros((side_px // CELL_PX,) * 2, np.float32)
    weights, near = faulty.copy(), faulty.copy()
    for _ in range(_FAULTS_A_CROP[rng.integers(len(_FAULTS_A_CROP))]):
        coverage = shrink(draw_fault(crop, swatch, rng), CELL_PX)
        cells = (coverage > max(0.05, 0.45 * coverage.max())).astype(np.float32)
        # A small fault counts for more a cell, or large ones would be all that is learned.
        weights = np.maximum(weights, cells * np.clip(8 / np.sqrt(cells.sum() + 1) * 2.5, 0.7, 12))
        faulty = np.maximum(faulty, cells)
        near = np.maximum(near, cv2.dilate((coverage > 0.03).astype(np.float32), _NEIGHBOURS))
    weights = np.where(faulty > 0, weights, 1 - 0.7 * near)
    limit = 127 / STEPS_PER_DEVIATION
    image = np.clip(vary_imaging(crop, swatch, rng), -limit, limit)
    return image, faulty, weights, 1 - cv2.dilate(near, _NEIGHBOURS)


def batches(swatches: Sequence[Swatch], rng: np.random.Generator) -> Iterator[tuple[np.ndarray, ...]]:
    """Endless (images, faulty cells, cell weights, cells well clear of any fault)."""
    smallest_px = min(swatch.side_px for swatch in swatches)
    side_px = min(160, max(64, smallest_px * 3 // 4 // 32 * 32))
    count = min(14, _PIXELS_A_BATCH // side_px**2)
    while True:
        lessons = [draw_lesson(swatches[int(rng.integers(len(swatches)))], side_px, rng) for _ in range(count)]
        yield tuple(np.stack(part).astype(np.float32, copy=False)[..., None] for part in zip(*lessons, strict=True))
