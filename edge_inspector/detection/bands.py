"""Evidence of a lost stripe or a band of the wrong width, where every small part looks like good cloth."""

from collections.abc import Iterator

import cv2
import numpy as np

from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.flatten import STEPS_PER_DEVIATION
from edge_inspector.detection.grid import CELL_PX, cell_shape
from edge_inspector.detection.memory import View

DIRECTIONS = ("row", "column")
_STRIP_CELLS = 48  # bands are straight for this long, even where the cloth bows
_EDGE_STEP = 0.15  # of log brightness and colour
_REACH = 2  # cells each side of an edge
_COLOUR_TOLERANCE, _WIDTH_TOLERANCE, _SLACK_CELLS = 0.25, 0.05, 1.5
_MOST_EVIDENCE = 12.0


def profiles(view: View, contrast: float, direction: str) -> np.ndarray:
    """For each strip, the tone and colour of each row or column of cells within it."""
    rows, columns = (length // CELL_PX for length in view.flat.shape)
    planes = [view.levels[2][:rows, :columns], *([] if view.colours is None else [view.colours])]
    strips = max(1, (columns if direction == "row" else rows) // _STRIP_CELLS)
    size = (strips, rows) if direction == "row" else (columns, strips)
    means: np.ndarray = np.dstack([cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane in planes])
    means[..., 0] *= contrast / STEPS_PER_DEVIATION
    return means.swapaxes(0, 1) if direction == "row" else means


def find_bands(profile: np.ndarray) -> np.ndarray:
    """A row for each band between edges: its width in cells, then its tone and colour. The first and last are cut."""
    steps = np.linalg.norm(profile[2 * _REACH :] - profile[: -2 * _REACH], axis=1)
    steps = cv2.GaussianBlur(steps[None], (5, 1), 1)
    edges = np.flatnonzero((steps > _EDGE_STEP) & (steps >= cv2.dilate(steps, np.ones((1, 5), np.uint8)))) + _REACH
    starts = np.concatenate([[0], edges])
    widths = np.diff(starts, append=len(profile))
    return np.column_stack([widths, np.add.reduceat(profile, starts) / widths[:, None]]).astype(np.float32)


def misfits(bands: np.ndarray, taught: np.ndarray) -> np.ndarray:
    """How far each band's width is from that of the likest taught band, in tolerances."""
    gaps = (bands[:, :1] - taught[:, 0]) / (_WIDTH_TOLERANCE * taught[:, 0] + _SLACK_CELLS)
    gaps[[0, -1]] = np.maximum(gaps[[0, -1]], 0)  # a band that the frame cuts can only be too wide
    colours = np.linalg.norm(bands[:, None, 1:] - taught[:, 1:], axis=2) / _COLOUR_TOLERANCE
    # A new colour is for the other evidence to judge: among the taught ones, the nearest counts as this band's.
    others = np.maximum(colours - colours.min(axis=1, keepdims=True) - 1, 0) * _MOST_EVIDENCE
    return np.minimum((np.abs(gaps) + others).min(axis=1), _MOST_EVIDENCE)


def band_evidence(strips: np.ndarray, taught: np.ndarray) -> np.ndarray:
    """Along the profiles. A stripe runs right through the frame, so most strips must agree."""

    def judged() -> Iterator[np.ndarray]:
        for bands in map(find_bands, strips):
            yield np.repeat(misfits(bands, taught), bands[:, 0].astype(int))

    return np.sort(list(judged()), axis=0)[(len(strips) - 1) // 2]


class BandJudge:
    def __init__(self, bundle: Bundle) -> None:
        self._contrast = bundle.manifest.look.contrast
        self._taught = {name: bundle.arrays[f"bands/{name}"] for name in DIRECTIONS if f"bands/{name}" in bundle.arrays}

    def __call__(self, view: View) -> dict[str, np.ndarray]:
        shape, evidence = cell_shape(view.flat.shape), {}
        for direction, taught in self._taught.items():
            along = band_evidence(profiles(view, self._contrast, direction), taught)
            along = np.pad(along, (0, shape[direction == "column"] - len(along)), "edge")
            evidence[f"{direction} bands"] = np.broadcast_to(
                along[:, None] if direction == "row" else along, shape
            ).copy()
        return evidence
