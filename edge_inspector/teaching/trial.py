"""What a bundle can see: defects are drawn on pieces of the teaching cloth, and looked for as the line would."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np

from edge_inspector.detection.grid import CELL_PX
from edge_inspector.detection.inspector import Inspector
from edge_inspector.detection.manifest import FaintestDefect, TrialResult, Unfit
from edge_inspector.imaging.images import to_grey
from edge_inspector.teaching.options import Progress
from edge_inspector.teaching.photos import Photo, random_samples, spread
from edge_inspector.teaching.teaching_set import TeachingSet

_FAINT = (("spot", 2), ("spot", 4), ("spot", 8), ("spot", 16), ("spot", 48), ("warpwise", 2), ("weftwise", 2))
_CONTRASTS = (0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.4, 0.6, 0.9)
# Each kind's shape and width in mm, and the share of the cloth's brightness that it adds or takes.
_ORDINARY = {
    "hole": ("spot", 4.0, 0.8),
    "seam": ("weftwise", 6.0, 0.5),
    "stain": ("spot", 10.0, 0.4),
    "end": ("warpwise", 0.8, 0.5),
    "pick": ("weftwise", 0.8, 0.5),
}
_TRIES, _MISSES_ALLOWED, _FIT_SHARE = 10, 1, 0.5
_SIDE_PX = 256
_DARK = 50  # grey level below which only a light defect can show
_MOST_COVERED = 0.1
_ADVICE = {
    "view_covered": "something covers much of the view: clear it, or aim the camera past it",
    "too_dark": "the pictures are too dark: add light or exposure",
    "too_bright": "the pictures are washed out: lessen the light or the exposure",
    "too_coarse": "a thread is under two pixels wide: move the camera closer",
    "too_few_frames": "there are too few frames to know the cloth by: record 40 or more",
    "uneven_cloth": "the teaching cloth varies as much as a defect does: look for defects, folds or mixed styles in it",
}


class Piece(NamedTuple):
    pixels: np.ndarray
    place: np.ndarray  # where defects go, as shares of its height and width


def trial_pieces(frames: TeachingSet, rng: np.random.Generator) -> list[Piece]:
    photos = spread(random_samples(frames.photos), _TRIES)
    draws = rng.random((_TRIES, 20, 2))

    def piece(index: int) -> np.ndarray:
        photo: Photo = photos[index % len(photos)]
        cloth, hidden = frames.read(photo)
        for top, left in (draws[index] * np.maximum(np.array(cloth.flat.shape) - _SIDE_PX, 0)).astype(int):
            cells = tuple(slice(start // CELL_PX, (start + _SIDE_PX) // CELL_PX) for start in (top, left))
            if hidden is None or not hidden[cells].any():
                break
        return cloth.pixels[top : top + _SIDE_PX, left : left + _SIDE_PX].copy()

    return [Piece(pixels, rng.uniform(0.3, 0.7, 2)) for pixels in frames.workers.each(piece, range(_TRIES))]


def _coverage(shape: str, size_px: float, piece: Piece, warp_down: bool) -> np.ndarray:
    """A round spot, or a line right across the piece."""
    height, width = piece.pixels.shape[:2]
    down, across = (piece.place * (height, width)).astype(int) + (round(size_px) - 1) / 2 % 1
    y, x = np.abs(np.arange(height) - down)[:, None], np.abs(np.arange(width) - across)
    distance = np.hypot(y, x) if shape == "spot" else x + 0 * y if (shape == "warpwise") == warp_down else y + 0 * x
    return np.clip(size_px / 2 + 0.5 - distance, 0, min(size_px, 1)).astype(np.float32)


def _is_found(inspector: Inspector, drawn: np.ndarray, coverage: np.ndarray) -> bool:
    inspection = inspector.inspect(np.clip(drawn, 0, 255).round().astype(np.uint8))
    near = cv2.dilate(coverage, np.ones((17, 17), np.uint8)) > 0
    return inspection.verdict == "defective" and bool(inspection.mask()[near].any())


def _is_faint_found(inspector: Inspector, shape: str, size_px: int, contrast: float, piece: Piece) -> bool:
    coverage = _coverage(shape, size_px, piece, inspector.bundle.manifest.warp_axis == "y")
    return _is_found(inspector, (piece.pixels.T * (1 - contrast * coverage.T)).T, coverage)


def faintest_defects(inspector: Inspector, pieces: Sequence[Piece], progress: Progress) -> tuple[FaintestDefect, ...]:
    """Dark spots and lines of several sizes, each at the least contrast that is found nine times in ten."""

    def is_enough(shape: str, size_px: int, contrast: float) -> bool:
        misses = (piece for piece in pieces if not _is_faint_found(inspector, shape, size_px, contrast, piece))
        return len(list(islice(misses, _MISSES_ALLOWED + 1))) <= _MISSES_ALLOWED

    def faintest(defect: tuple[str, int]) -> FaintestDefect:
        least = (*_CONTRASTS, None)[bisect_left(_CONTRASTS, True, key=partial(is_enough, *defect))]
        return FaintestDefect.model_validate({"shape": defect[0], "size_px": defect[1], "contrast": least})

    return tuple(progress.through("trial", inspector.workers.each(faintest, _FAINT), len(_FAINT)))


def try_ordinary_defects(
    inspector: Inspector, pieces: Sequence[Piece], rng: np.random.Generator
) -> tuple[TrialResult, ...]:
    grain = rng.normal(1, 0.03, (_SIDE_PX, _SIDE_PX)).astype(np.float32)

    def is_found(kind: str, piece: Piece) -> bool:
        shape, size_mm, contrast = _ORDINARY[kind]
        size_px = min(size_mm / inspector.mm_per_px, min(piece.pixels.shape[:2]) / 3)
        coverage, pixels = _coverage(shape, size_px, piece, inspector.bundle.manifest.warp_axis == "y"), piece.pixels.T
        level = float(np.average(to_grey(piece.pixels), weights=coverage))
        gain = 1 - contrast if level > _DARK else 1 / (1 - contrast)
        # A stain lets the weave show. The others hide it.
        filling = (
            pixels
            if kind == "stain"
            else cv2.blur(piece.pixels, (9, 9)).T * grain[: len(pixels.T), : pixels.shape[-2]].T
        )
        return _is_found(inspector, (pixels + (filling * np.float32(gain) - pixels) * coverage.T).T, coverage)

    def result(kind: str) -> TrialResult:
        found = sum(is_found(kind, piece) for piece in pieces)
        return TrialResult.model_validate({"kind": kind, "found": found, "tried": len(pieces)})

    return tuple(inspector.workers.each(result, _ORDINARY))


def unfitness(trial: Sequence[TrialResult], frames: TeachingSet, pieces: Sequence[Piece]) -> Unfit | None:
    """With the likeliest cause."""
    manifest, hidden = frames.blank_bundle.manifest, frames.read(random_samples(frames.photos)[0])[1]
    missed = tuple(result.kind for result in trial if result.found < _FIT_SHARE * result.tried)
    greys = np.concatenate([to_grey(piece.pixels).ravel()[::7] for piece in pieces])
    causes = {
        "view_covered": manifest.covers is not None and hidden is not None and hidden.mean() > _MOST_COVERED,
        "too_dark": np.percentile(greys, 90) < 35,
        "too_bright": (greys >= 250).mean() > 0.25,
        "too_coarse": (manifest.mm_per_px or 0) > _ORDINARY["end"][1] / 2 and set(missed) <= {"end", "pick"},
        "too_few_frames": len(frames.photos) < 12,
        "uneven_cloth": True,
    }
    if not missed and not causes["view_covered"]:
        return None
    cause = next(cause for cause, holds in causes.items() if holds)
    message = f"it missed most drawn defects of kind {', '.join(missed)}. Likely cause: " if missed else ""
    return Unfit.model_validate({"cause": cause, "missed": missed, "message": message + _ADVICE[cause]})
