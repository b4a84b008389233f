"""A style's signature: the power of a small patch at each frequency across the warp.

The reed fixes the spacing of the warp, while the spacing of the picks in a picture follows the speed of a line-scan
camera. So the signature looks across the warp only.
"""

import numpy as np

from edge_inspector.detection.flatten import log_brightness
from edge_inspector.detection.manifest import Axis

PATCH_PX = 64
CYCLES = np.arange(2, PATCH_PX // 2)  # a patch, for each band
# Middle and corners, so that some patches miss even a large defect.
_PLACES = ((0.35, 0.35), (0.65, 0.65), (0.05, 0.02), (0.05, 0.98), (0.95, 0.02), (0.95, 0.98))


def _fourier_matrix() -> np.ndarray:
    """Cosines, then sines, under a Hann window, and blind to a row's mean."""
    phases = 2 * np.pi * np.outer(np.arange(PATCH_PX), CYCLES) / PATCH_PX
    waves = np.hstack([np.cos(phases), np.sin(phases)]) * np.hanning(PATCH_PX)[:, None]
    return (waves - waves.mean(axis=0)).astype(np.float32)


_FOURIER = _fourier_matrix()


def sample_patches(grey: np.ndarray, warp_axis: Axis, count: int = len(_PLACES)) -> np.ndarray:
    """Patches with the warp running down them."""
    upright = grey if warp_axis == "y" else grey.T
    spare_y, spare_x = (length - PATCH_PX for length in upright.shape)
    corners = [(int(y * spare_y), int(x * spare_x)) for y, x in _PLACES[:count]]
    return np.stack([upright[top : top + PATCH_PX, left : left + PATCH_PX] for top, left in corners])


def signatures(patches: np.ndarray, gain: float) -> np.ndarray:
    """Log power in each band of each grey patch. It is taken on log brightness, so a stain or a shadow keeps it."""
    waves = log_brightness(patches.reshape(-1, PATCH_PX), gain) @ _FOURIER
    power = np.square(waves, out=waves).reshape(len(patches), -1, len(CYCLES)).mean(axis=1)
    return np.log(power + 1e-5)
