"""Finds specks that sit at the same pixels of every teaching frame: those are the camera's, not the cloth's."""

from collections.abc import Sequence

import cv2
import numpy as np

from edge_inspector.detection.manifest import Dust

MIN_FRAMES, MAX_FRAMES = 8, 32
_SIGNIFICANCE = 5.0  # deviations of the median picture
_MAX_SPECK_PX = 160
_MAX_SPECKS = 64


def find_dust(flats: Sequence[np.ndarray]) -> tuple[Dust | None, dict[str, np.ndarray]]:
    """`flats` are whole flattened frames of one size."""
    height, width = flats[0].shape
    bands = [np.median([flat[top : top + 64] for flat in flats], axis=0) for top in range(0, height, 64)]
    fixed = np.concatenate(bands).astype(np.float32)
    coarse = cv2.resize(fixed, (max(1, width // 16), max(1, height // 16)), interpolation=cv2.INTER_AREA)
    fixed -= cv2.resize(cv2.medianBlur(coarse, 5), (width, height))  # shading is not dust
    standing_out: np.ndarray = np.zeros(fixed.shape, np.uint8)
    for sigma_px in (1, 2.5, 6):
        blurred = np.abs(cv2.GaussianBlur(fixed, (0, 0), sigma_px))
        standing_out |= blurred > _SIGNIFICANCE * max(1.48 * np.median(blurred[::3, ::3]), 0.3)
    standing_out = cv2.dilate(standing_out, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (11, 11)))
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(standing_out)
    softened, specks = cv2.GaussianBlur(fixed, (0, 0), 0.7), []
    for label, (left, top, across, down, _) in enumerate(boxes.tolist()):
        if label and max(across, down) <= _MAX_SPECK_PX:
            window = np.s_[top : top + down, left : left + across]
            specks.append(((top, left), softened[window] * (labels[window] == label)))
    specks = sorted(specks, key=lambda speck: -np.square(speck[1]).sum())[:_MAX_SPECKS]
    if not specks:
        return None, {}
    dust = Dust(frame_shape=(height, width), corners=tuple(corner for corner, _ in specks))
    return dust, {f"dust/{index}": picture for index, (_, picture) in enumerate(specks)}
