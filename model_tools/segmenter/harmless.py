"""Changes that are no defect, which the networks must learn to pass."""

import math
from functools import cache

import cv2
import numpy as np

from edge_inspector.detection.flatten import STEPS_PER_DEVIATION
from model_tools.segmenter.randomness import log_uniform, smooth_field
from model_tools.segmenter.swatch import Swatch


@cache
def centred_grid(side_px: int) -> tuple[np.ndarray, np.ndarray]:
    axis = np.arange(side_px, dtype=np.float32) - np.float32((side_px - 1) / 2)
    x, y = np.meshgrid(axis, axis)
    return x, y


@cache
def _grain() -> np.ndarray:
    return np.random.default_rng(0).standard_normal((768, 768), np.float32)


def _warped(swatch: Swatch, side_px: int, rng: np.random.Generator) -> np.ndarray:
    """Tilted, stretched along the travel and gently rippled, as cloth under tension is."""
    source = swatch.window(int(side_px * 1.7), rng).astype(np.float32)
    height, width = source.shape
    tilt = math.radians(rng.normal(0, 3))
    zoom = math.exp(rng.normal(0, 0.05))
    x, y = centred_grid(side_px)
    # A line-scan camera draws the cloth out several times over when the line slows.
    y = y * (math.exp(rng.normal(0, 0.2)) if rng.random() < 0.8 else log_uniform(rng, 0.22, 0.8))
    ripple_px = rng.uniform(0, 1.2)
    maps = []
    for length, along_x, along_y in (
        (width, math.cos(tilt), -math.sin(tilt)),
        (height, math.sin(tilt), math.cos(tilt)),
    ):
        offsets = (x * along_x + y * along_y) * zoom + smooth_field(rng, side_px, 56) * ripple_px
        # Stay inside the piece: a mirrored or repeated border would be a defect labelled as good.
        low, high = cv2.minMaxLoc(offsets)[:2]
        squeeze = min(1.0, (length - 1) / (high - low))
        maps.append((offsets - low) * squeeze + rng.random() * (length - 1 - (high - low) * squeeze))
    warped = cv2.remap(source, maps[0], maps[1], cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return warped * (1 / STEPS_PER_DEVIATION)


def varied_crop(swatch: Swatch, side_px: int, rng: np.random.Generator) -> np.ndarray:
    """A crop of good cloth as it might lie on another day."""
    crop = _warped(swatch, side_px, rng) if rng.random() < 0.65 else swatch.crop(side_px, rng)
    if rng.random() < 0.5:
        crop = cv2.flip(crop, -1)
    return cv2.flip(crop, 1) if rng.random() < 0.25 else crop


def vary_imaging(crop: np.ndarray, swatch: Swatch, rng: np.random.Generator) -> np.ndarray:
    """The crop through a slightly different lens, lamp and sensor."""
    side_px = len(crop)
    if rng.random() < 0.6:
        softening = rng.uniform(-0.5, 0.7) + rng.uniform(0, 0.2) * smooth_field(rng, side_px, 120)
        crop = crop + (cv2.GaussianBlur(crop, (5, 5), 1.0) - crop) * softening
    if rng.random() < 0.4:  # gamma
        crop = crop + (np.abs(crop) - 0.8) * rng.normal(0, 0.08)
    if rng.random() < 0.1:  # highlights clip under a brighter lamp
        crop = np.minimum(crop, max(rng.uniform(0.8, 2.5), math.log(1.5) / swatch.contrast))
    crop = crop * math.exp(rng.normal(0, 0.15))
    shading = min(log_uniform(rng, 0.002, 0.025) / swatch.contrast, 0.4)
    crop += smooth_field(rng, side_px, 400) * shading
    if rng.random() < 0.5:
        top, left = rng.integers(len(_grain()) - side_px, size=2)
        crop += _grain()[top : top + side_px, left : left + side_px] * rng.uniform(0, 0.2)
    return crop
