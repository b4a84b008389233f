"""Finds the cloth in a frame that also shows background and selvedge."""

from typing import NamedTuple

import cv2
import numpy as np

from edge_inspector.detection.manifest import Axis, Look
from edge_inspector.detection.results import Box
from edge_inspector.detection.spectrum import PATCH_PX
from edge_inspector.detection.style_check import StyleCheck

STRIP_PX = 16
SELVEDGE_PX = 96  # left uninspected inside each edge
WANDER_PX = 64  # how far an edge is followed from where the config puts it
MARGIN_PX = SELVEDGE_PX + WANDER_PX  # cloth farther than this inside a configured edge is always inspected
_EDGE_SEARCH_PX = 64
_BANDS = 4  # along the warp, so that a slanting edge is followed
_ROWS_A_BAND = 16
_WANDER_STRIPS = 3  # an edge that cuts in deeper than this, in one band, is torn cloth and is inspected
_FINE_ROWS = 32

# Across the warp, in the frame's pixels, the lower first.
Selvedges = tuple[float, float]  # where the config puts them, however far outside the frame
Edges = tuple[float | None, float | None]  # where they are seen, on average along the frame


class _Side(NamedTuple):
    """Both from that side of the frame."""

    skipped_px: int
    edge_px: float | None = None


def _strip_measures(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Mean level, and fine detail across and along the warp."""
    count, strips = _BANDS * _ROWS_A_BAND, grey.shape[1] // STRIP_PX
    rows, whole_strips = np.arange(count) * (len(grey) - 3) // (count - 1), grey[:, : strips * STRIP_PX]
    sampled, below = whole_strips[rows], whole_strips[rows + 2]
    beside = np.hstack([sampled[:, 2:], sampled[:, -4:-2]])

    def strip_means(image: np.ndarray) -> np.ndarray:
        corners = cv2.integral(image)[::_ROWS_A_BAND, ::STRIP_PX]
        columns = corners[1:] - corners[:-1]
        return (columns[:, 1:] - columns[:, :-1]) * (1 / (_ROWS_A_BAND * STRIP_PX))

    return strip_means(sampled), strip_means(cv2.absdiff(sampled, beside)), strip_means(cv2.absdiff(sampled, below))


def measure_strips(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mean level and fine detail of each warpwise strip, in each band; the warp runs down the image."""
    levels, across, along = _strip_measures(grey)
    return levels, (across + along) / 2


def _weave_shares(grey: np.ndarray, look: Look) -> tuple[np.ndarray, np.ndarray]:
    """Each strip's level, and its detail over the least that the style has at that level."""
    levels, across, along = _strip_measures(grey)
    # A flickering lamp draws bands on the background. They have detail along the warp, and none across it.
    banded = (along > 1.5 * across) & (across < 0.25 * across.max(axis=1, keepdims=True))
    detail = np.where(banded, across, (across + along) / 2)
    return levels, detail / (look.strip_detail * np.clip(levels / look.brightness, 0.6, 1.2) + 1e-6)


def find_bare(grey: np.ndarray, look: Look, warp_axis: Axis) -> tuple[Box, ...]:
    """Broad parts of the cloth with no weave at all. A detector sees little of such a tear but its rim."""
    upright = grey if warp_axis == "y" else grey.T
    levels, shares = _weave_shares(upright, look)
    bare = ((shares < 0.3) & (levels < 240)).view(np.uint8)  # too much light takes the weave from white cloth too
    if not bare.any():
        return ()
    boxes = []
    for first, band, strips, bands, _ in cv2.connectedComponentsWithStats(bare, connectivity=4)[2][1:].tolist():
        if strips >= 3:
            top, bottom = (len(upright) * at // _BANDS for at in (band, band + bands))
            x, y, width, height = first * STRIP_PX, top, strips * STRIP_PX, bottom - top
            boxes.append(Box(x, y, width, height) if warp_axis == "y" else Box(y, x, height, width))
    return tuple(boxes)


def _background_strips(grey: np.ndarray, look: Look) -> np.ndarray:
    levels, shares = _weave_shares(grey, look)
    woven = shares > 0.45
    candidates = levels[woven]
    plausible = candidates[np.abs(np.log((candidates + 1) / look.brightness)) < 0.7]
    level = float(plausible.mean()) if plausible.size else look.brightness
    return ~woven | (levels < 0.45 * look.strip_levels[0] * level) | (levels > 1.6 * look.strip_levels[1] * level)


def _reaches(background: np.ndarray) -> np.ndarray:
    """In each band, the strips of background before the cloth."""
    # A scratch or a glint on the background is not yet the cloth: that takes three strips in a row.
    cloth = np.pad(~background, ((0, 0), (0, 3)), constant_values=True)
    return (cloth[:, :-2] & cloth[:, 1:-1] & cloth[:, 2:]).argmax(axis=1)


def _reach_px(background: np.ndarray) -> int:
    """How far the background reaches in from the first strip. It must run the whole length of the frame."""
    if not background[:, 0].all():
        return 0
    reach = _reaches(background)
    return STRIP_PX * int(min(reach.max(), np.median(reach) + _WANDER_STRIPS))


def _edge_px(upright: np.ndarray, reach_px: int) -> int:
    """A shadow or a guide wire beside the cloth has detail too: the edge is the sharpest step that follows."""
    if not reach_px:
        return 0
    first = max(0, reach_px - 2 * STRIP_PX)
    profile = upright[:: len(upright) // 128 + 1, first : reach_px + _EDGE_SEARCH_PX].mean(axis=0)
    return max(reach_px, first + 2 + int(np.abs(profile[4:] - profile[:-4]).argmax()))


def _shows_weave(side: np.ndarray, warp_axis: Axis, style: StyleCheck | None) -> bool:
    """Then it is stained cloth, however dark, and not background."""
    wide_enough = side.shape[1] >= PATCH_PX
    return bool(style and wide_enough and style.is_this_cloth(side if warp_axis == "y" else side.T))


def _box(start: int, stop: int, length: int, warp_axis: Axis) -> Box:
    return Box(start, 0, stop - start, length) if warp_axis == "y" else Box(0, start, length, stop - start)


def find_cloth(grey: np.ndarray, look: Look, warp_axis: Axis, style: StyleCheck | None) -> Box:
    """The part of a picture to inspect. When in doubt it is the whole frame, and the detector decides.

    Cloth has edges along the warp only: a band right across the weft is a defect.
    """
    upright = grey if warp_axis == "y" else grey.T
    length, width = upright.shape

    background = _background_strips(upright, look)
    left, right = _reach_px(background), _reach_px(background[:, ::-1])
    left = 0 if _shows_weave(upright[:, :left], warp_axis, style) else _edge_px(upright, left)
    right = 0 if _shows_weave(upright[:, width - right :], warp_axis, style) else _edge_px(upright[:, ::-1], right)
    start, stop = left and left + SELVEDGE_PX, width - (right and right + SELVEDGE_PX)
    if width - left - right < look.least_cloth_share * width or stop - start < 2 * PATCH_PX:
        start, stop = 0, width
    return _box(start, stop, length, warp_axis)


def _steps(window: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each `_FINE_ROWS` rows, the column that best parts the window, and level and detail before over after it."""
    count = len(window) // _FINE_ROWS
    tops = np.linspace(0, len(window) - _FINE_ROWS, count).astype(int)
    bands = window[tops[:, None] + np.arange(_FINE_ROWS)].astype(np.float32)
    # Neither a straight edge nor a lamp's bands have detail both ways at once.
    pairs = bands[:, 1:] + bands[:, :-1]
    along = pairs[:, 3:] - pairs[:, :-3]
    detail = np.abs(along[..., 2:] - along[..., :-2]).mean(axis=1)
    columns = np.stack([bands.mean(axis=1)[:, :-1] + 8, np.hstack([detail[:, :1], detail]) + 0.5])
    sums, before = columns.cumsum(axis=2), np.arange(1, columns.shape[2])
    outer, inner = sums[..., :-1] / before, (sums[..., -1:] - sums[..., :-1]) / before[::-1]
    gains = (np.square((outer - inner) / columns.max(axis=2, keepdims=True)) * before * before[::-1]).sum(axis=0)
    best = gains.argmax(axis=1)
    levels, details = (outer / inner)[:, np.arange(count), best]
    return best + 1, levels, details


def _looks_like_selvedge(inward: np.ndarray) -> bool:
    """Whether the margin differs from the cloth inside it, all along the frame."""
    margin = SELVEDGE_PX // STRIP_PX
    measures = np.log(np.stack(measure_strips(inward[:, : 2 * SELVEDGE_PX])) + 1)
    if measures.shape[2] <= margin:
        return False
    gaps = np.abs(measures[..., :margin] - np.median(measures[..., margin:], axis=2, keepdims=True))
    return bool(((gaps[0] > 0.12) | (gaps[1] > 0.3)).all(axis=0).any())


def _side_at_border(inward: np.ndarray, expected_px: float) -> _Side:
    """No whole strip of background shows, but a sliver may, or the selvedge, or one end of either."""
    columns, levels, details = _steps(inward[:, : 2 * STRIP_PX])
    blank = (columns >= 4) & (details < 0.45)
    sliver = blank | (levels < 0.6) | (levels > 1.5)
    if sliver[0] or sliver[-1] or sliver.mean() >= 0.25:  # and so not a hole that touches the border
        edge_px = float(columns.mean()) if blank.all() and expected_px > 0 else None
        return _Side(int(columns[sliver].max()) + SELVEDGE_PX, edge_px)
    if expected_px > 0 or _looks_like_selvedge(inward):
        return _Side(round(max(expected_px, 0)) + SELVEDGE_PX)
    return _Side(0)


def _side(inward: np.ndarray, expected_px: float, look: Look, warp_axis: Axis, style: StyleCheck) -> _Side:
    """`inward` has this side's edge on its left, about `expected_px` in."""
    if expected_px <= -MARGIN_PX:
        return _Side(0)
    first = int(np.clip(expected_px - 3 * WANDER_PX, 0, inward.shape[1] - PATCH_PX))  # machine parts may lie beyond
    near = np.ascontiguousarray(inward[:, first : first + 8 * WANDER_PX])
    background = _background_strips(near, look)
    reach_px = _reach_px(background)
    if reach_px and not _shows_weave(near[:, :reach_px], warp_axis, style):
        skipped_px, edge_px = first + _edge_px(near, reach_px) + SELVEDGE_PX, None
        reaches_px = STRIP_PX * _reaches(background)
        if reaches_px.max() + 2 * STRIP_PX <= near.shape[1]:
            start = max(int(reaches_px.min()) - 2 * STRIP_PX, 0)
            edge_px = first + start + float(np.median(_steps(near[:, start : reach_px + 2 * STRIP_PX])[0]))
    elif first:
        skipped_px, edge_px = round(expected_px) + SELVEDGE_PX, None
    else:
        skipped_px, edge_px = _side_at_border(near, expected_px)
    return _Side(max(min(skipped_px, int(expected_px + MARGIN_PX)), 0), edge_px)


def find_cloth_between(
    selvedges: Selvedges, grey: np.ndarray, look: Look, warp_axis: Axis, style: StyleCheck
) -> tuple[Box, Edges]:
    """The part of a camera's frame to inspect, and the edges in it. Background anywhere else is for the detector."""
    upright = grey if warp_axis == "y" else grey.T
    length, width = upright.shape
    low = _side(upright, min(selvedges), look, warp_axis, style)
    high = _side(upright[:, ::-1], width - max(selvedges), look, warp_axis, style)
    start, stop = low.skipped_px, width - high.skipped_px
    if stop - start < PATCH_PX:
        start, stop = 0, width
    return _box(start, stop, length, warp_axis), (low.edge_px, None if high.edge_px is None else width - high.edge_px)
