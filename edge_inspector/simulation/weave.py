"""Woven cloth without defects: endless, never repeating, and the same each time a place is looked at."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

import cv2
import numpy as np

from edge_inspector.simulation.defects import PlantedDefect

STRIP_ROWS = 512
_KNOTS_PER_STRIP = 8  # a warp yarn's thickness changes this often along a strip
_BACKING = 0.45  # light from the gaps between yarns, relative to a yarn's crown
_TO_GREY = np.array([[0.114], [0.587], [0.299]], np.float32)
_PRINT_REPEAT_MM = (70.0, 90.0)  # across, along


@dataclass(frozen=True)
class Style:
    """A weave: which warp ends lie on top at each pick, the yarn spacing, and the yarns' BGR colours in order."""

    draft: tuple[str, ...]
    end_spacing_mm: float
    pick_spacing_mm: float
    warp: tuple[tuple[int, int, int], ...]
    weft: tuple[tuple[int, int, int], ...]
    printed: bool = False


_CHECK = ((185, 195, 200),) * 8 + ((150, 110, 80),) * 8
_ECRU, _NAVY, _RED = ((195, 205, 210),), ((105, 62, 45),), ((65, 62, 180),)
_TARTAN = _ECRU * 38 + _NAVY * 28 + _ECRU * 16 + _RED * 6 + _ECRU * 12  # 50 mm
_SHIRTING = _ECRU * 64 + _NAVY * 44 + _ECRU * 22 + _RED * 8 + _ECRU * 22  # 80 mm
STYLES = {
    "twill": Style(("1100", "0110", "0011", "1001"), 0.46, 0.53, ((165, 180, 190),), ((135, 140, 145),)),
    "plain": Style(("10", "01"), 0.68, 0.74, ((170, 180, 185),), ((160, 170, 172),)),
    "check": Style(("10", "01"), 0.5, 0.5, _CHECK, _CHECK),
    "tartan": Style(("1100", "0110", "0011", "1001"), 0.5, 0.5, _TARTAN, _TARTAN),
    "stripe": Style(("110", "011", "101"), 0.5, 0.55, _SHIRTING, _ECRU),
    "print": Style(("10", "01"), 0.55, 0.6, _ECRU, _ECRU, printed=True),
}


