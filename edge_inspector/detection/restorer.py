"""Nonlocally centralized sparse representation (Tong, Wong and Kwong, 2017) of one image.

The device's reduced restorer and the paper's are this same code with other settings.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge_inspector.detection.flatten import shrink
from edge_inspector.detection.grid import pad_to_stride
from edge_inspector.detection.manifest import NcsrLevel

_PATCHES_A_BAND = 4096  # keeps memory flat and in cache; bands read the whole image, so they leave no seams


@dataclass(frozen=True)
class SubDictionaries:
    """What is learned from good cloth. Patches are rows of patch_px squared values."""

    centroids: np.ndarray  # cluster x value, of high-passed patches
    means: np.ndarray  # cluster x value
    atoms: np.ndarray  # cluster x atom x value, orthonormal
    thresholds: np.ndarray  # cluster x atom: the shrinkage's tau
    offsets: np.ndarray  # candidate x (down, across): where similar patches are looked for


def high_pass(image: np.ndarray) -> np.ndarray:
    return image - cv2.blur(image, (5, 5))


def patch_view(image: np.ndarray, settings: NcsrLevel) -> np.ndarray:
    """Row x column x patch x patch, without a copy."""
    return sliding_window_view(image, (settings.patch_px,) * 2)[:: settings.stride_px, :: settings.stride_px]


def nearest_cluster(high_passed: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    """Eq. 7."""
    return (high_passed @ centroids.T - np.square(centroids).sum(axis=1) / 2).argmax(axis=1)


def soft_threshold(values: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    return values - np.minimum(np.maximum(values, -thresholds), thresholds)


class NonlocalSearch:
    """Eq. 9. Coding is linear, so the weighted mean of similar patches is coded in place of each of them."""

    def __init__(self, image: np.ndarray, offsets: np.ndarray, settings: NcsrLevel) -> None:
        self._settings, self._offsets = settings, offsets
        self._reach = reach = int(np.abs(offsets).max())
        height, width = image.shape
        # Beyond the image lies a value that resembles nothing, so those candidates come last.
        fenced = cv2.copyMakeBorder(image, reach, reach, reach, reach, cv2.BORDER_CONSTANT, value=1000)
        cells = settings.patch_px // settings.stride_px
        distances = []
        for down, across in offsets + reach:
            difference = cv2.subtract(image, fenced[down : down + height, across : across + width])
            squares = shrink(np.square(difference, out=difference), settings.stride_px)
            means = cv2.blur(squares, (cells, cells), anchor=(0, 0))
            distances.append(means[: len(means) - cells + 1, : means.shape[1] - cells + 1])
        self._distances = np.stack(distances, axis=-1)
        padded = cv2.copyMakeBorder(image, reach, reach, reach, reach, cv2.BORDER_REFLECT_101)
        self._windows = sliding_window_view(padded, (settings.patch_px,) * 2)

    def estimate(self, rows: slice) -> np.ndarray:
        """For each patch of these rows, its most similar candidates, weighted inversely to their distance."""
        distances, stride = self._distances[rows], self._settings.stride_px
        best = distances.argsort(axis=-1, kind="stable")[..., : self._settings.similar]
        weights = 1 / (np.take_along_axis(distances, best, axis=-1) + 1)
        weights /= weights.sum(axis=-1, keepdims=True)
        tops = (rows.start + np.arange(len(best)))[:, None, None] * stride + self._reach + self._offsets[best, 0]
        lefts = np.arange(best.shape[1])[:, None] * stride + self._reach + self._offsets[best, 1]
        similar = self._windows[tops, lefts].reshape(-1, best.shape[-1], self._settings.patch_px**2)
        return (weights.reshape(len(similar), 1, -1) @ similar)[:, 0]


class Restorer:
    def __init__(self, settings: NcsrLevel, learned: SubDictionaries) -> None:
        self._settings, self._learned = settings, learned

    def restore(self, image: np.ndarray) -> np.ndarray:
        """Eq. 10 by iterative shrinkage: each step searches the last estimate, the first the image itself."""
        observed = pad_to_stride(image, self._settings.patch_px)
        patches, edges = patch_view(observed, self._settings), patch_view(high_pass(observed), self._settings)
        size = self._settings.patch_px**2
        band = max(1, _PATCHES_A_BAND // patches.shape[1])
        bands = [slice(top, top + band) for top in range(0, len(patches), band)]
        clusters = [nearest_cluster(edges[rows].reshape(-1, size), self._learned.centroids) for rows in bands]
        estimate = observed
        for _ in range(self._settings.steps):
            search = NonlocalSearch(estimate, self._learned.offsets, self._settings)
            estimate = np.zeros_like(observed)
            for rows, labels in zip(bands, clusters, strict=True):
                restored = self._shrink(patches[rows].reshape(-1, size), search.estimate(rows), labels)
                self._add_patches(estimate, restored.reshape(patches[rows].shape), rows.start)
            for axis, length in enumerate(estimate.shape):
                estimate *= np.expand_dims(1 / self._overlaps(length), 1 - axis)
        return estimate[: image.shape[0], : image.shape[1]]

    def _shrink(self, patches: np.ndarray, nonlocal_patches: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """alpha = beta + S(code - beta), the step of Dong et al. 2013, in each patch's sub-dictionary."""
        learned, restored = self._learned, np.empty_like(patches)
        for cluster, (mean, atoms) in enumerate(zip(learned.means, learned.atoms, strict=True)):
            members = np.flatnonzero(labels == cluster)
            beta = nonlocal_patches.take(members, axis=0) @ atoms.T
            alpha = beta + soft_threshold(patches.take(members, axis=0) @ atoms.T - beta, learned.thresholds[cluster])
            restored[members] = (alpha - atoms @ mean) @ atoms + mean
        return restored

    def _add_patches(self, total: np.ndarray, patches: np.ndarray, first_row: int) -> None:
        """The sum in eq. 5, one stride-sized block of every patch at a time."""
        stride, (rows, columns) = self._settings.stride_px, patches.shape[:2]
        cells = self._settings.patch_px // stride
        for down, across in np.ndindex(cells, cells):
            block = patches[:, :, down * stride : (down + 1) * stride, across * stride : (across + 1) * stride]
            top, left = (first_row + down) * stride, across * stride
            laid_out = block.transpose(0, 2, 1, 3).reshape(rows * stride, columns * stride)
            total[top : top + rows * stride, left : left + columns * stride] += laid_out

    def _overlaps(self, length_px: int) -> np.ndarray:
        """How many patches cover each pixel along one axis."""
        stride, patch = self._settings.stride_px, self._settings.patch_px
        counts = np.convolve(np.ones((length_px - patch) // stride + 1), np.ones(patch // stride))
        return np.repeat(counts, stride).astype(np.float32)
