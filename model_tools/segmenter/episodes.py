"""Lessons for the network. An episode is one style: good crops to remember, and more with defects drawn on them."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from edge_inspector.detection.flatten import STEPS_PER_DEVIATION, shrink
from edge_inspector.detection.grid import CELL_PX
from edge_inspector.detection.second_look import WINDOW_PX
from edge_inspector.teaching.look import COLOUR_UNITS, MOST_CONTRAST
from model_tools.segmenter.harmless import centred_grid, varied_crop, vary_imaging
from model_tools.segmenter.invented_cloth import invent_swatch
from model_tools.segmenter.invented_patterns import Pattern, invent_pattern
from model_tools.segmenter.randomness import log_uniform, smooth_field
from model_tools.segmenter.surface_defects import draw_surface_defect
from model_tools.segmenter.swatch import Swatch
from model_tools.segmenter.weave_defects import draw_weave_defect

REFERENCES, QUERIES = 2, 3
DEFECTS_A_CROP = (0, 0, 1, 1, 1, 1, 2, 2, 3)
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Episode(NamedTuple):
    grey: np.ndarray  # int8; the references, then the queries
    colour: np.ndarray  # int8, a cell
    answers: np.ndarray  # for each query's cell: defective, its weight, clear of any defect, the logit to reach


def answer(defects: list[tuple[np.ndarray, float]], side_px: int) -> np.ndarray:
    """A louder defect must reach a higher logit, so that a glaring one outranks a natural slub."""
    defective, weights, near, margins = np.zeros((4, side_px // CELL_PX, side_px // CELL_PX), np.float32)
    for coverage, loudness in defects:
        coverage = shrink(coverage.astype(np.float32), CELL_PX)
        cells = (coverage > max(0.05, 0.45 * coverage.max())).astype(np.float32)
        # A small defect counts for more a cell, or large ones would be all that is learned.
        weights = np.maximum(weights, cells * np.clip(20 / np.sqrt(cells.sum() + 1), 0.6, 12))
        margins = np.maximum(
            margins, cells * coverage / (coverage.max() + 1e-6) * min(2 * math.log(max(loudness, 1)), 4)
        )
        defective = np.maximum(defective, cells)
        near = np.maximum(near, cv2.dilate((coverage > 0.03).astype(np.float32), _NEIGHBOURS))
    weights = np.where(defective > 0, weights, 1 - 0.85 * near)
    return np.dstack([defective, weights, 1 - cv2.dilate(near, _NEIGHBOURS), margins])


def to_steps(values: np.ndarray, unit: float) -> np.ndarray:
    return np.clip(np.rint(values * np.float32(STEPS_PER_DEVIATION / unit)), -127, 127).astype(np.int8)


def _steady_crop(swatch: Swatch, half: int, rng: np.random.Generator) -> np.ndarray:
    """From one half of the swatch, so that a query shares no cloth with a reference."""
    x, y = centred_grid(WINDOW_PX)
    tilt, zoom = rng.normal(0, 0.025), math.exp(rng.normal(0, 0.02))
    across = (x - y * tilt) * zoom + (88 + 176 * half + rng.uniform(-10, 10))
    along = (y + x * tilt) * (zoom * math.exp(rng.normal(0, 0.04))) + rng.uniform(90, 262)
    piece = swatch.pieces[0] * np.float32(1 / STEPS_PER_DEVIATION)
    return cv2.remap(piece, across, along, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


def _pattern_crop(pattern: Pattern, origin: np.ndarray, turn: float, rng: np.random.Generator) -> np.ndarray:
    x, y = centred_grid(WINDOW_PX)
    angle, zoom, side_px = turn + rng.normal(0, 0.06), math.exp(rng.normal(0, 0.035)), len(pattern.tile)
    cos, sin = math.cos(angle) * zoom, math.sin(angle) * zoom
    ripple = rng.uniform(0, 1.3)
    across = x * cos - y * sin + float(origin[0]) + smooth_field(rng, WINDOW_PX, 50) * ripple
    along = (
        (y * cos + x * sin) * math.exp(rng.normal(0, 0.04))
        + float(origin[1])
        + smooth_field(rng, WINDOW_PX, 50) * ripple
    )
    across, along = (at - np.floor(at / side_px) * side_px for at in (across, along))
    return cv2.remap(pattern.tile, across, along, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)


def invent_episode(swatch: Swatch, pattern: Pattern | None, rng: np.random.Generator) -> Episode:
    coloured = rng.random() < (0.8 if pattern else 0.3)
    weave = log_uniform(rng, 0.015, 0.14) if pattern else swatch.contrast
    boldness = float(pattern.tile[..., 0].std()) if pattern else 0.0
    colour_noise, tint = log_uniform(rng, 0.003, 0.04), rng.normal(0, 0.15, 2).astype(np.float32)
    colour_spread = math.hypot(colour_noise, float(pattern.tile[..., 1:3].std()) if pattern else 0)
    noise = np.array(
        [max(weave, 0.03, 0.07 * boldness), *[max(2 * colour_noise, 0.03, 0.12 * colour_spread)] * 2], np.float32
    )
    noise[1:] *= 1 if coloured else 1000
    inks = pattern.inks if pattern else np.zeros((1, 3), np.float32)
    origin, turn = rng.uniform(0, 400, 2), rng.uniform(0, 6.3) if rng.random() < 0.2 else 0.0
    unsteady_share, cast = rng.choice([0, 0.3, 0.7]), log_uniform(rng, 0.005, 0.06)
    grey, colour, answers = [], [], []
    for index in range(REFERENCES + QUERIES):
        asked = index >= REFERENCES
        crop = (
            varied_crop(swatch, WINDOW_PX, rng) if rng.random() < unsteady_share else _steady_crop(swatch, asked, rng)
        )
        count = DEFECTS_A_CROP[rng.integers(len(DEFECTS_A_CROP))] * asked
        # Under a bold pattern a faint weave shows too little for its own defects to count.
        on_surface = rng.binomial(
            count, (0.7 if weave > 0.1 * min(boldness, 0.5) else 1) if pattern else 0.1 + 0.25 * coloured
        )
        defects = [draw_weave_defect(crop, swatch, rng) for _ in range(count - on_surface)]
        tone = (vary_imaging(crop, swatch, rng) * weave).astype(np.float32)
        if pattern:
            shift = rng.uniform(-10, 10, 2) + (0 if asked else 24 * index - 12)
            *face, loudness = cv2.split(_pattern_crop(pattern, origin + shift, turn, rng))
            tone *= loudness
            image = cv2.merge([tone, *(tone * share for share in tint)]) + cv2.merge(face) * math.exp(
                rng.normal(0, 0.08)
            )
        else:
            image = cv2.merge([tone, *(tone * share for share in tint)])
        defects += [draw_surface_defect(image, inks, noise, rng) for _ in range(on_surface)]
        # The pattern pulls on the fit of the lighting.
        lighting = smooth_field(rng, WINDOW_PX, 400) * (0.04 * boldness) + rng.normal(0, 0.08 * boldness + 0.001)
        grey.append(to_steps(image[..., 0] + lighting, min(math.hypot(weave, boldness), MOST_CONTRAST)))
        cells = shrink(image, CELL_PX)[..., 1:] + rng.normal(0, cast, 2)
        cells += np.dstack([smooth_field(rng, len(cells), size) for size in rng.uniform(1, 6, 2)]) * colour_noise
        colour.append(to_steps(cells * coloured, float(np.clip(colour_spread, *COLOUR_UNITS))))
        if asked:
            answers.append(answer([defect for defect in defects if defect], WINDOW_PX))
    return Episode(np.stack(grey)[..., None], np.stack(colour), np.stack(answers).astype(np.float16))


def _disguised(episode: Episode, rng: np.random.Generator) -> Episode:
    """Mirrored, transposed, and in other colours."""
    parts = list(episode)
    for axis in (1, 2):
        parts = [np.flip(part, axis) for part in parts] if rng.random() < 0.5 else parts
    grey, colour, answers = [part.swapaxes(1, 2) for part in parts] if rng.random() < 0.4 else parts
    return Episode(grey, colour[..., :: rng.choice([-1, 1])] * rng.choice(np.array([-1, 1], np.int8)), answers)


def invented_batches(rng: np.random.Generator, size: int = 4, kept: int = 4000) -> Iterator[tuple[np.ndarray, ...]]:
    """Endless batches. Drawing costs as much as learning, so one episode in each is new, and the rest are reused."""
    swatches: list[Swatch] = []
    episodes: list[Episode] = []
    while True:
        for _ in range(1 if len(episodes) > 400 else size):
            if len(swatches) < 30 or rng.random() < (0.4 if len(swatches) < 400 else 0.1):
                swatches = [*swatches[-999:], invent_swatch(rng)]
            pattern = invent_pattern(rng) if rng.random() < 0.5 else None
            episodes = [*episodes[1 - kept :], invent_episode(swatches[rng.integers(len(swatches))], pattern, rng)]
        chosen = [episodes[-1], *(episodes[index] for index in rng.integers(len(episodes), size=size - 1))]
        yield tuple(np.stack(part) for part in zip(*(_disguised(episode, rng) for episode in chosen), strict=True))
