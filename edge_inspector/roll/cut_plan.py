"""Where to cut a roll, at whole metres or yards, to keep the most cloth within the points limit."""

import math
from bisect import bisect_left
from dataclasses import dataclass

from edge_inspector.roll.grading import ROUNDING, Grade, ScoreSheet

EDGE_WANDER_MM = 25.0  # the inspected width may narrow by this much before a length counts as unwatched
_Plan = tuple[int, int, int]  # cloth kept in micrometres, minus the number of pieces, and the last piece's first unit
_NO_PLAN: _Plan = (-(2**62), 0, 0)


@dataclass(frozen=True)
class Piece:
    start_mm: float
    end_mm: float
    grade: Grade


def plan_cuts(sheet: ScoreSheet, shortest_mm: float) -> list[Piece]:
    """The pieces that keep the greatest length and, among such plans, are the fewest."""
    return [
        Piece(sheet.position_mm(first), sheet.position_mm(stop), sheet.grade(first, stop))
        for stretch in usable_stretches(sheet)
        for first, stop in _best_pieces(sheet, stretch, shortest_mm)
    ]


def usable_stretches(sheet: ScoreSheet) -> list[range]:
    """Runs of units that were inspected as widely as any part of the roll was, and that nothing else rules out.

    Past a stretch of unknown length, nobody could find the place to cut.
    """
    if not sheet.area.slabs:
        return []
    unit = sheet.rules.unit
    widest_mm = max(slab.inspected_width_mm for slab in sheet.area.slabs)
    barred = [*sheet.area.lengths_narrower_than(widest_mm - EDGE_WANDER_MM), *sheet.in_doubt, *sheet.off_specification]
    if sheet.unknown_from_mm is not None:
        barred.append((sheet.unknown_from_mm, sheet.units * unit.length_mm))
    stretches = []
    first = 0
    for start_mm, end_mm in sorted(barred):
        stretches.append(range(first, min(math.floor(start_mm / unit.length_mm + ROUNDING), sheet.units)))
        first = max(first, unit.count(end_mm))
    return [stretch for stretch in [*stretches, range(first, sheet.units)] if stretch]


def _best_pieces(sheet: ScoreSheet, stretch: range, shortest_mm: float) -> list[tuple[int, int]]:
    """Dynamic programming over unit boundaries, in n log n.

    Call a boundary's excess the points before it, less the points that the limit allows for the area before it.
    A piece is within the limit when the excess is no higher at its end than at its start. So the best start for
    each end is a maximum over the starts whose excess is high enough, which a Fenwick tree answers.
    """
    boundaries = range(stretch.start, stretch.stop + 1)
    allowed_per_mm2 = sheet.rules.points_limit / sheet.rules.unit.hundred_square_mm2
    at_um = {index: round(sheet.position_mm(index) * 1000) for index in boundaries}
    excess = {index: sheet.weighed_before[index] - allowed_per_mm2 * sheet.graded_mm2(index) for index in boundaries}
    excess_as_start = {index: excess[index] - sheet.points_at_cut[index] for index in stretch}
    starts = _BestAtOrAbove(sorted(excess_as_start.values()))

    best = {stretch.start: (0, 0)}  # the first two fields of the best plan up to each boundary
    first_of_piece_ending_at: dict[int, int] = {}
    first, shortest_um = stretch.start, round(shortest_mm * 1000)
    for stop in boundaries[1:]:
        while first < stop and at_um[stop] - at_um[first] >= shortest_um:
            starts.add(excess_as_start[first], (best[first][0] - at_um[first], best[first][1], first))
            first += 1
        kept_um, minus_pieces, best_first = starts.best(excess[stop] - ROUNDING)
        best[stop] = max(best[stop - 1], (kept_um + at_um[stop], minus_pieces - 1))
        if best[stop] != best[stop - 1]:
            first_of_piece_ending_at[stop] = best_first

    pieces = []
    stop = stretch.stop
    while stop > stretch.start:
        if stop in first_of_piece_ending_at:
            pieces.append((first_of_piece_ending_at[stop], stop))
        stop = first_of_piece_ending_at.get(stop, stop - 1)
    return pieces[::-1]


class _BestAtOrAbove:
    """A Fenwick tree over keys known in advance: the best plan added under any key at or above a given one."""

    def __init__(self, sorted_keys: list[float]) -> None:
        self._keys = sorted_keys
        self._nodes = [_NO_PLAN] * (len(sorted_keys) + 1)

    def add(self, key: float, plan: _Plan) -> None:
        node = self._count_at_or_above(key)
        while node < len(self._nodes):
            self._nodes[node] = max(self._nodes[node], plan)
            node += node & -node

    def best(self, key: float) -> _Plan:
        plan = _NO_PLAN
        node = self._count_at_or_above(key)
        while node:
            plan = max(plan, self._nodes[node])
            node -= node & -node
        return plan

    def _count_at_or_above(self, key: float) -> int:
        return len(self._keys) - bisect_left(self._keys, key)
