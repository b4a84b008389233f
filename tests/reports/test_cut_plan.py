from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge_inspector.roll.cut_plan import plan_cuts
from edge_inspector.roll.grading import METRE, YARD, Charge, Rules, ScoreSheet, defect_points
from edge_inspector.roll.inspected_area import InspectedArea
from edge_inspector.roll.patches import Patch

WIDTH_MM = 1000


def plan(defects, length_mm, rules, shortest_mm, inspected=None):
    cloth = Patch(0, length_mm, 0, WIDTH_MM)
    return plan_cuts(ScoreSheet(map(Charge, defects), InspectedArea(cloth, inspected or [cloth]), rules), shortest_mm)


def is_first_quality(start_mm, end_mm, defects, gap, rules, shortest_mm):
    """Grades one piece from scratch, as its buyer would."""
    if end_mm - start_mm < shortest_mm - 1e-6 or (gap and gap[0] < end_mm - 1e-6 and gap[1] > start_mm + 1e-6):
        return False
    points, unit = 0, rules.unit
    for index in range(unit.count(end_mm - start_mm)):
        low_mm, high_mm = start_mm + index * unit.length_mm + 1e-6, start_mm + (index + 1) * unit.length_mm - 1e-6
        touching = [defect for defect in defects if defect.start_mm < high_mm and defect.end_mm > low_mm]
        scored = [
            defect_points(Charge(defect), rules)
            for defect in touching
            if index == 0 or defect.start_mm > low_mm - 1e-3 or defect.end_mm - defect.start_mm > unit.bands_mm[-1]
        ]
        points += min(sum(scored), rules.most_points_per_unit)
    return points <= rules.points_limit * (end_mm - start_mm) * WIDTH_MM / unit.hundred_square_mm2 + 1e-6


def brute_force(length_mm, unit, is_good):
    """Try every set of cuts. Returns the most cloth kept, and the fewest pieces that keep it."""
    places = [index * unit.length_mm for index in range(1, unit.count(length_mm))]
    good = {(a, b) for a in [0, *places] for b in [*places, length_mm] if a < b and is_good(a, b)}
    plans = []
    for chosen in range(2 ** len(places)):
        cuts = [0, *(place for bit, place in enumerate(places) if chosen >> bit & 1), length_mm]
        kept = [end - start for start, end in pairwise(cuts) if (start, end) in good]
        plans.append((round(sum(kept), 3), -len(kept)))
    kept_mm, minus_pieces = max(plans)
    return kept_mm, -minus_pieces


@st.composite
def small_rolls(draw):
    length_mm = draw(st.integers(10, 100)) * 100
    starts = st.integers(0, length_mm // 50 - 1).map(lambda step: step * 50)
    sized = st.tuples(starts, st.sampled_from([5, 70, 100, 200, 300, 1500]), st.sampled_from([5, 5, 100, 800]))
    defects = [Patch(at, min(at + long, length_mm), 0, wide) for at, long, wide in draw(st.lists(sized, max_size=10))]
    gap = draw(st.none() | starts.map(lambda at: (at, at + 30)))
    rules = Rules(draw(st.sampled_from([METRE, YARD])), draw(st.sampled_from([0, 25, 50, 100, 150, 250])))
    return length_mm, defects, gap, rules, draw(st.sampled_from([1, 1000, 1500, 2000, 3000]))


@settings(derandomize=True, deadline=None, max_examples=400)
@given(small_rolls())
def test_the_plan_is_as_good_as_brute_force(roll):
    length_mm, defects, gap, rules, shortest_mm = roll
    inspected = gap and [Patch(0, gap[0], 0, WIDTH_MM), Patch(gap[1], length_mm, 0, WIDTH_MM)]
    pieces = plan(defects, length_mm, rules, shortest_mm, inspected)

    def is_good(start_mm, end_mm):
        return is_first_quality(start_mm, end_mm, defects, gap, rules, shortest_mm)

    kept_mm, count = brute_force(length_mm, rules.unit, is_good)
    assert sum(piece.end_mm - piece.start_mm for piece in pieces) == pytest.approx(kept_mm)
    assert len(pieces) == count
    assert all(is_good(piece.start_mm, piece.end_mm) and piece.grade.verdict == "pass" for piece in pieces)
    assert all(before.end_mm <= after.start_mm for before, after in pairwise(pieces))


def test_a_running_fault_is_cut_out():
    pieces = plan([Patch(40_500, 59_500, 10, 12)], 100_000, Rules(METRE, 5), 20_000)
    assert [(piece.start_mm, piece.end_mm) for piece in pieces] == [(0, 40_000), (60_000, 100_000)]


def test_length_that_one_of_two_cameras_missed_is_cut_out():
    inspected = [Patch(0, 100_000, 0, 520), Patch(0, 30_200, 480, 1000), Patch(31_500, 100_000, 480, 1000)]
    pieces = plan([], 100_000, Rules(METRE, 40), 20_000, inspected)
    assert [(piece.start_mm, piece.end_mm) for piece in pieces] == [(0, 30_000), (32_000, 100_000)]


def test_a_piece_inspected_over_part_of_its_width_does_not_pass():
    (piece,) = plan([], 100_000, Rules(METRE, 40), 20_000, [Patch(0, 100_000, 0, 182)])
    assert (piece.grade.verdict, piece.grade.coverage_percent) == ("incomplete", 18.2)
