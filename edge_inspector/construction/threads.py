"""Counts threads and follows their direction, by the peaks that they make in a patch's spectrum.

Pictures here are grey, with the warp running down them. Frequencies are in cycles a pixel.
"""

import statistics
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

PATCH_PX = 128
_MOST_PATCHES, _STAGGER_PX = 5, 88
_FREQUENCIES = (0.045, 0.4)  # a thread every 22 to 2.5 pixels
# Threads to the strongest wave of the weave, which may be a harmonic.
_PLAIN_REPEATS: tuple[float, ...] = (2, 2 / 3)
_TWILL_REPEATS = (3, 4, 5, 6, 8, 2.5, 1.5, 4 / 3)
_REACH = (0.66, 1.4)  # of the taught frequency
_STEEPEST_PICK, _STEEPEST_END = 0.27, 0.13  # slopes
_PROMINENCE = 5.0  # of a peak over the spectrum around it
_WINDOW = np.outer(*[np.hanning(PATCH_PX + 2)[1:-1]] * 2).astype(np.float32)
_LOGS = np.log(np.arange(256, dtype=np.float32) + 8)
_HALF = PATCH_PX // 2
_BINS = np.arange(-_HALF, _HALF)


class Yarn(NamedTuple):
    """The picks or the ends of a style."""

    per_px: float
    repeat: float


class Peak(NamedTuple):
    frequency: float
    lean: float  # its frequency the other way, over that


class Threads(NamedTuple):
    """None where they could not be measured."""

    picks_per_px: float | None = None
    ends_per_px: float | None = None
    skew_percent: float | None = None  # of the width seen, by which a pick's right end lies below its left
    bow_percent: float | None = None  # of the width seen, by which its middle lies below its ends


