import csv
import json
import random
import time
from datetime import date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_inspector.errors import InputError
from edge_inspector.records.reader import reading
from edge_inspector.reports.days import days_meant
from edge_inspector.reports.graded_roll import GradedRoll
from edge_inspector.reports.history import history_document
from edge_inspector.roll.kinds import USUAL_CAUSES
from edge_inspector.settings.grading import GradingRules
from edge_inspector.settings.shifts import ShiftSettings
from edge_inspector.simulation.defects import plant
from tests.console.stand_in import settings_for
from tests.hil.harness import simulated_line
from tests.reports.made_records import making, tally_all
from tests.reports.test_report_command import Page, run

TODAY = date(2027, 3, 10)  # a Wednesday


@pytest.fixture(autouse=True)
def in_germany():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


def at(text):
    return datetime.fromisoformat(text).timestamp()


def woven_roll(made, times, style="twill", rules=None, each_mm=10_000, **more):
    roll = made.roll(length_mm=each_mm * len(times), style=style, **more)
    for one in times:
        made.insert("woven", roll_id=roll, style=style, at=one, length_mm=each_mm)
    facts = times[0], times[-1], (rules or GradingRules()).model_dump_json(), roll
    made.execute("UPDATE rolls SET started_at = ?, ended_at = ?, rules = ? WHERE id = ?", facts)
    return roll


def history(folder, since=date(2020, 1, 1), until=None, style=None, **sections):
    with reading(folder) as reader:
        return history_document(reader, settings_for(folder, **sections), since, until, style)


def column(rows, name, *figures):
    return {row[name]: tuple(row[figure] for figure in figures) for row in rows}


@pytest.fixture
def week(tmp_path):
    with making(tmp_path) as made:
        roll = woven_roll(made, [at(f"2027-03-{one}") for one in ("01 13:45", "01 14:00", "01 23:00", "02 05:45")])
        made.defect(roll, 500, 30, kind="hole")
        made.defect(roll, 600, kind="stain")  # the hole has taken its metre's four points
        made.defect(roll, 19_000, 2000, kind="end")  # a metre in each of two shifts
        made.defect(roll, 35_000, kind="stain", kind_by_hand="knot")
        made.defect(roll, 36_000, called_false=1)
        made.defect(roll, 37_000, action="doubt")
        made.stop(roll, at("2027-03-01 21:50"), 1800)
        made.stop(roll, at("2027-03-01 15:00"), 999, trial=1)
        other = woven_roll(made, [at("2027-03-02 06:00")], "=poplin", inspected=[(0, 5000, 0, 1000)])
        made.stop(other, at("2027-03-02 07:00"), 60, style="=poplin", cause="fault", kind="light")
    return tmp_path


def test_metres_points_and_stops_go_to_the_local_day_and_shift_of_their_cloth(week):
    found = history(week)
    figures = "metres", "points", "points_per_100_m2", "stops", "stopped_s"
    assert column(found["by_day"], "day", *figures) == {
        "2027-03-01": (30, 12, 40, 1, 1800),
        "2027-03-02": (20, 1, 5, 1, 60),
    }
    assert column(found["by_shift"], "shift", *figures) == {
        "morning": (20, 4, 20, 1, 60),
        "afternoon": (10, 4, 40, 1, 600),
        "night": (20, 5, 25, 0, 1200),
    }
    assert column(found["by_style"], "style", "inspected_percent", "defects") == {"twill": (100, 4), "=poplin": (50, 0)}
    assert list(column(found["kinds"], "kind", "points", "defects", "stops").items()) == [
        *[("end", (8, 1, 1)), ("hole", (4, 1, 0)), ("knot", (1, 1, 0)), ("fault", (0, 0, 1)), ("stain", (0, 1, 0))]
    ]
    assert history(week, style="TWILL")["total"]["metres"] == 40
    assert history(week, date(2027, 3, 2))["by_day"] == found["by_day"][1:]
    assert history(week, until=date(2027, 3, 1))["by_day"] == found["by_day"][:1]


def test_sums_that_were_stored_for_other_shifts_or_before_a_change_are_not_used(week):
    other = {"starts": {"day": "5:30", "night": "14:00"}}
    expected = history(week), history(week, shifts=other)
    tally_all(week)
    with making(week) as made:
        assert made.execute("SELECT count(*) FROM shift_sums").fetchone()[0] == 5
    assert (history(week), history(week, shifts=other)) == expected
    with making(week) as made:
        made.call_false(1)
        woven_roll(made, [at("2027-03-01 13:00")])
    changed = history(week)
    assert (changed["total"]["metres"], changed["total"]["points"]) == (60, 10)
    tally_all(week)
    assert history(week) == changed


