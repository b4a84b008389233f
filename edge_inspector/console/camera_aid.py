"""Figures that help a technician set the focus and the exposure."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from edge_inspector.imaging.quality import measure_quality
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
    brightness: float  # the mean grey level, 0 to 255
    clipped_percent: float
    histogram: list[int]  # 64 bins, dark to bright
    exposure: Exposure
    advice: str


def measure_picture(frame: np.ndarray) -> PictureAid:
    grey = with_channels(frame, colour=False)
    whole = measure_quality(grey)
    zones = [measure_quality(zone).sharpness for band in np.array_split(grey, 3) for zone in np.array_split(band, 3, 1)]
    exposure: Exposure = "too bright" if whole.bright_share > 0.01 else "too dark" if whole.brightness < 50 else "good"
    histogram = cv2.calcHist([grey], [0], None, [64], [0, 256]).ravel().astype(int).tolist()
    return PictureAid(
        whole.sharpness, zones, whole.brightness, 100 * whole.bright_share, histogram, exposure, ADVICE[exposure]
    )
