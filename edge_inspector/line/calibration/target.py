"""The printable target: a grid of numbered squares, so that any part of it gives the scale and the centre."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from edge_inspector.files import write_atomically
from edge_inspector.imaging.video import with_channels

PX_PER_MM = 20
BAR_MM = 100
_PAGE_MM = (200, 260)  # fits A4 and Letter
_COUNT, _SQUARE_MM, _PITCH_MM = 15, 7, 10
_LEAST_SQUARES = 4


class Sight(NamedTuple):
    mm_per_px: float
    centre_px: tuple[float, float]  # where the target's centre is in the picture, or would be


def _dictionary() -> cv2.aruco.Dictionary:
    return cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_5X5_250)


def _square_centres_mm(numbers: np.ndarray) -> np.ndarray:
    return (np.stack([numbers % _COUNT, numbers // _COUNT], axis=-1) - _COUNT // 2) * float(_PITCH_MM)


def draw_target() -> np.ndarray:
    """The page, with the grid in its middle."""
    page = np.full((_PAGE_MM[1] * PX_PER_MM, _PAGE_MM[0] * PX_PER_MM), 255, np.uint8)

    def at(x_mm: float, y_mm: float) -> tuple[int, int]:
        return round((_PAGE_MM[0] / 2 + x_mm) * PX_PER_MM), round((_PAGE_MM[1] / 2 + y_mm) * PX_PER_MM)

    side_px = _SQUARE_MM * PX_PER_MM
    for number, (x_mm, y_mm) in enumerate(_square_centres_mm(np.arange(_COUNT**2))):
        left, top = at(x_mm - _SQUARE_MM / 2, y_mm - _SQUARE_MM / 2)
        page[top : top + side_px, left : left + side_px] = cv2.aruco.generateImageMarker(_dictionary(), number, side_px)
    lines = [((0, side * 78), (0, side * 100)) for side in (-1, 1)] + [((-50, 112), (50, 112))]
    lines += [((side * BAR_MM // 2, 109), (side * BAR_MM // 2, 115)) for side in (-1, 1)]
    for start, end in lines:
        cv2.line(page, at(*start), at(*end), (0,), 6)
    for text, place in (("centre line", (2, -92)), (f"{BAR_MM} mm: print at actual size", (-45, 122))):
        cv2.putText(page, text, at(*place), cv2.FONT_HERSHEY_SIMPLEX, 3, (0,), 6, cv2.LINE_AA)
    return page


def write_target(path: Path) -> None:
    with write_atomically(path) as file:
        Image.fromarray(draw_target()).convert("1", dither=Image.Dither.NONE).save(
            file, "PDF", resolution=PX_PER_MM * 25.4
        )


def find_target(picture: np.ndarray) -> Sight | None:
    corners, numbers, _ = cv2.aruco.ArucoDetector(_dictionary()).detectMarkers(with_channels(picture, colour=False))
    if numbers is None or len(numbers) < _LEAST_SQUARES:
        return None
    centres_px = np.array([square.reshape(4, 2).mean(axis=0) for square in corners], np.float32) + 0.5
    to_px, _ = cv2.estimateAffinePartial2D(_square_centres_mm(np.ravel(numbers)).astype(np.float32), centres_px)
    if to_px is None:
        return None
    return Sight(1 / float(np.hypot(to_px[0, 0], to_px[1, 0])), (float(to_px[0, 2]), float(to_px[1, 2])))
