"""The construction of the cloth that a style was taught from, and how much it varied from frame to frame."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice

import numpy as np

from edge_inspector.construction.shade import GROUNDS, Ground, brightness, cell_means, colour_difference, measure_shade
from edge_inspector.construction.threads import PATCH_PX, Threads, Yarn, find_threads, measure_threads, patches
from edge_inspector.detection.manifest import Axis

MOST_FRAMES = 40
_MOST_PATCHES = 40
_ARRAY = "construction/taught"


@dataclass(frozen=True)
class Taught:
    """Spreads are standard deviations. Those of shade are in its logarithms."""

    picks: Yarn | None
    ends: Yarn | None
    skew_percent: float
    thread_spreads: tuple[float, ...]  # as `Threads`, the counts in percent
    ground: Ground
    level: np.ndarray
    side: float  # its size: which way up the camera was is not known
    level_spread: float
    band_spread: float
    side_spread: float
    colour_spread: float

    def numbers(self) -> list[float]:
        spreads = (self.level_spread, self.band_spread, self.side_spread, self.colour_spread)
        threads = (*(self.picks or (0, 0)), *(self.ends or (0, 0)), self.skew_percent, *self.thread_spreads)
        return [float(number) for number in (*threads, *self.ground, self.side, *spreads, *self.level)]

    @classmethod
    def from_numbers(cls, numbers: list[float]) -> "Taught":
        picks, ends = (Yarn(*pair) if pair[0] else None for pair in (numbers[:2], numbers[2:4]))
        ground = Ground(bool(numbers[9]), numbers[10])
        return cls(picks, ends, numbers[4], tuple(numbers[5:9]), ground, np.array(numbers[16:]), *numbers[11:16])

    @classmethod
    def in_bundle(cls, arrays: Mapping[str, np.ndarray]) -> "Taught | None":
        return cls.from_numbers(arrays[_ARRAY].tolist()) if _ARRAY in arrays else None


def _steadiest_ground(grids: list[np.ndarray]) -> Ground:
    """The one that differs least between parts of a frame."""

    def spread(ground: Ground) -> float:
        parts = [[*np.array_split(grid, 2, axis=0), *np.array_split(grid, 2, axis=1)] for grid in grids[:12]]
        for some, grid in zip(parts, grids, strict=False):
            some += np.array_split(grid, 3, axis=1) if grid.shape[1] >= 24 else []
        return float(np.mean([np.std([brightness(measure_shade(p, ground).level) for p in some]) for some in parts]))

    even, *others = map(spread, GROUNDS)
    return GROUNDS[1 + int(np.argmin(others))] if even > 0.02 and min(others) < 0.7 * even else GROUNDS[0]


def _middle_and_spread(values: Iterable[float | None]) -> tuple[float, float]:
    known = [value for value in values if value is not None]
    if not known:
        return 0.0, 0.0
    middle = float(np.median(known))
    return middle, float(np.percentile(np.abs(np.subtract(known, middle)), 85)) / 1.44  # deaf to a few odd frames


def learn(cloths: Iterable[np.ndarray]) -> Taught:
    """From the cloth of good frames, grey or BGR, with the warp running down each."""
    grids, middles = [], []
    for cloth in islice(cloths, MOST_FRAMES):
        grids.append(cell_means(cloth))
        middles.append(cloth[max(len(cloth) - PATCH_PX, 0) // 2 :][:PATCH_PX].copy())
    samples = [patch for middle in middles for patch in patches(middle)[0]]
    chosen = np.linspace(0, len(samples) - 1, min(len(samples), _MOST_PATCHES)).astype(int)
    picks, ends = find_threads([samples[index] for index in chosen])
    measured = zip(*(measure_threads(middle, picks, ends) for middle in middles), strict=True)
    usual, spreads = (Threads(*row) for row in zip(*map(_middle_and_spread, measured), strict=True))
    picks = Yarn(usual.picks_per_px, picks.repeat) if picks and usual.picks_per_px else None
    ends = Yarn(usual.ends_per_px, ends.repeat) if ends and usual.ends_per_px else None
    in_percent = (100 / picks.per_px if picks else 0, 100 / ends.per_px if ends else 0, 1, 1)

    ground = _steadiest_ground(grids)
    shades = [measure_shade(grid, ground) for grid in grids]
    levels, bands = np.array([shade.level for shade in shades]), np.array([shade.bands for shade in shades])
    level = np.median(levels, axis=0)
    sides = [shade.side for shade in shades if shade.side is not None]
    colours = [colour_difference(level, one) for one in (*(levels - level), *sides)] if len(level) == 3 else [0.0]
    side, side_spread = _middle_and_spread(abs(brightness(one)) for one in sides)
    return Taught(
        picks,
        ends,
        usual.skew_percent or 0.0,
        tuple(np.multiply(np.array(spreads, float), in_percent).tolist()),
        ground,
        level,
        side,
        _middle_and_spread(map(brightness, levels))[1],
        float((bands - np.median(bands, axis=0)).std()),
        side_spread,
        float(np.percentile(colours, 85)) / 1.44,
    )


def construction_arrays(cloths: Iterable[np.ndarray], warp_axis: Axis) -> dict[str, np.ndarray]:
    """For a bundle, from `Cloth.pixels` of up to `MOST_FRAMES` good frames, all with the style's channels."""
    upright = (cloth if warp_axis == "y" else np.rot90(cloth) for cloth in cloths)
    return {_ARRAY: np.array(learn(upright).numbers())}
