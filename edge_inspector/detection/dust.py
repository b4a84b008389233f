"""Things that stay put in the view. Specks are taken out of the frame; what a larger thing covers is skipped."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.grid import CELL_PX, cell_shape
from edge_inspector.detection.manifest import Dust
from edge_inspector.detection.results import Box

_PRESENT = 0.6
_MARGIN = np.ones((9, 9), np.uint8)  # in cells: the detector sees this far around a thing


class Covered(NamedTuple):
    cells: np.ndarray | None  # of the cloth
    boxes: tuple[Box, ...]  # in the frame


class _Pictures:
    def __init__(self, bundle: Bundle, places: Dust | None, folder: str) -> None:
        self._frame_shape = places.frame_shape if places else None
        corners = places.corners if places else ()
        self._pictures = [(top, left, bundle.arrays[f"{folder}/{i}"]) for i, (top, left) in enumerate(corners)]

    def _placed(
        self, flat: np.ndarray, cloth: Box, frame_shape: tuple[int, ...]
    ) -> Iterator[tuple[tuple[slice, slice], np.ndarray, float]]:
        """Each picture's window of `flat`, its part in that window, and how far it is there: 1 as in teaching."""
        for top, left, picture in self._pictures if frame_shape == self._frame_shape else ():
            top, left = top - cloth.y, left - cloth.x
            picture, top, left = picture[max(0, -top) :, max(0, -left) :], max(0, top), max(0, left)
            window = np.s_[top : top + picture.shape[0], left : left + picture.shape[1]]
            if (view := flat[window]).size:
                picture = picture[: view.shape[0], : view.shape[1]]
                yield window, picture, float(np.vdot(view, picture)) / (float(np.vdot(picture, picture)) + 1e-6)


class DustRemover(_Pictures):
    def __init__(self, bundle: Bundle) -> None:
        super().__init__(bundle, bundle.manifest.dust, "dust")

    def clean(self, flat: np.ndarray, cloth: Box, frame_shape: tuple[int, ...]) -> None:
        """In place. Each speck is taken out only as far as it is there, so a cleaned lens leaves no ghost."""
        for window, speck, presence in self._placed(flat, cloth, frame_shape):
            flat[window] = np.clip(np.rint(flat[window] - speck * min(max(presence, 0), 1.3)), -127, 127)


class Covers(_Pictures):
    """A hair, an overlay or a machine part. Once it is gone, the cloth there is inspected again."""

    def __init__(self, bundle: Bundle) -> None:
        super().__init__(bundle, bundle.manifest.covers, "covers")

    def present(self, flat: np.ndarray, cloth: Box, frame_shape: tuple[int, ...]) -> Covered:
        placed = [
            (window, picture) for window, picture, part in self._placed(flat, cloth, frame_shape) if part > _PRESENT
        ]
        if not placed:
            return Covered(None, ())
        hidden, boxes = np.zeros(cell_shape(flat.shape), np.uint8), []
        for (rows, columns), picture in placed:
            down, across = np.nonzero(picture[::2, ::2])
            hidden[(2 * down + rows.start) // CELL_PX, (2 * across + columns.start) // CELL_PX] = 1
        hidden = cv2.dilate(hidden, _MARGIN).view(np.uint8)
        for x, y, width, height in (CELL_PX * cv2.connectedComponentsWithStats(hidden)[2][1:, :4]).tolist():
            boxes.append(Box(cloth.x + x, cloth.y + y, min(width, cloth.width - x), min(height, cloth.height - y)))
        return Covered(hidden > 0, tuple(boxes))
