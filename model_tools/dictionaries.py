"""Learns NCSR's sub-dictionaries (Tong section III-B-1) and its contrast stretch."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from sklearn.cluster import KMeans

from edge_inspector.detection.grid import pad_to_stride
from edge_inspector.detection.manifest import NcsrLevel
from edge_inspector.detection.restorer import NonlocalSearch, SubDictionaries, high_pass, nearest_cluster, patch_view

_REDUCED = {"patch_px": 8, "clusters": 8, "atoms": 12, "candidates": 8, "similar": 3, "steps": 1, "shrinkage": 1.6}
REDUCED_LEVELS = (
    NcsrLevel.model_validate(_REDUCED | {"level": 0, "stride_px": 8}),
    NcsrLevel.model_validate(_REDUCED | {"level": 1, "stride_px": 4}),
    NcsrLevel.model_validate(_REDUCED | {"level": 2, "stride_px": 4}),
)
PAPER_LEVELS = (
    NcsrLevel(level=0, patch_px=6, stride_px=3, clusters=24, atoms=24, candidates=24, similar=6, steps=2, shrinkage=1),
)
_PATCHES = 30_000
_OUTPUT_RANGE = (0.05, 0.95)  # LL and HL


def stretch_slope(darkest: float, median: float, lightest: float) -> float:
    """Eq. 2 to 4. As printed they have 1 / (LL - 1); inverting eq. 1 gives 1 / LL - 1."""
    ends = (min(max(darkest, 0.5), median * 0.99), max(lightest, median * 1.01))
    slopes = [math.log(1 / limit - 1, median / end) for limit, end in zip(_OUTPUT_RANGE, ends, strict=True)]
    return math.ceil(min(slopes))


def search_offsets(images: Sequence[np.ndarray], settings: NcsrLevel) -> np.ndarray:
    """Where this cloth most often repeats, in opposite pairs. They lie beyond the patch, and so off a small defect."""
    side = min(128, *(min(image.shape) for image in images))
    reach = max(min(40, side // 2 - 1), 2)
    power = sum(np.abs(np.fft.rfft2(high_pass(image[:side, :side]))) ** 2 for image in images)
    likeness = np.roll(np.fft.irfft2(power, (side, side)), (reach, reach), (0, 1))[: 2 * reach + 1, : 2 * reach + 1]
    likeness = np.ascontiguousarray(likeness, np.float32)
    near = min(settings.patch_px + 2, reach - 1)
    likeness[reach - near : reach + near + 1, reach - near : reach + near + 1] = -np.inf
    offsets = []
    for _ in range(settings.candidates // 2):
        across, down = cv2.minMaxLoc(np.nan_to_num(likeness))[3]
        for row, column in ((down, across), (2 * reach - down, 2 * reach - across)):
            offsets.append((row - reach, column - reach))
            likeness[max(0, row - 2) : row + 3, max(0, column - 2) : column + 3] = -np.inf
    return np.array(offsets)


def principal_atoms(patches: np.ndarray, count: int) -> np.ndarray:
    """PCA of the patches' structure. No atom holds a patch's mean, so a change of tone stays in the residual."""
    centred = patches - patches.mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    return np.linalg.eigh(centred.T @ centred - np.ones((patches.shape[1],) * 2))[1].T[::-1][:count]


def learn_dictionaries(images: Sequence[np.ndarray], settings: NcsrLevel, rng: np.random.Generator) -> SubDictionaries:
    offsets, size, samples = search_offsets(images, settings), settings.patch_px**2, []
    for image in images:
        image = pad_to_stride(image, settings.patch_px)
        patches, edges = patch_view(image, settings), patch_view(high_pass(image), settings)
        similar = NonlocalSearch(image, offsets, settings).estimate(slice(0, len(patches)))
        chosen = rng.permutation(len(similar))[: _PATCHES // len(images) + 1]
        samples.append([part.reshape(-1, size)[chosen] for part in (patches, edges, similar)])
    patches, edges, similar = (np.concatenate(part) for part in zip(*samples, strict=True))

    clusters = min(settings.clusters, max(1, len(np.unique(edges[:5000], axis=0)) // (2 * size)))
    centroids = KMeans(clusters, n_init=1, max_iter=30, random_state=rng.integers(2**31)).fit(edges).cluster_centers_
    labels = nearest_cluster(edges, centroids)
    means, atoms, thresholds = [], [], []
    for cluster in range(clusters):
        members = labels == cluster
        if members.sum() < settings.atoms:  # too few to learn from
            members[:] = True
        means.append(patches[members].mean(axis=0))
        atoms.append(principal_atoms(patches[members], settings.atoms))
        coding_noise = (patches[members] - similar[members]) @ atoms[-1].T
        thresholds.append(settings.shrinkage * coding_noise.std(axis=0))
    centroids, mean_array, atom_array, threshold_array = (
        np.array(part, np.float32) for part in (centroids, means, atoms, thresholds)
    )
    return SubDictionaries(centroids, mean_array, atom_array, threshold_array, offsets)
