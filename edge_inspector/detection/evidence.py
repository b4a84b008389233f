"""Each source of evidence: cloth in, a map of how unusual each cell is out."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.cloth import Cloth
from edge_inspector.detection.grid import CELL_PX, cell_shape, to_cells
from edge_inspector.detection.hue import hue_evidence
from edge_inspector.detection.lines import line_evidence
from edge_inspector.detection.mscdae import Mscdae, patch_norms
from edge_inspector.detection.ncsr import Ncsr
from edge_inspector.detection.paper_rules import beyond_limits, synthesize_levels
from edge_inspector.detection.pooling import cell_strengths, in_deviations, join_levels
from edge_inspector.detection.runtime import Network

# The second argument collects the maps of each level by name, for those who want to look at them.
Source = Callable[[Cloth, dict[str, np.ndarray]], np.ndarray]
_LOGIT_BLUR_CELLS = 0.6
_RESIDUAL_LEVEL, _LOGITS_A_DEVIATION = 1, 0.5


def _level_maps(name: str, method: Mscdae | Ncsr, bundle: Bundle, cloth: Cloth) -> dict[str, np.ndarray]:
    spreads = bundle.arrays[f"{name}/spreads"]
    return {
        f"{name}-level{level}": to_cells(
            in_deviations(cell_strengths(residual), *spreads[level]), 2**level, cloth.flat.shape
        )
        for level, residual in zip(method.levels, method.residuals(cloth), strict=True)
    }


def _segmenter(bundle: Bundle, threads: int) -> Source:
    """The network knows the faults that were drawn for it; one autoencoder adds whatever is unlike good cloth."""
    network = Network(bundle.networks["segmenter"], threads)
    autoencoder = Mscdae(bundle, threads, [_RESIDUAL_LEVEL])

    def evidence(cloth: Cloth, maps: dict[str, np.ndarray]) -> np.ndarray:
        logits = cv2.GaussianBlur(to_cells(network.run(cloth.padded), 1, cloth.flat.shape), (3, 3), _LOGIT_BLUR_CELLS)
        levels = _level_maps("mscdae", autoencoder, bundle, cloth)
        maps.update(levels, logits=logits)
        return cv2.scaleAdd(levels[f"mscdae-level{_RESIDUAL_LEVEL}"], _LOGITS_A_DEVIATION, logits)

    return evidence


def _pooled(name: str, method: Mscdae | Ncsr, bundle: Bundle) -> Source:
    def evidence(cloth: Cloth, maps: dict[str, np.ndarray]) -> np.ndarray:
        levels = _level_maps(name, method, bundle, cloth)
        maps.update(levels)
        return join_levels(list(levels.values()))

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


def fuse(mscdae: np.ndarray, ncsr: np.ndarray) -> np.ndarray:
    """The two are on a common scale: deviations of good cloth or, in the paper preset, ratios to their own limits."""
    return cv2.addWeighted(mscdae, 0.5, ncsr, 0.5, 0)


def _fused(bundle: Bundle, threads: int) -> Source:
    mscdae, ncsr = _mscdae(bundle, threads), _ncsr(bundle, threads)
    return lambda cloth, maps: fuse(mscdae(cloth, maps), ncsr(cloth, maps))


def _hue(bundle: Bundle, threads: int) -> Source:
    whitenings = bundle.arrays["hue/whitenings"]
    return lambda cloth, maps: cv2.resize(hue_evidence(cloth.pixels, whitenings), cell_shape(cloth.flat.shape)[::-1])


def _lines(along_rows: bool, bundle: Bundle, threads: int) -> Source:
    return lambda cloth, maps: to_cells(line_evidence(cloth.blocks, along_rows), 1, cloth.flat.shape)


SOURCES: dict[str, Callable[[Bundle, int], Source]] = {
    "segmenter": _segmenter,
    "mscdae": _mscdae,
    "ncsr": _ncsr,
    "fused": _fused,
    "rows": partial(_lines, True),
    "columns": partial(_lines, False),
    "hue": _hue,
}
LINE_SOURCES = ("rows", "columns")


def sources_of(detector: str, bundle: Bundle) -> list[str]:
    """A detector's own source first. Long faint lines go with the segmenter, and colour with every detector."""
    beside = (*LINE_SOURCES, "hue") if detector == "segmenter" else ("hue",)
    return [name for name in (detector, *beside) if name in bundle.manifest.calibrations]
