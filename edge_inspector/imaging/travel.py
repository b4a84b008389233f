"""How far cloth has moved between two frames.

A weave repeats, so plain correlation has a peak at every repeat. Phase correlation gives each frequency one vote: the
weave holds a handful, and the yarn's irregularity, which never repeats, holds the rest. A peak counts only if it
stands well clear of the next best; otherwise the answer is "unknown", never a guess.
"""

from functools import cached_property, lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from edge_inspector.imaging.video import with_channels

_STRIP_PX = 256  # the width that is compared, down the middle of the frame
_SHRINK = 2
_REACH = 0.75  # the longest shift that is looked for, as a share of the frame
_SIDEWAYS = 8  # the furthest that the cloth may wander across, in shrunk pixels
_STANDING_PX = 1.0
_PEAK_RADIUS = 3
_CLEAR_LEAD = 2.0  # of the best peak over the next
_ABOVE_NOISE = 7.0  # deviations
_FALSE_MATCH = 0.35  # two different pieces of cloth stay below it, unless a pattern is all there is to see
_TRUE_MATCH = 0.4  # the least share of a perfect match that the same cloth gives at a small shift
_SURE_MATCH = 0.45  # for each share of the frame that is common to both


class Strip:
    """The part of a frame that travel is measured on."""

    def __init__(self, pixels: np.ndarray) -> None:
        self.pixels = pixels

    @classmethod
    def of(cls, upright: np.ndarray) -> "Strip":
        """From a frame turned so that the cloth moves up it."""
        rows, width = upright.shape[0] // _SHRINK, min(_STRIP_PX, upright.shape[1]) // _SHRINK
        left = (upright.shape[1] - width * _SHRINK) // 2
        middle = np.ascontiguousarray(upright[: rows * _SHRINK, left : left + width * _SHRINK])
        # Smoothing first keeps the weave from aliasing into patterns that move the wrong way.
        return cls(cv2.pyrDown(with_channels(middle, colour=False)))

    @property
    def length_px(self) -> int:
        return self.pixels.shape[0] * _SHRINK

    @cached_property
    def is_blank(self) -> bool:
        """Dark or plain: all that could match is the sensor's own pattern."""
        mean, deviation = cv2.meanStdDev(self.pixels)
        return mean.item() < 12 or deviation.item() < 1

    @cached_property
    def repeats_exactly(self) -> bool:
        """Its two halves share no cloth, so if they match, a match proves nothing."""
        rows = len(self.pixels) // 2
        return bool(_correlate(Strip(self.pixels[:rows]), Strip(self.pixels[-rows:])).max() > _FALSE_MATCH)

    @cached_property
    def phases(self) -> np.ndarray:
        window, weights = _tapers(self.pixels.shape)
        padded = np.zeros(weights.shape, np.float32)
        pixels = self.pixels.astype(np.float32)
        detail = pixels - cv2.blur(pixels, (3, 3))
        # A motif comes again, so only the yarn may count: its colours are evened out, and its sharp edges left out.
        energy = cv2.blur(detail * detail, (5, 5)) + 0.01
        edges = cv2.blur(np.abs(cv2.Laplacian(cv2.blur(pixels, (5, 5)), -1, ksize=5)), (5, 5))
        usual = 1.5 * float(np.median(edges[::4, ::4])) + 0.01
        detail *= np.square(usual / np.maximum(edges, usual)) / np.sqrt(energy)
        padded[: len(pixels)] = (detail - detail.mean(axis=0)) * window  # warp streaks say nothing about travel
        spectrum = cv2.dft(padded, flags=cv2.DFT_COMPLEX_OUTPUT).view(np.complex64)[..., 0]
        return spectrum * (weights / (np.abs(spectrum) + 1e-3))


def measure_shift(before: Strip, after: Strip, is_known_near: bool = False) -> float | None:
    """Pixels of forward travel, or None if the two show no common cloth or only a pattern that repeats.

    Unless they are known to lie near each other, it takes a better match than another repeat of a print would give.
    """
    if before.pixels.shape != after.pixels.shape or before.is_blank or after.is_blank:
        return None
    shift_px = _match(before, after, is_known_near)
    is_moving = shift_px is not None and abs(shift_px) > _STANDING_PX
    return None if is_moving and before.repeats_exactly else shift_px


