"""Alarms, stops, the buttons, and the levels on the pins."""

import re

import pytest

from edge_inspector.simulation.defects import plant
from tests.hil.harness import simulated_line

HOLE = plant("hole", 100, 20)


def on_times_s(hil, output):
    times_s = [time_s for time_s, name, _ in hil.rig.switchings if name == output]
    return [off_s - on_s for on_s, off_s in zip(times_s[::2], times_s[1::2], strict=False)]


def test_an_alarm_holds_until_acknowledged_and_the_buzzer_has_a_longest_time(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path, [HOLE, plant("hole", 200, 20)]) as hil:
        hil.rig.loom.drive(200)
        hil.run_until(lambda: hil.rig.outputs["buzzer"])
        assert hil.marks() == ["pending"]  # on storage before it is announced
        hil.run_for(10)
        assert on_times_s(hil, "buzzer") == [pytest.approx(5, abs=0.01)]
        assert on_times_s(hil, "marker") == [pytest.approx(0.02, abs=0.001)] * 2
        assert hil.rig.outputs["lamp"] and hil.status.state == "alarm"
        hil.press("acknowledge")
        assert not hil.rig.outputs["lamp"] and hil.status.state == "running"


def test_a_running_fault_stops_the_loom_and_it_can_be_restarted(tmp_path, bundle_path):
    broken_end = plant("broken_end", 600, 18, length_mm=1000)
    with simulated_line(tmp_path, bundle_path, [broken_end], stop={"running_length_mm": 150}) as hil:
        hil.rig.loom.drive(100)
        hil.run_for(8)
        stood_mm = hil.rig.loom.position_mm
        assert hil.rig.outputs["stop"] and "running defect" in hil.status.stop
        assert stood_mm == pytest.approx(250, abs=40)
        hil.press("acknowledge")
        hil.run_for(8)
        assert hil.rig.loom.position_mm - stood_mm == pytest.approx(160, abs=40)


def test_too_many_defects_in_a_length_stop_the_loom(tmp_path, bundle_path):
    defects = [plant("hole", along_mm, 20) for along_mm in (100, 350, 420, 490)]
    with simulated_line(tmp_path, bundle_path, defects, stop={"defects": 3, "within_mm": 200}) as hil:
        hil.rig.loom.drive(200)
        hil.run_until(lambda: hil.status.stop)
        assert hil.status.stop == "3 defects within 200 mm"
        assert hil.status.counters.alarms == 4


def test_an_alarm_gives_the_place_in_the_unit_of_the_reports(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path, [HOLE], grading={"unit": "yards"}) as hil:
        hil.run_to(150)
        assert re.fullmatch(r"defect 1 at 0\.1[01]\d yd, \d+ mm across: \w+\. .+", hil.status.alarm)


def test_a_trial_records_everything_and_drives_nothing(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path, [HOLE], trial=True, stop={"defects": 1}) as hil:
        hil.run_to(450)
        assert hil.status.stop and hil.status.alarm
        hil.stop()
        assert hil.rig.outputs == {}
        assert {defect["mark"] for defect in hil.rows("defects")} == {"none"} and hil.verdict() == "fail"
        assert hil.rows("styles")[0]["trial"] == 1


def test_outputs_end_at_their_safe_levels_whatever_their_polarity(tmp_path, bundle_path):
    outputs = {"lamp": {"active_high": False}, "buzzer": {"active_high": False}, "stop": {"safe_on": True}}
    with simulated_line(tmp_path, bundle_path, [HOLE], outputs=outputs) as hil:
        hil.run_for(0.2)
        assert [(name, on) for _, name, on in hil.rig.switchings] == [
            ("stop", True),
            ("stop", False),
            ("healthy", True),
        ]
        hil.run_to(200)
        assert hil.rig.outputs["lamp"] and hil.rig.outputs["buzzer"]
        hil.stop()
        assert {name for name, on in hil.rig.outputs.items() if on} == {"stop"}
