"""NCSR (Tong, Wong and Kwong, 2017) as a detector: the cloth less its restoration."""

from dataclasses import fields

import cv2
import numpy as np

from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.cloth import Cloth
from edge_inspector.detection.grid import pad_to_stride
from edge_inspector.detection.manifest import Manifest
from edge_inspector.detection.restorer import Restorer, SubDictionaries


def contrast_stretch(grey: np.ndarray, slope: float) -> np.ndarray:
    """Eq. 1, from 0 to 1, centred on the frame's median."""
    ratios = max(float(np.median(grey)), 1) / np.maximum(np.arange(256), 0.5)
    return cv2.LUT(grey, (1 / (1 + ratios**slope)).astype(np.float32))


def input_levels(cloth: Cloth, manifest: Manifest) -> list[np.ndarray]:
    """What the restorers see, one image for each of the manifest's levels."""
    if manifest.stretch is not None:
        return [pad_to_stride((contrast_stretch(cloth.grey, manifest.stretch.slope) - 0.5) * 255)]
    return [cloth.level(settings.level, manifest.level_gains) for settings in manifest.ncsr_levels]


class Ncsr:
    def __init__(self, bundle: Bundle) -> None:
        self._manifest = bundle.manifest
        self.levels = tuple(settings.level for settings in bundle.manifest.ncsr_levels)
        self._restorers = [
            Restorer(
                settings,
                SubDictionaries(*(bundle.arrays[f"ncsr/{settings.level}/{f.name}"] for f in fields(SubDictionaries))),
            )
            for settings in bundle.manifest.ncsr_levels
        ]

    def residuals(self, cloth: Cloth) -> list[np.ndarray]:
        """Signed, on each level."""
        levels = input_levels(cloth, self._manifest)
        return [level - restorer.restore(level) for level, restorer in zip(levels, self._restorers, strict=True)]
