"""Builds a style's memory: patches and keys from windows of good cloth, thinned out by k-means."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from edge_inspector.detection.bundle import Bundle
from edge_inspector.detection.flatten import STEPS_PER_DEVIATION
from edge_inspector.detection.grid import CELL_PX
from edge_inspector.detection.memory import KEY_NAMES, PATCH_LEVELS, PATCH_NAMES, Memory, View
from edge_inspector.detection.pyramid import to_int8
from edge_inspector.detection.second_look import WINDOW_PX, MemoryNetwork, Window
from edge_inspector.detection.workers import Workers
from edge_inspector.teaching.clusters import Clusters

NETWORKS_FOLDER = Path(__file__).with_name("networks")
_NAMES = (*PATCH_NAMES, *KEY_NAMES)
_PLAIN_ENTRIES = dict(zip(_NAMES, (32, 64, 32, 96, 192, 384), strict=True))
_PATTERNED_ENTRIES = dict(zip(_NAMES, (256, 512, 512, 384, 1024, 2048), strict=True))
_PLAIN_WINDOWS, _PATTERNED_WINDOWS = 400, 900
_SAMPLES_AN_ENTRY, _LEAST_SAMPLES, _MOST_SAMPLES = 150, 24_000, 60_000
_VARIED_SHARE, _DRAWN_OUT_SHARE = 0.5, 0.15
_TONE_KEPT = {1: 0.5, 2: 1.0, 3: 1.0}  # of a patch's mean
_EVENING = 1.0  # the less, the more evenly
_PLAIN_RANK, _PATTERNED_RANK = 8, 14
_MOST_COLOUR_GAIN = 3.0

Samples = dict[str, np.ndarray]


def shared_networks() -> dict[str, bytes]:
    return {f"memory/{part}": (NETWORKS_FOLDER / f"{part}.tflite").read_bytes() for part in ("encoder", "decoder")}


def varied(view: View, window: Window, warp_down: bool, is_plain: bool, rng: np.random.Generator) -> View:
    """The window as it might lie on another day: tilted, under another tension, or drawn out by a slow line scan."""
    zoom, stretch, tilt = (
        np.exp(rng.normal(0, 0.025)),
        np.exp(rng.normal(0, 0.08 if is_plain else 0.03)),
        rng.normal(0, 0.03),
    )
    if is_plain and rng.random() < _DRAWN_OUT_SHARE / _VARIED_SHARE:
        stretch = np.exp(rng.uniform(-0.3, 1.4))
    matrix = np.array([[1, -tilt], [tilt, 1]]) @ np.diag([1, 1 / stretch] if warp_down else [1 / stretch, 1]) / zoom
    size, limits = (
        np.array([window.columns, window.rows]) * CELL_PX,
        np.array(view.flat.shape[::-1]) // CELL_PX * CELL_PX,
    )
    # Stay inside the cloth: a mirrored or repeated border would be a defect remembered as good.
    reach = np.abs(matrix) @ size / 2 + 2
    matrix, reach = (x * min(1, (limits / 2 / reach).min()) for x in (matrix, reach))
    centre = np.clip(np.array([window.left, window.top]) * CELL_PX + size / 2, reach, limits - reach)
    corner = (centre - reach).astype(int) // CELL_PX * CELL_PX
    (left, top), (right, bottom) = corner, np.ceil(centre + reach).astype(int)

    def warped(image: np.ndarray, scale: int) -> np.ndarray:
        part = image[top // scale : bottom // scale + 1, left // scale : right // scale + 1].astype(np.float32)
        placed = np.column_stack([matrix, (centre - corner - matrix @ size / 2) / scale])
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(part, placed, (size // scale).tolist(), flags=flags, borderMode=cv2.BORDER_REPLICATE)

    flat = to_int8(warped(view.flat, 1) * np.float32(np.exp(rng.normal(0, 0.1 if is_plain else 0.04))))
    return View(flat, None if view.colours is None else warped(view.colours, CELL_PX))


def clear_window(shape: tuple[int, ...], hidden: np.ndarray | None, rng: np.random.Generator) -> Window:
    """A random one that holds no hidden cell, or as few as can be found."""
    places = rng.integers(np.array(shape) // CELL_PX, size=(1 if hidden is None else 20, 2)).tolist()
    windows = [Window.around(row, column, shape) for row, column in places]
    return min(windows, key=lambda window: 0 if hidden is None else np.count_nonzero(hidden[window.slices()]))


def cut(view: View, window: Window) -> View:
    return View(view.flat[window.slices(CELL_PX)], None if view.colours is None else view.colours[window.slices()])


@dataclass(frozen=True)
class Sampler:
    """Takes one frame's share of the samples, so that their number does not grow with the frames'."""

    bundle: Bundle
    frames: int
    is_plain: bool

    @property
    def entries(self) -> Mapping[str, int]:
        return _PLAIN_ENTRIES if self.is_plain else _PATTERNED_ENTRIES

    def __call__(
        self, view: View, hidden: np.ndarray | None, network: MemoryNetwork, rng: np.random.Generator
    ) -> Samples:
        found = {name: list[np.ndarray]() for name in _NAMES}
        count = -(-(_PLAIN_WINDOWS if self.is_plain else _PATTERNED_WINDOWS) // self.frames)
        count = min(count, 16 + 4 * view.flat.size // WINDOW_PX**2)
        for index in range(count):
            window = clear_window(view.flat.shape, hidden, rng)
            is_varied, warp_down = index % round(1 / _VARIED_SHARE) == 1, self.bundle.manifest.warp_axis == "y"
            piece = varied(view, window, warp_down, self.is_plain, rng) if is_varied else cut(view, window)
            keys = [
                grid.reshape(-1, grid.shape[2]) for grid in network.encode(piece, window._replace(top=0, left=0))[1]
            ]
            for name, rows in zip(_NAMES, [*map(piece.patches, PATCH_LEVELS), *keys], strict=True):
                wanted = np.clip(self.entries[name] * _SAMPLES_AN_ENTRY, _LEAST_SAMPLES, _MOST_SAMPLES)
                found[name].append(rows[rng.permutation(len(rows))[: 1 + wanted // (self.frames * count)]])
        return {name: np.concatenate(rows) for name, rows in found.items()}


def _whitening(patches: np.ndarray, level: int, contrast: float, rng: np.random.Generator) -> np.ndarray:
    """Evens out the ways in which good patches stray from their entries, so that a quiet way counts for more."""
    weights = np.diag(np.where(np.arange(patches.shape[1]) < 16, 1, STEPS_PER_DEVIATION / contrast))
    weights[:16, :16] -= (1 - _TONE_KEPT[level]) / 16
    some = (patches[:: 1 + len(patches) // 10_000] @ weights).astype(np.float32)
    entries = Clusters([some], 64, rng).entries()
    covariance = np.cov((entries.residuals(some) * np.median(entries.spreads[entries.nearest(some)[0]])).T)
    gains, variances = np.ones(len(weights)), covariance.diagonal()
    if len(weights) > 16:
        gains[16:] = np.clip(np.sqrt(variances[:16].mean() / (variances[16:].mean() + 1e-9)), 1, _MOST_COLOUR_GAIN)
    variances, axes = np.linalg.eigh(covariance * np.outer(gains, gains))
    whitening = gains[:, None] * axes / np.sqrt(variances + _EVENING * variances.mean() + 0.01)
    # Turned so that the first numbers tell most about which entry is the nearest.
    return (weights @ whitening @ np.linalg.eigh(np.cov((some @ whitening).T))[1][:, ::-1]).astype(np.float32)


class Remembered:
    """A memory that knows which frame each part came from."""

    def __init__(self, samples: Sequence[Samples], sampler: Sampler, workers: Workers, seed: int) -> None:
        self.arrays: dict[str, np.ndarray] = {}
        spreads = {}

        def learn(name: str) -> Clusters:
            rng, rows = np.random.default_rng(seed), [own[name] for own in samples]
            if name not in PATCH_NAMES:
                return Clusters(rows, sampler.entries[name], rng)
            level = PATCH_LEVELS[PATCH_NAMES.index(name)]
            whitening = _whitening(np.concatenate(rows), level, sampler.bundle.manifest.look.contrast, rng)
            clusters = Clusters(
                [own @ whitening for own in rows],
                sampler.entries[name],
                rng,
                _PLAIN_RANK if sampler.is_plain else _PATTERNED_RANK,
            )
            distances = clusters.entries().distances(np.concatenate(rows) @ whitening)
            low, middle, high = np.percentile(distances, [16, 50, 84])
            self.arrays[f"memory/whitening/{level}"], spreads[level] = (
                whitening,
                (max(middle, 0.5), max((high - low) / 2, 0.1)),
            )
            return clusters

        self._clusters = dict(zip(_NAMES, workers.all(learn, list(_NAMES)), strict=True))
        self.arrays["memory/spreads"] = np.array([spreads[level] for level in PATCH_LEVELS], np.float32)
        self.arrays |= {f"memory/{name}": entries.as_array() for name, entries in self.without(()).items()}
        self.arrays = dict(sorted(self.arrays.items()))

    def without(self, frames: Collection[int]) -> Memory:
        return {name: clusters.entries(frames) for name, clusters in self._clusters.items()}
