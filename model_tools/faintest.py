"""What a bundle can see: the faintest drawn faults that it finds on cloth it has not learned."""

from collections.abc import Sequence

import cv2
import numpy as np

from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.cloth import Cloth
from edge_inspector.detection.inspector import Inspector
from edge_inspector.detection.manifest import Axis, FaintestFault

_FAULTS = (("spot", 2), ("spot", 4), ("spot", 8), ("spot", 16), ("spot", 48), ("warpwise", 2), ("weftwise", 2))
_CONTRASTS = (0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.4, 0.6, 0.9)
_TRIES, _NEEDED = 10, 9
_SIDE_PX = 256


def _coverage(shape: str, size_px: int, frame_shape: tuple[int, ...], warp_axis: Axis, place: np.ndarray) -> np.ndarray:
    """A round spot, or a line right across the piece."""
    down, across = (place * frame_shape[:2]).astype(int) + (size_px - 1) / 2 % 1
    y, x = np.abs(np.indices(frame_shape[:2]) - np.array([down, across])[:, None, None])
    distance = np.hypot(y, x) if shape == "spot" else x if (shape == "warpwise") == (warp_axis == "y") else y
    return (distance <= size_px / 2).astype(np.float32)


def _is_found(inspector: Inspector, pixels: np.ndarray, coverage: np.ndarray, contrast: float) -> bool:
    passed = 1 - contrast * (coverage if pixels.ndim == 2 else coverage[..., None])
    inspection = inspector.inspect((pixels * passed).round().astype(np.uint8))
    near = cv2.dilate(coverage, np.ones((17, 17), np.uint8)) > 0
    return inspection.verdict == "defective" and bool(inspection.mask()[near].any())


def faintest_faults(bundle: Bundle, cloths: Sequence[Cloth], rng: np.random.Generator) -> tuple[FaintestFault, ...]:
    inspector, pieces = Inspector(bundle), []
    for index in range(_TRIES):
        pixels = cloths[index % len(cloths)].pixels
        top, left = (rng.integers(max(0, length - _SIDE_PX) + 1) for length in pixels.shape[:2])
        pieces.append((pixels[top : top + _SIDE_PX, left : left + _SIDE_PX], rng.uniform(0.3, 0.7, 2)))
    found = []
    for shape, size_px in _FAULTS:
        tries = [(p, _coverage(shape, size_px, p.shape, bundle.manifest.warp_axis, place)) for p, place in pieces]
        least = next((c for c in _CONTRASTS if sum(_is_found(inspector, *t, c) for t in tries) >= _NEEDED), None)
        found.append(FaintestFault.model_validate({"shape": shape, "size_px": size_px, "contrast": least}))
    return tuple(found)
