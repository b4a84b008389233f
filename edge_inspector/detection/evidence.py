"""Each source of evidence: cloth in, a map of how unusual each cell is out."""

from collections.abc import Callable, Sequence
from functools import partial

import cv2
import numpy as np

from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.cloth import Cloth
from edge_inspector.detection.comparing import Comparer
from edge_inspector.detection.grid import CELL_PX, cell_shape, to_cells
from edge_inspector.detection.hue import hue_evidence
from edge_inspector.detection.lines import line_evidence
from edge_inspector.detection.mscdae import Mscdae, patch_norms
from edge_inspector.detection.ncsr import Ncsr
from edge_inspector.detection.paper_rules import beyond_limits, synthesize_levels
from edge_inspector.detection.pooling import cell_strengths, in_deviations, join_levels
from edge_inspector.detection.runtime import Network
from edge_inspector.detection.workers import PerThread, Workers

# The second argument collects the maps of each level by name, for those who want to look at them.
Source = Callable[[Cloth, dict[str, np.ndarray]], np.ndarray]
# All of a detector's sources by name. The third argument marks cells that show no cloth.
Evidence = Callable[[Cloth, dict[str, np.ndarray], np.ndarray | None], dict[str, np.ndarray]]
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
    """The default in bundles of format 1: a network tuned on the style, and one autoencoder's residual."""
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
LONG_SOURCES = ("rows", "columns", "row paths", "column paths", "row bands", "column bands")


def has_memory(detector: str, bundle: Bundle) -> bool:
    """In a bundle of format 1, the default detector is a network tuned on the style."""
    return detector == "segmenter" and "memory/encoder" in bundle.networks


def sources_of(detector: str, bundle: Bundle) -> list[str]:
    """A detector's own source first. Lines and bands go with the default, and hue with those that are colour-blind."""
    beside = [
        *(("specks", "weave", *LONG_SOURCES) if detector == "segmenter" else ()),
        *(() if has_memory(detector, bundle) else ("hue",)),
    ]
    return [name for name in (detector, *beside) if name in bundle.manifest.calibrations]


def evidence_for(detector: str, bundle: Bundle, workers: Workers, called_false: Sequence[np.ndarray] = ()) -> Evidence:
    """Safe to share between threads."""
    if has_memory(detector, bundle):
        return Comparer(bundle, workers, called_false)

    def make_sources() -> dict[str, Source]:
        threads = 1 if workers.is_worker else workers.threads
        return {name: SOURCES[name](bundle, threads) for name in sources_of(detector, bundle)}

    sources = PerThread(make_sources)
    return lambda cloth, maps, hidden: {name: source(cloth, maps) for name, source in sources.own.items()}
