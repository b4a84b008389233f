"""The grid that every detector reports on."""

import cv2
import numpy as np

CELL_PX = 4
ALIGN_PX = 32  # the coarsest stride of any network or pyramid
_MATCHED_ROWS, _REPEATS_TRIED = 6, 40


def _continuation(last_rows: np.ndarray, count: int) -> np.ndarray:
    """Rows that could come next: those that followed the best earlier match of the last few."""
    end, nearest = len(last_rows), max(count, _MATCHED_ROWS)
    repeats = range(nearest, min(nearest + _REPEATS_TRIED, end - _MATCHED_ROWS + 1))
    tail = last_rows[-_MATCHED_ROWS:]
    back = min(
        repeats, key=lambda back: cv2.norm(last_rows[end - back - _MATCHED_ROWS : end - back], tail), default=end
    )
    return last_rows.take(range(end - back, end - back + count), axis=0, mode="wrap")


def pad_to_stride(image: np.ndarray, stride_px: int = ALIGN_PX) -> np.ndarray:
    """Extend the bottom and right to whole strides by carrying on the weave: a mirror would put a seam in a twill."""
    (height, width), (below, beside) = image.shape, (-length % stride_px for length in image.shape)
    if not below and not beside:
        return image
    padded, reach = np.empty((height + below, width + beside), image.dtype), stride_px + _REPEATS_TRIED + _MATCHED_ROWS
    padded[:height, :width] = image
    if below:
        padded[height:, :width] = _continuation(image[-reach:], below)
    if beside:
        padded[:, width:] = _continuation(cv2.transpose(padded[:, max(0, width - reach) : width]), beside).T
    return padded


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


def cells_to_pixels(cells: np.ndarray) -> np.ndarray:
    return cv2.resize(cells, None, fx=CELL_PX, fy=CELL_PX, interpolation=cv2.INTER_NEAREST)
