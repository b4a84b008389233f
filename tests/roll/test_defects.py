"""The life of a defect, in millimetres."""

from itertools import accumulate, combinations, count, pairwise
from math import cos
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_inspector.roll.coverage import Coverage, Roll
from edge_inspector.roll.defects import (
    LATEST_MM,
    SAME_SPOT_MM,
    Alarmed,
    Defects,
    Fired,
    Missed,
    Policy,
    Recorded,
    mark_place_mm,
)
from edge_inspector.roll.kinds import Response, usual_response
from edge_inspector.roll.patches import Patch
from edge_inspector.roll.repeats import find_repeats
from edge_inspector.roll.tracking import Sighting

PLACES = st.lists(st.integers(10, 300), max_size=12)


def spot(along_mm, across_mm=20, size_mm=2, score=2.0, **others):
    half = size_mm / 2
    return Sighting(Patch(along_mm - half, along_mm + half, across_mm, across_mm + size_mm), score, "spot", **others)


def streak(start_mm, end_mm, score=2.0, **others):
    return Sighting(Patch(start_mm, end_mm, 20, 22), score, "warpwise", **others)


class Life:
    def __init__(self, response=None, **policy):
        ids, roll_ids = count(1), count(2)
        self.coverage = Coverage(lambda kind: next(roll_ids), [Roll(1, "A", -2000, 1000, 0.0)])
        respond = lambda style, kind: response or usual_response(kind)  # noqa: E731
        self.defects = Defects(self.coverage, Policy(respond, **policy), lambda kind: next(ids), lambda: 0.0)
        self.events = []

    def see(self, *sightings):
        for sighting in sightings:
            self.defects.see([sighting])
        return self

    def wind(self, *turns_mm):
        """Past the marker, a millimetre at a time."""
        for start, end in pairwise([0, *turns_mm]):
            for landing in range(start, end, 1 if end > start else -1):
                self.defects.advance_marker(landing, True)
        return self

    def cut(self, at_mm):
        self.coverage.extend_to(at_mm)
        self.coverage.end_roll("{}", None, 1000, 0.0, True)
        self.defects.follow_cut(self.coverage.roll.id - 1)
        return self

    def of(self, kind):
        self.events += self.defects.take_events()
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def records(self):
        return list(dict.fromkeys(event.defect for event in self.of(Recorded)))

    @property
    def ink(self):
        return [event.place_mm for event in self.of(Fired)]

    @property
    def stops(self):
        return [event.cause for event in self.of(Alarmed) if event.stops]


@given(PLACES, st.lists(st.integers(-50, 350), max_size=6))
def test_each_place_is_marked_once_and_no_spot_twice_however_the_loom_reverses(places, turns):
    life = Life().see(*(spot(place, 20 * lane) for lane, place in enumerate(places))).wind(*turns, 400)
    assert [defect.mark for defect in life.records] == ["marked"] * len(places) and not life.of(Missed)
    assert all(abs(one - other) > SAME_SPOT_MM for one, other in combinations(life.ink, 2))
    assert all(any(abs(ink - place) <= SAME_SPOT_MM for ink in life.ink) for place in places)
    assert set(life.ink) <= set(places)


@given(st.floats(0, 100))
def test_a_late_mark_is_made_near_its_defect_or_waits_for_the_cloth_to_run_back(late_mm):
    life = Life().see(spot(0))
    life.defects.advance_marker(late_mm, True)
    assert (life.ink, len(life.of(Missed))) == (([late_mm], 0) if late_mm <= LATEST_MM else ([], 1))
    life.wind(-5, 5)
    assert len(life.ink) == 1 and life.records[0].mark == "marked"


@given(st.floats(-1e6, 1e6), st.floats(0, 1e4))
def test_a_mark_lies_on_its_defect(start_mm, length):
    assert start_mm <= mark_place_mm(Patch(start_mm, start_mm + length, 0, 1)) <= start_mm + length


@given(st.sets(st.tuples(st.integers(-40, 40), st.integers(0, 5)), max_size=15), st.randoms(use_true_random=False))
def test_defects_apart_stay_apart_and_each_is_one_record(cells, random):
    cells = sorted(cells) * 3
    random.shuffle(cells)
    life = Life().see(*(spot(*(25 * index + random.uniform(-2, 2) for index in cell)) for cell in cells))
    assert len(life.records) == len(cells) / 3


