"""What must hold of the logic in millimetres, whatever the cloth and the loom do."""

import math
from itertools import accumulate, combinations, count, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_inspector.roll.coverage import Coverage
from edge_inspector.roll.inspected_area import Patch
from edge_inspector.roll.marks import LATEST_MM, SAME_SPOT_MM, MarkSchedule, mark_place_mm
from edge_inspector.roll.odometer import Odometer
from edge_inspector.roll.patches import common, grown, holds, length_mm, moved
from edge_inspector.roll.second_look import Look, SecondLook
from edge_inspector.roll.stop_rules import StopRules
from edge_inspector.roll.tracking import Sighting, Tracker

PLACES = st.lists(st.integers(10, 300), max_size=12)
VIEW = Patch(-24, 24, 0, 40)


def spot(along_mm, across_mm=20, size_mm=2):
    return Patch(along_mm, along_mm + size_mm, across_mm, across_mm + size_mm)


def walk(turns_mm):
    """From 0 through each turning point, a millimetre at a time."""
    for start, end in pairwise([0, *turns_mm]):
        yield from range(start, end, 1 if end > start else -1)


@given(PLACES, st.lists(st.integers(-50, 350), max_size=6))
def test_each_place_is_marked_once_and_no_spot_twice_however_the_loom_reverses(places, turns):
    schedule, inked, done = MarkSchedule(), [], []
    for key, place in enumerate(places):
        schedule.plan(key, place)
    for landing in walk([*turns, 400]):
        fire, marked, missed = schedule.advance(landing, ready=True)
        inked += [landing] * fire
        done += marked
        assert not missed
    assert sorted(done) == list(range(len(places)))
    assert all(abs(one - other) > SAME_SPOT_MM for one, other in combinations(inked, 2))
    assert all(any(abs(ink - place) <= SAME_SPOT_MM for ink in inked) for place in places)
    assert set(inked) <= set(places)


@given(st.floats(0, 100))
def test_a_late_mark_is_made_near_its_defect_or_waits_for_the_cloth_to_run_back(late_mm):
    schedule = MarkSchedule()
    schedule.plan("defect", 0.0)
    if late_mm <= LATEST_MM:
        assert schedule.advance(late_mm, True) == (True, ["defect"], [])
    else:
        assert schedule.advance(late_mm, True) == (False, [], ["defect"])
        assert schedule.advance(-1, True) == (False, [], [])
        assert schedule.advance(0, True) == (True, ["defect"], [])


@given(st.floats(-1e6, 1e6), st.floats(0, 1e4))
def test_a_mark_lies_on_its_defect(start_mm, length):
    assert start_mm <= mark_place_mm(Patch(start_mm, start_mm + length, 0, 1)) <= start_mm + length


@given(st.sets(st.tuples(st.integers(-40, 40), st.integers(0, 5)), max_size=15), st.randoms(use_true_random=False))
def test_faults_apart_stay_apart_and_each_is_one_track(cells, random):
    sightings = [
        Sighting(
            spot(25 * along + random.uniform(-2, 2), 25 * across + random.uniform(-2, 2)), 2.0, "spot", (along, across)
        )
        for along, across in sorted(cells) * 3
    ]
    random.shuffle(sightings)
    tracker = Tracker()
    tracks = {(track, seen.evidence) for one in sightings for track, seen in tracker.add([one]).items()}
    assert len(tracks) == len({track for track, _ in tracks}) == len(cells)


@given(st.lists(st.tuples(st.integers(10, 200), st.integers(-5, 29)), min_size=1, max_size=20), st.booleans())
def test_a_fault_that_fades_in_and_out_along_its_yarn_is_one_track(pieces, backwards):
    starts = [0, *accumulate(length + gap for length, gap in pieces)]
    patches = [Patch(start, start + length, 20, 21) for start, (length, _) in zip(starts, pieces, strict=False)]
    tracker = Tracker()
    (track,) = {
        track for patch in patches[:: -1 if backwards else 1] for track in tracker.add([Sighting(patch, 2, "warpwise")])
    }
    assert track.patch == Patch(0, patches[-1].end_mm, 20, 21)


def test_a_weft_fault_soon_after_a_warp_fault_is_another_track():
    tracker = Tracker()
    assert (
        tracker.add([Sighting(Patch(0, 60, 20, 21), 2, "warpwise")])
        .keys()
        .isdisjoint(tracker.add([Sighting(Patch(80, 81, 0, 40), 2, "weftwise")]))
    )


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 5), st.integers(35, 40)), max_size=20))
def test_coverage_never_claims_cloth_that_no_frame_showed(frames):
    areas = [Patch(start * 5, start * 5 + 48, left, right) for start, left, right in frames]
    coverage = Coverage(count().__next__)
    claimed = dict(coverage.add(area) for area in areas).values()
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


@given(PLACES, st.integers(1, 5), st.integers(1, 100))
def test_the_loom_first_stops_exactly_when_enough_defects_lie_within_the_length(places, most, within_mm):
    rules = StopRules(None, most, within_mm)
    for number, place in enumerate(places):
        so_far = places[: number + 1]
        is_dense = any(sum(first <= other <= first + within_mm for other in so_far) >= most for first in so_far)
        assert bool(rules.check(number, spot(place))) == is_dense
        assert rules.check(number, spot(place)) is None  # seen again, it does not count again
        if is_dense:
            break


@given(st.lists(st.integers(0, 80), max_size=30), st.integers(20, 200))
def test_a_running_fault_stops_the_loom_again_only_after_as_much_again(growth, limit_mm):
    rules, stopped_at = StopRules(limit_mm, None, 1000), 0
    for length in accumulate(growth):
        stops = rules.check(1, Patch(0, length, 0, 1)) is not None
        assert stops == (length - stopped_at > limit_mm)
        stopped_at = length if stops else stopped_at


def watch(steps_mm, on_cloth=(), on_lens=()):
    """What a camera settles on, with a detector that sees exactly what is there."""
    second_look, faults, inspected = SecondLook(8.0, lambda sighting: False), [], []
    for position in accumulate(steps_mm, initial=0):
        area = moved(VIEW, position)
        patches = [common(area, patch) for patch in on_cloth] + [moved(patch, position) for patch in on_lens]
        seen = [Sighting(patch, 2.0, "spot") for patch in patches if length_mm(patch) > 0]
        settled = second_look.settle(Look(position, area, seen, 1.0))
        faults += [sighting.patch for sighting in settled.faults]
        inspected += settled.inspected
    return faults, inspected, second_look.dirt


STEPS = st.lists(st.integers(1, 36), min_size=1, max_size=6).map(lambda steps: steps * math.ceil(200 / sum(steps)))


@given(STEPS, st.integers(30, 100), st.integers(1, 60), st.integers(1, 15))
def test_a_fault_of_any_size_is_confirmed_and_never_called_dirt(steps, start, length, width):
    fault = Patch(start, start + length, 10, 10 + width)
    faults, _, dirt = watch(steps, on_cloth=[fault])
    assert faults and all(holds(fault, patch) for patch in faults)
    assert not dirt


@given(STEPS, st.integers(-24, 18), st.integers(1, 6))
def test_dirt_is_never_a_fault_and_the_lane_under_it_is_never_called_inspected(steps, along, size):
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
        seen = [Sighting(spot(10 * step), score, "spot")]
        assert not second_look.settle(Look(10 * step, moved(VIEW, 10 * step), seen, 1.0)).faults
    assert any(dirt.strong for dirt in second_look.dirt) == faulty
