"""Takes the lighting out of a frame, leaving log brightness in units of the style's own contrast."""

import math
from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from edge_inspector.detection.manifest import Tone

STEPS_PER_DEVIATION = 16  # int8 then spans 8 deviations each way, so defects have room before they clip
BLACK_OFFSET = 8  # grey levels added before the logarithm, which would otherwise magnify noise in the shadows
TONE_BLOCK_PX = 16  # whatever the frame's size: larger blocks would mix a pattern's tones into ones never taught
_MAX_SAMPLES = 32  # a side of the grid that the lighting of plain cloth is fitted on
_PIXELS_AT_ONCE = 262144  # they stay in the processor's cache
_GAINS_TRIED = np.linspace(-1, 1, 21)  # logarithms
_BLURS = (0.12, 0.1, 0.06, 0.03, 0.015)  # the tones are sharpened step by step, as the fit closes in
_STRAY = 0.02  # the likelihood of a block that has none of the tones
_STIFFNESS = 1.0  # holds the lighting even, where the pattern says little about it
_GREY_LEVELS = np.arange(256, dtype=np.float32)


def log_brightness(grey: np.ndarray, gain: float = 1.0, scale: float = 1.0) -> np.ndarray:
    """`scale` times the logarithm of the frame as it would look with its `gain` undone."""
    return cv2.LUT(grey, np.log(_GREY_LEVELS / np.float32(gain) + BLACK_OFFSET) * np.float32(scale))


def shrink(image: np.ndarray, factor: int) -> np.ndarray:
    """Means of whole blocks; a ragged last row or column of blocks is left out."""
    rows, columns = image.shape[0] // factor, image.shape[1] // factor
    return cv2.resize(image[: rows * factor, : columns * factor], (columns, rows), interpolation=cv2.INTER_AREA)


