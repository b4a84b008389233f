"""Outlines of teaching defects, as coverage from 0 to 1."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from model_tools.segmenter.harmless import centred_grid
from model_tools.segmenter.randomness import log_uniform, smooth_field


def axes(side_px: int, angle: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Distances along and across a direction, from a random point of the crop."""
    x, y = centred_grid(side_px)
    cos, sin = math.cos(angle), math.sin(angle)
    centre_x, centre_y = (float(value) for value in rng.uniform(-0.48, 0.48, 2) * side_px)
    row, column = x[:1] - centre_x, y[:, :1] - centre_y
    return row * cos + column * sin, column * cos - row * sin


def _stroke(side_px: int, points: np.ndarray, width_px: float) -> np.ndarray:
    canvas = np.zeros((side_px, side_px), np.uint8)
    cv2.polylines(canvas, [(points * 16).astype(np.int32)], False, 255, max(1, round(width_px)), cv2.LINE_AA, 4)
    return canvas * np.float32(1 / 255)


def spot(side_px: int, rng: np.random.Generator, largest_px: float = 8) -> np.ndarray:
    along, across = axes(side_px, rng.uniform(0, math.pi), rng)
    radius_px, elongation = log_uniform(rng, 1.3, largest_px), log_uniform(rng, 1, 1.7)
    distance = np.hypot(along / (radius_px * elongation), across * (elongation / radius_px))
    if radius_px > 3:
        distance *= 1 + smooth_field(rng, side_px, radius_px) * rng.uniform(0, 0.25)
    return np.clip((1 - distance) * rng.uniform(1, 3) + 0.5, 0, 1)


def thread_line(side_px: int, rng: np.random.Generator) -> np.ndarray:
    """Along warp or weft, most often right across the crop."""
    return _line(side_px, rng.integers(2) * math.pi / 2 + rng.normal(0, 0.025), 0.6, rng)


def slanted_line(side_px: int, rng: np.random.Generator) -> np.ndarray:
    return _line(side_px, rng.uniform(0, math.pi), 0.3, rng)


def _line(side_px: int, angle: float, endless_share: float, rng: np.random.Generator) -> np.ndarray:
    along, across = axes(side_px, angle, rng)
    half_width_px = log_uniform(rng, 0.6, 8) if rng.random() < 0.85 else rng.uniform(8, 24)
    if rng.random() < 0.4:
        across += smooth_field(rng, side_px, log_uniform(rng, 16, 120)) * log_uniform(rng, 0.3, 2.5)
    if rng.random() < 0.3:  # the weft bows
        across += along**2 * rng.normal(0, 0.0006) + along * rng.normal(0, 0.06)
    edge_px = 1 if rng.random() < 0.6 else max(1, half_width_px)
    coverage = np.clip((half_width_px - np.abs(across)) / edge_px + 0.5, 0, 1)
    if rng.random() > endless_share:
        half_length_px = max(2 * half_width_px, log_uniform(rng, 6, side_px / 2))
        coverage *= np.clip((half_length_px - np.abs(along)) / 4 + 0.5, 0, 1)
    return coverage


def loose_thread(side_px: int, rng: np.random.Generator) -> np.ndarray:
    steps = int(rng.integers(6, 50))
    turning = np.convolve(rng.normal(0, log_uniform(rng, 0.05, 0.5), steps), np.ones(4) / 2, "same")
    heading = rng.uniform(0, 2 * math.pi) + np.cumsum(turning)
    points = np.cumsum(np.stack([np.cos(heading), np.sin(heading)], axis=1) * 3, axis=0)
    points += rng.uniform(0.1, 0.9, 2) * side_px - points.mean(axis=0)
    return _stroke(side_px, points, log_uniform(rng, 1, 5))


def blob(side_px: int, rng: np.random.Generator) -> np.ndarray:
    along, across = axes(side_px, rng.uniform(0, math.pi), rng)
    radius_px, elongation = log_uniform(rng, 7, side_px * 0.5), log_uniform(rng, 1, 2.2)
    distance = np.hypot(along / (radius_px * elongation), across * (elongation / radius_px))
    distance += smooth_field(rng, side_px, radius_px) * rng.uniform(0, 0.25)
    distance += smooth_field(rng, side_px, max(4, radius_px / 4)) * rng.uniform(0, 0.1)
    return np.clip((1 - distance) * log_uniform(rng, 1.3, 20) + 0.5, 0, 1)


# Each with its share of the defects drawn.
SHAPES: dict[Callable[[int, np.random.Generator], np.ndarray], float] = {
    spot: 0.28,
    thread_line: 0.29,
    slanted_line: 0.08,
    loose_thread: 0.10,
    blob: 0.25,
}
