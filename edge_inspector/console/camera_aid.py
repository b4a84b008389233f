"""Figures that help a technician set the focus and the exposure."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from edge_inspector.console.words import translatable
from edge_inspector.imaging.video import with_channels

Exposure = Literal["good", "too dark", "too bright"]
ADVICE: dict[Exposure, str] = {
    "good": translatable("The cloth is well lit, with room for bright and dark defects."),
    "too dark": translatable("Add light or open the aperture. Lengthen the exposure only if moving cloth stays sharp."),
    "too bright": translatable("Highlights are clipped. Shorten the exposure, lower the gain or close the aperture."),
}
WINDOW_PX = 256  # of each ninth, so that a large frame costs no more than a small one
THREADS_PER_PX = 0.1, 0.5  # the detail that focus gains and loses
NOISE_PER_PX = 0.45  # finer than this, a lens passes little but the weave's few peaks
BLURRED_BELOW = 0.3


@dataclass(frozen=True)
class PictureAid:
    sharpness: float  # comparable only between pictures of one cloth
    zones: list[float]  # the sharpness of each ninth, row by row; a slope shows a tilted camera
    blurred: bool  # it has less detail than any cloth in focus
    brightness: int  # the median grey level, 0 to 255
    clipped_percent: float
    histogram: list[int]  # 64 bins, dark to bright
    exposure: Exposure
    advice: str


def measure_picture(frame: np.ndarray) -> PictureAid:
    grey = with_channels(frame, colour=False)
    zones = [_sharpness(zone) for band in np.array_split(grey, 3) for zone in np.array_split(band, 3, axis=1)]
    sharpness = float(np.median(zones))
    counts = cv2.calcHist([grey], [0], None, [256], [0, 256]).ravel()
    brightness = int(np.searchsorted(counts.cumsum(), grey.size / 2))
    clipped_percent = float(100 * counts[250:].sum() / grey.size)
    exposure: Exposure = "too bright" if clipped_percent > 1 else "too dark" if brightness < 50 else "good"
    histogram = counts.reshape(64, 4).sum(axis=1).astype(int).tolist()
    blurred = sharpness < BLURRED_BELOW
    return PictureAid(sharpness, zones, blurred, brightness, clipped_percent, histogram, exposure, ADVICE[exposure])


def _sharpness(zone: np.ndarray) -> float:
    """Fine contrast in percent of the brightness, less the sensor's noise, so that the light does not change it."""
    top, left = (max((size - WINDOW_PX) // 2, 0) for size in zone.shape)
    grey = zone[top : top + WINDOW_PX, left : left + WINDOW_PX].astype(np.float32)
    if min(grey.shape) < 8:
        return 0.0
    taper = cv2.createHanningWindow(grey.shape[::-1], cv2.CV_32F)
    power = np.abs(np.fft.rfft2((grey - grey.mean()) * taper)) ** 2 / (taper**2).sum()
    per_px = np.hypot(np.fft.fftfreq(grey.shape[0])[:, None], np.fft.rfftfreq(grey.shape[1]))
    threads = power[(per_px > THREADS_PER_PX[0]) & (per_px < THREADS_PER_PX[1])]
    # White noise's power is exponentially distributed. It is no more than either band holds, between the peaks.
    noise = min(np.median(power[per_px > NOISE_PER_PX]), np.median(threads)) / np.log(2)
    detail = (threads - noise).sum() / power.size
    return float(100 * np.sqrt(max(detail, 0)) / max(grey.mean(), 4))
