"""The four-point system (ASTM D5430): points for each defect, and a verdict for a length of cloth."""

import math
from bisect import bisect_left
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Literal

from edge_inspector.roll.inspected_area import InspectedArea, Patch

Verdict = Literal["pass", "fail", "incomplete", "not inspected"]
ROUNDING = 1e-6  # a defect of exactly 3 in, or a roll exactly at the limit, is not over it by a float's error


@dataclass(frozen=True)
class Unit:
    symbol: str
    length_mm: float
    bands_mm: tuple[float, float, float]  # the longest defects that score 1, 2 and 3 points

    @property
    def hundred_square_mm2(self) -> float:
        return 100 * self.length_mm**2

    def count(self, length_mm: float) -> int:
        """How many linear units a length reaches into."""
        return math.ceil(length_mm / self.length_mm - ROUNDING)


METRE = Unit("m", 1000.0, (75.0, 150.0, 230.0))
YARD = Unit("yd", 914.4, (76.2, 152.4, 228.6))


@dataclass(frozen=True)
class Rules:
    unit: Unit
    points_limit: float  # per 100 square units
    most_points_per_unit: int = 4
    least_coverage_percent: float = 100.0


@dataclass(frozen=True)
class Grade:
    verdict: Verdict
    points: int
    points_per_100: float | None  # square units of inspected cloth; None when there is none
    coverage_percent: float  # rounded down to 0.1, so that 100 means all of it


def defect_points(defect: Patch, unit: Unit) -> int:
    """Points by the defect's length in either direction, before the cap."""
    longest_mm = max(defect.end_mm - defect.start_mm, defect.right_mm - defect.left_mm)
    return 1 + bisect_left(unit.bands_mm, longest_mm - ROUNDING)


class ScoreSheet:
    """A roll's points in each linear unit, from which the roll or any run of whole units is graded."""

    def __init__(self, defects: Iterable[Patch], area: InspectedArea, rules: Rules) -> None:
        self.area, self.rules = area, rules
        unit, cap, cloth = rules.unit, rules.most_points_per_unit, area.cloth
        self.units = max(unit.count(cloth.end_mm), 1)
        scored = [0] * self.units
        tails = [0] * self.units  # points of short defects that reach in from the unit before
        for defect in defects:
            if not is_scored(defect, cloth):
                continue
            first = min(max(math.floor(defect.start_mm / unit.length_mm + ROUNDING), 0), self.units - 1)
            last = min(max(unit.count(defect.end_mm) - 1, first), self.units - 1)
            if defect.end_mm - defect.start_mm - ROUNDING > unit.bands_mm[-1]:  # a running fault
                for index in range(first, last + 1):
                    scored[index] += 4
            else:
                points = defect_points(defect, unit)
                scored[first] += points
                if last > first:
                    tails[last] += points
        self.points_before = list(accumulate((min(points, cap) for points in scored), initial=0))
        # A piece cut off at a unit's start also holds the tail of any defect that the cut runs through.
        self.points_at_cut = [min(own + tail, cap) - min(own, cap) for own, tail in zip(scored, tails, strict=True)]

    def with_limit(self, points_limit: float) -> "ScoreSheet":
        sheet = copy(self)
        sheet.rules = replace(self.rules, points_limit=points_limit)
        return sheet

    def position_mm(self, boundary: int) -> float:
        return min(boundary * self.rules.unit.length_mm, self.area.cloth.end_mm)

    def grade(self, first: int = 0, stop: int | None = None) -> Grade:
        """The grade of units `first` up to `stop`; by default, of the whole roll."""
        stop = self.units if stop is None else stop
        start_mm, end_mm = self.position_mm(first), self.position_mm(stop)
        points = self.points_before[stop] - self.points_before[first] + self.points_at_cut[first]
        inspected_mm2 = self.area.up_to_mm2(end_mm) - self.area.up_to_mm2(start_mm)
        if inspected_mm2 <= 0:
            return Grade("not inspected", points, None, 0.0)
        hundreds = inspected_mm2 / self.rules.unit.hundred_square_mm2
        coverage_percent = 100 * inspected_mm2 / ((end_mm - start_mm) * self.area.width_mm)
        verdict: Verdict = "pass"
        if points > self.rules.points_limit * hundreds + ROUNDING:
            verdict = "fail"
        elif coverage_percent + ROUNDING < self.rules.least_coverage_percent:
            verdict = "incomplete"
        return Grade(verdict, points, points / hundreds, math.floor((coverage_percent + ROUNDING) * 10) / 10)


def is_scored(defect: Patch, cloth: Patch) -> bool:
    """False for a defect wholly in a selvedge. Without selvedges, every defect is scored, wherever it was placed."""
    return cloth.left_mm == 0 or (defect.right_mm > cloth.left_mm and defect.left_mm < cloth.right_mm)