class Weave:
    """Renders a style one strip at a time. Rows run along the roll, columns across it."""

    def __init__(self, style: str, width_px: int, mm_per_px: float, seed: int = 0, colour: bool = False) -> None:
        self.width_px = width_px
        self.mm_per_px = mm_per_px
        self._style = STYLES[style]
        self._seed = seed
        rng = np.random.default_rng([seed, 0])
        repeat = len(self._style.draft)
        self._picks = repeat * max(1, round(STRIP_ROWS * mm_per_px / self._style.pick_spacing_mm / repeat))
        end_spacing_px = self._style.end_spacing_mm / mm_per_px
        self._ends = int(width_px / end_spacing_px) + 3
        self._end_at, self._end_crown = _lay_yarns(rng, self._ends, end_spacing_px, width_px)
        self._end_tone = rng.normal(1, 0.012, self._ends).astype(np.float32)
        draft = np.array([[mark == "1" for mark in pick] for pick in self._style.draft], np.float32)
        picks, ends = np.arange(self._picks), np.arange(self._ends) + int(rng.integers(max(16, len(self._style.warp))))
        self._warp_on_top = draft[np.ix_(picks % draft.shape[0], ends % draft.shape[1])]
        warp, weft = (np.array(yarns, np.float32) for yarns in (self._style.warp, self._style.weft))
        if not colour:
            warp, weft = (yarns @ _TO_GREY for yarns in (warp, weft))
        self._end_colour, self._weft = warp[ends % len(warp)], weft
        self._palette = np.unique(np.vstack([warp, weft]), axis=0)
        self._ground = warp[0]
        self._first_pick = int(rng.integers(len(weft))) if len(weft) > 16 else 0
        self._print_corner = rng.integers(4096, size=2)
        self.ends_per_cm = 10 / self._style.end_spacing_mm
        self.picks_per_cm = 10 * self._picks / (STRIP_ROWS * mm_per_px)

    def stripes_mm(self) -> list[tuple[float, float]]:
        """The middle and the width of each warp stripe, for planting a `lost_stripe`."""
        stripes, first, spacing_mm = [], 0, self._style.end_spacing_mm
        for colour, run in groupby(map(tuple, self._end_colour)):
            count = len(list(run))
            if colour != tuple(self._ground):
                stripes.append(((first + count / 2) * spacing_mm, count * spacing_mm))
            first += count
        return stripes

    def strip(self, index: int, wrong_yarns: Sequence[PlantedDefect] = ()) -> np.ndarray:
        """Rows `index * STRIP_ROWS` onward, as uint8 grey or BGR."""
        rng = self._rng(index, 1)
        pick_at, pick_crown = _lay_yarns(rng, self._picks, STRIP_ROWS / self._picks, STRIP_ROWS)
        crossings = (self._picks, self._ends)
        fuzz = rng.normal(1, 0.035, crossings).astype(np.float32)
        warp_tone = self._end_tone * (1 + 0.03 * self._along_warp(index)) * fuzz * self._warp_on_top
        slubs = rng.standard_normal((self._picks, self._ends // 16 + 2), np.float32)
        weft_tone = 1 + 0.03 * cv2.resize(slubs, crossings[::-1]) + rng.normal(0, 0.012, (self._picks, 1))
        weft_tone = (weft_tone * fuzz * (1 - self._warp_on_top)).astype(np.float32)
        end_colour, pick_colour = self._colours(index, wrong_yarns)
        planes = []
        for channel in range(self._end_colour.shape[1]):
            warp = (warp_tone * end_colour[..., channel])[:, self._end_at] * self._end_crown
            weft = (weft_tone * pick_colour[..., channel])[:, self._end_at]
            plane = weft[pick_at]
            plane *= pick_crown[:, None]
            plane += warp[pick_at]
            planes.append(cv2.convertScaleAbs(plane))
        strip = planes[0] if len(planes) == 1 else cv2.merge(planes)
        if self._style.printed:
            inks = _print_repeat(self.mm_per_px, len(planes) == 3)
            top, left = self._print_corner
            inks = inks.take(top + index * STRIP_ROWS + np.arange(STRIP_ROWS), axis=0, mode="wrap")
            strip = cv2.multiply(strip, inks.take(left + np.arange(self.width_px), axis=1, mode="wrap"), scale=1 / 255)
        return strip

    def _colours(self, index: int, wrong_yarns: Sequence[PlantedDefect]) -> tuple[np.ndarray, np.ndarray]:
        """Of the end and of the pick at each crossing."""
        picks = index * self._picks + np.arange(self._picks)
        end_colour, pick_colour = self._end_colour[None], self._weft[(picks + self._first_pick) % len(self._weft), None]
        if wrong_yarns:
            end_colour, pick_colour = (yarns.copy() for yarns in np.broadcast_arrays(end_colour, pick_colour))
        along_mm, across_mm = (
            (picks + 0.5) * 10 / self.picks_per_cm,
            (np.arange(self._ends) + 0.5) * 10 / self.ends_per_cm,
        )
        for defect in wrong_yarns:
            where = np.outer(
                abs(along_mm - defect.along_mm) <= defect.length_mm / 2,
                abs(across_mm - defect.across_mm) <= defect.width_mm / 2,
            )
            yarns = pick_colour if defect.kind == "wrong_pick" else end_colour
            if defect.kind == "lost_stripe":
                yarns[where] = self._ground
            elif len(self._palette) > 2:  # the style's colour that is least like the right one
                yarns[where] = self._palette[abs(yarns[where][:, None] - self._palette).sum(axis=2).argmax(axis=1)]
            else:
                yarns[where] *= 1 - defect.contrast
        return end_colour, pick_colour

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


@lru_cache(maxsize=4)
def _print_repeat(mm_per_px: float, colour: bool) -> np.ndarray:
    """The share of light that the inks pass, in 255ths: stems, leaves, flowers and dots, the same on every roll."""
    rng = np.random.default_rng(7)
    size = np.round(np.array(_PRINT_REPEAT_MM) / mm_per_px).astype(int)
    inks = np.full((size[1], size[0], 3), (235, 248, 255), np.uint8)

    def oval(middle_mm: np.ndarray, radii_mm: tuple[float, float], turn: float, ink: tuple[int, ...]) -> None:
        for tile in np.ndindex(3, 3):
            middle = middle_mm / mm_per_px + (np.array(tile) - 1) * size
            shape = (tuple(middle.tolist()), tuple(2 * mm / mm_per_px for mm in radii_mm), np.degrees(turn))
            cv2.ellipse(inks, shape, ink, -1, cv2.LINE_AA)

    def towards(turn: float) -> np.ndarray:
        return np.array([np.cos(turn), np.sin(turn)])

    for middle in rng.uniform(0, _PRINT_REPEAT_MM, (40, 2)):
        oval(middle, (0.8, 0.8), 0, (140, 75, 55))
    for number, middle in enumerate(rng.uniform(0, _PRINT_REPEAT_MM, (12, 2))):
        stem, radius_mm = rng.uniform(0, 2 * np.pi), rng.uniform(2.5, 5)
        oval(middle + 10 * towards(stem), (10, 0.45), stem, (50, 90, 60))
        for side in (-0.8, 0.7):
            oval(middle + 13 * towards(stem) + 4 * towards(stem + side), (4, 1.6), stem + side, (90, 165, 95))
        for petal in stem + np.arange(5) * 2 * np.pi / 5:
            ink = ((90, 80, 225), (205, 130, 80), (170, 150, 250))[number % 3]
            oval(middle + radius_mm * towards(petal), (radius_mm, radius_mm / 2), petal, ink)
        oval(middle, (1.4, 1.4), 0, (60, 205, 250))
    return inks if colour else cv2.cvtColor(inks, cv2.COLOR_BGR2GRAY)


def _lay_yarns(rng: np.random.Generator, count: int, spacing_px: float, size_px: int) -> tuple[np.ndarray, np.ndarray]:
    """For each pixel, the yarn it lies on and how much light that part of the yarn's round section returns."""
    borders = np.arange(count + 1) * spacing_px
    borders[1:-1] += rng.normal(0, 0.05 * spacing_px, count - 1)
    place = np.interp(np.arange(size_px) + 0.5, borders, np.arange(count + 1))
    crown = _BACKING + (1 - _BACKING) * np.sin(np.pi * (place % 1))
    return np.minimum(place.astype(int), count - 1), crown.astype(np.float32)
