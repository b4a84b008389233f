"""A recorded roll under the buyer's rules."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from edge_inspector.records.reports.reader import Defect, Reader, Roll
from edge_inspector.roll.cut_plan import Piece, plan_cuts
from edge_inspector.roll.grading import METRE, YARD, Rules, ScoreSheet, Unit, defect_points, is_scored
from edge_inspector.roll.inspected_area import InspectedArea, Patch
from edge_inspector.settings.grading import GradingSettings

DEFAULT_LIMITS = {METRE: 47.8, YARD: 40.0}  # the same limit in each unit


def rules_from(settings: GradingSettings) -> Rules:
    unit = YARD if settings.unit == "yards" else METRE
    limit = DEFAULT_LIMITS[unit] if settings.points_limit is None else settings.points_limit
    return Rules(unit, limit, settings.most_points_per_unit, settings.least_coverage_percent)


def points_of(defect: Defect, cloth: Patch, unit: Unit) -> int:
    """By its size alone: before the cap, and for a running fault in each unit that it touches."""
    patch = defect.patch
    return defect_points(patch, unit) if not defect.called_false and is_scored(patch, cloth) else 0


def scored_cloth(roll: Roll, settings: GradingSettings) -> Patch:
    return Patch(0, roll.length_mm, settings.selvedge_mm, roll.width_mm - settings.selvedge_mm)


@dataclass(frozen=True)
class CutPlan:
    shortest_piece: float
    points_limit: float
    pieces: list[Piece]

    @property
    def kept_mm(self) -> float:
        return sum(piece.end_mm - piece.start_mm for piece in self.pieces)


class GradedRoll:
    def __init__(self, reader: Reader, roll_id: int, settings: GradingSettings) -> None:
        self.settings, self.rules = settings, rules_from(settings)
        self.roll = reader.roll(roll_id)
        self.style_runs, self.faults = reader.style_runs(roll_id), reader.faults(roll_id)
        self.defects = reader.defects(roll_id)
        self.counted = [defect for defect in self.defects if not defect.called_false]
        self.area = InspectedArea(scored_cloth(self.roll, settings), reader.coverage(roll_id))
        self.sheet = self.score(defect.patch for defect in self.counted)
        self.grade = self.sheet.grade()

    @cached_property
    def gaps(self) -> list[Patch]:
        return self.area.gaps()

    @property
    def styles(self) -> list[str]:
        return list(dict.fromkeys(run.style for run in self.style_runs))

    def score(self, defects: Iterable[Patch]) -> ScoreSheet:
        """The score sheet that this roll would have with these defects."""
        return ScoreSheet(defects, self.area, self.rules)

    def points(self, defect: Defect) -> int:
        return points_of(defect, self.area.cloth, self.rules.unit)

    def cut_plan(self, shortest_piece: float | None = None, points_limit: float | None = None) -> CutPlan:
        """Either rule defaults to the config's."""
        shortest_piece = self.settings.shortest_piece if shortest_piece is None else shortest_piece
        sheet = self.sheet if points_limit is None else self.sheet.with_limit(points_limit)
        rules = sheet.rules
        shortest_mm = min(shortest_piece * rules.unit.length_mm, self.roll.length_mm + 1)
        return CutPlan(shortest_piece, rules.points_limit, plan_cuts(sheet, shortest_mm))
