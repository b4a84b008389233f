"""Places that people have called good cloth. They join the memory, and excuse only what looks like them."""

from collections.abc import Sequence

import cv2
import numpy as np

from edge_inspector.detection.memory import PATCH_LEVELS, Entries

ODD_DISTANCE = 1.5  # over the usual; a nearer patch needs no excuse, and is not remembered
_LIKE_DISTANCE = 1.5  # over the usual, from a remembered patch
_LIKE_SHARE = 0.3  # or so much of the distance from good cloth
_FRINGE, _FRINGE_DISTANCE = np.ones((5, 5), np.uint8), 2.0
_EXCUSED, _ORDINARY = -1.0, 0.9


class CalledFalse:
    """Each array has a row for each patch: its level, the usual distance there, and its whitened numbers."""

    def __init__(self, arrays: Sequence[np.ndarray]) -> None:
        rows = np.concatenate(arrays) if arrays else np.zeros((0, 2))
        levels = {level: rows[rows[:, 0] == level] for level in PATCH_LEVELS}
        self._entries = {level: Entries(own[:, 2:], own[:, 1]) for level, own in levels.items() if len(own)}

    def __bool__(self) -> bool:
        return bool(self._entries)

    def excuse(self, level: int, patches: np.ndarray, distances: np.ndarray) -> np.ndarray:
        """A patch that is only somewhat like a remembered one keeps its whole distance, so no other defect fades."""
        if level in self._entries and len(odd := np.flatnonzero(distances > ODD_DISTANCE)):
            left = self._entries[level].distances(patches[odd])
            distances[odd[left < np.maximum(_LIKE_DISTANCE, _LIKE_SHARE * distances[odd])]] = _EXCUSED
        return distances

    def settle(self, distances: np.ndarray) -> None:
        """On the grid of patches, in place: an excused place and its faint fringe become ordinary cloth."""
        if self._entries:
            near = cv2.dilate((distances == _EXCUSED).view(np.uint8), _FRINGE) > 0
            distances[near & (distances < _FRINGE_DISTANCE)] = _ORDINARY
