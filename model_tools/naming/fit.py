"""Fits `edge_inspector/naming/weights.npz` on drawn defects alone: python -m model_tools.naming.fit"""

import warnings

import click
import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from edge_inspector.detection.results import Box
from edge_inspector.naming.appearance import MEASURES, describe
from edge_inspector.naming.kinds import KINDS, WEIGHTS, condense
from edge_inspector.progress import progress
from model_tools.naming.canvas import LONGEST_PX, invent_canvas
from model_tools.naming.drawn import DRAW, small_hole

_SHAPES = ((128, 128), (192, 192), (256, 256), (256, 256), (224, LONGEST_PX), (LONGEST_PX, 224), (360, 360))
_TURNS = (*KINDS, "hole", "stain", "end", "pick", "knot", "hole", "stain")
_DIRECTIONS, _NETWORKS, _HIDDEN = 160, 6, 64


def _as_found(drawn: np.ndarray, rng: np.random.Generator, spare_px: tuple[float, float] = (2, 17)) -> Box:
    """A detector's box is loose, and may hold only part of a large defect."""
    if rng.random() < 0.3:
        x, y, width, height = cv2.boundingRect(drawn.view(np.uint8))
        is_cut_short = rng.random() < 0.75
        axis, start, size = (1, x, width) if (width > height) == is_cut_short else (0, y, height)
        kept = max(int(size * rng.uniform(0.2, 0.9)), min(size, 40 if is_cut_short else 12))
        first = start + rng.integers(size - kept + 1)
        part = drawn & (abs(np.indices(drawn.shape, sparse=True)[axis] - first - kept / 2) <= kept / 2)
        drawn = part if part.any() else drawn
    x, y, width, height = cv2.boundingRect(drawn.view(np.uint8))
    spare = rng.uniform(*spare_px)
    left, top, right, bottom = (round(spare * rng.uniform(0.3, 1.3)) for _ in range(4))
    left, top = max(x - left, 0), max(y - top, 0)
    return Box(left, top, min(x + width + right, drawn.shape[1]) - left, min(y + height + bottom, len(drawn)) - top)


def example(seed: int) -> tuple[np.ndarray, Box, str]:
    """A frame with its warp running down it, a box on its defect, and the kind."""
    rng, kind = np.random.default_rng(seed), _TURNS[seed % len(_TURNS)]
    while True:
        canvas = invent_canvas(rng, _SHAPES[rng.integers(len(_SHAPES))])
        if (drawn := np.ascontiguousarray(DRAW[kind](canvas))).any():
            return canvas.photograph(), _as_found(drawn, rng), kind


def small_hole_example(seed: int) -> tuple[np.ndarray, Box, str]:
    """These get a share of their own, boxed tightly: called a knot, a hole would raise no alarm."""
    rng = np.random.default_rng([seed, 1])
    canvas = invent_canvas(rng, _SHAPES[rng.integers(1, 3)])
    drawn = np.ascontiguousarray(small_hole(canvas))
    return canvas.photograph(), _as_found(drawn, rng, (0, 6)), "hole"


def _condensing(appearances: np.ndarray) -> dict[str, np.ndarray]:
    from sklearn.utils.extmath import randomized_svd

    mean, spread = appearances.mean(axis=0), appearances.std(axis=0)
    spread[MEASURES:] += 0.1 * spread[MEASURES:].mean()  # some channels hardly ever answer to a drawing
    standard = np.clip((appearances - mean) / spread, -4, 4)[:, MEASURES:]
    _, sizes, directions = randomized_svd(standard, _DIRECTIONS, n_iter=2, random_state=0)
    # Half whitened, so that the noise of fitting hides the weakest directions first.
    directions = directions.T / np.sqrt(sizes * sizes[20] / len(standard))
    return {"mean": mean, "spread": spread, "directions": directions.astype(np.float16)}


def fit(appearances: np.ndarray, kinds: np.ndarray) -> dict[str, np.ndarray]:
    from sklearn.neural_network import MLPClassifier

    weights, networks = _condensing(appearances), []
    features = np.vstack([condense(appearances, weights)] * 4)
    for seed in range(_NETWORKS):
        # Real defects are never quite like drawn ones: noise keeps a network from leaning on fine distinctions.
        noisy = features + 0.6 * np.random.default_rng(seed).standard_normal(features.shape, np.float32)
        network = MLPClassifier((_HIDDEN,), alpha=0.05, learning_rate_init=0.003, max_iter=5, random_state=seed)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # it is stopped early on purpose
            network.fit(noisy, np.tile(kinds, 4))
        networks.append((*network.coefs_, *network.intercepts_))
    layers = zip(("hidden", "out", "hidden_bias", "out_bias"), zip(*networks, strict=True), strict=True)
    return weights | {name: np.array(layer, np.float32) for name, layer in layers}


@click.command()
@click.option("--examples", default=7000, show_default=True)
def main(examples: int) -> None:
    cv2.setNumThreads(1)
    threadpool_limits(1)
    appearances, kinds = [], []
    turns = [
        (draw, seed)
        for draw, count in ((example, examples), (small_hole_example, examples // 14))
        for seed in range(count)
    ]
    for frame, box, kind in (draw(seed) for draw, seed in progress(turns, "Drawing")):
        appearances.append(describe(frame, box, "y"))
        kinds.append(KINDS.index(kind))
    np.savez_compressed(WEIGHTS, allow_pickle=False, **fit(np.array(appearances), np.array(kinds)))


if __name__ == "__main__":
    main()
