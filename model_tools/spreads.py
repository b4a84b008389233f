"""The spread of good cloth's residuals and colours, measured with the exported models by the device's own code."""

from collections.abc import Sequence

import numpy as np

from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.cloth import Cloth
from edge_inspector.detection.hue import colour_views
from edge_inspector.detection.mscdae import Mscdae, patch_norms
from edge_inspector.detection.ncsr import Ncsr
from edge_inspector.detection.paper_rules import inner_window
from edge_inspector.detection.pooling import cell_strengths
from edge_inspector.detection.workers import all_cores

GAMMA = 2  # Mei section 3.1.4
_LEAST_DEVIATION = 0.3  # steps of int8: about what rounding leaves
_LEAST_COLOUR_DEVIATION = 0.002  # a change of colour far too small to see is no defect, however even the cloth


def _level_spreads(method: Mscdae | Ncsr, pieces: Sequence[Cloth]) -> np.ndarray:
    """For each level, the usual strength of a cell's residual and its deviation within a frame."""
    moments = [[(np.median(s), s.var()) for s in map(cell_strengths, method.residuals(piece))] for piece in pieces]
    usual, variance = np.median(moments, axis=0).T
    return np.stack([usual, np.maximum(np.sqrt(variance), _LEAST_DEVIATION)], axis=1)


def _level_thresholds(method: Mscdae, pieces: Sequence[Cloth]) -> np.ndarray:
    """T = mean + gamma deviations of the patch residuals, on each level."""
    moments = [[(n.mean(), np.square(n).mean()) for n in map(patch_norms, method.residuals(piece))] for piece in pieces]
    mean, mean_square = np.mean(moments, axis=0).T
    return mean + GAMMA * np.sqrt(mean_square - mean**2)


def _residual_limits(method: Ncsr, pieces: Sequence[Cloth]) -> np.ndarray:
    """Tong eq. 11 and 12 on the signed residual."""
    windows = (inner_window(method.residuals(p)[0][: p.flat.shape[0], : p.flat.shape[1]]) for p in pieces)
    lowest, highest = np.array([(window.min(), window.max()) for window in windows]).T
    return np.array([lowest.min(), highest.max()])


def _colour_whitenings(pieces: Sequence[Cloth]) -> np.ndarray:
    """The last two rows of the inverse Cholesky factor: colour, given brightness."""
    moments = [[np.cov(view.reshape(-1, 3).T) for view in colour_views(piece.pixels)] for piece in pieces]
    covariances = np.mean(moments, axis=0) + _LEAST_COLOUR_DEVIATION**2 * np.eye(3)
    return np.linalg.inv(np.linalg.cholesky(covariances))[:, 1:].astype(np.float32)


def with_statistics(bundle: Bundle, pieces: Sequence[Cloth]) -> Bundle:
    mscdae, ncsr = Mscdae(bundle, all_cores()), Ncsr(bundle)
    if bundle.manifest.preset == "paper":
        arrays = {"mscdae/thresholds": _level_thresholds(mscdae, pieces), "ncsr/limits": _residual_limits(ncsr, pieces)}
    else:
        arrays = {
            "mscdae/spreads": _level_spreads(mscdae, pieces),
            "ncsr/spreads": _level_spreads(ncsr, pieces),
        }
    if bundle.channels == 3:
        arrays["hue/whitenings"] = _colour_whitenings(pieces)
    return bundle.extended(arrays=arrays)