def test_a_day_can_start_with_a_shift_so_that_the_night_is_whole(week):
    found = history(week, shifts={"starts": {"day": "6:00", "night": "6 pm"}, "day_starts": "06.00"})
    assert column(found["by_day"], "day", "metres") == {"2027-03-01": (40,), "2027-03-02": (10,)}
    assert column(found["by_shift"], "shift", "metres") == {"day": (30,), "night": (20,)}


@pytest.mark.parametrize("starts", [{"a": "25:00"}, {"a": "13 pm"}, {"a": "noon"}, {"a": "6", "b": "06:00"}, {}])
def test_shifts_that_cannot_be_are_refused(starts):
    with pytest.raises(ValueError, match="starts"):
        ShiftSettings(starts=starts)


@pytest.mark.parametrize(("day", "hours"), [("2027-03-28", 23), ("2027-10-31", 25)])
def test_a_day_on_which_the_clocks_change_has_its_own_length(tmp_path, day, hours):
    with making(tmp_path) as made:
        made.stop(made.roll(), at(day) - 86400, 3 * 86400)
    one_day = date.fromisoformat(day)
    found = history(tmp_path, one_day, one_day, shifts={"starts": {"a": "2:30", "b": "3:00", "c": "14"}})
    assert (found["total"]["stops"], found["total"]["stopped_s"]) == (0, hours * 3600)


def test_uninspected_cloth_and_unknown_lengths_are_not_shown_as_good(tmp_path):
    with making(tmp_path) as made:
        roll = woven_roll(made, [at("2027-03-01 10:00")], inspected=[])
        made.insert("unknown_lengths", roll_id=roll, start_mm=0, end_mm=0)
        made.execute("UPDATE rolls SET clock_was_set = 0")
    total = history(tmp_path)["total"]
    assert (total["inspected_percent"], total["points_per_100_m2"], total["unknown_lengths"]) == (0, None, 1)
    text = run("--records", tmp_path, "--since", "2027").output
    assert "unknown length" in text and "clock had not been set" in text and "0%" not in text


def test_any_rolls_history_agrees_with_its_grade_stored_or_not_and_after_people_change_it(tmp_path):
    chance = random.Random(3)
    with making(tmp_path) as made:
        for number in range(40):
            rules = GradingRules(
                unit=chance.choice(["metres", "yards"]),
                most_points_per_unit=chance.choice([4, 6]),
                selvedge_mm=chance.choice([0, 150]),
                least_coverage_percent=chance.choice([100, 5]),
            )
            times = [at("2027-03-01") + chance.randrange(500) * 900 for _ in range(chance.randint(1, 6))]
            inspected = [(0, chance.choice([2000, 10**6]), 200, chance.choice([400, 1000]))]
            roll = woven_roll(made, times, str(number), rules, 3333, inspected=inspected)
            made.insert("woven", roll_id=roll, style=str(number), at=times[0], length_mm=chance.choice([-5000, 70]))
            for _ in range(chance.randrange(30)):
                place = chance.uniform(0, 3333 * len(times)), chance.choice([5, 80, 200, 2500]), chance.choice([9, 200])
                by_hand = {"points_by_hand": chance.choice([None, None, 0, 3]), "mended": chance.random() < 0.1}
                made.defect(roll, *place, style=str(number), kind=chance.choice(list(USUAL_CAUSES)), **by_hand)
        made.execute("UPDATE defects SET right_mm = 400 WHERE id % 3 = 0")

    for change in (
        "UPDATE defects SET called_false = 1 WHERE id % 7 = 0",
        "UPDATE defects SET roll_id = 2, style = '1' WHERE roll_id = 1",
        "UPDATE rolls SET rules = json_set(rules, '$.most_points_per_unit', 9) WHERE id % 2",
        "DELETE FROM coverage WHERE roll_id = 5",
        "SELECT 1",
    ):
        found = history(tmp_path)
        rows = {row["style"]: row for row in found["by_style"]}
        with reading(tmp_path) as reader:
            for roll in reader.rolls():
                graded, row = GradedRoll(reader, roll.id, GradingRules()), rows[str(roll.id - 1)]
                assert (row["points"], row["defects"]) == (graded.grade.points, len(graded.counted))
                assert row["metres"] == pytest.approx(roll.length_mm / 1000, abs=0.01)
                rate = graded.grade.points_per_100
                per_m2 = rate and rate / (graded.rules.unit.length_mm / 1000) ** 2
                assert row["points_per_100_m2"] == pytest.approx(per_m2, abs=0.02)
        for grouping in ("by_day", "by_shift", "kinds"):
            assert sum(row["points"] for row in found[grouping]) == found["total"]["points"] > 0
        tally_all(tmp_path)
        figures = "points", "defects", "inspected_percent"
        assert column(history(tmp_path)["by_day"], "day", *figures) == column(found["by_day"], "day", *figures)
        with making(tmp_path) as made:
            made.execute(change)


