"""Woven cloth without faults: endless, never repeating, and the same each time a place is looked at."""

from dataclasses import dataclass

import cv2
import numpy as np

STRIP_ROWS = 512
_KNOTS_PER_STRIP = 8  # a warp yarn's thickness changes this often along a strip
_BACKING = 0.45  # light from the gaps between yarns, relative to a yarn's crown


@dataclass(frozen=True)
class Style:
    """A weave: which warp ends lie on top at each pick, the yarn spacing, and the yarns' BGR colours in order."""

    draft: tuple[str, ...]
    end_spacing_mm: float
    pick_spacing_mm: float
    warp: tuple[tuple[int, int, int], ...]
    weft: tuple[tuple[int, int, int], ...]


_CHECK = ((185, 195, 200),) * 8 + ((150, 110, 80),) * 8
STYLES = {
    "twill": Style(("1100", "0110", "0011", "1001"), 0.46, 0.53, ((165, 180, 190),), ((135, 140, 145),)),
    "plain": Style(("10", "01"), 0.68, 0.74, ((170, 180, 185),), ((160, 170, 172),)),
    "check": Style(("10", "01"), 0.5, 0.5, _CHECK, _CHECK),
}


class Weave:
    """Renders a style one strip at a time. Rows run along the roll, columns across it."""

    def __init__(self, style: str, width_px: int, mm_per_px: float, seed: int = 0, colour: bool = False) -> None:
        self.width_px = width_px
        self.mm_per_px = mm_per_px
        self._style = STYLES[style]
        self._seed = seed
        rng = np.random.default_rng([seed, 0])
        repeat = int(np.lcm(len(self._style.draft), len(self._style.weft)))
        self._picks = repeat * max(1, round(STRIP_ROWS * mm_per_px / self._style.pick_spacing_mm / repeat))
        end_spacing_px = self._style.end_spacing_mm / mm_per_px
        self._ends = int(width_px / end_spacing_px) + 3
        self._end_at, self._end_crown = _lay_yarns(rng, self._ends, end_spacing_px, width_px)
        self._end_tone = rng.normal(1, 0.012, self._ends).astype(np.float32)
        draft = np.array([[mark == "1" for mark in pick] for pick in self._style.draft], np.float32)
        picks, ends = np.arange(self._picks), np.arange(self._ends) + int(rng.integers(16))
        self._warp_on_top = draft[np.ix_(picks % draft.shape[0], ends % draft.shape[1])]
        warp, weft = (np.array(yarns, np.float32) for yarns in (self._style.warp, self._style.weft))
        if not colour:
            warp, weft = (yarns @ np.array([[0.114], [0.587], [0.299]], np.float32) for yarns in (warp, weft))
        self._end_colour, self._pick_colour = warp[ends % len(warp)], weft[picks % len(weft)]

    def strip(self, index: int) -> np.ndarray:
        """Rows `index * STRIP_ROWS` onward, as uint8 grey or BGR."""
        rng = self._rng(index, 1)
        pick_at, pick_crown = _lay_yarns(rng, self._picks, STRIP_ROWS / self._picks, STRIP_ROWS)
        crossings = (self._picks, self._ends)
        fuzz = rng.normal(1, 0.035, crossings).astype(np.float32)
        warp_tone = self._end_tone * (1 + 0.03 * self._along_warp(index)) * fuzz * self._warp_on_top
        slubs = rng.standard_normal((self._picks, self._ends // 16 + 2), np.float32)
        weft_tone = 1 + 0.03 * cv2.resize(slubs, crossings[::-1]) + rng.normal(0, 0.012, (self._picks, 1))
        weft_tone = (weft_tone * fuzz * (1 - self._warp_on_top)).astype(np.float32)
        planes = []
        for channel in range(self._end_colour.shape[1]):
            warp = (warp_tone * self._end_colour[:, channel])[:, self._end_at] * self._end_crown
            weft = (weft_tone * self._pick_colour[:, channel, None])[:, self._end_at]
            plane = weft[pick_at]
            plane *= pick_crown[:, None]
            plane += warp[pick_at]
            planes.append(cv2.convertScaleAbs(plane))
        return planes[0] if len(planes) == 1 else cv2.merge(planes)

    def _rng(self, index: int, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self._seed, purpose, index % 2**32])

    def _along_warp(self, index: int) -> np.ndarray:
        """Each end's unevenness at each pick, running on smoothly into the next strip."""
        here, after = (
            self._rng(strip, 2).standard_normal((_KNOTS_PER_STRIP, self._ends), np.float32)
            for strip in (index, index + 1)
        )
        knots = np.vstack([here, after[:1]])
        knot, part = np.divmod(np.arange(self._picks) * _KNOTS_PER_STRIP, self._picks)
        share = (part / self._picks).astype(np.float32)[:, None]
        return knots[knot] * (1 - share) + knots[knot + 1] * share


def _lay_yarns(rng: np.random.Generator, count: int, spacing_px: float, size_px: int) -> tuple[np.ndarray, np.ndarray]:
    """For each pixel, the yarn it lies on and how much light that part of the yarn's round section returns."""
    borders = np.arange(count + 1) * spacing_px
    borders[1:-1] += rng.normal(0, 0.05 * spacing_px, count - 1)
    place = np.interp(np.arange(size_px) + 0.5, borders, np.arange(count + 1))
    crown = _BACKING + (1 - _BACKING) * np.sin(np.pi * (place % 1))
    return np.minimum(place.astype(int), count - 1), crown.astype(np.float32)
