"""Invents one repeat of stripes, a check or a print, as log brightness and two log colour ratios."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from model_tools.segmenter.randomness import log_uniform, smooth_field


@dataclass(frozen=True)
class Pattern:
    tile: np.ndarray  # square; the fourth channel says how loud the weave is there
    inks: np.ndarray  # the ground first
    woven: bool


def _inks(rng: np.random.Generator) -> np.ndarray:
    """On a light ground, a dark one, or one between."""
    count, spread = int(rng.choice([2, 2, 3, 3, 4, 6])), log_uniform(rng, 0.3, 2.4)
    signs = np.array([-np.ones(count), np.ones(count), rng.choice([-0.6, 0.6], count)])[rng.integers(3)]
    tones = rng.uniform(0.25, 1, count) * spread * signs
    inks = np.column_stack([tones, rng.normal(0, log_uniform(rng, 0.1, 0.7), (count, 2)), rng.normal(0, 0.35, count)])
    inks[:, 3] += (tones < 0) * rng.uniform(0, 0.8)  # dark ink lies unevenly, and the sensor is noisier there
    inks[0] = 0
    return inks.astype(np.float32)


def _yarn_dyed(inks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    widest = log_uniform(rng, 6, 130)
    widths = [int(log_uniform(rng, max(2, widest / 8), widest)) for _ in range(rng.choice([2, 2, 4, 4, 6]))]
    widths = [int(widest / 2)] * 2 if rng.random() < 0.3 else widths
    run = np.repeat(inks[[rng.integers(1, len(inks)) * (band % 2) for band in range(len(widths))]], widths, axis=0)
    run = np.tile(run, (max(1, 96 // len(run)), 1))
    weft = run[:, None] if rng.random() < 0.55 else np.tile(inks[0], (len(run), 1, 1))
    # Where warp and weft differ in colour, the interlacing itself shows.
    repeat = int(rng.integers(2, 5))
    threads = np.arange(len(run)) * repeat * max(1, round(len(run) / repeat / log_uniform(rng, 1.5, 5))) // len(run)
    on_top = (np.add.outer(threads, threads) % repeat > 0).astype(np.float32)
    share = (on_top.mean() + (on_top - on_top.mean()) * rng.choice([0, 0.3, 0.6, 1]))[..., None]
    tile = np.log(np.exp(run[None]) * share + np.exp(weft) * (1 - share))
    return tile.transpose(1, 0, 2) if rng.random() < 0.4 else tile


def _motif(labels: np.ndarray, size_px: float, count: int, rng: np.random.Generator) -> None:
    """Draw a flower, a sprig, a scatter of dots or a figure in the middle of `labels`, as numbers of inks."""
    centre, kind = np.array(labels.shape) / 2, rng.random()
    ink, other = (int(value) for value in rng.integers(1, count, 2))
    outlined = rng.random() < 0.3

    def leaf(at: np.ndarray, length: float, slimness: float, angle: float) -> None:
        box = (tuple(at), (2 * length, max(2, 2 * length * slimness)), math.degrees(angle))
        cv2.ellipse(labels, box, ink, -1)
        if outlined:
            cv2.ellipse(labels, box, other * (other != ink), int(rng.integers(1, 3)))

    if kind < 0.35:
        petals, slimness = int(rng.integers(4, 10)), rng.uniform(0.25, 0.7)
        for angle in np.arange(petals) * 2 * math.pi / petals + rng.uniform(0, 6) + rng.normal(0, 0.1, petals):
            leaf(centre + np.array([math.cos(angle), math.sin(angle)]) * size_px * 0.5, size_px * 0.45, slimness, angle)
        cv2.circle(labels, tuple(centre.astype(int)), int(size_px * rng.uniform(0.05, 0.2)), other * (other != ink), -1)
    elif kind < 0.6:
        heading = rng.uniform(0, 6.3) + np.cumsum(rng.normal(0, 0.25, 10))
        stem = np.cumsum(np.column_stack([np.cos(heading), np.sin(heading)]), axis=0) * size_px / 6
        stem += centre - stem.mean(axis=0)
        cv2.polylines(labels, [stem.astype(np.int32)], False, other, int(rng.integers(1, 5)))
        for index in rng.integers(10, size=rng.integers(0, 8)):
            angle, length = heading[index] + rng.choice([-0.9, 0.9]), size_px * rng.uniform(0.1, 0.25)
            leaf(stem[index] + np.array([math.cos(angle), math.sin(angle)]) * length, length, 0.4, angle)
    elif kind < 0.72:
        radius = max(1, int(size_px * log_uniform(rng, 0.04, 0.3)))
        for at in centre + rng.uniform(-0.7, 0.7, (rng.integers(1, 9), 2)) * size_px:
            cv2.circle(labels, tuple(at.astype(int)), radius, ink, -1)
    else:
        angles = np.sort(rng.uniform(0, 6.3, rng.integers(3, 14)))
        corners = centre + np.column_stack([np.cos(angles), np.sin(angles)]) * size_px * rng.uniform(
            0.4, 1, (len(angles), 1)
        )
        if rng.random() < 0.7:
            cv2.fillPoly(labels, [corners.astype(np.int32)], ink)
        cv2.polylines(labels, [corners.astype(np.int32)], True, other, int(rng.integers(1, 4)))


def _printed(inks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    side_px = int(log_uniform(rng, 48, 260))
    labels = np.zeros((side_px, side_px), np.uint8)
    largest_px = side_px * rng.uniform(0.12, 0.48)
    for _ in range(int(log_uniform(rng, 1, 2 + 1.5 * (side_px / largest_px) ** 1.5))):
        _motif(labels, largest_px * rng.uniform(0.5, 1), len(inks), rng)
        labels = np.roll(labels, rng.integers(side_px, size=2), (0, 1))
    tile = inks[labels]
    if rng.random() < 0.5:  # shading within the ink, smooth or as a halftone
        shade = smooth_field(rng, side_px, log_uniform(rng, 10, 40)) * 0.3 + rng.uniform(-0.1, 0.2)
        shade += smooth_field(rng, side_px, rng.uniform(1.5, 3)) * rng.uniform(0, 0.25)
        tile *= 1 - np.clip(shade, 0, rng.uniform(0.3, 0.8))[..., None]
    return tile


def invent_pattern(rng: np.random.Generator) -> Pattern:
    inks, woven = _inks(rng), rng.random() < 0.4
    tile: np.ndarray = np.ascontiguousarray((_yarn_dyed if woven else _printed)(inks, rng), np.float32)
    tile = cv2.GaussianBlur(np.pad(tile, ((4, 4), (4, 4), (0, 0)), "wrap"), (0, 0), rng.uniform(0.5, 1.2))[4:-4, 4:-4]
    middle = tile.mean(axis=(0, 1))
    middle[0] = (middle[0] + np.median(tile[..., 0])) / 2  # where the fit of the lighting settles
    tile = tile - middle
    tile[..., 3] = np.exp(tile[..., 3])
    return Pattern(tile, (inks - middle)[:, :3], woven)
