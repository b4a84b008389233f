"""Keeps a bounded sample of the teaching cloth in memory."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from edge_inspector.detection.cloth import Cloth
from edge_inspector.detection.grid import ALIGN_PX

_LEAST_SIDE_PX = 256


def cut_piece(cloth: Cloth, top: int, left: int, height: int, width: int) -> Cloth:
    """A copy, so that the whole frame can be freed."""
    window = np.s_[top : top + height, left : left + width]
    grey = cloth.grey[window].copy()
    pixels = cloth.pixels[window].copy() if cloth.pixels.ndim == 3 else grey
    return replace(cloth, pixels=pixels, grey=grey, flat=cloth.flat[window].copy())


def sample_pieces(cloths: Iterable[Cloth], count: int, megapixels: float, rng: np.random.Generator) -> list[Cloth]:
    """Each of `count` frames whole or, where they come to more than `megapixels`, a random piece of each."""
    pieces = []
    for cloth in cloths:
        share = math.sqrt(megapixels * 1e6 / count / cloth.flat.size)
        height, width = (
            min(length, max(_LEAST_SIDE_PX, math.ceil(length * share / ALIGN_PX) * ALIGN_PX))
            for length in cloth.flat.shape
        )
        top, left = rng.integers(len(cloth.flat) - height + 1), rng.integers(cloth.flat.shape[1] - width + 1)
        pieces.append(cut_piece(cloth, int(top), int(left), height, width))
    return pieces


def without_scraps(pieces: list[Cloth]) -> list[Cloth]:
    """Lessons are cut to fit the smallest piece, so one thumbnail among large frames would shrink them all."""
    usual_px = min(_LEAST_SIDE_PX, np.median([min(piece.flat.shape) for piece in pieces]))
    return [piece for piece in pieces if min(piece.flat.shape) >= 0.85 * usual_px]
