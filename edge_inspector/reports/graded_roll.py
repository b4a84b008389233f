"""A recorded roll under the buyer's rules."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from edge_inspector.records.reader import Reader
from edge_inspector.records.rows import (
    CoverageRow,
    DefectRow,
    EditRow,
    FaultRow,
    RollRow,
    StopRow,
    StyleRow,
    UnknownLengthRow,
    patch_of,
)
from edge_inspector.roll.coverage import main_style
from edge_inspector.roll.cut_plan import Piece, plan_cuts, usable_stretches
from edge_inspector.roll.grading import METRE, YARD, Charge, Rules, ScoreSheet
from edge_inspector.roll.inspected_area import InspectedArea
from edge_inspector.roll.kinds import CONSTRUCTION_KINDS, SEEN_KINDS
from edge_inspector.roll.patches import Patch
from edge_inspector.roll.repeats import Repeat, find_repeats
from edge_inspector.settings.grading import GradingRules, GradingSettings

DEFAULT_LIMITS = {METRE: 47.8, YARD: 40.0}  # the same limit in each unit
NothingKept = Literal["too_short", "unknown_length", "not_inspected", "too_many_points"]


def rules_from(settings: GradingRules) -> Rules:
    unit = YARD if settings.unit == "yards" else METRE
    limit = DEFAULT_LIMITS[unit] if settings.points_limit is None else settings.points_limit
    holes = settings.hole_points, settings.small_hole_mm
    return Rules(unit, limit, settings.most_points_per_unit, settings.least_coverage_percent, *holes)


def rules_of(roll: RollRow, runs: Iterable[StyleRow], grading: GradingSettings) -> GradingRules:
    """Those that a finished roll was graded by; otherwise the config's, for the style that inspected most of it."""
    if roll.rules is not None:
        return GradingRules.model_validate_json(roll.rules)
    return grading.for_style(main_style(runs))


def charge_of(defect: DefectRow) -> Charge:
    return Charge(defect.patch, defect.known_kind, defect.points_by_hand)


def is_scored(patch: Patch, roll: RollRow, rules: GradingRules) -> bool:
    """False for what lies wholly in a selvedge that the buyer leaves out."""
    edge_mm = rules.selvedge_mm
    return not edge_mm or (patch.right_mm > edge_mm and patch.left_mm < roll.width_mm - edge_mm)


@dataclass(frozen=True)
class CutPlan:
    shortest_piece: float
    points_limit: float
    pieces: list[Piece]
    why_nothing: NothingKept | None = None

    @property
    def kept_mm(self) -> float:
        return sum(piece.end_mm - piece.start_mm for piece in self.pieces)


class GradedRoll:
    """With `regrade`, the config's rules apply even to a finished roll. That changes nothing in the records."""

    def __init__(self, reader: Reader, roll_id: int, grading: GradingSettings, regrade: bool = False) -> None:
        self.roll = roll = reader.roll(roll_id)
        self.style_runs, self.faults = reader.of_roll(StyleRow, roll_id), reader.of_roll(FaultRow, roll_id)
        self.stops, self.edits = reader.of_roll(StopRow, roll_id), reader.of_roll(EditRow, roll_id)
        self.unknown_lengths = reader.of_roll(UnknownLengthRow, roll_id)
        self.has_lost_readings = reader.has_lost_readings(roll_id)
        self.settings = rules_of(roll._replace(rules=None) if regrade else roll, self.style_runs, grading)
        self.rules = rules_from(self.settings)
        self.margin_mm = max(self.settings.selvedge_mm, roll.margin_mm)  # at each edge; it need not be inspected
        self.defects = reader.defects(roll_id)
        by_standing = defaultdict[str, list[DefectRow]](list)
        for defect in self.defects:
            by_standing[defect.standing].append(defect)
        self.counted, self.doubtful, self.called_false = (by_standing[one] for one in ("counts", "doubtful", "false"))
        cloth = Patch(0, roll.length_mm, self.margin_mm, roll.width_mm - self.margin_mm)
        self.area = InspectedArea(cloth, map(patch_of, reader.of_roll(CoverageRow, roll_id)))
        self._charges = {defect.id: charge_of(defect) for defect in self.counted}
        self.sheet = self.score(self._charges.values())
        self.grade, self.reasons = self.sheet.judge()

    @cached_property
    def gaps(self) -> list[Patch]:
        return self.area.gaps()

    @cached_property
    def repeats(self) -> list[Repeat]:
        return find_repeats({key: one.patch for key, one in self._charges.items() if one.kind in SEEN_KINDS})

    @property
    def styles(self) -> list[str]:
        """Those that inspected some of it."""
        return list(dict.fromkeys(run.style for run in self.style_runs if run.end_mm > run.start_mm))

    def score(self, defects: Iterable[Charge]) -> ScoreSheet:
        """The score sheet that this roll would have with these defects."""
        scored = (defect for defect in defects if is_scored(defect.patch, self.roll, self.settings))
        unknown_from_mm = min((stretch.start_mm for stretch in self.unknown_lengths), default=None)
        in_doubt = [one.patch[:2] for one in self.doubtful if one.kind in CONSTRUCTION_KINDS]
        return ScoreSheet(scored, self.area, self.rules, unknown_from_mm, in_doubt)

    def charged(self, defect: DefectRow) -> tuple[int, range]:
        """Its points, and the metres or yards in which it scores them."""
        charge = self._charges.get(defect.id)
        return (charge and self.sheet.charged.get(charge)) or (0, range(0))

    def points(self, defect: DefectRow) -> int:
        """Before the cap, and for a running defect in each unit that it touches."""
        return self.charged(defect)[0]

    def points_in_grade(self, defect: DefectRow) -> int:
        return self.sheet.points_in_grade(*self.charged(defect))

    def cut_plan(self, shortest_piece: float | None = None, points_limit: float | None = None) -> CutPlan:
        """Either rule defaults to the roll's own."""
        shortest_piece = self.settings.shortest_piece if shortest_piece is None else shortest_piece
        sheet = self.sheet if points_limit is None else self.sheet.with_limit(points_limit)
        shortest_mm = min(shortest_piece * sheet.rules.unit.length_mm, self.roll.length_mm + 1)
        pieces = plan_cuts(sheet, shortest_mm)
        return CutPlan(shortest_piece, sheet.rules.points_limit, pieces, None if pieces else self._why(shortest_mm))

    def _why(self, shortest_mm: float) -> NothingKept:
        at_mm = self.sheet.position_mm
        if self.unknown_lengths and self.unknown_lengths[0].start_mm < shortest_mm:
            return "unknown_length"
        if self.roll.length_mm < shortest_mm:
            return "too_short"
        is_usable = any(at_mm(units.stop) - at_mm(units.start) >= shortest_mm for units in usable_stretches(self.sheet))
        return "too_many_points" if is_usable or "specification" in self.reasons else "not_inspected"
