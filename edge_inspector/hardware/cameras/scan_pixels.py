"""In a line scan each pixel draws its own line along the warp, and so does each speck of dust.

What was there at calibration is divided out. What has come since is told from the cloth where that can be done.
"""

import zipfile
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from edge_inspector.errors import InputError
from edge_inspector.files import write_atomically
from edge_inspector.imaging.video import with_channels

_MOST_GAIN = 3.0
_DEEP = 0.06  # the share of the light that a streak must take
_WIDEST_SPECK_PX = 121
_SOFT = 0.105  # of its depth a pixel. Dust lies out of focus; a sharp edge on the cloth rises by 0.13 once smoothed.
_WANDER_PX = 81  # how far a style's own stripes may drift from side to side
_MARGIN_PX = 24  # beside a shadow, which the detector outlines generously
_MOST_SPECKS = 4  # more at once are a new style's stripes


class PixelCorrection:
    """`dark` and `white` are the mean line with the lens capped, and on plain white."""

    def __init__(self, dark: np.ndarray, white: np.ndarray) -> None:
        self._dark, self._white = dark.astype(np.float32), white.astype(np.float32)
        if white.max() > 250:
            raise InputError("the white is too bright to measure: lower the lamp or exposure_us for this step")
        span = self._white - self._dark
        level = float(np.median(span))
        if level < 40:
            raise InputError("the white is too dark to measure: take the cap off, and switch the lamp on")
        is_dead = span.reshape(len(span), -1).min(axis=1) < level / _MOST_GAIN
        if (wide := np.flatnonzero(is_dead[:-2] & is_dead[1:-1] & is_dead[2:])).size:
            raise InputError(
                f"pixels between {wide[0]} and {wide[-1] + 2} get too little light: the white and the lamp must fill "
                "the whole view, and the lens must be clean"
            )
        self.dead = np.flatnonzero(is_dead)
        live = np.flatnonzero(~is_dead)
        self._stand_ins = live[np.searchsorted(live, self.dead).clip(max=len(live) - 1)]
        self.gains = level / np.maximum(span, level / _MOST_GAIN)
        self._gain_step = float(self.gains.max()) / 255
        self._tiles = (np.empty(0), np.empty(0))

    @classmethod
    def load(cls, path: Path, shape: tuple[int, ...]) -> "PixelCorrection":
        try:
            with np.load(path) as saved:
                if saved["dark"].shape == saved["white"].shape == shape:
                    return cls(saved["dark"], saved["white"])
            trouble = "it is for another width or colour"
        except OSError as error:
            trouble = error.strerror or "it is damaged"
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
            trouble = "it is damaged"
        raise InputError(f"{path}: {trouble}; run `edge-inspector calibrate-scan`")

    def save(self, path: Path) -> None:
        with write_atomically(path) as file:
            np.savez(file, dark=self._dark, white=self._white)
        path.chmod(0o644)  # root measures it, and the service reads it

    def apply(self, lines: np.ndarray) -> np.ndarray:
        if len(self._tiles[0]) != len(lines):
            # Bytes are several times quicker than floats. Dithered from line to line, they leave no streak.
            dither = np.random.default_rng(0).permutation(len(lines)).reshape(-1, *[1] * self.gains.ndim) / len(lines)
            self._tiles = (
                (self._dark + dither).astype(np.uint8),
                (self.gains / self._gain_step + dither).astype(np.uint8),
            )
        even = cv2.subtract(lines, self._tiles[0])
        cv2.multiply(even, self._tiles[1], even, self._gain_step)
        even[:, self.dead] = even[:, self._stand_ins]
        return even


@dataclass
class _Streak:
    left: int
    right: int
    since_px: int


class SpeckWatch:
    """A speck is a new soft shadow under which the weave goes on, and which stays in its pixels for two frames.

    A broken end has sharp edges and changes the weave, and what lies on the cloth wanders with it. They stay defects.
    """

    def __init__(self) -> None:
        self._usual: np.ndarray | None = None
        self._streaks: list[_Streak] = []

    def see(self, frame: np.ndarray, end_px: int) -> tuple[tuple[int, int], ...]:
        grey = with_channels(frame[::3], colour=False)
        depth = _depth(grey)
        usual = self._usual = depth if self._usual is None else self._usual
        news = (depth - cv2.dilate(usual, np.ones((1, _WANDER_PX), np.uint8)))[0]
        ends = np.flatnonzero(np.diff(np.r_[False, news > _DEEP / 2, False])).reshape(-1, 2).tolist()
        runs = [(left, right) for left, right in ends if news[left:right].max() > _DEEP]
        if len(runs) > _MOST_SPECKS:
            self._usual, runs = depth, []
        rate = np.full_like(usual, 0.02)
        streaks = []
        for left, right in runs:
            rate[:, max(left - _WANDER_PX, 0) : right + _WANDER_PX] = 0
            same = [old for old in self._streaks if abs(old.left + old.right - left - right) <= 3]
            if same or _is_a_shadow(grey, news, left, right):
                streaks.append(same[0] if same else _Streak(left, right, end_px))
        usual += rate * (depth - usual)
        self._streaks = streaks
        return tuple(
            (max(one.left - _MARGIN_PX, 0), min(one.right + _MARGIN_PX, frame.shape[1]))
            for one in streaks
            if end_px - one.since_px >= 2 * len(frame)
        )


def _depth(grey: np.ndarray) -> np.ndarray:
    """How much darker each column is than those around it."""
    profile = cv2.GaussianBlur(cv2.reduce(grey, 0, cv2.REDUCE_AVG, dtype=cv2.CV_32F), (0, 0), 3)
    around = cv2.morphologyEx(profile, cv2.MORPH_CLOSE, np.ones((1, _WIDEST_SPECK_PX), np.uint8))
    return (around - profile) / np.maximum(around, 40)


def _is_a_shadow(grey: np.ndarray, news: np.ndarray, left: int, right: int) -> bool:
    core = left + np.flatnonzero(news[left:right] > news[left:right].max() / 2)
    if right - left < 3 or np.abs(np.diff(news[left:right])).max() > _SOFT * news[left:right].max():
        return False

    def contrast(columns: np.ndarray) -> float:
        lanes = grey[:, columns.clip(0, grey.shape[1] - 1)].astype(np.float32)
        return float(np.mean(np.abs(np.diff(lanes, axis=0)).mean(axis=0) / (lanes.mean(axis=0) + 1)))

    return 0.85 < contrast(core) / (contrast(np.r_[left - 40 : left - 8, right + 8 : right + 40]) + 1e-6) < 1.18
