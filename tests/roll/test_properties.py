"""What must hold of the logic in millimetres, whatever the cloth and the loom do."""

import math
from itertools import accumulate
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_inspector.roll.coverage import Coverage, Lane, Roll
from edge_inspector.roll.odometer import Odometer
from edge_inspector.roll.patches import Patch, common, grown, holds, length_mm, moved
from edge_inspector.roll.second_look import Look, SecondLook
from edge_inspector.roll.tracking import Sighting

VIEW = Patch(-24, 24, 0, 40)


def spot(along_mm, across_mm=20, size_mm=2):
    return Patch(along_mm, along_mm + size_mm, across_mm, across_mm + size_mm)


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 5), st.integers(35, 40)), max_size=20))
def test_coverage_never_claims_cloth_that_no_frame_showed(frames):
    areas = [Patch(start * 5, start * 5 + 48, left, right) for start, left, right in frames]
    coverage = Coverage(lambda kind: 1, [Roll(1, "A", 0, 40, 0.0)])
    for area in areas:
        coverage.cover(area, SimpleNamespace(style="twill"))
    claimed = [change.patch for change in coverage.take_changes() if isinstance(change, Lane)]
    for along in range(0, 350, 2):
        for across in (0.5, 3.5, 20, 37.5):
            point = spot(along + 0.5, across, 0)
            is_seen, is_claimed = (any(holds(area, point) for area in some) for some in (areas, claimed))
            assert is_claimed == is_seen if across == 20 else is_claimed <= is_seen


@given(st.floats(-500, 500), st.lists(st.floats(0.001, 0.5), min_size=2, max_size=60), st.floats(0, 1))
def test_the_odometer_places_a_steady_cloth_exactly(speed, steps_s, share):
    odometer, times_s = Odometer(0.0), list(accumulate(steps_s))
    for time_s in times_s:
        odometer.add(time_s, speed * time_s)
    asked_s = times_s[-1] - share * min(times_s[-1], 5)
    assert odometer.at(asked_s) == pytest.approx(speed * asked_s, abs=1e-6)


def watch(steps_mm, on_cloth=(), on_lens=()):
    """What a camera settles on, with a detector that sees exactly what is there."""
    second_look, faults, inspected = SecondLook(8.0, lambda sighting: False), [], []
    for position in accumulate(steps_mm, initial=0):
        area = moved(VIEW, position)
        patches = [common(area, patch) for patch in on_cloth] + [moved(patch, position) for patch in on_lens]
        seen = [Sighting(patch, 2.0, "spot") for patch in patches if length_mm(patch) > 0]
        settled = second_look.settle(Look(position, area, seen))
        faults += [sighting.patch for sighting in settled.sightings]
        inspected += settled.inspected
    return faults, inspected, second_look.dirt


STEPS = st.lists(st.integers(1, 36), min_size=1, max_size=6).map(lambda steps: steps * math.ceil(200 / sum(steps)))


@given(STEPS, st.integers(30, 100), st.integers(1, 60), st.integers(1, 15))
def test_a_defect_of_any_size_is_confirmed_and_never_called_dirt(steps, start, length, width):
    fault = Patch(start, start + length, 10, 10 + width)
    faults, _, dirt = watch(steps, on_cloth=[fault])
    assert faults and all(holds(fault, patch) for patch in faults)
    assert not dirt


@given(STEPS, st.integers(-24, 18), st.integers(1, 6))
def test_dirt_is_never_a_defect_and_the_lane_under_it_is_never_called_inspected(steps, along, size):
    faults, inspected, dirt = watch(steps, on_lens=[spot(along, 20, size)])
    assert dirt and not faults
    assert inspected and all(area.right_mm <= 20 or area.left_mm >= 20 + size for area in inspected)


@given(st.integers(8, 36))
def test_weft_bars_as_far_apart_as_the_frames_are_not_dirt(step):
    faults, _, dirt = watch([step] * 5, on_cloth=[Patch(n * step - 20, n * step - 19, 0, 40) for n in range(6)])
    assert len(set(faults)) >= 5 and not dirt


@given(STEPS)
def test_a_broken_end_is_not_dirt_though_it_stays_in_the_same_pixels(steps):
    faults, _, dirt = watch(steps, on_cloth=[grown(spot(0, size_mm=1), 1000, 0)])
    assert faults and not dirt


@pytest.mark.parametrize(("scores", "faulty"), [((1.1, 0.8), False), ((2, 2), True), ((2, 2, 0.8, 0.8, 0.8), False)])
def test_a_faint_shade_in_the_same_pixels_neither_raises_a_dirt_fault_nor_keeps_one_up(scores, faulty):
    second_look = SecondLook(8.0, lambda sighting: False)
    for step, score in enumerate(scores):
        seen = [Sighting(spot(10 * step), score, "spot", "sure" if score > 1 else "candidate")]
        assert not second_look.settle(Look(10 * step, moved(VIEW, 10 * step), seen)).sightings
    assert any(dirt.strong for dirt in second_look.dirt) == faulty


@given(st.floats(0.1, 3.9), st.booleans())
def test_looks_at_rocking_cloth_do_not_pile_up(swing_mm, is_strong):
    second_look = SecondLook(8.0, lambda sighting: False)
    for step in range(300):
        position = swing_mm * math.sin(step)
        seen = Sighting(spot(0), 2.0, "spot", "sure" if is_strong else "candidate")
        second_look.settle(Look(position, moved(VIEW, position), [seen]))
    assert len(second_look) <= 16


@pytest.mark.parametrize("step_mm", [8, 36])
def test_on_standing_cloth_a_drip_is_a_defect_and_a_hand_is_not(step_mm):
    second_look = SecondLook(8.0, lambda sighting: False)
    drip, hand = Sighting(spot(-22), 2.0, "spot"), Sighting(Patch(-24, 10, 0, 15), 9.0, "area")
    for seen in ([], [hand], [hand, drip], [drip]):
        assert not second_look.settle(Look(0, VIEW, seen)).sightings
    assert second_look.settle(Look(step_mm, moved(VIEW, step_mm), [])).sightings == [drip]
