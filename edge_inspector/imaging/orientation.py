"""A camera may be mounted any way round. Upright, the cloth moves up the picture, its left selvedge on the left."""

import cv2
import numpy as np

_QUARTER_TURNS = {"up": 0, "right": 1, "down": 2, "left": 3}


def upright(image: np.ndarray, cloth_moves: str) -> np.ndarray:
    return np.rot90(image, _QUARTER_TURNS[cloth_moves])


def as_seen(upright_image: np.ndarray, cloth_moves: str) -> np.ndarray:
    return np.ascontiguousarray(np.rot90(upright_image, -_QUARTER_TURNS[cloth_moves]))


def quarter_turn(image: np.ndarray) -> np.ndarray:
    """Anticlockwise."""
    return cv2.rotate(image, cv2.ROTATE_90_COUNTERCLOCKWISE)


def upright_point(x_px: float, y_px: float, shape: tuple[int, ...], cloth_moves: str) -> tuple[float, float]:
    height, width = shape[:2]
    for _ in range(_QUARTER_TURNS[cloth_moves]):
        x_px, y_px, width, height = y_px, width - x_px, height, width
    return x_px, y_px
