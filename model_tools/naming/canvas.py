"""Invented cloth to draw on, kept as layers: the weave, the pattern's colours, and what is done to them."""

import math
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from model_tools.segmenter.invented_cloth import invent_swatch
from model_tools.segmenter.invented_patterns import invent_pattern
from model_tools.segmenter.randomness import log_uniform

Rng = np.random.Generator
LONGEST_PX = 448  # of a canvas


def ripple(rng: Rng, shape: tuple[int, ...], down_px: float, across_px: float | None = None) -> np.ndarray:
    """Smooth noise of about unit spread, with features of that size."""
    knots = (int(shape[0] / down_px) + 3, int(shape[1] / (across_px or down_px)) + 3)
    return cv2.resize(rng.standard_normal(knots, np.float32), shape[1::-1], interpolation=cv2.INTER_CUBIC)


@dataclass
class Canvas:
    rng: Rng
    weave: np.ndarray  # log brightness about 0
    colours: np.ndarray  # log BGR
    is_printed: bool

    @property
    def shape(self) -> tuple[int, ...]:
        return self.weave.shape

    @property
    def grid(self) -> tuple[np.ndarray, np.ndarray]:
        """Columns and rows, ready to broadcast."""
        return np.arange(self.shape[1], dtype=np.float32)[None], np.arange(self.shape[0], dtype=np.float32)[:, None]

    @property
    def usual(self) -> np.ndarray:
        return np.median(self.colours[::9, ::9], axis=(0, 1))

    @property
    def faintest(self) -> float:
        """The least change of log brightness that a detector would notice over an area."""
        return 0.02 + 0.55 * float(self.weave[::3, ::3].std())

    def some_yarn(self) -> np.ndarray:
        return self.colours[self.rng.integers(self.shape[0]), self.rng.integers(self.shape[1])].copy()

    def tint(self, cover: np.ndarray, change: float | np.ndarray) -> None:
        self.colours += cover[..., None] * np.float32(change)

    def paint(self, cover: np.ndarray, colour: np.ndarray, weave_left: float = 0.0) -> None:
        """In light, not its logarithm, as a camera blends an edge."""
        where = cover > 0.01
        share = cover[where][:, None]
        self.colours[where] = np.log(np.exp(self.colours[where]) * (1 - share) + np.exp(colour) * share)
        self.weave *= 1 - cover * np.float32(1 - weave_left)

    def displace(self, right: np.ndarray | float, down: np.ndarray | float) -> None:
        x, y = self.grid
        columns, rows = [np.broadcast_to(at, self.shape).astype(np.float32) for at in (x + right, y + down)]
        self.weave, self.colours = (
            cv2.remap(layer, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
            for layer in (self.weave, self.colours)
        )

    def turned(self) -> "Canvas":
        return Canvas(self.rng, self.weave.T.copy(), self.colours.swapaxes(0, 1).copy(), self.is_printed)

    def photograph(self) -> np.ndarray:
        rng, (x, y) = self.rng, self.grid
        light = self.weave + x * float(rng.normal(0, 1.5e-4)) + y * float(rng.normal(0, 1.5e-4))
        is_grey = rng.random() < (0.15 if self.is_printed else 0.55)
        logs = self.colours[..., 1] + light if is_grey else self.colours + light[..., None]
        frame = cv2.GaussianBlur(np.exp(logs), (5, 5), rng.uniform(0.4, 1.0))
        noise = rng.standard_normal(self.shape, np.float32) * log_uniform(rng, 0.4, 2.5)
        return cv2.convertScaleAbs(np.maximum(frame + (noise if is_grey else noise[..., None]), 0))


def _weave(rng: Rng, shape: tuple[int, int], x: np.ndarray, y: np.ndarray) -> np.ndarray:
    pitch_px, repeat = log_uniform(rng, 2.2, 8), int(rng.choice([2, 2, 3, 4, 5]))
    ends, picks = x * (2 * math.pi / pitch_px), y * (2 * math.pi / pitch_px / log_uniform(rng, 0.6, 1.6))
    weave = np.sin((ends + picks * float(rng.choice([-1, 1]))) / repeat) * rng.uniform(0.2, 1)
    weave = np.sin(ends / 2) * np.sin(picks / 2) * 1.5 if repeat == 2 else weave
    weave = weave + np.sin(ends) * rng.uniform(0, 0.7) + np.sin(picks) * rng.uniform(0, 0.7)
    weave *= 0.1 if rng.random() < 0.2 else 1  # too fine for the camera, or too hairy
    rough = log_uniform(rng, 0.12, 0.9)
    weave += rough * ripple(rng, shape, log_uniform(rng, 1.5, 5))
    for sizes in ((pitch_px * 8, pitch_px / 1.5), (pitch_px / 1.5, pitch_px * 8)):
        weave += rough * rng.uniform(0, 0.5) * ripple(rng, shape, *sizes)
    return weave / weave.std()


@cache
def _woven(number: int) -> np.ndarray:
    """Thread by thread, which is too slow to do for each canvas."""
    piece = invent_swatch(np.random.default_rng(number)).pieces[0].astype(np.float32)
    return cv2.resize(piece / piece.std(), (LONGEST_PX, LONGEST_PX), interpolation=cv2.INTER_CUBIC)


def _pattern(rng: Rng, style: str, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """What the pattern adds to the ground, in log BGR."""
    if style == "print":
        tile = invent_pattern(rng).tile[..., :3]
        tile = tile[..., :1] + tile[..., 1:] @ np.array([[0.7, -0.3, -0.3], [-0.3, -0.3, 0.7]], np.float32)
        zoom, side_px = log_uniform(rng, 0.5, 1.3), len(tile)
        tile -= np.percentile(tile.mean(axis=2), 85)
        return cv2.remap(tile, x * zoom % side_px, y * zoom % side_px, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    period_px, bias = log_uniform(rng, 12, 110), rng.choice([0, rng.uniform(0, 0.7)])
    if style == "figured":
        motif, turns = ripple(rng, (64, 64), log_uniform(rng, 10, 26)), 64 / log_uniform(rng, 12, 48)
        field = cv2.remap(motif, x * turns % 64, y * turns % 64, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
        share = np.clip((field - bias) * log_uniform(rng, 2, 12), 0, 1)
    else:
        first, second = (
            np.clip((np.sin(at * (2 * math.pi / period_px)) - bias) * period_px / 9 + 0.5, 0, 1) for at in (x, y)
        )
        share = (first + second) / 2 if style == "check" else (first, second)[rng.integers(2)]
    ink = -log_uniform(rng, 0.15, 1.9) + rng.normal(0, log_uniform(rng, 0.08, 0.4), 3)
    return (share if rng.random() < 0.7 else 1 - share)[..., None] * ink.astype(np.float32)


def invent_canvas(rng: Rng, shape: tuple[int, int]) -> Canvas:
    style = str(rng.choice(["plain", "stripe", "check", "figured", "print"], p=[0.44, 0.14, 0.12, 0.1, 0.2]))
    y, x = np.indices(shape, np.float32)
    tilt, wander_px = rng.normal(0, 0.025), log_uniform(rng, 0.1, 2)
    x, y = (at + other * tilt + wander_px * ripple(rng, shape, 90) for at, other in ((x, y), (y, -x)))
    x, y = (x + rng.uniform(0, 99)).astype(np.float32), (y + rng.uniform(0, 99)).astype(np.float32)
    if rng.random() < 0.35:
        top, left = (rng.integers(LONGEST_PX - length + 1) for length in shape)
        weave = _woven(int(rng.integers(200)))[top : top + shape[0], left : left + shape[1]]
    else:
        weave = _weave(rng, shape, x, y)
    contrast = log_uniform(rng, 0.015, 0.3 if style == "plain" else 0.16)
    weave = contrast * (weave + rng.uniform(0, 0.15) * ripple(rng, shape, log_uniform(rng, 12, 60)))
    ground = math.log(log_uniform(rng, 80 if style == "plain" else 120, 205))
    ground += rng.normal(0, log_uniform(rng, 0.02, 0.4), 3).clip(-1, 0.2)
    colours = np.tile(ground.astype(np.float32), (*shape, 1))
    if style != "plain":
        colours += _pattern(rng, style, x, y)
    return Canvas(rng, weave.astype(np.float32), colours, style == "print")
