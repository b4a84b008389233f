"""Firms up the mark level from the first hundreds of metres, since teaching sees too little cloth to be sure of it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

_SETTLED_M2 = 500.0
_LANE_MM, _REST_M2 = 10.0, 15.0
_TAUGHT_WEIGHT = 8.0  # the taught tail counts for so many peaks
_LOWEST, _HIGHEST = 0.85, 1.2  # of the taught level
_E_FOLDS_BELOW = 3.0  # peaks are counted from where good cloth has 20 for each false mark


@dataclass
class Firming:
    """Plain data: keep it with `dataclasses.asdict`, for one bundle and one taught level.

    Only the rate of peaks *below* the taught level counts, and a lane of the web counts at most once in 15 square
    metres. So a defect that is marked, runs, repeats or grows adds next to nothing, and the level moves by at most a
    fifth. Judge anything long by `long_level`, which never rises.
    """

    taught_level: float  # the mark level from teaching
    e_fold: float  # the fall in score at which good cloth has e times the peaks
    false_marks_per_100_m2: float
    least_score: float  # the candidate floor: nothing lower is reported
    area_m2: float = 0.0
    peaks: int = 0
    lanes: dict[str, float] = field(default_factory=dict)  # the area at which each last had a peak

    @property
    def _counted_from(self) -> float:
        return max(self.taught_level - _E_FOLDS_BELOW * self.e_fold, self.least_score)

    @property
    def is_settled(self) -> bool:
        return self.area_m2 >= _SETTLED_M2

    def add(self, area_m2: float, regions: Iterable[tuple[float, float]]) -> None:
        """One frame: the cloth that is new in it, and each region's score and place across the web in mm."""
        if self.is_settled:
            return
        self.area_m2 += area_m2
        self.lanes = {lane: at for lane, at in self.lanes.items() if self.area_m2 - at < _REST_M2}
        counted = False
        for score, across_mm in regions:
            if score >= self._counted_from:
                lane = round(across_mm / _LANE_MM)
                is_new = all(str(lane + beside) not in self.lanes for beside in (-1, 0, 1))
                counted |= is_new and score < self.taught_level  # once a frame: a crowd is one event
                self.lanes[str(lane)] = self.area_m2
        self.peaks += counted

    @property
    def level(self) -> float:
        promised = self.false_marks_per_100_m2 / 100 * self.area_m2
        expected = promised * math.expm1(min(max(self.taught_level - self._counted_from, 0) / self.e_fold, 50))
        moved = self.e_fold * math.log((self.peaks + _TAUGHT_WEIGHT) / (expected + _TAUGHT_WEIGHT))
        return min(max(self.taught_level + moved, _LOWEST * self.taught_level), _HIGHEST * self.taught_level)

    @property
    def long_level(self) -> float:
        return min(self.level, self.taught_level)
