"""Invents fabrics of every kind, on which the network learns what a defect is."""

import math

import cv2
import numpy as np

from edge_inspector.detection.flatten import STEPS_PER_DEVIATION
from model_tools.segmenter.harmless import centred_grid
from model_tools.segmenter.randomness import log_uniform, smooth_field
from model_tools.segmenter.swatch import Swatch

_SIDE_PX = 352


def _unit(image: np.ndarray) -> np.ndarray:
    return (image - image.mean()) / (image.std() + 1e-6)


def _interlacing(rng: np.random.Generator) -> np.ndarray:
    """Where the warp lies on top: plain, twill, satin or a random dobby repeat."""
    size = int(rng.choice([2, 2, 3, 4, 4, 5, 8]))
    if size > 3 and rng.random() < 0.25:
        return rng.random((size, size)) < 0.5
    step = int(rng.choice([1, -1, 2 if size >= 5 else 1]))
    return np.add.outer(np.arange(size) * step, np.arange(size)) % size < rng.integers(1, size)


def _yarn(along: np.ndarray, across: np.ndarray, dyes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Brightness of one thread system; `across` counts threads and `along` counts crossings."""
    thread = np.floor(across).astype(np.int32)
    shades: np.ndarray = rng.standard_normal((256, 256), np.float32)
    if rng.random() < 0.3:  # slubs
        shades = shades * np.abs(shades) ** rng.uniform(0, 0.8)
    place = (along / log_uniform(rng, 2, 40)) % 255
    uneven = cv2.remap(shades, place, (thread % 256).astype(np.float32), cv2.INTER_LINEAR)
    roundness = np.abs(np.sin(across * math.pi)) * rng.uniform(0, 1.5)
    streaks = shades[0, thread % 256] * log_uniform(rng, 0.01, 0.15)
    return dyes[thread % len(dyes)] + roundness + uneven * log_uniform(rng, 0.03, 0.45) + streaks


def _woven(x: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    pitch_px = log_uniform(rng, 1.6, 11)
    ends, picks = x / pitch_px, y / (pitch_px * math.exp(rng.normal(0, 0.3)))
    unevenness = log_uniform(rng, 0.01, 0.25)
    ends, picks = (count + smooth_field(rng, _SIDE_PX, pitch_px * 4) * unevenness for count in (ends, picks))
    dyes = np.zeros(1, np.float32)
    if rng.random() < 0.3:  # checks, stripes and houndstooth
        threads = rng.integers(1, max(3, round(20 / pitch_px)), 2)
        dyes = np.repeat(np.array([0, rng.uniform(1, 7)], np.float32), threads if rng.random() < 0.4 else threads[0])
    warp = _yarn(picks, ends, dyes, rng) + rng.normal(0, 0.8)
    weft = _yarn(ends, picks, dyes if rng.random() < 0.75 else dyes[:1], rng)
    repeat = _interlacing(rng)
    on_top = repeat[np.floor(picks).astype(int) % len(repeat), np.floor(ends).astype(int) % len(repeat)]
    return np.where(on_top, warp, weft)


def _figured(x: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A small motif on a lattice, as printed, knitted and jacquard cloth has."""
    motif = smooth_field(rng, 64, rng.uniform(8, 30))
    motif = np.tanh((motif + rng.normal(0, 0.5)) * log_uniform(rng, 0.5, 6))
    period_px = log_uniform(rng, 5, 40)
    u, v = x / period_px, y / (period_px * math.exp(rng.normal(0, 0.2)))
    u = u + np.floor(v) * float(rng.choice([0, 0, 0.5]))
    return cv2.remap(motif, u % 1 * 64, v % 1 * 64, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)


def _grain(rng: np.random.Generator, longest_px: float) -> np.ndarray:
    noise = rng.standard_normal((_SIDE_PX, _SIDE_PX), np.float32)
    sigma_x, sigma_y = log_uniform(rng, 0.4, longest_px), log_uniform(rng, 0.4, longest_px)
    return _unit(cv2.GaussianBlur(noise, (0, 0), sigmaX=sigma_x, sigmaY=sigma_y))


def invent_swatch(rng: np.random.Generator) -> Swatch:
    angle = rng.uniform(0, math.pi) if rng.random() < 0.25 else rng.normal(0, 0.02)
    x, y = (axis + smooth_field(rng, _SIDE_PX, 60) * log_uniform(rng, 0.1, 1.5) for axis in centred_grid(_SIDE_PX))
    x, y = x * math.cos(angle) + y * math.sin(angle), y * math.cos(angle) - x * math.sin(angle)
    cloth = _unit(_woven(x, y, rng))
    kind = rng.random()
    if kind < 0.2:
        cloth = _unit(_figured(x, y, rng)) + cloth * log_uniform(rng, 0.1, 0.8)
    elif kind < 0.32:  # felt, or a weave too fine for the camera
        cloth = _grain(rng, 2) + cloth * rng.uniform(0, 0.5)
    cloth = _unit(cv2.GaussianBlur(cloth.astype(np.float32), (0, 0), log_uniform(rng, 0.4, 1.3)))
    cloth += _grain(rng, 1.2) * log_uniform(rng, 0.05, 0.8) + _grain(rng, 25) * log_uniform(rng, 0.01, 0.2)
    for feature_px in (8, 24, 70):
        cloth += smooth_field(rng, _SIDE_PX, feature_px) * log_uniform(rng, 0.005, 0.12)
    if rng.random() < 0.3:  # neps and specks that belong to the cloth
        seeds = (rng.random(cloth.shape) < log_uniform(rng, 2e-4, 2e-3)) * rng.normal(rng.normal(), 0.5, cloth.shape)
        specks = cv2.GaussianBlur(seeds, (0, 0), sigmaX=log_uniform(rng, 0.8, 4), sigmaY=log_uniform(rng, 0.8, 4))
        cloth += specks * (rng.uniform(1, 4) / np.abs(specks).max())
    piece = np.clip(np.rint(_unit(cloth) * STEPS_PER_DEVIATION), -127, 127).astype(np.int8)
    contrast = log_uniform(rng, 0.2, 1.0) if kind < 0.2 else log_uniform(rng, 0.03, 0.5)
    return Swatch([piece], contrast, rng, samples=2)
