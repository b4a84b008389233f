"""Each source of evidence: cloth in, a map of how unusual each cell is out."""

from collections.abc import Callable
from functools import reduce

import cv2
import numpy as np

from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.cloth import Cloth
from edge_inspector.detection.grid import ALIGN_PX, CELL_PX, cell_shape, to_cells
from edge_inspector.detection.hue import hue_evidence
from edge_inspector.detection.mscdae import Mscdae, patch_norms
from edge_inspector.detection.ncsr import Ncsr
from edge_inspector.detection.paper_rules import beyond_limits, synthesize_levels
from edge_inspector.detection.pooling import pooled_evidence
from edge_inspector.detection.runtime import Network
from edge_inspector.detection.scoring import to_scores

# The second argument collects the maps of each level by name, for those who want to look at them.
Source = Callable[[Cloth, dict[str, np.ndarray]], np.ndarray]
_LOGIT_BLUR_CELLS = 0.6


def _segmenter(bundle: Bundle, threads: int) -> Source:
    network = Network(bundle.networks["segmenter"], threads, ALIGN_PX)

    def evidence(cloth: Cloth, maps: dict[str, np.ndarray]) -> np.ndarray:
        return cv2.GaussianBlur(to_cells(network.run(cloth.flat), 1, cloth.flat.shape), (3, 3), _LOGIT_BLUR_CELLS)

    return evidence


def _pooled(name: str, method: Mscdae | Ncsr, bundle: Bundle) -> Source:
    deviations = bundle.arrays[f"{name}/deviations"]

    def evidence(cloth: Cloth, maps: dict[str, np.ndarray]) -> np.ndarray:
        levels = {
            f"{name}-level{level}": to_cells(pooled_evidence(residual, deviation), 2**level, cloth.flat.shape)
            for level, residual, deviation in zip(method.levels, method.residuals(cloth), deviations, strict=True)
        }
        maps.update(levels)
        return reduce(np.maximum, levels.values())

    return evidence


def _mscdae(bundle: Bundle, threads: int) -> Source:
    method = Mscdae(bundle, threads)
    if bundle.manifest.preset != "paper":
        return _pooled("mscdae", method, bundle)
    thresholds = bundle.arrays["mscdae/thresholds"]

    def evidence(cloth: Cloth, maps: dict[str, np.ndarray]) -> np.ndarray:
        ratios = {
            f"mscdae-level{level}": to_cells(patch_norms(residual) / threshold, 2**level / CELL_PX, cloth.flat.shape)
            for level, residual, threshold in zip(method.levels, method.residuals(cloth), thresholds, strict=True)
        }
        maps.update(ratios)
        return synthesize_levels(list(ratios.values()))

    return evidence


def _ncsr(bundle: Bundle, threads: int) -> Source:
    method = Ncsr(bundle)
    if bundle.manifest.preset != "paper":
        return _pooled("ncsr", method, bundle)
    lower, upper = bundle.arrays["ncsr/limits"]

    def evidence(cloth: Cloth, maps: dict[str, np.ndarray]) -> np.ndarray:
        height, width = cloth.flat.shape
        return beyond_limits(method.residuals(cloth)[0][:height, :width], lower, upper)

    return evidence


def fuse(bundle: Bundle, mscdae: np.ndarray, ncsr: np.ndarray) -> np.ndarray:
    """The mean of the two methods' scores: their own thresholds are the common scale."""
    calibrations = bundle.manifest.calibrations
    return (to_scores(mscdae, calibrations["mscdae"]) + to_scores(ncsr, calibrations["ncsr"])) / 2


def _fused(bundle: Bundle, threads: int) -> Source:
    mscdae, ncsr = _mscdae(bundle, threads), _ncsr(bundle, threads)
    return lambda cloth, maps: fuse(bundle, mscdae(cloth, maps), ncsr(cloth, maps))


def _hue(bundle: Bundle, threads: int) -> Source:
    whitenings = bundle.arrays["hue/whitenings"]
    return lambda cloth, maps: cv2.resize(hue_evidence(cloth.pixels, whitenings), cell_shape(cloth.flat.shape)[::-1])


SOURCES: dict[str, Callable[[Bundle, int], Source]] = {
    "segmenter": _segmenter,
    "mscdae": _mscdae,
    "ncsr": _ncsr,
    "fused": _fused,
    "hue": _hue,
}


def sources_of(detector: str, bundle: Bundle) -> list[str]:
    """A detector's own source, and the colour check that goes with every detector."""
    return [name for name in (detector, "hue") if name in bundle.manifest.calibrations]
