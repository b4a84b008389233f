"""The network: on a window of cloth it compares each place with the memory, and judges whether it is a defect."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.flatten import STEPS_PER_DEVIATION
from edge_inspector.detection.grid import ALIGN_PX, CELL_PX
from edge_inspector.detection.memory import KEY_NAMES, Memory, View, squared_lengths
from edge_inspector.detection.pyramid import to_int8
from edge_inspector.detection.runtime import Graph

WINDOW_PX = 128  # for learning
_LOOK_PX = 96  # finds as much, in under two thirds of the time
DISTANCE_FLOOR, MOST_NOVELTY = 0.1, 6.0
_RIM_CELLS = 3  # a window sees too little around these to judge them
_MOST_DRIFT = 4  # of the squared distance


class Window(NamedTuple):
    """In cells."""

    top: int
    left: int
    rows: int
    columns: int

    @classmethod
    def around(cls, row: int, column: int, shape: tuple[int, ...], side_px: int = WINDOW_PX) -> "Window":
        """Centred on a cell, as far as cloth of `shape` pixels allows."""
        rows, columns = (min(side_px, length // ALIGN_PX * ALIGN_PX) // CELL_PX for length in shape)
        top = max(0, min(row - rows // 2, shape[0] // CELL_PX - rows))
        return cls(top, max(0, min(column - columns // 2, shape[1] // CELL_PX - columns)), rows, columns)

    def slices(self, scale: int = 1) -> tuple[slice, slice]:
        top, left, rows, columns = (scale * value for value in self)
        return slice(top, top + rows), slice(left, left + columns)

    def inner(self, shape: tuple[int, ...]) -> tuple[slice, slice]:
        """Less its rim, except where the cloth of `shape` pixels ends."""
        rows, columns = (
            slice(part.start and part.start + _RIM_CELLS, part.stop - _RIM_CELLS * (part.stop < length // CELL_PX))
            for part, length in zip(self.slices(), shape, strict=True)
        )
        return rows, columns


def suspect_windows(evidence: np.ndarray, least: float, most: int, shape: tuple[int, ...]) -> list[Window]:
    """Up to `most`, which between them cover the highest cells above `least`."""
    places = np.flatnonzero(evidence > least)
    heights, (rows, columns) = evidence.take(places), np.divmod(places, evidence.shape[1])
    windows: list[Window] = []
    while len(heights) and len(windows) < most:
        highest = heights.argmax()
        windows.append(Window.around(int(rows[highest]), int(columns[highest]), shape, _LOOK_PX))
        down, across = windows[-1].inner(shape)
        left = (rows < down.start) | (rows > down.stop) | (columns < across.start) | (columns > across.stop)
        heights, rows, columns = heights[left], rows[left], columns[left]
    return windows


def novelties(keys: Sequence[np.ndarray], memory: Memory) -> list[np.ndarray]:
    """Log distances to the memory at each stride, then the residuals at the two coarser ones; in steps of int8."""
    distances, residuals, most = [], [], int(MOST_NOVELTY * STEPS_PER_DEVIATION)
    for grid, name in zip(keys, KEY_NAMES, strict=True):
        found = memory[name].residuals(grid.reshape(-1, grid.shape[2]))
        squares = squared_lengths(found).reshape(grid.shape[:2])
        # Cloth that is a little unlike the memory all over, as at another tension, sets its own usual distance.
        drift = max(1.0, float(np.minimum(squares, _MOST_DRIFT).mean()))
        logs = cv2.log(squares / np.float32(drift) + np.float32(DISTANCE_FLOOR))
        distances.append(np.minimum(to_int8(logs * STEPS_PER_DEVIATION), most)[..., None])
        steps = to_int8(found * np.float32(2 * STEPS_PER_DEVIATION / math.sqrt(drift)))
        residuals.append(steps.clip(-most, most).reshape(grid.shape))
    return distances + residuals[1:]


class MemoryNetwork:
    """For one thread."""

    def __init__(self, bundle: Bundle) -> None:
        self._encoder, self._decoder = (Graph(bundle.networks[f"memory/{part}"]) for part in ("encoder", "decoder"))
        colours = bundle.manifest.colours
        self._colour_steps = np.float32(STEPS_PER_DEVIATION / colours.unit if colours else 0)

    def encode(self, view: View, window: Window) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """Features, as the decoder takes them; and keys, in float32."""
        if view.colours is None:
            colour = np.zeros((window.rows, window.columns, 2), np.int8)
        else:
            colour = to_int8(view.colours[window.slices()] * self._colour_steps)
        outputs = self._encoder.run([view.flat[window.slices(CELL_PX)][..., None], colour])
        return outputs[:3], [keys.astype(np.float32) for keys in outputs[3:]]

    def logits(self, view: View, window: Window, memory: Memory) -> np.ndarray:
        features, keys = self.encode(view, window)
        (logits,) = self._decoder.run([*features, *novelties(keys, memory)], stored=len(features))
        return self._decoder.in_units(logits[..., 0], 0)
