"""Places that people have called good cloth. They join the memory, and excuse only what looks like them."""

from collections.abc import Sequence

import cv2
import numpy as np

from edge_inspector.detection.memory import PATCH_LEVELS, Entries

ODD_DISTANCE = 1.5  # over the usual; a nearer patch needs no excuse, and is not remembered
_LIKE_DISTANCE = 1.9  # over the usual, from a remembered patch
_LIKE_SHARES = (0.4, 0.65)  # which is held between these shares of the distance from good cloth
_PLACE = np.ones((11, 11), np.uint8)  # in cells
_SPARE, _FINE_SPARE, _FAINT = 1.15, 1.6, 4.0


class CalledFalse:
    """Each array has a row for each patch: its level, the usual distance there, and its whitened numbers."""

    def __init__(self, arrays: Sequence[np.ndarray]) -> None:
        rows = np.concatenate(arrays) if arrays else np.zeros((0, 2))
        levels = {level: rows[rows[:, 0] == level] for level in PATCH_LEVELS}
        self._entries = {level: Entries(own[:, 2:], own[:, 1]) for level, own in levels.items() if len(own)}

    def __bool__(self) -> bool:
        return bool(self._entries)

    def matches(self, level: int, patches: np.ndarray, distances: np.ndarray) -> np.ndarray:
        """Which patches are odd, and much nearer to a remembered one than to good cloth."""
        found = np.zeros(len(patches), np.uint8)
        if level in self._entries and len(odd := np.flatnonzero(distances > ODD_DISTANCE)):
            limits = np.clip(_LIKE_DISTANCE, *(share * distances[odd] for share in _LIKE_SHARES))
            found[odd] = self._entries[level].distances(patches[odd]) < limits
        return found


def excused_cells(evidence: Sequence[np.ndarray], matches: Sequence[np.ndarray]) -> np.ndarray:
    """Places whose strongest evidence, fine or coarse, was called false. One only partly alike loses nothing."""
    fine, coarse = (cv2.dilate(own * match, _PLACE) for own, match in zip(evidence, matches, strict=True))
    other_fine, other_coarse = (cv2.dilate(own, _PLACE) for own in evidence)
    by_coarse = (other_coarse < _SPARE * coarse) & (other_fine < _FINE_SPARE * fine + _FAINT)
    return by_coarse | ((other_fine < _SPARE * fine) & (other_coarse < 0.7 * fine))
