"""Takes the lighting out of a frame, leaving log brightness in units of the style's own contrast."""

from functools import lru_cache

import cv2
import numpy as np

STEPS_PER_DEVIATION = 16  # int8 then spans 8 deviations each way, so faults have room before they clip
BLACK_OFFSET = 8  # grey levels added before the logarithm, which would otherwise magnify noise in the shadows
_MAX_SAMPLES = 32  # a side of the grid that the lighting is fitted on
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


def fit_lighting(log_image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A smooth surface through the frame that faults barely pull on, as two factors whose product is the surface."""
    height, width = log_image.shape
    block_px = 16 * max(1, min(height, width) // (16 * _MAX_SAMPLES))
    rows = height // block_px
    ones = np.ones(block_px, np.float32)  # products are several times as fast as `shrink` on blocks this large
    row_sums = ones @ log_image[: rows * block_px].reshape(rows, block_px, width)
    block_sums = row_sums[:, : width // block_px * block_px].reshape(-1, block_px) @ ones
    samples = (block_sums / block_px**2).astype(np.float64)
    design, used = _design(height, width, block_px)
    weighted, middle = design.T, len(samples) // 2
    for _ in range(3):
        solution = cv2.solve(weighted @ design, (weighted @ samples)[:, None], flags=cv2.DECOMP_CHOLESKY)[1][:, 0]
        misfit = np.square(samples - design @ solution)
        weighted = design.T / (1 + misfit / (6 * np.partition(misfit, middle)[middle] + 1e-9))
    coefficients = np.zeros(used.shape, np.float32)
    coefficients[used] = solution
    return _axis_basis(height, block_px)[0] @ coefficients, _axis_basis(width, block_px)[0].T


def flatten(grey: np.ndarray, gain: float, contrast: float) -> np.ndarray:
    """The frame less its lighting, as int8 with STEPS_PER_DEVIATION steps to the style's `contrast`."""
    log_image = log_brightness(grey, gain, STEPS_PER_DEVIATION / contrast)
    rows, columns = fit_lighting(log_image)
    flat = np.empty(grey.shape, np.int8)
    band = max(8, 65536 // grey.shape[1])  # rows that stay in the processor's cache
    for top in range(0, len(grey), band):
        part = slice(top, top + band)
        cv2.subtract(log_image[part], rows[part] @ columns, dst=flat[part], dtype=cv2.CV_8S)
    return flat
