"""Figures that help a technician set the focus and the exposure."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from edge_inspector.imaging.video import with_channels

Exposure = Literal["good", "too dark", "too bright"]
ADVICE: dict[Exposure, str] = {
    "good": "The cloth is well lit, with room for bright and dark faults.",
    "too dark": "Add light or open the aperture. Lengthen the exposure only if moving cloth stays sharp.",
    "too bright": "Highlights are clipped. Shorten the exposure, lower the gain or close the aperture.",
}


@dataclass(frozen=True)
class PictureAid:
    sharpness: float  # comparable only between pictures of one cloth
    zones: list[float]  # the sharpness of each ninth, row by row; a slope shows a tilted camera
    brightness: int  # the median grey level, 0 to 255
    clipped_percent: float
    histogram: list[int]  # 64 bins, dark to bright
    exposure: Exposure
    advice: str


def measure_picture(frame: np.ndarray) -> PictureAid:
    grey = with_channels(frame, colour=False)
    zones = [_sharpness(zone) for band in np.array_split(grey, 3) for zone in np.array_split(band, 3, axis=1)]
    counts = cv2.calcHist([grey], [0], None, [256], [0, 256]).ravel()
    brightness = int(np.searchsorted(counts.cumsum(), grey.size / 2))
    clipped_percent = float(100 * counts[250:].sum() / grey.size)
    exposure: Exposure = "too bright" if clipped_percent > 1 else "too dark" if brightness < 50 else "good"
    histogram = counts.reshape(64, 4).sum(axis=1).astype(int).tolist()
    return PictureAid(
        float(np.median(zones)), zones, brightness, clipped_percent, histogram, exposure, ADVICE[exposure]
    )


def _sharpness(grey: np.ndarray) -> float:
    """Fine contrast over brightness, so that more light does not pass for better focus. The blur sheds sensor noise."""
    _, deviation = cv2.meanStdDev(cv2.Laplacian(cv2.GaussianBlur(grey, (3, 3), 0), cv2.CV_16S))
    return 100 * deviation.item() / max(cv2.mean(grey)[0], 16)