def test_the_line_tallies_a_finished_roll_and_again_after_a_call(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path, [plant("hole", 100, 20)]) as hil:
        hil.run_to(250)
        hil.halt()
        hil.line.new_roll()
        (defect,) = hil.graded().counted
        for is_false in (False, True):
            hil.line.edit_defect(defect.id, {"called_false": is_false})
            hil.run_for(6)
            assert [roll["tallied"] for roll in hil.rows("rolls")] == [1, 0]
            total = history(hil.settings.records.folder)["total"]
            assert total["points"] == hil.graded().grade.points and bool(total["points"]) != is_false
        lengths_mm = [roll["length_mm"] for roll in hil.rows("rolls")]
        assert total["metres"] == pytest.approx(sum(lengths_mm) / 1000, abs=0.01)


def test_the_command_gives_history_in_every_form(week):
    outs = [week / f"history.{suffix}" for suffix in ("html", "csv", "json")]
    result = run("--records", week, "--since", "1 March 2027", "--until", "March 2027", *(f"--out={x}" for x in outs))
    lines = [" ".join(line.split()) for line in result.output.splitlines()]
    assert "All 50.0 90% 4 13 26.00 2 31 min end 8, hole 4, knot 1" in lines and "end 8 62% 1 1 30 min" in lines
    assert "end 8, hole 4, knot 1" in Page(outs[0].read_text()).text
    rows = list(csv.DictReader(outs[1].read_text("utf-8-sig").splitlines()))
    styles = [row for row in rows if row["record"] == "style"]
    assert column(styles, "style", "metres", "points") == {"twill": ("40.0", "13"), "'=poplin": ("10.0", "0")}
    document = json.loads(outs[2].read_bytes())
    assert (document["until"], document["total"]) == ("2027-03-31", history(week)["total"])
    assert "Nothing was recorded" in run("--records", week, "--since", "2028").output
    assert "is after the last" in run("--records", week, "--since", "2028", "--until", "2027").output
    assert "go with --since" in run("--records", week, "--until", "2027").output
    assert "in quotes" in run("--records", week, "--since", "last", "week").output


@pytest.mark.parametrize(
    ("typed", "first", "last"),
    [
        *((text, "2027-02-25", None) for text in ("2027-02-25", "2027/2/25", "20270225", "25.2.2027", "2/25/2027")),
        *((text, "2027-02-25", None) for text in ("25th of Feb", " FEB 25, 2027 ", "25.02.", "25-Feb-2027", "13d")),
        ("٢٠٢٧-٠٢-٢٥", "2027-02-25", None),
        ("2027-03-04", "2027-03-04", None),
        ("3/3/2027", "2027-03-03", None),
        ("11 March", "2026-03-11", None),
        ("march", "2027-03-01", "2027-03-31"),
        ("Sept", "2026-09-01", "2026-09-30"),
        ("2027-02", "2027-02-01", "2027-02-28"),
        ("2026", "2026-01-01", "2026-12-31"),
        ("yesterday", "2027-03-09", None),
        ("Monday", "2027-03-08", None),
        ("last wednesday", "2027-03-03", None),
        ("last week", "2027-03-01", "2027-03-07"),
        ("last month", "2027-02-01", "2027-02-28"),
        ("2 weeks ago", "2027-02-24", None),
        ("a year ago", "2026-03-10", None),
    ],
)
def test_days_as_people_type_them(typed, first, last):
    assert tuple(map(str, days_meant(typed, TODAY))) == (first, last or first)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("03/04/2027", "ambiguous: write 2027-04-03 or 2027-03-04"),
        ("3.4.", "ambiguous"),
        ("25/03/27", "year in full"),
        ("2027-02-30", "no such day"),
        ("99999999999d", "no such day"),
        ("1800", "between 1970"),
        *((text, "not a day") for text in ("", "7", "soon", "2027-03-01 06:00", "3m", "may june")),
    ],
)
def test_what_could_mean_two_days_or_none_is_refused(typed, cause):
    with pytest.raises(InputError, match=cause):
        days_meant(typed, TODAY)


@given(st.dates(date(2000, 1, 1), date(2099, 1, 1)), st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%Y.%m.%d"]))
def test_a_written_day_is_read_rightly_or_refused(day, form):
    try:
        assert days_meant(day.strftime(form), day + timedelta(9)) == (day, day)
    except InputError:
        assert "/" in form and day.day <= 12