@lru_cache(maxsize=32)
def _axis_basis(length_px: int, block_px: int) -> tuple[np.ndarray, np.ndarray]:
    """Legendre polynomials at the pixels and at the block centres. Longer frames get more freedom to bend."""
    degree = 1 if length_px < 300 else min(8, 2 + max(0, length_px - 384) // 600)
    pixels = np.arange(length_px) + 0.5
    blocks = (np.arange(length_px // block_px) + 0.5) * block_px
    at_pixels, at_blocks = (np.polynomial.legendre.legvander(2 * at / length_px - 1, degree) for at in (pixels, blocks))
    return at_pixels.astype(np.float32), at_blocks


@lru_cache(maxsize=16)
def _design(height: int, width: int, block_px: int) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = _axis_basis(height, block_px)[1], _axis_basis(width, block_px)[1]
    degrees = np.add.outer(np.arange(rows.shape[1]), np.arange(columns.shape[1]))
    used = degrees < max(degrees.shape)
    return np.kron(rows, columns)[:, used.ravel()], used


def block_means(log_image: np.ndarray, block_px: int = TONE_BLOCK_PX) -> np.ndarray:
    """The samples that the lighting is fitted to, row by row."""
    height, width = log_image.shape
    rows = height // block_px
    ones = np.ones(block_px, np.float32)  # products are several times as fast as `shrink` on blocks this large
    row_sums = ones @ log_image[: rows * block_px].reshape(rows, block_px, width)
    block_sums = row_sums[:, : width // block_px * block_px].reshape(-1, block_px) @ ones
    return (block_sums / block_px**2).astype(np.float64)


def lighting_design(shape: tuple[int, ...], block_px: int = TONE_BLOCK_PX) -> np.ndarray:
    """A column for each term of the lighting's polynomial, the constant first, and a row for each block."""
    return _design(shape[0], shape[1], block_px)[0]


def _solve(matrix: np.ndarray, values: np.ndarray) -> np.ndarray:
    return cv2.solve(matrix, values[:, None], flags=cv2.DECOMP_CHOLESKY)[1][:, 0]


def fit_plain(samples: np.ndarray, design: np.ndarray) -> np.ndarray:
    """The coefficients of a smooth surface that defects barely pull on."""
    weighted, middle = design.T, len(samples) // 2
    for _ in range(3):
        solution = _solve(weighted @ design, weighted @ samples)
        misfit = np.square(samples - design @ solution)
        weighted = design.T / (1 + misfit / (6 * np.partition(misfit, middle)[middle] + 1e-9))
    return solution


def tone_likelihoods(values: np.ndarray, tones: np.ndarray, blur: float) -> np.ndarray:
    """Tone x value. `tones` has a row each for levels, deviations and shares."""
    levels, deviations, shares = tones[..., None]
    variances = deviations**2 + blur**2
    return shares / np.sqrt(variances) * np.exp(np.square(values - levels) / (-2 * variances))


def fit_patterned(samples: np.ndarray, design: np.ndarray, tones: np.ndarray, usual_offset: float) -> np.ndarray:
    """The lighting under which the blocks best match the style's tones, so that a motif is not taken for a shadow."""
    some = samples[:: len(samples) // 150 | 1]
    offsets = usual_offset + _GAINS_TRIED
    fits = np.log(tone_likelihoods((some - offsets[:, None]).ravel(), tones, _BLURS[0]).sum(axis=0) + _STRAY)
    solution = np.zeros(design.shape[1])
    solution[0] = offsets[(fits.reshape(len(offsets), -1).mean(axis=1) - _GAINS_TRIED**2 / 2).argmax()]
    stiffness = np.diag(np.where(np.arange(len(solution)), len(samples) * _STIFFNESS, 1e-6))
    for blur in _BLURS:
        likelihoods = tone_likelihoods(samples - design @ solution, tones, blur)
        weights = likelihoods / (likelihoods.sum(axis=0) + _STRAY) / (tones[1, :, None] ** 2 + blur**2)
        total = weights.sum(axis=0)
        solution = _solve(design.T * total @ design + stiffness, design.T @ (total * samples - tones[0] @ weights))
    return solution


def surface(
    solution: np.ndarray, shape: tuple[int, ...], block_px: int = TONE_BLOCK_PX
) -> tuple[np.ndarray, np.ndarray]:
    """The lighting at every pixel, as two factors whose product it is."""
    height, width = shape
    used = _design(height, width, block_px)[1]
    coefficients = np.zeros(used.shape, np.float32)
    coefficients[used] = solution
    return _axis_basis(height, block_px)[0] @ coefficients, _axis_basis(width, block_px)[0].T


def flatten(grey: np.ndarray, gain: float, contrast: float, tones: Sequence[Tone] = ()) -> np.ndarray:
    """The frame less its lighting, as int8 with STEPS_PER_DEVIATION steps to the style's `contrast`."""
    block_px = TONE_BLOCK_PX * (1 if tones else max(1, min(grey.shape) // (TONE_BLOCK_PX * _MAX_SAMPLES)))
    scale, design = STEPS_PER_DEVIATION / contrast, lighting_design(grey.shape, block_px)
    tall = block_px * max(1, _PIXELS_AT_ONCE // (block_px * grey.shape[1]))
    tops = range(0, len(grey) - block_px + 1, tall)
    samples = np.concatenate(
        [block_means(log_brightness(grey[top : top + tall], gain, scale), block_px) for top in tops]
    )
    if tones:
        table = np.array([(tone.level, tone.deviation, tone.share) for tone in tones]).T
        centre = table[0] @ table[2] / 2 + (table[0].min() + table[0].max()) / 4
        solution = fit_patterned(samples / scale, design, table, -math.log(gain)) * scale
        solution[0] += centre * scale
    else:
        solution = fit_plain(samples, design)
    rows, columns = surface(solution, grey.shape, block_px)
    flat = np.empty(grey.shape, np.int8)
    band = max(8, _PIXELS_AT_ONCE // grey.shape[1])
    for top in range(0, len(grey), band):
        part = slice(top, top + band)
        cv2.subtract(log_brightness(grey[part], gain, scale), rows[part] @ columns, dst=flat[part], dtype=cv2.CV_8S)
    return flat