def patches(grey: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
    """A row of them across the middle, and their centres as shares of the width, from -0.5 to 0.5."""
    length, width = grey.shape[:2]
    if min(length, width) < PATCH_PX:
        return [], np.zeros(0)
    top, count = (length - PATCH_PX) // 2, min(_MOST_PATCHES, 2 * width // PATCH_PX - 1)
    lefts = np.linspace(0, width - PATCH_PX, count).astype(int)
    # Staggered, since the edge of a weft stripe shifts the count in every patch that it crosses.
    tops = top + min(top, _STAGGER_PX) * np.array([0, 1, -1, 1, 0][:count])
    samples = [grey[y : y + PATCH_PX, x : x + PATCH_PX] for y, x in zip(tops, lefts, strict=True)]
    return samples, (lefts + PATCH_PX / 2) / width - 0.5


def _spectrum(patch: np.ndarray) -> np.ndarray:
    """Amplitudes, of the logarithm, so that dark and light parts of a pattern count alike."""
    logs = cv2.LUT(patch if patch.ndim == 2 else cv2.cvtColor(patch, cv2.COLOR_BGR2GRAY), _LOGS)
    return np.abs(
        cv2.dft((logs - cv2.mean(logs)[0]) * _WINDOW, flags=cv2.DFT_COMPLEX_OUTPUT).view(np.complex64)[..., 0]
    )


@lru_cache(maxsize=256)
def _wedge(first_row: int, last_row: int, steepest: float) -> tuple[np.ndarray, np.ndarray]:
    """The bins near the first axis."""
    rows = np.arange(first_row, min(last_row, _HALF - 2) + 1)
    along, across = np.nonzero(abs(_BINS) <= np.maximum(steepest * rows[:, None], 1))
    return rows[along], _BINS[across]


def _refined(spectrum: np.ndarray, row: int, column: int) -> tuple[float, float] | None:
    """A peak's place between the bins; None on the flank of one."""
    top, middle, bottom = (
        spectrum[row - 1 : row + 2].take([column - 1, column, column + 1], axis=1, mode="wrap").tolist()
    )
    if middle[1] <= 0 or middle[1] < max(top[1], bottom[1], *middle):
        return None
    # Exact for one wave under a Hann window.
    down, right = (2 * (c - a) / (a + 2 * b + c) for a, b, c in ((top[1], middle[1], bottom[1]), middle))
    return (row + down) / PATCH_PX, (column + right) / PATCH_PX


def _peak(spectrum: np.ndarray, row: int, column: int) -> Peak | None:
    around = spectrum[max(row - 8, 2) : row + 9].take(range(column - 8, column + 9), axis=1, mode="wrap").ravel()
    around.partition(len(around) // 2)
    place = _refined(spectrum, row, column)
    if place is None or spectrum[row, column] <= _PROMINENCE * around[len(around) // 2]:
        return None
    return Peak(place[0], place[1] / place[0])


def _highest_near(spectrum: np.ndarray, row: int, column: int) -> tuple[int, int]:
    near = spectrum[row - 2 : row + 3].take(range(column - 3, column + 4), axis=1, mode="wrap")
    down, right = divmod(int(near.argmax()), 7)
    return row - 2 + down, column - 3 + right


def _may_be_twisted_plain(spectrum: np.ndarray, row: int, column: int) -> bool:
    """The yarn's twist can light one diagonal far more than the other. A twill's reed mark leaves only faint echoes."""
    least = 0.2 * spectrum[row, column]

    def has_peak(amplitudes: np.ndarray, row: int, column: int) -> bool:
        at = _highest_near(amplitudes, min(row, _HALF - 4), column)
        return amplitudes[at] > least and _peak(amplitudes, *at) is not None

    on_both_axes = has_peak(spectrum, 2 * row, 0) and has_peak(spectrum.T, 2 * abs(column), 0)
    return on_both_axes or has_peak(spectrum, row, -column)


def _yarn(spectrum: np.ndarray) -> Yarn | None:
    """The weave's wave is the strongest peak off both axes, and threads lie on the axis at a multiple of it.

    A stripe, a reed mark, or a thread too fine for the pixels and so aliased, bears no such ratio to it.
    """
    rows, columns = np.meshgrid(np.arange(3, _HALF - 1), _BINS[abs(_BINS) >= 3], indexing="ij")
    weights = np.minimum(np.hypot(rows, columns), 16) * (
        np.minimum(rows, abs(columns)) >= 0.15 * np.hypot(rows, columns)
    )
    best = (spectrum[rows, columns] * weights).argmax()
    row, column = int(rows.flat[best]), int(columns.flat[best])
    if (weave := _peak(spectrum, row, column)) is None:
        return None
    # Only a weave that repeats over two threads has the same wave along both diagonals.
    is_plain = spectrum[_highest_near(spectrum, row, -column)] > 0.4 * spectrum[row, column]
    repeats = _PLAIN_REPEATS if is_plain else _TWILL_REPEATS
    if not is_plain and _may_be_twisted_plain(spectrum, row, column):
        repeats += (2,)
    found = []
    for repeat in repeats:
        expected = repeat * weave.frequency * PATCH_PX
        rows, columns = _wedge(int(0.96 * expected), int(1.04 * expected) + 1, _STEEPEST_END)
        if not rows.size or expected < _FREQUENCIES[0] * PATCH_PX:
            continue
        best = spectrum[rows, columns].argmax()
        if peak := _peak(spectrum, rows[best], columns[best]):
            misfit = abs(peak.frequency / weave.frequency - repeat)
            aliased = (
                not is_plain and min(abs((1 - peak.frequency) / weave.frequency - n) for n in (3, 4, 5)) < misfit - 0.02
            )
            rivals = spectrum[_wedge(int(0.3 * expected) + 2, _HALF, _STEEPEST_END / 2)]
            if misfit < 0.04 * repeat and not aliased and spectrum[rows[best], columns[best]] > 0.75 * rivals.max():
                found.append((spectrum[rows[best], columns[best]], Yarn(peak.frequency, repeat)))
    return max(found)[1] if found else None


def find_threads(samples: Sequence[np.ndarray]) -> tuple[Yarn | None, Yarn | None]:
    """Picks and ends on patches of good cloth, each only if enough patches resolve them and agree."""
    spectra = [_spectrum(patch) for patch in samples]

    def usual(yarns: Sequence[Yarn | None]) -> Yarn | None:
        found = [yarn for yarn in yarns if yarn]
        if not found:
            return None
        middle = sorted(found)[len(found) // 2]
        agreeing = [yarn for yarn in found if abs(yarn.per_px / middle.per_px - 1) < 0.08]
        in_range = _FREQUENCIES[0] <= middle.per_px <= _FREQUENCIES[1]
        if len(agreeing) < max(0.3 * len(yarns), 0.7 * len(found)) or not in_range:
            return None
        return Yarn(statistics.median(yarn.per_px for yarn in agreeing), statistics.mode(y.repeat for y in agreeing))

    return usual([_yarn(spectrum) for spectrum in spectra]), usual([_yarn(spectrum.T) for spectrum in spectra])


def _follow(spectra: Sequence[np.ndarray], yarn: Yarn | None, steepest: float) -> np.ndarray | None:
    """Number, frequency and lean of the patches that agree on the threads; None unless most do."""
    if yarn is None or not spectra:
        return None
    rows, columns = _wedge(int(_REACH[0] * yarn.per_px * PATCH_PX), int(_REACH[1] * yarn.per_px * PATCH_PX), steepest)
    # A weave has other peaks near the axis, but only the threads' lies at the taught multiple of its wave.
    waves = np.sum([spectrum[:_HALF, 3:-2].max(axis=1) for spectrum in spectra], axis=0)
    support = np.interp(rows / yarn.repeat, np.arange(_HALF), waves) ** 2
    found = []
    for number, spectrum in enumerate(spectra):
        heights = spectrum[rows, columns]
        best = (heights * support).argmax()
        best = np.where((abs(rows - rows[best]) <= 1) & (abs(columns - columns[best]) <= 1), heights, 0).argmax()
        if peak := _peak(spectrum, int(rows[best]), int(columns[best])):
            found.append((number, *peak))
    usual = statistics.median_low(row[1] for row in found) if found else 1
    agreeing = [row for row in found if abs(row[1] / usual - 1) < 0.06]
    return np.array(agreeing).T if 2 * len(agreeing) > len(spectra) else None


def measure_threads(cloth: np.ndarray, taught_picks: Yarn | None, taught_ends: Yarn | None) -> Threads:
    """Skew is against the warp, or where the style's ends are not resolved, against the picture."""
    samples, places = patches(cloth)
    spectra = [_spectrum(patch) for patch in samples] if taught_picks or taught_ends else []
    picks = _follow(spectra, taught_picks, _STEEPEST_PICK)
    ends = _follow([spectrum.T for spectrum in spectra], taught_ends, _STEEPEST_END)
    ends_per_px, tilt = (None, 0.0) if ends is None else (float(ends[1].mean()), ends[2].mean())
    if picks is None:
        return Threads(ends_per_px=ends_per_px)
    slopes, at = -picks[2] - tilt, places[picks[0].astype(int)]
    bend = float((at - at.mean()) @ slopes / np.square(at - at.mean()).sum()) if len(at) >= 3 else None
    skew = 100 * float(slopes.mean() - (bend or 0) * at.mean())
    lost_ends = taught_ends and ends is None  # then the skew would leap by the camera's tilt
    bow = None if bend is None else -100 * bend / 8
    return Threads(float(picks[1].mean()), ends_per_px, None if lost_ends else skew, bow)