def is_same_place(dim: Strip, clear: Strip) -> bool:
    """Whether the two show the same cloth in the same place, though one is too dark or blurred to follow."""
    if dim.pixels.shape != clear.pixels.shape:
        return False
    peak = _clear_peak(surface := _correlate(dim, clear))
    return peak is not None and abs(peak[0] - len(surface) // 2) <= _PEAK_RADIUS


def _correlate(before: Strip, after: Strip) -> np.ndarray:
    """How well they match at each shift, along and across. No shift is in the middle."""
    cross = (before.phases * after.phases.conj())[..., None].view(np.float32)
    surface = cv2.idft(cross, flags=cv2.DFT_REAL_OUTPUT)
    reach = int(_REACH * len(before.pixels))
    return surface[:, np.arange(-_SIDEWAYS, _SIDEWAYS + 1)][np.arange(-reach, reach + 1)]


def _match(before: Strip, after: Strip, is_known_near: bool) -> float | None:
    surface = _correlate(before, after)
    reach = len(surface) // 2
    # What is fixed to the camera, such as dirt or the sensor's own pattern, makes a weak peak at no shift.
    moving = surface.copy()
    if moving[reach - 2 : reach + 3].max() < _TRUE_MATCH:
        moving[reach - 2 : reach + 3] = 0
    peak = _clear_peak(moving)
    if peak is None or not 0 < peak[0] < 2 * reach:
        return None
    # Frames that share no cloth still match, weakly, at a pattern's nearest repeat. Truly near frames match well.
    shared = 1 - abs(peak[0] - reach) / len(before.pixels)
    if surface[peak] < (_TRUE_MATCH * shared**3 if is_known_near else _SURE_MATCH * shared):
        return None
    row, column = peak
    above, top, below = np.log(np.maximum(surface[row - 1 : row + 2, column], 1e-6))
    fraction = np.clip((below - above) / (2 * max(2 * top - above - below, 1e-6)), -1, 1)  # a Gaussian's vertex
    return float(row - reach + fraction) * _SHRINK


class Step(NamedTuple):
    forward_px: float
    linked: bool  # False if an unknown length passed before this step


class ClothFollower:
    """Measures against one key frame for as long as it stays in view, so small errors do not add up on slow cloth."""

    def __init__(self) -> None:
        self._key: Strip | None = None
        self._previous: Strip | None = None
        self._from_key_px = 0.0
        self._linked = True

    def start_at(self, strip: Strip) -> None:
        """Forget all earlier frames."""
        self._key = self._previous = strip
        self._from_key_px, self._linked = 0.0, True

    def interrupt(self) -> None:
        """Frames are missing, so the next one may lie anywhere."""
        self._linked, self._previous = False, self._key

    def follow(self, strip: Strip) -> Step | None:
        """The travel since the last frame that gave an answer."""
        previous, self._previous = self._previous, strip
        if self._key is None or previous is None:
            self.start_at(strip)
            return Step(0.0, True)
        if (shift_px := measure_shift(self._key, strip, self._linked)) is not None:
            step, self._from_key_px = Step(shift_px - self._from_key_px, True), shift_px
        elif previous is not self._key and (shift_px := measure_shift(previous, strip, True)) is not None:
            step, self._key, self._from_key_px = Step(shift_px, self._linked), strip, 0.0
        else:
            self._linked = False
            return None
        self._linked = True
        if abs(self._from_key_px) + abs(step.forward_px) > strip.length_px / 3:
            self._key, self._from_key_px = strip, 0.0
        return step


def _clear_peak(surface: np.ndarray) -> tuple[int, int] | None:
    _, height, _, (column, row) = cv2.minMaxLoc(surface)
    others = np.delete(surface, slice(max(row - _PEAK_RADIUS, 0), row + _PEAK_RADIUS + 1), axis=0)
    is_clear = height > _CLEAR_LEAD * others.max() and height > _ABOVE_NOISE * others.std()
    return (row, column) if is_clear else None


@lru_cache(maxsize=8)
def _tapers(shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """A window that softens the strip's edges, and weights that favour the frequencies above the noise."""
    rows, columns = shape
    along, across = (np.sin(np.minimum(np.minimum(n, n[::-1]) / 12, 1) * np.pi / 2) ** 2 for n in map(np.arange, shape))
    padded_rows = cv2.getOptimalDFTSize(int(rows * (1 + _REACH)) + 1)
    frequency = np.hypot(np.fft.fftfreq(padded_rows)[:, None], np.fft.fftfreq(columns))
    weights = np.exp(-((frequency / 0.35) ** 2) / 2)
    weights /= np.sqrt((weights**2).sum())  # a perfect match then peaks at 1
    return (along[:, None] * across).astype(np.float32), weights.astype(np.float32)
