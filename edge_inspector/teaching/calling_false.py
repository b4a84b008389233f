"""Turns a place that a person has called good cloth into entries for the style's memory."""

from dataclasses import replace
from itertools import product

import numpy as np

from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.called_false import ODD_DISTANCE
from edge_inspector.detection.cloth import ClothReader
from edge_inspector.detection.comparing import Comparer, view_of
from edge_inspector.detection.evidence import has_memory
from edge_inspector.detection.memory import PATCH_LEVELS, stored_memory
from edge_inspector.detection.rescaling import Rescaler
from edge_inspector.detection.results import Box
from edge_inspector.detection.workers import Workers
from edge_inspector.errors import InputError
from edge_inspector.teaching.clusters import cluster

_MARGIN_PX, _CONTEXT_PX = 8, 96
_SHIFTS_PX = (0, 1, 2, 3, 5, 6)  # the place will fall differently on the grid of patches next time
_MOST_ENTRIES = 256  # on each level


def entries_for(bundle: Bundle, picture: np.ndarray, box: Box, mm_per_px: float | None = None) -> np.ndarray:
    """For `Inspector(called_false=...)`. `picture` is a frame, or a crop with some 100 pixels of cloth around `box`."""
    if not has_memory("segmenter", bundle):
        raise InputError(f"style {bundle.style} has no memory to add to: teach it again")
    taught = Rescaler(bundle, mm_per_px).to_taught_scale(picture)
    cloth, zoom = ClothReader(bundle).read_unchecked(taught), len(taught) / len(picture)
    x, y, width, height = (round(value * zoom) for value in box)
    x, y = x - cloth.box.x, y - cloth.box.y
    comparer, memory = Comparer(bundle, Workers(1)), stored_memory(bundle)
    odd: dict[int, list[np.ndarray]] = {level: [] for level in PATCH_LEVELS}
    for down, across in product(_SHIFTS_PX, _SHIFTS_PX):
        top, left = max(0, y - _CONTEXT_PX) + down, max(0, x - _CONTEXT_PX) + across
        window = np.s_[top : max(y + height, top) + _CONTEXT_PX, left : max(x + width, left) + _CONTEXT_PX]
        if min(cloth.flat[window].shape) < 48:
            raise InputError("the place lies outside the cloth in its picture")
        view = view_of(replace(cloth, flat=cloth.flat[window], pixels=cloth.pixels[window]), bundle)
        for level in PATCH_LEVELS:
            rows, columns = (np.indices(view.patch_grid(level)).reshape(2, -1) * 2 + 2.5) * 2**level
            inside = np.abs(rows + top - y - height / 2) <= height / 2 + _MARGIN_PX * level
            inside &= np.abs(columns + left - x - width / 2) <= width / 2 + _MARGIN_PX * level
            patches = comparer.whitened(view, level)[inside]
            odd[level].append(patches[memory[f"patches/{level}"].distances(patches) > ODD_DISTANCE])
    found = []
    for level, parts in odd.items():
        patches, known = np.concatenate(parts), memory[f"patches/{level}"]
        if len(patches) > _MOST_ENTRIES:
            labels = cluster(patches, _MOST_ENTRIES, np.random.default_rng(0))
            patches = np.stack([patches[labels == label].mean(axis=0) for label in range(labels.max() + 1)])
        spreads = known.spreads[known.nearest(patches)[0]]
        found.append(np.column_stack([np.full(len(patches), level), spreads, patches]))
    return np.concatenate(found).astype(np.float32)
