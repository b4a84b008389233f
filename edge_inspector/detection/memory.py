"""A style's memory: what small patches of good cloth look like, and the keys that the network gives them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.flatten import BLACK_OFFSET, shrink
from edge_inspector.detection.grid import CELL_PX
from edge_inspector.detection.manifest import Colours

PATCH_LEVELS = (1, 2, 3)  # of the Gaussian pyramid
STRIDES_PX = (4, 8, 16)  # of the network's keys
_PATCH, _STEP = 4, 2  # in pixels of the level
_DISTANCES_AT_ONCE = 262144  # more leave the processor's cache; with fewer, threads queue for Python's lock
_FEW_ENTRIES = 64  # a power of two
_EVEN_SHARE, _LEAST_SPREAD_SHARE = 2.5, 0.55
_LOGS = np.log(np.arange(256, dtype=np.float32) + BLACK_OFFSET)
_OVER_GREEN = np.array([[1, -1, 0], [0, -1, 1]], np.float32)


def squared_lengths(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)


class Entries:
    """Typical keys of good cloth, each with the usual distance from it of the keys that it stands for."""

    def __init__(self, keys: np.ndarray, spreads: np.ndarray | None = None) -> None:
        self.keys = keys.astype(np.float32)
        self.spreads = np.ones(len(keys), np.float32) if spreads is None else spreads.astype(np.float32)
        # One product gives |key - entry|^2 - |key|^2, once each key is followed by a 1. Numbers that are 0 in every
        # entry need no part in it.
        self._rank = int(np.flatnonzero(self.keys.any(axis=0)).max(initial=0)) + 1
        self._matrix = np.vstack([-2 * self.keys.T[: self._rank], squared_lengths(self.keys)])

    def nearest(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each row, the index of the nearest entry and the squared distance to it."""
        extended = np.empty_like(keys, np.float32, shape=(len(keys), self._rank + 1))
        extended[:, :-1], extended[:, -1] = keys[:, : self._rank], 1
        indices, least = np.empty(len(keys), np.intp), np.empty(len(keys), np.float32)
        count = max(64, _DISTANCES_AT_ONCE // len(self.keys))
        search = self._search_few if len(self.keys) <= _FEW_ENTRIES else self._search_many
        for first in range(0, len(keys), count):
            part = slice(first, first + count)
            indices[part], least[part] = search(extended[part])
        return indices, np.maximum(least + squared_lengths(keys), 0)

    def _search_many(self, extended: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        squares = extended @ self._matrix
        found = squares.argmin(axis=1)
        return found, squares.take(np.arange(0, squares.size, len(self.keys)) + found)

    def _search_few(self, extended: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`argmin` is slow on short rows, so each entry's index rides in the last bits of its distance."""
        squares = self._matrix.T @ extended.T
        bits = squares.view(np.int32)
        bits &= -_FEW_ENTRIES
        bits |= np.arange(len(bits), dtype=np.int32)[:, None]
        least = squares.min(axis=0)
        return least.view(np.int32) & (_FEW_ENTRIES - 1), least

    def distances(self, keys: np.ndarray) -> np.ndarray:
        """Over the usual, so that quiet ground and a motif's edge are judged alike."""
        indices, squares = self.nearest(keys)
        return np.sqrt(squares) / self.spreads.take(indices)

    def wary_distances(self, patches: np.ndarray, evens: np.ndarray) -> np.ndarray:
        """Likewise; but an even patch of a strange colour cannot claim the wide spread of an edge between two inks.

        The columns of `evens` span the patches that are of one tone and colour.
        """
        indices, squares = self.nearest(patches)
        own, usual = (squared_lengths(rows) - squared_lengths(rows @ evens) for rows in (patches, self.keys))
        share = np.clip(_EVEN_SHARE * own / (usual + self.spreads**2).take(indices), _LEAST_SPREAD_SHARE**2, 1)
        return np.sqrt(squares / share) / self.spreads.take(indices)

    def residuals(self, keys: np.ndarray) -> np.ndarray:
        """Likewise."""
        indices = self.nearest(keys)[0]
        return (keys - self.keys.take(indices, axis=0)) / self.spreads.take(indices)[:, None]

    def as_array(self) -> np.ndarray:
        return np.column_stack([self.keys, self.spreads])


Memory = Mapping[str, Entries]
PATCH_NAMES = tuple(f"patches/{level}" for level in PATCH_LEVELS)
KEY_NAMES = tuple(f"keys/{stride}" for stride in STRIDES_PX)


def stored_memory(bundle: Bundle) -> Memory:
    arrays = {name: bundle.arrays[f"memory/{name}"] for name in (*PATCH_NAMES, *KEY_NAMES)}
    return {name: Entries(array[:, :-1], array[:, -1]) for name, array in arrays.items()}


def even_patches(whitening: np.ndarray) -> np.ndarray:
    """Orthonormal columns that span the whitened patches of one tone and colour."""
    planes = np.repeat(np.eye(3, dtype=np.float32), (_PATCH**2, 4, 4), axis=0)
    return np.linalg.qr(whitening.T @ planes[: len(whitening), : 1 if len(whitening) == _PATCH**2 else 3])[0]


def cell_colours(pixels: np.ndarray) -> np.ndarray:
    """Log of blue and of red over green, in each whole cell."""
    return cv2.transform(cv2.LUT(shrink(shrink(pixels, 2), CELL_PX // 2), _LOGS), _OVER_GREEN)


def colour_range(colours: np.ndarray) -> np.ndarray:
    """The first decile, the median and the last decile of each ratio."""
    step = max(1, round((colours.size / 2000) ** 0.5))
    sample = np.sort(colours[::step, ::step].reshape(-1, 2), axis=0)
    return sample[[len(sample) // 10, len(sample) // 2, len(sample) * 9 // 10]]


def centred_colours(pixels: np.ndarray, taught: Colours) -> np.ndarray:
    """Less the style's, and less any cast that the whole frame shares, as from another lamp."""
    colours = cell_colours(pixels)
    shifts = colour_range(colours) - taught.deciles
    cast = np.clip(0, shifts.min(axis=0), shifts.max(axis=0))
    return cv2.subtract(colours, (*(cast + taught.centre).tolist(), 0, 0))  # type: ignore[call-overload]


@dataclass(frozen=True)
class View:
    """Cloth as the memory sees it."""

    flat: np.ndarray
    colours: np.ndarray | None  # centred, a cell

    @cached_property
    def levels(self) -> dict[int, np.ndarray]:
        half = cv2.pyrDown(self.flat.view(np.uint8) ^ np.uint8(128)).view(np.int8) ^ np.int8(-128)  # it takes no int8
        quarter = cv2.pyrDown(half.astype(np.float32))
        return {1: half, 2: quarter, 3: cv2.pyrDown(quarter)}

    @cached_property
    def _level_colours(self) -> dict[int, np.ndarray]:
        return (
            {} if self.colours is None else {1: self.colours, 2: (half := shrink(self.colours, 2)), 3: shrink(half, 2)}
        )

    def patch_grid(self, level: int) -> tuple[int, int]:
        """Patches leave out the level's first row and column, which are blurred with their own mirror image."""
        rows, columns = ((length - 1 - _PATCH) // _STEP + 1 for length in self.levels[level].shape)
        return rows, columns

    def patches(self, level: int, rows: range | None = None) -> np.ndarray:
        """A row for each patch in these rows of the grid: its pixels, then the colours of its quarters."""
        all_rows, columns = self.patch_grid(level)
        rows = rows or range(all_rows)
        image = self.levels[level][1 + _STEP * rows.start :, 1:]
        planes = [image[y::_STEP, x::_STEP] for y, x in np.ndindex(_PATCH, _PATCH)]
        if self.colours is not None:
            planes += [self._level_colours[level][rows.start + y :, x:, ratio] for ratio, y, x in np.ndindex(2, 2, 2)]
        patches = np.empty((len(planes), len(rows), columns), np.float32)
        for target, plane in zip(patches, planes, strict=True):
            target[:] = plane[: len(rows), :columns]
        return patches.reshape(len(planes), -1).T
