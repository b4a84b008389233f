"""The grid that every detector reports on."""

import cv2
import numpy as np

CELL_PX = 4
ALIGN_PX = 32  # the coarsest stride of any network or pyramid


def pad_to_stride(image: np.ndarray, stride_px: int = ALIGN_PX) -> np.ndarray:
    """Extend the bottom and right to whole strides by mirroring."""
    below, beside = (-length % stride_px for length in image.shape)
    return cv2.copyMakeBorder(image, 0, below, 0, beside, cv2.BORDER_REFLECT_101) if below or beside else image


def cell_shape(shape: tuple[int, ...]) -> tuple[int, int]:
    """Rows and columns of the cells that cover an image."""
    return -(-shape[0] // CELL_PX), -(-shape[1] // CELL_PX)


def to_cells(level_map: np.ndarray, factor: float, shape: tuple[int, ...]) -> np.ndarray:
    """A map of the padded image, resized by `factor` to the grid and cut to the cells of an image of `shape`."""
    rows, columns = cell_shape(shape)
    if factor != 1:
        method = cv2.INTER_LINEAR if factor > 1 else cv2.INTER_AREA
        level_map = cv2.resize(level_map, None, fx=factor, fy=factor, interpolation=method)
    return level_map[:rows, :columns]
