"""MSCDAE (Mei, Wang and Wen, 2018): a denoising autoencoder on each level of a Gaussian pyramid."""

from collections.abc import Sequence

import cv2
import numpy as np

from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.cloth import Cloth
from edge_inspector.detection.flatten import STEPS_PER_DEVIATION
from edge_inspector.detection.manifest import Manifest
from edge_inspector.detection.pyramid import LEVELS, gaussian_pyramid, to_int8
from edge_inspector.detection.runtime import Network

STRIDE_PX = 8  # of an autoencoder
PATCH_PX = 7


def weber(grey: np.ndarray) -> np.ndarray:
    """Eq. 5, with a black pixel counted as 1 so that it can be divided by."""
    image = grey.astype(np.float32)
    differences = 9 * image - cv2.boxFilter(image, -1, (3, 3), normalize=False)
    return np.arctan(differences / np.maximum(image, 1))


def input_levels(cloth: Cloth, manifest: Manifest, levels: Sequence[int]) -> list[np.ndarray]:
    """What the autoencoders see, in steps of int8."""
    if manifest.preset == "paper":
        pyramid = gaussian_pyramid(weber(cloth.grey) * (127 / (np.pi / 2)))
        return [pyramid[level] for level in levels]
    return [cloth.level(level, manifest.level_gains) for level in levels]


def patch_norms(residual: np.ndarray) -> np.ndarray:
    """Section 3.2.3: the norm of the residual over the patch around each pixel."""
    return np.sqrt(np.maximum(cv2.sqrBoxFilter(residual, cv2.CV_32F, (PATCH_PX, PATCH_PX), normalize=False), 0))


class Mscdae:
    def __init__(self, bundle: Bundle, threads: int, levels: Sequence[int] = range(LEVELS)) -> None:
        self._manifest = bundle.manifest
        self.levels = tuple(levels)
        self._networks = [Network(bundle.networks[f"mscdae/{level}"], threads) for level in self.levels]

    def residuals(self, cloth: Cloth) -> list[np.ndarray]:
        """Each level less its reconstruction."""
        residuals = []
        for level, network in zip(input_levels(cloth, self._manifest, self.levels), self._networks, strict=True):
            rebuilt = network.run(to_int8(level))
            residuals.append(cv2.scaleAdd(rebuilt, -STEPS_PER_DEVIATION, level))
        return residuals