@given(st.lists(st.tuples(st.integers(10, 200), st.integers(-5, 29)), min_size=1, max_size=20), st.booleans())
def test_a_defect_that_fades_in_and_out_along_its_yarn_is_one_record(pieces, backwards):
    starts = [0, *accumulate(length + gap for length, gap in pieces)]
    streaks = [streak(start, start + length) for start, (length, _) in zip(starts, pieces, strict=False)]
    (defect,) = Life().see(*streaks[:: -1 if backwards else 1]).records
    assert defect.patch == Patch(0, streaks[-1].patch.end_mm, 20, 22)


@pytest.mark.parametrize("called_false", [False, True])
@pytest.mark.parametrize(
    "toucher", [Sighting(Patch(149, 151, 0, 40), 2.0, "weftwise"), spot(150, 23, 5), spot(150, 20, score=6)]
)
def test_what_touches_a_running_defect_has_its_own_record_alarm_and_mark(toucher, called_false):
    life = Life().see(streak(0, 100))
    life.defects.judge(1, called_false, False, False)
    life.see(streak(90, 200), toucher, streak(140, 300), toucher).wind(400)
    running, own = life.records
    assert (running.patch, running.counts) == (Patch(0, 300, 20, 22), not called_false)
    assert (own.patch, own.counts, own.mark) == (toucher.patch, True, "marked")
    assert life.ink == [10, 150][called_false:] and len(life.of(Alarmed)) == 2


def test_a_running_defect_that_worsens_is_inked_where_it_did():
    life = Life().see(*(streak(at, at + 100, 1.2, level="doubtful") for at in range(0, 1000, 100))).wind(800)
    assert not life.of(Alarmed) and not life.records[0].counts
    life.see(streak(1000, 1100, 1.6, core=Patch(1050, 1100, 20, 22)), streak(1100, 1200, 4.0)).wind(1300)
    assert (len(life.records), len(life.of(Alarmed)), life.ink) == (1, 1, [1060])


def test_a_streak_called_false_that_turns_into_a_broken_end_is_a_new_defect():
    life = Life().see(streak(0, 100))
    life.defects.judge(1, True, False, False)
    life.see(streak(100, 200, 2.2), streak(200, 300, 5.0), streak(300, 400, 5.0)).wind(400)
    assert [(one.patch[:2], one.counts) for one in life.records] == [((0, 200), False), ((200, 400), True)]
    assert life.ink == [210]


def test_a_doubtful_defect_is_inked_if_it_is_confirmed_in_time():
    life = Life().see(spot(50, level="doubtful"), spot(200, level="doubtful")).wind(100)
    for defect in life.records:
        life.defects.judge(defect.id, False, True, False)
    assert life.wind(300).ink == [200]
    assert all(defect.counts for defect in life.records) and not life.of(Missed)


@given(st.integers(-30, 130), st.integers(1, 100))
def test_a_cut_leaves_each_defect_on_the_roll_that_holds_it(cut_mm, length):
    life = Life().see(streak(0, length)).cut(cut_mm).see(streak(0, length))
    rolls = sorted(defect.roll_id for defect in life.records)
    assert rolls in ([1], [2], [1, 2]) and len(life.of(Alarmed)) == 1
    assert (1 in rolls or cut_mm <= 6) and (2 in rolls or length - cut_mm <= 6)
    assert (1 not in rolls or cut_mm > 0) and (2 not in rolls or length > cut_mm)


@given(PLACES, st.integers(1, 5), st.integers(1, 100))
def test_the_loom_first_stops_exactly_when_enough_defects_lie_within_the_length(places, most, within_mm):
    life = Life(defects=most, within_mm=within_mm)
    for lane, place in enumerate(places):
        so_far = places[: lane + 1]
        is_dense = any(sum(first <= other <= first + within_mm for other in so_far) >= most for first in so_far)
        assert life.see(spot(place, 20 * lane), spot(place, 20 * lane)).stops == ["too_many"] * is_dense
        if is_dense:
            break


