"""Draws defects in the weave of good cloth, each strong enough to be told from the cloth's own irregularity."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from model_tools.segmenter.harmless import centred_grid
from model_tools.segmenter.randomness import choose, log_uniform, sign, smooth_field
from model_tools.segmenter.shapes import SHAPES, axes
from model_tools.segmenter.swatch import Swatch

LOUDNESS = (4.5, 32.0)  # of a change of tone, in deviations of good cloth at the scale that shows it best
_MIN_TEXTURE_CHANGE = 14.0  # root of the summed squared change, in deviations


def _tone_change(pattern: np.ndarray, swatch: Swatch, rng: np.random.Generator) -> np.ndarray:
    low, high = LOUDNESS
    per_deviation = swatch.loudness(pattern) + 1e-6
    strongest = 2.5 / swatch.contrast * per_deviation  # from white to black
    if strongest < low:  # a bold pattern is louder than any small mark on it, which shows by breaking the pattern
        return pattern * (rng.uniform(1.2, 2.5) / swatch.contrast)
    return pattern * ((low * (min(high, strongest) / low) ** (rng.random() ** 1.3)) / per_deviation)


def tone(crop: np.ndarray, coverage: np.ndarray, swatch: Swatch, rng: np.random.Generator) -> np.ndarray | None:
    """A stain, or a thread of another shade: the weave shows through."""
    pattern = coverage * sign(rng, 0.4)
    if rng.random() < 0.4:
        pattern *= np.maximum(0, 1 + smooth_field(rng, len(crop), log_uniform(rng, 3, 30)) * rng.uniform(0.1, 0.6))
    return _tone_change(pattern, swatch, rng)


def ridge(crop: np.ndarray, coverage: np.ndarray, swatch: Swatch, rng: np.random.Generator) -> np.ndarray | None:
    """A crease or a raised thread: lit on one side and shaded on the other."""
    soft = cv2.GaussianBlur(coverage, (0, 0), rng.uniform(0.7, 2))
    if coverage.mean() > 0.08:
        return None
    slope = cv2.Sobel(soft, -1, 1, 0) * rng.normal() + cv2.Sobel(soft, -1, 0, 1) * rng.normal()
    return _tone_change(slope / (cv2.norm(slope, cv2.NORM_INF) + 1e-6) + soft * rng.normal(0, 0.4), swatch, rng)


def _replace(
    crop: np.ndarray, coverage: np.ndarray, filling: np.ndarray, swatch: Swatch, telling: float = 1.0
) -> np.ndarray | None:
    """`telling` is how much of the change could be noticed without the original to compare with."""
    change = (filling - crop) * coverage
    strong = cv2.norm(change) > 0.45 * cv2.norm(coverage) and cv2.norm(change) * telling > _MIN_TEXTURE_CHANGE
    return change if strong or swatch.loudness(change) > 1.5 * LOUDNESS[0] else None


def patch(crop: np.ndarray, coverage: np.ndarray, swatch: Swatch, rng: np.random.Generator) -> np.ndarray | None:
    """A hole, lint or a bar that hides the weave."""
    grain = smooth_field(rng, len(crop), log_uniform(rng, 2, 8)) * rng.uniform(0, 0.6)
    return _replace(crop, coverage, grain + crop * rng.uniform(0, 0.3) + rng.normal(-0.2, 1.5), swatch, 0.8)


def turned(crop: np.ndarray, coverage: np.ndarray, swatch: Swatch, rng: np.random.Generator) -> np.ndarray | None:
    """Another weave: the same cloth, turned and rescaled."""
    zoom = math.exp(rng.normal(0, 0.4))
    turn = cv2.getRotationMatrix2D((len(crop) / 2,) * 2, rng.uniform(20, 160), zoom)
    filling = cv2.warpAffine(crop, turn, crop.shape, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    return _replace(crop, coverage, filling, swatch, swatch.regularity**2)


def smeared(crop: np.ndarray, coverage: np.ndarray, swatch: Swatch, rng: np.random.Generator) -> np.ndarray | None:
    """Fuzz, or floats: threads that lie along warp or weft without interlacing."""
    length_px = int(rng.integers(4, 24))
    kernel = [(length_px, 1), (1, length_px), (length_px // 2 + 1,) * 2][rng.integers(3)]
    filling = cv2.blur(crop, kernel) * rng.uniform(1, 1.5)
    return _replace(crop, coverage, filling, swatch, max(0.4, swatch.regularity))


def slipped(crop: np.ndarray, coverage: np.ndarray, swatch: Swatch, rng: np.random.Generator) -> np.ndarray | None:
    """A wrong draw, or a doubled thread: the weave out of step with its neighbours."""
    filling = np.roll(crop, rng.integers(-8, 9, 2), axis=(0, 1))
    return _replace(crop, coverage, filling, swatch, swatch.regularity**2)


def tangled(crop: np.ndarray, coverage: np.ndarray, swatch: Swatch, rng: np.random.Generator) -> np.ndarray | None:
    """Threads pulled out of place."""
    side_px, feature_px = len(crop), log_uniform(rng, 4, 14)
    pull_px = rng.uniform(0.2, 0.5) * feature_px
    x, y = (
        axis + (side_px - 1) / 2 + smooth_field(rng, side_px, feature_px) * pull_px for axis in centred_grid(side_px)
    )
    filling = cv2.remap(crop, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    return _replace(crop, coverage, filling, swatch, swatch.regularity**2)


Filling = Callable[[np.ndarray, np.ndarray, Swatch, np.random.Generator], np.ndarray | None]
# Each with its share of the tries. A filling returns the change to the crop, or None where it would not show.
FILLINGS: dict[Filling, float] = {
    tone: 0.38,
    ridge: 0.08,
    patch: 0.16,
    turned: 0.08,
    smeared: 0.12,
    slipped: 0.10,
    tangled: 0.08,
}


def _out_of_step(crop: np.ndarray, swatch: Swatch, rng: np.random.Generator) -> np.ndarray | None:
    """A missing or doubled thread that changes no brightness: past a bowed line the whole weave is out of step."""
    axis = int(rng.random() < 0.35)
    along, across = axes(len(crop), axis * math.pi / 2 + rng.normal(0, 0.06), rng)
    across += along**2 * rng.normal(0, 0.0004)
    shift_px = int(rng.integers(1, 7))
    moved = np.pad(crop, shift_px, "reflect")[shift_px * axis :, shift_px * (1 - axis) :][: len(crop), : len(crop)]
    if swatch.regularity < 0.5 or cv2.norm(moved - crop) < 1.25 * cv2.norm(crop):
        return None
    # The side that moves is the one away from the mirrored rim.
    crop += (moved - crop) * np.clip(across * (1 - 2 * axis) / rng.uniform(1, 4) + 0.5, 0, 1)
    return (np.abs(across) < 3).astype(np.float32)


def draw_weave_defect(crop: np.ndarray, swatch: Swatch, rng: np.random.Generator) -> tuple[np.ndarray, float] | None:
    """Draw one in place. Gives its coverage, and how many times louder it is than the faintest that is drawn."""
    if rng.random() < 0.14 and (line := _out_of_step(crop, swatch, rng)) is not None:
        return line, 2.0
    coverage = choose(SHAPES, rng)(len(crop), rng)
    if coverage.max() < 0.6:
        return None
    change = None
    while change is None:
        change = choose(FILLINGS, rng)(crop, coverage, swatch, rng)
    crop += change
    return coverage, max(swatch.loudness(change) / LOUDNESS[0], math.sqrt(cv2.norm(change) / _MIN_TEXTURE_CHANGE))
