import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge_inspector.roll.grading import METRE, YARD, Charge, Rules, ScoreSheet, defect_points
from edge_inspector.roll.inspected_area import InspectedArea
from edge_inspector.roll.patches import Patch

INCH_MM = 25.4


def spot(start_mm, length_mm=5.0, left_mm=100.0, width_mm=5.0):
    return Patch(start_mm, start_mm + length_mm, left_mm, left_mm + width_mm)


def grade(defects, length_mm=100_000, width_mm=1000, inspected=None, rules=None, selvedge_mm=0):
    cloth = Patch(0, length_mm, selvedge_mm, width_mm - selvedge_mm)
    area = InspectedArea(cloth, [cloth] if inspected is None else inspected)
    return ScoreSheet(
        [one if isinstance(one, Charge) else Charge(one) for one in defects], area, rules or Rules(METRE, 40)
    ).grade()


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
    assert defect_points(Charge(spot(12_345.678, length_mm)), Rules(unit, 40)) == points
    assert defect_points(Charge(spot(10, 0, 123.456, length_mm)), Rules(unit, 40)) == points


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


LANE = {"width_mm": 1800, "inspected": [Patch(0, 100_000, 800, 982)]}
START_MARKS = [Patch(at_mm, at_mm + 2, 800, 982) for at_mm in (10_500, 40_500, 70_500)]


def test_one_lane_never_fails_a_roll_by_extrapolation():
    result = grade(START_MARKS, **LANE)
    assert (result.verdict, round(result.points_per_100, 1), result.coverage_percent) == ("incomplete", 6.7, 10.1)
    spots = [spot(1000 * metre, left_mm=850) for metre in range(73)]  # 180 m2 are allowed 72
    assert [grade(some, **LANE).verdict for some in (spots[1:], spots)] == ["incomplete", "fail"]


def test_in_an_agreed_sample_a_weft_defect_counts_once_and_a_spot_stands_for_others():
    rules = Rules(METRE, 40, least_coverage_percent=10)
    result = grade(START_MARKS, rules=rules, **LANE)
    assert (result.verdict, result.points, round(result.points_per_100, 1)) == ("pass", 12, 6.7)
    result = grade([*START_MARKS, spot(5000, left_mm=850)], rules=rules, **LANE)
    assert result.points_per_100 == pytest.approx(100 * (12 / 180 + 1 / 18.2))


@pytest.mark.parametrize(
    ("kind", "size_mm", "by_hand", "points"),
    [("hole", 25, None, 2), ("hole", 30, None, 4), ("seam", 5, None, 4), ("stain", 30, None, 1), ("hole", 30, 1, 1)],
)
def test_points_by_kind(kind, size_mm, by_hand, points):
    assert grade([Charge(spot(10, size_mm), kind, by_hand)]).points == points


def test_cloth_out_of_specification_never_passes_until_a_person_gives_it_points():
    bar = Charge(Patch(500, 560, 0, 1000), "shade")
    assert [grade([one]).verdict for one in (bar, bar._replace(points_by_hand=4))] == ["fail", "pass"]


def test_a_roll_just_over_the_limit_is_never_shown_at_it():
    result = grade([spot(1000 * metre) for metre in range(40)], length_mm=99_996)
    assert (result.verdict, round(result.points_per_100, 2)) == ("fail", 40.01)


@pytest.mark.parametrize("defects", [0, 100])
def test_a_roll_of_unknown_length_is_incomplete_whatever_the_rules_and_has_no_percentage(defects):
    cloth = Patch(0, 100_000, 0, 1000)
    charges = [Charge(spot(1000 * metre)) for metre in range(defects)]
    sheet = ScoreSheet(charges, InspectedArea(cloth, [cloth]), Rules(METRE, 40, least_coverage_percent=1), 100_000)
    assert (sheet.grade().verdict, sheet.grade().coverage_percent) == ("incomplete", None)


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
