import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge_inspector.roll.grading import METRE, YARD, Rules, ScoreSheet, defect_points
from edge_inspector.roll.inspected_area import InspectedArea, Patch

INCH_MM = 25.4


def spot(start_mm, length_mm=5.0, left_mm=100.0, width_mm=5.0):
    return Patch(start_mm, start_mm + length_mm, left_mm, left_mm + width_mm)


def grade(defects, length_mm=100_000, width_mm=1000, inspected=None, rules=None, selvedge_mm=0):
    cloth = Patch(0, length_mm, selvedge_mm, width_mm - selvedge_mm)
    area = InspectedArea(cloth, [cloth] if inspected is None else inspected)
    return ScoreSheet(defects, area, rules or Rules(METRE, 40)).grade()


def test_the_worked_example_of_the_trade():
    defects = [spot(yard * 914.4 + 10) for yard in range(22)]
    result = grade(defects, 120 * 914.4, 45 * INCH_MM, rules=Rules(YARD, 40))
    assert (result.points, round(result.points_per_100, 2), result.verdict) == (22, 14.67, "pass")


@pytest.mark.parametrize(
    ("unit", "length_mm", "points"),
    [
        *[(METRE, mm, points) for mm, points in [(0, 1), (75, 1), (76, 2), (150, 2), (151, 3), (230, 3), (231, 4)]],
        *[(YARD, inches * INCH_MM, points) for inches, points in [(3, 1), (3.01, 2), (6, 2), (9, 3), (9.01, 4)]],
    ],
)
def test_bands_include_their_upper_end_in_either_direction(unit, length_mm, points):
    assert defect_points(spot(12_345.678, length_mm), unit) == points
    assert defect_points(spot(10, 0, 123.456, length_mm), unit) == points


def test_a_linear_unit_scores_no_more_than_the_cap():
    defects = [spot(1000 + 100 * index) for index in range(9)]
    assert grade(defects).points == 4
    assert grade(defects, rules=Rules(METRE, 40, most_points_per_unit=6)).points == 6


@pytest.mark.parametrize(("start_mm", "length_mm", "points"), [(900, 2200, 16), (1000, 2000, 8), (900, 200, 3)])
def test_only_a_running_fault_scores_in_every_unit_it_touches(start_mm, length_mm, points):
    assert grade([spot(start_mm, length_mm)]).points == points


def test_a_full_width_fault_on_a_boundary_scores_once():
    assert grade([Patch(998, 1002, 0, 1000)]).points == 4


def test_the_limit_itself_passes():
    assert grade([spot(1000 * metre) for metre in range(40)]).verdict == "pass"
    assert grade([spot(1000 * metre) for metre in range(41)]).verdict == "fail"


def test_points_count_against_the_area_inspected():
    result = grade([spot(10)], inspected=[Patch(0, 100_000, 0, 100)])
    assert (result.points_per_100, result.coverage_percent, result.verdict) == (10, 10, "incomplete")


def test_a_short_gap_keeps_a_clean_roll_from_passing():
    inspected = [Patch(0, 50_000, 0, 1000), Patch(50_005, 100_000, 0, 1000)]
    result = grade([], inspected=inspected)
    assert (result.verdict, result.coverage_percent) == ("incomplete", 99.9)
    assert grade([], inspected=inspected, rules=Rules(METRE, 40, least_coverage_percent=99)).verdict == "pass"


def test_rounding_between_frames_is_no_gap():
    assert grade([], inspected=[Patch(0.3, 50_000, 0.2, 1000), Patch(50_000.4, 100_000, 0, 999.5)]).verdict == "pass"


@pytest.mark.parametrize("size", [{"inspected": []}, {"length_mm": 0}, {"width_mm": 0}, {"selvedge_mm": 600}])
def test_nothing_inspected_has_no_grade(size):
    result = grade([], **size)
    assert (result.verdict, result.points_per_100) == ("not inspected", None)


def test_selvedges_are_neither_scored_nor_missed():
    defects = [spot(10, left_mm=2), spot(2000, left_mm=22), spot(4000, left_mm=990)]
    result = grade(defects, inspected=[Patch(0, 100_000, 20, 980)], selvedge_mm=25)
    assert (result.points, result.verdict) == (1, "pass")


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(*[st.integers(0, 14)] * 4), max_size=8))
def test_area_and_gaps_agree_with_painting_the_rectangles(corners):
    painted = np.zeros((12, 12), int)
    for start, end, left, right in corners:
        painted[start:end, left:right] = 1
    patches = [Patch(*(10.0 * edge for edge in patch)) for patch in corners if patch[2] < patch[3]]
    area = InspectedArea(Patch(0, 120, 0, 120), patches)
    assert [area.up_to_mm2(10 * row) for row in range(13)] == [100 * painted[:row].sum() for row in range(13)]
    for gap in area.gaps():
        start, end, left, right = (int(edge / 10) for edge in gap)
        painted[start:end, left:right] += 1
    assert (painted == 1).all()
