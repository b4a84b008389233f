"""Learns the widths of a style's stripes, if it has straight ones that repeat."""

from collections.abc import Sequence

import numpy as np

from edge_inspector.detection.bands import DIRECTIONS, find_bands, misfits, profiles
from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.memory import View

_MOST_STRIPS, _MOST_BANDS = 3, 600
_LEAST_AGREEMENT = 0.7  # the correlation of neighbouring strips' profiles
_LEAST_FITTING_SHARE = 0.9
_LEAST_WIDEST_CELLS = 10  # a narrower repeat is within the network's sight

FrameBands = dict[str, list[np.ndarray]]  # by direction, those of each strip


def _run_straight(strips: np.ndarray) -> bool:
    first, second = (part - part.mean(axis=1, keepdims=True) for part in (strips[:-1], strips[1:]))
    return float(np.vdot(first, second)) > _LEAST_AGREEMENT * float(np.linalg.norm(first) * np.linalg.norm(second))


def bands_of(view: View, bundle: Bundle) -> FrameBands:
    found = {direction: profiles(view, bundle.manifest.look.contrast, direction) for direction in DIRECTIONS}
    return {
        direction: [find_bands(profile) for profile in strips[:: -(-len(strips) // _MOST_STRIPS)]]
        for direction, strips in found.items()
        if _run_straight(strips)
    }


def _taught(frames: Sequence[list[np.ndarray]]) -> np.ndarray:
    """Whole bands; and cut ones where no whole one is as wide, since a band may be wider than the view."""
    whole = np.concatenate([bands[1:-1] for strips in frames for bands in strips])
    whole = whole[np.argsort(whole[:, 0])][:: 1 + len(whole) // _MOST_BANDS]
    cut = np.concatenate([bands[[0, -1]] for strips in frames for bands in strips])
    return np.concatenate([whole, cut[cut[:, 0] > 1.1 * whole[:, 0].max(initial=0)][:_MOST_BANDS]])


def learn_bands(frames: Sequence[FrameBands]) -> dict[str, np.ndarray]:
    """For each direction in which one half of the frames shows the same bands as the other."""
    arrays = {}
    for direction in DIRECTIONS:
        banded = [own[direction] for own in frames if direction in own]
        if len(banded) >= max(4, _LEAST_FITTING_SHARE * len(frames)) and np.median([len(own[0]) for own in banded]) > 2:
            half = _taught(banded[::2])
            fitting = [min(misfits(bands, half).max() for bands in strips) < 1 for strips in banded[1::2]]
            if np.mean(fitting) >= _LEAST_FITTING_SHARE and half[:, 0].max() >= _LEAST_WIDEST_CELLS:
                arrays[f"bands/{direction}"] = _taught(banded)
    return arrays
