"""The four-point system (ASTM D5430): points for each defect, and a verdict for a length of cloth."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Literal, NamedTuple

from edge_inspector.roll.inspected_area import InspectedArea
from edge_inspector.roll.kinds import CONSTRUCTION_KINDS
from edge_inspector.roll.patches import Patch, length_mm, size_mm, width_mm

Verdict = Literal["pass", "fail", "incomplete", "not inspected"]
Reason = Literal["points", "specification", "unknown_length", "coverage", "doubt"]
Stretch = tuple[float, float]
ROUNDING = 1e-6  # a defect of exactly 3 in, or a roll exactly at the limit, is not over it by a float's error
MOST_POINTS = 4
_SPANS_THE_VIEW = 0.9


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
    hole_points: tuple[int, int] | None = (2, 4)  # up to `small_hole_mm`, and above; None scores holes by length
    small_hole_mm: float = 25.0


@dataclass(frozen=True)
class Grade:
    verdict: Verdict
    points: int
    points_per_100: float | None  # square units; None when nothing was inspected
    coverage_percent: float | None  # rounded down to 0.1, so that 100 means all of it; None if the length is unknown


class Charge(NamedTuple):
    """A defect that counts."""

    patch: Patch
    kind: str = "other"
    points_by_hand: int | None = None


def defect_points(defect: Charge, rules: Rules) -> int:
    """By its kind and its length in either direction: before the cap, and for a running defect in each unit."""
    size = size_mm(defect.patch) - ROUNDING
    if defect.points_by_hand is not None:
        return defect.points_by_hand
    if defect.kind == "seam" or defect.kind in CONSTRUCTION_KINDS:
        return MOST_POINTS
    if defect.kind == "hole" and rules.hole_points:
        return rules.hole_points[size > rules.small_hole_mm]
    return 1 + bisect_left(rules.unit.bands_mm, size)


class ScoreSheet:
    """A roll's points in each linear unit, from which the roll or any run of whole units is graded.

    Points count against the whole cloth, so cloth that was not seen never fails a roll. Only where the rules accept a
    sample, and the sample is large enough, do they count against the cloth that was inspected.
    """

    def __init__(
        self,
        defects: Iterable[Charge],
        area: InspectedArea,
        rules: Rules,
        unknown_from_mm: float | None = None,
        in_doubt: Sequence[Stretch] = (),
    ) -> None:
        self.area, self.rules, self.unknown_from_mm, self.in_doubt = area, rules, unknown_from_mm, in_doubt
        self.units = max(rules.unit.count(area.cloth.end_mm), 1)
        self._widest_mm = max((slab.inspected_width_mm for slab in area.slabs), default=0.0)
        least = rules.least_coverage_percent
        self.is_sampled = least < 100 and self._coverage_percent(0, self.units) + ROUNDING >= least
        self.off_specification: list[Stretch] = []
        self._scored, full_width = [0] * self.units, [0] * self.units
        tails = [0] * self.units  # points of short defects that reach in from the unit before
        self.charged: dict[Charge, tuple[int, range]] = {}  # each defect's points, and the units in which it scores
        for defect in defects:
            is_full_width, (units, tail) = self._is_full_width(defect), self.units_of(defect.patch)
            points = defect_points(self._right_across(defect) if is_full_width else defect, rules)
            self.charged[defect] = points, units
            for index in units:
                self._scored[index] += points
                full_width[index] += points * is_full_width
            if tail:
                tails[tail] += points
            if defect.kind in CONSTRUCTION_KINDS and defect.points_by_hand is None:
                self.off_specification.append(defect.patch[:2])
        cap = rules.most_points_per_unit
        self.points_before = list(accumulate((min(points, cap) for points in self._scored), initial=0))
        # In a sample, a defect right across the cloth stands for no others beside it.
        seen_share = self._widest_mm / area.width_mm if self.is_sampled else 1.0
        weighed = (
            min(own, cap) - min(wide, cap) * (1 - seen_share)
            for own, wide in zip(self._scored, full_width, strict=True)
        )
        self.weighed_before = list(accumulate(weighed, initial=0.0))
        # A piece cut off at a unit's start also holds the tail of any defect that the cut runs through.
        self.points_at_cut = [
            min(own + tail, cap) - min(own, cap) for own, tail in zip(self._scored, tails, strict=True)
        ]

    def with_limit(self, points_limit: float) -> "ScoreSheet":
        sheet = copy(self)
        sheet.rules = replace(self.rules, points_limit=points_limit)
        return sheet

    def position_mm(self, boundary: int) -> float:
        return min(boundary * self.rules.unit.length_mm, self.area.cloth.end_mm)

    def graded_mm2(self, boundary: int) -> float:
        """The area before a boundary that points count against."""
        position_mm = self.position_mm(boundary)
        return self.area.up_to_mm2(position_mm) if self.is_sampled else position_mm * self.area.width_mm

    def points_in_grade(self, points: int, units: range) -> int:
        """What the roll would lose without a defect that is `charged` so."""
        cap, totals = self.rules.most_points_per_unit, self._scored[units.start : units.stop]
        return sum(min(total, cap) - min(total - points, cap) for total in totals)

    def grade(self, first: int = 0, stop: int | None = None) -> Grade:
        """The grade of units `first` up to `stop`; by default, of the whole roll."""
        return self.judge(first, stop)[0]

    def judge(self, first: int = 0, stop: int | None = None) -> tuple[Grade, list[Reason]]:
        """The grade, and all that keeps it from being a pass."""
        is_whole, stop = stop is None, self.units if stop is None else stop
        start_mm, end_mm = self.position_mm(first), self.position_mm(stop)
        points = self.points_before[stop] - self.points_before[first] + self.points_at_cut[first]
        is_unknown = self.unknown_from_mm is not None and (is_whole or self.unknown_from_mm < end_mm)
        coverage_percent = self._coverage_percent(first, stop)
        shown_percent = None if is_unknown else math.floor((coverage_percent + ROUNDING) * 10) / 10
        if coverage_percent <= 0:
            return Grade("not inspected", points, None, shown_percent), ["unknown_length" if is_unknown else "coverage"]
        hundreds = (self.graded_mm2(stop) - self.graded_mm2(first)) / self.rules.unit.hundred_square_mm2
        weighed = self.weighed_before[stop] - self.weighed_before[first] + self.points_at_cut[first]

        def lies_here(stretches: Sequence[Stretch]) -> bool:
            return any(is_whole or (start < end_mm and end > start_mm) for start, end in stretches)

        applies: dict[Reason, bool] = {
            "unknown_length": is_unknown,
            "points": weighed > self.rules.points_limit * hundreds + ROUNDING,
            "specification": lies_here(self.off_specification),
            "coverage": coverage_percent + ROUNDING < self.rules.least_coverage_percent,
            "doubt": lies_here(self.in_doubt),
        }
        reasons = [reason for reason, does in applies.items() if does]
        verdict: Verdict = "incomplete" if reasons else "pass"
        if reasons and reasons[0] in ("points", "specification"):
            verdict = "fail"
        rate = weighed / hundreds
        if applies["points"]:  # never shown as equal to the limit that it breaks
            rate = max(rate, self.rules.points_limit + 0.01)
        return Grade(verdict, points, rate, shown_percent), reasons

    def _coverage_percent(self, first: int, stop: int) -> float:
        start_mm, end_mm = self.position_mm(first), self.position_mm(stop)
        inspected_mm2 = self.area.up_to_mm2(end_mm) - self.area.up_to_mm2(start_mm)
        return 100 * inspected_mm2 / ((end_mm - start_mm) * self.area.width_mm) if inspected_mm2 > 0 else 0.0

    def units_of(self, patch: Patch) -> tuple[range, int]:
        """Those in which it scores; and the next, if a short defect reaches into it, or else 0."""
        unit = self.rules.unit
        first = min(max(math.floor(patch.start_mm / unit.length_mm + ROUNDING), 0), self.units - 1)
        last = min(max(unit.count(patch.end_mm) - 1, first), self.units - 1)
        if length_mm(patch) - ROUNDING > unit.bands_mm[-1]:  # a running defect
            return range(first, last + 1), 0
        return range(first, first + 1), last if last > first else 0

    def _right_across(self, defect: Charge) -> Charge:
        """A weft defect that spans a narrow view is taken to run right across."""
        right_mm = max(width_mm(defect.patch), self.area.width_mm)
        return defect._replace(patch=defect.patch._replace(left_mm=0, right_mm=right_mm))

    def _is_full_width(self, defect: Charge) -> bool:
        patch = defect.patch
        if width_mm(patch) < _SPANS_THE_VIEW * self._widest_mm or not self._widest_mm:
            return False
        return defect.kind in CONSTRUCTION_KINDS or width_mm(patch) > length_mm(patch)
