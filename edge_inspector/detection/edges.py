"""Finds the cloth in a frame that also shows background and selvedge."""

import cv2
import numpy as np

from edge_inspector.detection.manifest import Axis, Look
from edge_inspector.detection.results import Box
from edge_inspector.detection.spectrum import PATCH_PX
from edge_inspector.detection.style_check import StyleCheck

STRIP_PX = 16
SELVEDGE_PX = 96  # left uninspected inside each edge
_EDGE_SEARCH_PX = 64
_BANDS = 4  # along the warp, so that a slanting edge is followed
_ROWS_A_BAND = 16
_WANDER_STRIPS = 3  # an edge that cuts in deeper than this, in one band, is torn cloth and is inspected


def measure_strips(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mean level and fine detail of each warpwise strip, in each band; the warp runs down the image."""
    count, strips = _BANDS * _ROWS_A_BAND, grey.shape[1] // STRIP_PX
    rows, whole_strips = np.arange(count) * (len(grey) - 3) // (count - 1), grey[:, : strips * STRIP_PX]
    sampled, below = whole_strips[rows], whole_strips[rows + 2]
    beside = np.hstack([sampled[:, 2:], sampled[:, -4:-2]])
    detail = cv2.add(cv2.absdiff(sampled, beside), cv2.absdiff(sampled, below))

    def strip_means(image: np.ndarray) -> np.ndarray:
        corners = cv2.integral(image)[::_ROWS_A_BAND, ::STRIP_PX]
        columns = corners[1:] - corners[:-1]
        return (columns[:, 1:] - columns[:, :-1]) * (1 / (_ROWS_A_BAND * STRIP_PX))

    return strip_means(sampled), strip_means(detail) / 2


def _background_strips(grey: np.ndarray, look: Look) -> np.ndarray:
    levels, detail = measure_strips(grey)
    woven = detail > 0.45 * look.strip_detail * np.clip(levels / look.brightness, 0.6, 1.2)
    candidates = levels[woven]
    plausible = candidates[np.abs(np.log((candidates + 1) / look.brightness)) < 0.7]
    level = float(plausible.mean()) if plausible.size else look.brightness
    return ~woven | (levels < 0.45 * look.strip_levels[0] * level) | (levels > 1.6 * look.strip_levels[1] * level)


def _reach_px(background: np.ndarray) -> int:
    """How far the background reaches in from the first strip. It must run the whole length of the frame."""
    if not background[:, 0].all():
        return 0
    # A scratch or a glint on the background is not yet the cloth: that takes three strips in a row.
    cloth = np.pad(~background, ((0, 0), (0, 3)), constant_values=True)
    reach = (cloth[:, :-2] & cloth[:, 1:-1] & cloth[:, 2:]).argmax(axis=1)
    return STRIP_PX * int(min(reach.max(), np.median(reach) + _WANDER_STRIPS))


def _edge_px(upright: np.ndarray, reach_px: int) -> int:
    """A shadow or a guide wire beside the cloth has detail too: the edge is the sharpest step that follows."""
    if not reach_px:
        return 0
    first = max(0, reach_px - 2 * STRIP_PX)
    profile = upright[:: len(upright) // 128 + 1, first : reach_px + _EDGE_SEARCH_PX].mean(axis=0)
    return max(reach_px, first + 2 + int(np.abs(profile[4:] - profile[:-4]).argmax()))


def find_cloth(grey: np.ndarray, look: Look, warp_axis: Axis, style: StyleCheck | None) -> Box:
    """The part to inspect. When in doubt it is the whole frame, and the detector decides.

    Cloth has edges along the warp only: a band right across the weft is a fault.
    """
    upright = grey if warp_axis == "y" else grey.T
    length, width = upright.shape

    def background_px(side: np.ndarray) -> int:
        """None of it, if it still shows the weave: that is stained cloth, however dark."""
        stained = style and side.shape[1] >= PATCH_PX and style.is_this_cloth(side if warp_axis == "y" else side.T)
        return 0 if stained else side.shape[1]

    background = _background_strips(upright, look)
    left = background_px(upright[:, : _reach_px(background)])
    right = background_px(upright[:, width - _reach_px(background[:, ::-1]) :])
    left, right = _edge_px(upright, left), _edge_px(upright[:, ::-1], right)
    start, stop = left and left + SELVEDGE_PX, width - (right and right + SELVEDGE_PX)
    if width - left - right < look.least_cloth_share * width or stop - start < 2 * PATCH_PX:
        start, stop = 0, width
    return Box(start, 0, stop - start, length) if warp_axis == "y" else Box(0, start, length, stop - start)
