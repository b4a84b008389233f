"""How a defect looks, as numbers: what a pretrained network sees in two views of it, and its size and contrast.

The close view shows its texture. The wide one is squeezed along the defect, so that it shows how far the defect runs
on past its box, and brings out a faint line.
"""

import math
import threading
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from edge_inspector.detection.manifest import Axis
from edge_inspector.detection.results import Box
from edge_inspector.detection.runtime import Graph

NETWORK = Path(__file__).with_name("efficientnet.tflite")
VIEW_PX = 112
MEASURES = 15  # the first so many numbers; the network's follow
_CLOSE_PX = (72, 224)  # the least side of the close view, and the most for a thin defect
_AROUND_PX = 96  # in the wide view, at each side of the box
_LONGEST_PX = 640  # of a thin defect in the wide view
_RAMP = np.linspace(-1, 1, VIEW_PX, dtype=np.float32)
_RAMP /= np.linalg.norm(_RAMP)
_one_at_a_time = threading.Lock()


@cache
def network() -> Graph:
    return Graph(NETWORK.read_bytes())


def _span(start: int, size: int, wanted: float, limit: int) -> slice:
    """Centred on the box, as far as the frame allows."""
    length = min(round(wanted), limit)
    first = min(max(start + (size - length) // 2, 0), limit - length)
    return slice(first, first + length)


def _share_inside(span: slice, start: int, size: int, cells: int) -> np.ndarray:
    borders = np.linspace(span.start, span.stop, cells + 1, dtype=np.float32)
    return np.diff(borders.clip(start, start + size)) / np.diff(borders)


def _seen(frame: np.ndarray, box: Box, width_px: float, height_px: float) -> tuple[list[float], np.ndarray]:
    """One view's measures, and the network's features: their mean in the box, that less the rest's, and their most."""
    rows = _span(box.y, box.height, height_px, frame.shape[0])
    columns = _span(box.x, box.width, width_px, frame.shape[1])

    def inside(cells: int) -> np.ndarray:
        down, across = _share_inside(rows, box.y, box.height, cells), _share_inside(columns, box.x, box.width, cells)
        return np.outer(down, across).ravel()

    pixels: np.ndarray = np.ascontiguousarray(frame[rows, columns]).astype(np.float32)
    for size in ((pixels.shape[1], VIEW_PX), (VIEW_PX, VIEW_PX)):  # one side may shrink while the other grows
        shrinks = size[0] * size[1] < pixels.shape[0] * pixels.shape[1]
        pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
    view = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB if pixels.ndim == 2 else cv2.COLOR_BGR2RGB)
    grey, colour = cv2.cvtColor(view, cv2.COLOR_RGB2GRAY), np.array(cv2.mean(view)[:3], np.float32)
    level, shares = float(grey.mean()) + 4, inside(VIEW_PX)
    boxed = np.sort(cv2.blur(grey, (3, 3)).ravel()[shares >= shares.max() / 2]) + 4
    # The slope of the lighting and most of the cloth's own colour say nothing of the defect.
    slope = (grey.mean(axis=1) @ _RAMP * _RAMP)[:, None] + grey.mean(axis=0) @ _RAMP * _RAMP
    view -= slope[..., None] + (0.8 * colour + 0.2 * colour.mean())
    spread = float(view.std()) + 0.01 * level
    with _one_at_a_time:
        (grid,) = network().run([np.clip(view * np.float32(0.8 / spread), -3, 3)], stored=1)
    cells, shares = grid.reshape(-1, grid.shape[2]), inside(len(grid))
    within, beyond = (weights @ cells / weights.sum() for weights in (shares, 1.02 - shares))
    darkest, middle, lightest = (
        math.asinh(4 * math.log(boxed[int(q * len(boxed))] / level)) for q in (0.01, 0.5, 0.99)
    )
    measures = [math.log(spread / level), darkest, middle, lightest]
    return measures, np.concatenate([within, within - beyond, cells[shares >= shares.max() / 2].max(axis=0)])


def describe(frame: np.ndarray, box: Box, warp_axis: Axis) -> np.ndarray:
    """`frame` is grey or BGR, and shows cloth only."""
    if warp_axis == "x":
        frame, box = frame.swapaxes(0, 1), Box(box.y, box.x, box.height, box.width)
    short, long = sorted(box[2:])
    side_px = min(max(_CLOSE_PX[0], 1.25 * long), max(_CLOSE_PX[1], 2 * short))
    close_measures, close = _seen(frame, box, side_px, side_px)
    wide_measures, wide = _seen(
        frame, box, *(min(size + 2 * _AROUND_PX, max(_LONGEST_PX, 2 * short)) for size in box[2:])
    )
    outline = [
        *(math.log(min(max(size, 12), 400)) for size in box[2:]),
        min(max(math.log(box.width / box.height), -2.5), 2.5),
        *(max(size / limit, 0.5) for size, limit in zip(box[2:], frame.shape[1::-1], strict=True)),
        float(box.x == 0 or box.x + box.width == frame.shape[1]),  # it may go on out of view
        float(box.y == 0 or box.y + box.height == frame.shape[0]),
    ]
    return np.concatenate([outline, close_measures, wide_measures, close, wide], dtype=np.float32)
