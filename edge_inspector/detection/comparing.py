"""The default detector. Every patch is compared with the style's memory; the network looks again at the least alike."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from edge_inspector.detection.bands import BandJudge
from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.called_false import CalledFalse, excused_cells
from edge_inspector.detection.cloth import Cloth
from edge_inspector.detection.grid import cell_shape
from edge_inspector.detection.lines import line_evidence, path_evidence
from edge_inspector.detection.memory import PATCH_LEVELS, Memory, View, centred_colours, even_patches, stored_memory
from edge_inspector.detection.pooling import sparse_median
from edge_inspector.detection.second_look import MemoryNetwork, Window, suspect_windows
from edge_inspector.detection.weave import weave_evidence
from edge_inspector.detection.workers import PerThread, Workers

_PATCHES_A_BAND = 32768
_MOST_DRIFT = 1.6  # of the taught distance; past it the frame's own median is itself a defect
_BLUR_CELLS = 0.6
_BROAD_REACH = np.ones((9, 9), np.uint8)  # the coarsest patches see so many cells farther
_USUAL_LOGIT = -3.0
_RIM_SHARE = 0.6
_SPECKS_TO_AREAS = 1.55  # the ratio of the two sums' spreads on good cloth
_LEAST_WINDOWS, _WINDOWS_A_MEGAPIXEL = 2, 10  # bounds the time that a frame full of defects takes


def _blurred(cells: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(cells, (3, 3), _BLUR_CELLS)


def view_of(cloth: Cloth, bundle: Bundle) -> View:
    colours = bundle.manifest.colours
    return View(cloth.flat, centred_colours(cloth.pixels, colours) if colours else None)


def to_cell_grid(grid: np.ndarray, factor: int, shape: tuple[int, int], before: int = 0) -> np.ndarray:
    """A map of `factor` cells a step, that starts `before` steps in, carried on to every side of `shape`."""
    below, beside = (max(0, -(-cells // factor) - before - had) for cells, had in zip(shape, grid.shape, strict=True))
    grid = cv2.copyMakeBorder(grid, before, below, before, beside, cv2.BORDER_REPLICATE)
    return (cv2.resize(grid, None, fx=factor, fy=factor) if factor > 1 else grid)[: shape[0], : shape[1]]


def _fade_rim(cells: np.ndarray, reach: int) -> np.ndarray:
    """In place. Lighting is fitted worst at the rim, and the least is seen around it, so evidence counts less there."""
    ramp = _RIM_SHARE + (1 - _RIM_SHARE) / reach * np.arange(reach, dtype=np.float32)[:, None]
    for side in (cells, cells[::-1], cells.T, cells.T[::-1]):
        side[:reach] *= ramp
    return cells


class Comparer:
    """Safe to share between threads."""

    def __init__(self, bundle: Bundle, workers: Workers, called_false: Sequence[np.ndarray] = ()) -> None:
        self._bundle, self._workers, self._memory = bundle, workers, stored_memory(bundle)
        self._networks = PerThread(lambda: MemoryNetwork(bundle))
        self._whitenings = {level: bundle.arrays[f"memory/whitening/{level}"] for level in PATCH_LEVELS}
        self._evens = {
            level: even_patches(self._whitenings[level]) for level in PATCH_LEVELS[1:] if bundle.manifest.look.tones
        }
        self._spreads = dict(zip(PATCH_LEVELS, bundle.arrays["memory/spreads"].tolist(), strict=True))
        vouched = [bundle.arrays["memory/vouched"]] if "memory/vouched" in bundle.arrays else []
        self._called_false = CalledFalse([*vouched, *called_false])
        self._bands = BandJudge(bundle)

    def whitened(self, view: View, level: int, rows: range | None = None) -> np.ndarray:
        return (self._whitenings[level].T @ view.patches(level, rows).T).T

    def _patch_evidence(self, view: View, level: int, memory: Memory) -> tuple[np.ndarray, np.ndarray]:
        """How unlike the memory each cell's patch is, in deviations of good cloth; and where it was called false."""
        (rows, columns), entries = view.patch_grid(level), memory[f"patches/{level}"]
        distances, matches = np.empty((rows, columns), np.float32), np.zeros((rows, columns), np.uint8)
        evens = self._evens.get(level)
        tall = math.ceil(rows / math.ceil(rows * columns / _PATCHES_A_BAND))

        def measure(top: int) -> None:
            patches = self.whitened(view, level, range(top, min(top + tall, rows)))
            found = entries.distances(patches) if evens is None else entries.wary_distances(patches, evens)
            distances[top : top + tall] = found.reshape(-1, columns)
            if self._called_false:
                matches[top : top + tall] = self._called_false.matches(level, patches, found).reshape(-1, columns)

        self._workers.all(measure, list(range(0, rows, tall)))
        (usual, deviation), shape = self._spreads[level], cell_shape(view.flat.shape)
        drift = min(max(sparse_median(distances) / usual, 1), _MOST_DRIFT)
        evidence = cv2.addWeighted(distances, 1 / drift / deviation, distances, 0, -usual / deviation)
        evidence, matches = (to_cell_grid(grid, 2 ** (level - 1), shape, 1) for grid in (evidence, matches))
        return _fade_rim(evidence, 2**level), matches

    def _logits(self, view: View, windows: list[Window], memory: Memory) -> np.ndarray:
        """Above the usual, and 0 where the network has not looked."""
        logits = np.zeros(cell_shape(view.flat.shape), np.float32)
        looks = self._workers.all(lambda w: self._networks.own.logits(view, w, memory), windows)
        for window, found in zip(windows, looks, strict=True):
            rows, columns = inner = window.inner(view.flat.shape)
            own = _blurred(found - _USUAL_LOGIT)[rows.start - window.top :, columns.start - window.left :]
            np.maximum(logits[inner], own[: rows.stop - rows.start, : columns.stop - columns.start], out=logits[inner])
        return _fade_rim(logits, 4)

    def __call__(
        self, cloth: Cloth, maps: dict[str, np.ndarray], hidden: np.ndarray | None = None, memory: Memory | None = None
    ) -> dict[str, np.ndarray]:
        """Each source's evidence. `hidden` cells show no cloth. Teaching gives a `memory` without this frame."""
        view, memory, manifest = view_of(cloth, self._bundle), memory or self._memory, self._bundle.manifest
        (fine, coarse, broad), matches = zip(
            *(self._patch_evidence(view, level, memory) for level in PATCH_LEVELS), strict=True
        )
        skipped = hidden
        if self._called_false and any(map(np.any, matches)):
            skipped = excused_cells((fine, coarse), matches[:2]) | (False if hidden is None else hidden)
        if skipped is not None:
            fine[skipped] = coarse[skipped] = 0
            broad[cv2.dilate(skipped.view(np.uint8), _BROAD_REACH) > 0] = 0
        # Two sums, each with a threshold of its own: in one, the coarse levels would drown a speck.
        areas = _blurred(cv2.scaleAdd(fine, 0.5, coarse) + broad)
        specks = _blurred(cv2.scaleAdd(coarse, 0.4, fine))
        patches = np.maximum(areas, specks * np.float32(_SPECKS_TO_AREAS))
        most = _LEAST_WINDOWS + round(_WINDOWS_A_MEGAPIXEL * cloth.flat.size / 1e6)
        logits = self._logits(view, suspect_windows(patches, manifest.second_look, most, cloth.flat.shape), memory)
        if skipped is not None:
            logits[skipped] = 0
        evidence = {"segmenter": cv2.scaleAdd(logits, _SPECKS_TO_AREAS, areas), "specks": specks + logits}
        maps.update(patches=patches, network=logits, specks=evidence["specks"])
        if not manifest.look.tones:
            evidence["weave"] = _fade_rim(to_cell_grid(weave_evidence(view.flat, cloth.grey), 1, fine.shape), 4)
            if skipped is not None:
                evidence["weave"][skipped] = 0
        blocks = None if manifest.look.tones else view.levels[3]
        if blocks is not None and skipped is not None:
            blocks[skipped[::2, ::2]] = 0

        def along(rows: bool) -> dict[str, np.ndarray]:
            name = "row" if rows else "column"
            found = {f"{name} paths": path_evidence(fine, rows)}
            if blocks is not None:
                found[f"{name}s"] = to_cell_grid(line_evidence(blocks, rows), 1, fine.shape)
            return found

        for found in self._workers.all(along, [True, False]):
            evidence |= found
        return evidence | self._bands(view)
