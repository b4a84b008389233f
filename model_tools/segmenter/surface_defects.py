"""Draws defects on the finished face of cloth, over its pattern: stains, lint, seams, and ink that is lost or astray.

An image holds log brightness and two log colour ratios.
"""

import math
from collections.abc import Callable

import cv2
import numpy as np

from model_tools.segmenter import shapes
from model_tools.segmenter.harmless import centred_grid
from model_tools.segmenter.randomness import choose, log_uniform, smooth_field

# Takes the image and its inks; gives the coverage, and the image as it looks where it is covered.
Defect = Callable[[np.ndarray, np.ndarray, np.random.Generator], tuple[np.ndarray, np.ndarray]]


def _outline(side_px: int, rng: np.random.Generator) -> np.ndarray:
    return choose(shapes.SHAPES, rng)(side_px, rng)


def _matter(inks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The colour of something that does not belong: white, black, one of the style's own inks, or any."""
    kind = rng.random()
    if kind < 0.3:
        return np.array([inks[:, 0].max() + log_uniform(rng, 0.12, 1.2), *rng.normal(0, 0.15, 2)], np.float32)
    if kind < 0.5:
        return np.array([inks[0, 0] - log_uniform(rng, 0.3, 2), *rng.normal(0, 0.2, 2)], np.float32)
    return inks[rng.integers(len(inks))] if kind < 0.75 else rng.normal(0, (0.7, 0.5, 0.5)).astype(np.float32)


def _grainy(image: np.ndarray, colour: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    filling = colour + (image - colour) * np.float32(rng.choice([0, 0.15, 0.5]))
    filling[..., 0] += smooth_field(rng, len(image), log_uniform(rng, 2, 8)) * log_uniform(rng, 0.01, 0.2)
    return filling


def stain(image: np.ndarray, inks: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    tint = np.array([rng.normal(-0.6, 0.6), *rng.normal(0, rng.choice([0.2, 1]), 2)], np.float32) * log_uniform(
        rng, 0.08, 0.8
    )
    coverage = shapes.blob(len(image), rng) if rng.random() < 0.5 else _outline(len(image), rng)
    return coverage, image + tint


def foreign(image: np.ndarray, inks: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Lint, a drop of paste, a hole, or a thread of the wrong colour."""
    return _outline(len(image), rng), _grainy(image, _matter(inks, rng), rng)


def speck(image: np.ndarray, inks: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    return shapes.spot(len(image), rng, 4), _grainy(image, _matter(inks, rng), rng)


def lost_ink(image: np.ndarray, inks: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A blocked screen or a crease in printing: the ground shows, or the bare cloth."""
    bare = inks[0] if rng.random() < 0.6 else inks[inks[:, 0].argmax()]
    share = np.clip(smooth_field(rng, len(image), 2.5) * rng.uniform(0, 0.3) + rng.uniform(0.5, 1), 0, 1)
    return _outline(len(image), rng), image + (bare - image) * share[..., None]


def astray(image: np.ndarray, inks: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Pattern out of place, printed twice or smeared."""
    kind, moved = rng.random(), np.roll(image, rng.integers(-20, 21, 2), (0, 1))
    if kind < 0.3:
        moved = cv2.blur(image, [(25, 1), (1, 25), (9, 9)][rng.integers(3)])
    coverage = shapes.blob(len(image), rng) if rng.random() < 0.6 else shapes.thread_line(len(image), rng)
    return coverage, (image + moved) / 2 if kind > 0.7 else moved


def torn(image: np.ndarray, inks: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Threads pulled apart, with loose fibres across them."""
    side_px, feature_px = len(image), log_uniform(rng, 8, 24)
    x, y = (
        axis + side_px / 2 + smooth_field(rng, side_px, feature_px) * feature_px / 4 for axis in centred_grid(side_px)
    )
    filling: np.ndarray = cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    streaks = cv2.resize(rng.standard_normal((side_px // 3, 8), np.float32), (side_px, side_px))
    streaks = cv2.remap(streaks, *((x, y) if rng.random() < 0.5 else (y, x)), cv2.INTER_LINEAR)
    filling *= np.float32(rng.uniform(0.3, 1))
    filling[..., 0] += streaks * log_uniform(rng, 0.05, 0.4)
    return shapes.blob(side_px, rng), filling


def seam(image: np.ndarray, inks: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A stitched or unprinted band right across."""
    side_px = len(image)
    along, across = shapes.axes(side_px, rng.integers(2) * math.pi / 2 + rng.normal(0, 0.08), rng)
    ragged = across + smooth_field(rng, side_px, log_uniform(rng, 3, 30)) * log_uniform(rng, 0.3, 3)
    coverage = np.clip((log_uniform(rng, 3, 22) - np.abs(ragged)) / 2 + 0.5, 0, 1)
    filling = _grainy(image, _matter(inks, rng), rng)
    filling[..., 0] += np.sin(along / rng.uniform(1, 3)) * np.cos(across / rng.uniform(1, 5)) * rng.uniform(0, 0.3)
    return coverage, filling


# Each with its share of the tries.
ON_PLAIN: dict[Defect, float] = {stain: 0.4, foreign: 0.3, speck: 0.1, torn: 0.1, seam: 0.1}
ON_PATTERN: dict[Defect, float] = {
    stain: 0.14,
    foreign: 0.18,
    speck: 0.24,
    lost_ink: 0.2,
    astray: 0.06,
    torn: 0.09,
    seam: 0.09,
}


def draw_surface_defect(
    image: np.ndarray, inks: np.ndarray, noise: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, float] | None:
    """Draw one in place, if it shows against the `noise` of each channel. Gives where it shows, and how loudly."""
    for _ in range(3):
        coverage, filling = choose(ON_PATTERN if len(inks) > 1 else ON_PLAIN, rng)(image, inks, rng)
        change = cv2.multiply(filling - image, cv2.merge([coverage] * 3), dtype=cv2.CV_32F)
        size = cv2.sqrt(cv2.transform(change * change, 1 / noise[None] ** 2))
        peak, total = float(cv2.blur(size, (2, 2)).max()), cv2.norm(size)
        if peak > 2 and total > 14 and coverage.max() > 0.6:
            image += change
            shows = cv2.dilate(cv2.blur(size, (3, 3)), np.ones((5, 5), np.uint8)) > max(1.2, 0.2 * peak)
            return coverage * shows, min(peak / 2, total / 14)
    return None