@given(st.lists(st.integers(0, 80), max_size=30), st.integers(20, 200))
def test_a_running_defect_stops_the_loom_again_only_after_as_much_again(growth, limit_mm):
    life, stopped_at, stops = Life(running_length_mm=limit_mm), 0, 0
    for length in accumulate(growth, initial=1):
        if length - stopped_at > limit_mm:
            stopped_at, stops = length, stops + 1
        assert len(life.see(streak(0, length)).stops) == stops


def test_a_running_defect_that_is_signed_off_runs_out_in_peace_and_alarms_if_it_goes_on():
    life = Life(running_length_mm=150, sign_off_mm=300).see(streak(0, 200))
    life.defects.judge(1, False, False, True)
    assert life.see(*(streak(at, at + 50) for at in range(200, 501, 50))).stops == ["running"]
    life.see(streak(550, 600))
    assert [event.defect.id for event in life.of(Alarmed) if event.cause == "defect"] == [1, 2]


@pytest.mark.parametrize(
    ("response", "counts", "alarms", "marks", "stops"),
    [
        (Response("ignore"), False, 0, 0, 0),
        (Response("record"), True, 0, 0, 0),
        (Response("record", 10), False, 0, 0, 0),
        (Response("alarm"), True, 1, 0, 0),
        (Response("mark"), True, 1, 1, 0),
        (Response("mark", quiet=True), True, 0, 1, 0),
        (Response("mark", 10), True, 0, 0, 0),
        (Response("stop"), True, 1, 1, 1),
        (Response("stop", 10), True, 1, 1, 0),
    ],
)
def test_each_response_does_what_it_says_once(response, counts, alarms, marks, stops):
    life = Life(response).see(spot(50), spot(50)).wind(100)
    assert (life.records[0].counts, len(life.of(Alarmed)), len(life.ink), len(life.stops)) == (
        counts,
        alarms,
        marks,
        stops,
    )


def test_a_repeat_alarms_once_with_its_period_and_its_roller_and_is_still_inked():
    life = Life(repeat_lengths_mm={"sand roller": 471, "take-up roller": 290})
    life.see(*(spot(100 + 288 * turn) for turn in range(20))).wind(6000)
    assert [event.cause for event in life.of(Alarmed)] == ["defect"] * 3 + ["repeat"]
    assert (life.of(Alarmed)[-1].length_mm, life.of(Alarmed)[-1].source, len(life.ink)) == (288, "take-up roller", 20)


@given(st.integers(50, 3000), st.integers(4, 12), st.randoms(use_true_random=False))
def test_a_repeat_is_found_among_strangers_though_one_is_missing(period_mm, turns, random):
    places = [period_mm * turn + random.uniform(-0.5, 0.5) for turn in range(turns + 1) if turn != 2]
    strangers = [spot(random.uniform(0, places[-1]), random.uniform(40, 900)) for _ in range(3)]
    (repeat,) = find_repeats({key: one.patch for key, one in enumerate([*map(spot, places), *strangers])})
    assert (repeat.period_mm, repeat.defect_ids) == (pytest.approx(period_mm, abs=1), tuple(range(turns)))


@pytest.mark.parametrize("missed", range(6))
@pytest.mark.parametrize("slip", [0, 0.03])
def test_a_repeat_alarms_once_with_its_own_period_whichever_is_missed_and_though_the_wheel_slips(missed, slip):
    places = [288 * turn - slip / 2 * (288 * turn - 300 * cos(288 * turn / 300)) for turn in range(30)]
    life = Life().see(*(spot(place) for turn, place in enumerate(places) if turn != missed))
    assert [event.cause for event in life.of(Alarmed)] == ["defect"] * 3 + ["repeat"]
    (repeat,) = find_repeats({defect.id: defect.patch for defect in life.records})
    assert [life.of(Alarmed)[-1].length_mm, repeat.period_mm] == pytest.approx([288, 288], rel=0.03)
    assert len(repeat.defect_ids) == 29


def test_a_name_outvotes_a_look_that_gave_none():
    life = Life().see(spot(100, score=2.2, kind="other"), spot(100, score=2.0, kind="hole"))
    assert [defect.kind for defect in life.records] == ["hole"]


def test_ten_thousand_defects_at_random_hold_no_repeat():
    chance = Random(0)
    spots = (spot(chance.uniform(0, 1e6), chance.uniform(0, 1800), 5) for _ in range(10_000))
    assert find_repeats({key: one.patch for key, one in enumerate(spots)}) == []
