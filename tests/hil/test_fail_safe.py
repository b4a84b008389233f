"""Each way of going blind is injected, detected, recorded as not inspected, and recovered from."""

import pytest

from edge_inspector.line.style import Style
from edge_inspector.simulation.cloth import Cloth
from edge_inspector.simulation.defects import plant
from edge_inspector.simulation.optics import SHARP_PX
from edge_inspector.simulation.weave import Weave
from tests.hil.harness import simulated_line

SPEED = 100


def camera_fails(how):
    return lambda hil, broken, monkeypatch: setattr(hil.rig.sensors[0], "failure", how if broken else None)


def encoder_sticks(hil, broken, monkeypatch):
    hil.rig.wheel.is_stuck = broken


def encoder_counts_backwards(hil, broken, monkeypatch):
    hil.rig.wheel.mm_per_count *= -1


def lamp_goes_out(hil, broken, monkeypatch):
    hil.rig.optics[0].light = 0.02 if broken else 1.0


def lens_is_knocked(hil, broken, monkeypatch):
    hil.rig.optics[0].blur_px = 3.0 if broken else SHARP_PX


def style_is_wrong(hil, broken, monkeypatch):
    hil.rig.cloth = Cloth(Weave("plain" if broken else "twill", 320, 0.125), hil.rig.cloth.defects)


def detector_takes(duration_s):
    def inject(hil, broken, monkeypatch):
        inspect = Style.inspect

        def slowly(style, shot):
            hil.clock.sleep(duration_s)
            return inspect(style, shot)

        monkeypatch.setattr(Style, "inspect", slowly) if broken else monkeypatch.undo()

    return inject


def detector_crashes(hil, broken, monkeypatch):
    monkeypatch.setattr(Style, "inspect", lambda style, shot: 1 / 0) if broken else monkeypatch.undo()


FAILURES = {
    "dead camera": (camera_fails("dead"), "camera"),
    "unplugged camera": (camera_fails("unplugged"), "camera"),
    "hung camera": (camera_fails("hung"), "camera"),
    "frozen camera": (camera_fails("frozen"), "camera"),
    "stuck encoder": (encoder_sticks, "travel"),
    "encoder counting backwards": (encoder_counts_backwards, "travel"),
    "dark lamp": (lamp_goes_out, "light"),
    "out of focus": (lens_is_knocked, "focus"),
    "wrong style": (style_is_wrong, "wrong_style"),
    "slow detector": (detector_takes(1.5), "behind"),
    "hung detector": (detector_takes(7), "behind"),
    "crashing detector": (detector_crashes, "behind"),
}


@pytest.mark.parametrize("failure", FAILURES)
def test_failure_is_detected_recorded_and_recovered_from(tmp_path, bundle_path, monkeypatch, failure):
    inject, kind = FAILURES[failure]
    with simulated_line(tmp_path, bundle_path) as hil:
        loom = hil.rig.loom
        hil.run_to(150, SPEED)
        assert hil.rig.outputs["healthy"]

        inject(hil, True, monkeypatch)
        broke_mm = loom.position_mm
        assert hil.run_until(lambda: hil.faults) < 3
        hil.run_for(0.2)
        assert hil.faults == {kind}
        assert not hil.rig.outputs["healthy"]
        assert not hil.rig.outputs["stop"]
        hil.run_to(broke_mm + 500, SPEED)
        assert hil.faults == {kind}

        inject(hil, False, monkeypatch)
        assert hil.run_until(lambda: not hil.faults) < 8
        mended_mm = loom.position_mm
        hil.rig.cloth.add(plant("hole", mended_mm + 80, 20))
        hil.run_mm(380)
        assert hil.rig.outputs["healthy"]
        assert (hil.score().missed, hil.score().stray_mm) == ([], [])
        hil.stop()

        assert hil.marks() == ["marked"] and "coverage" in hil.graded().reasons
        faults, gaps = hil.rows("faults"), hil.gaps()
        assert {fault["kind"] for fault in faults} == {kind}
        assert all(fault["ended_at"] for fault in faults)
        assert broke_mm - 50 < gaps[0].start_mm and gaps[-1].end_mm < mended_mm + 30
        lost_mm = sum(gap.end_mm - gap.start_mm for gap in gaps)
        assert lost_mm > (150 if kind == "behind" else 420)
        assert hil.rows("rolls")[0]["length_mm"] == pytest.approx(loom.position_mm, abs=60)


@pytest.mark.parametrize("failure", ["stuck encoder", "dark lamp", "frozen camera"])
def test_failure_is_noticed_within_seconds_at_a_looms_pace(tmp_path, bundle_path, monkeypatch, failure):
    inject, kind = FAILURES[failure]
    with simulated_line(tmp_path, bundle_path, camera={"frames_per_s": 6}) as hil:
        hil.run_mm(10, 5)
        inject(hil, True, monkeypatch)
        assert hil.run_until(lambda: hil.faults == {kind}) < 3


def test_the_loom_running_input_exposes_a_stuck_encoder_in_the_dark(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path, inputs={"loom_running": {"pin": 21}}) as hil:
        hil.rig.optics[0].light, hil.rig.wheel.is_stuck = 0.0, True
        hil.rig.loom.drive(5)
        assert hil.run_until(lambda: hil.faults == {"light", "travel"}) < 4


def test_lights_out_over_a_standing_loom_loses_no_cloth(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path, [plant("hole", 100, 20)], travel={"source": "image"}) as hil:
        hil.run_to(200)
        hil.halt(3)
        hil.rig.optics[0].light = 0.0
        hil.run_for(20)
        assert "light" in hil.faults
        hil.rig.optics[0].light = 1.0
        hil.run_until(lambda: not hil.faults)
        hil.run_to(400)
        assert hil.rig.marks_mm == [pytest.approx(100, abs=5)]
        hil.stop()
        assert hil.graded().grade.coverage_percent == 100


def test_without_an_encoder_a_blind_spell_leaves_a_gap_and_drops_the_marks_in_flight(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path, [plant("hole", 100, 20)], travel={"source": "image"}) as hil:
        hil.run_to(180, SPEED)
        hil.rig.sensors[0].failure = "dead"
        hil.run_mm(100, SPEED)
        hil.rig.sensors[0].failure = None
        hil.run_to(1200, SPEED)
        hil.stop()
        assert hil.rig.marks_mm == []
        assert hil.marks() == ["missed"]
        assert (hil.verdict(), hil.graded().grade.coverage_percent) == ("incomplete", None)


def test_cloth_too_fast_for_the_frame_rate_is_a_fault(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path) as hil:
        hil.run_mm(1000, 900)
        assert "behind" in hil.faults
        hil.stop()
        assert hil.gaps()


def test_a_fault_stops_the_loom_only_where_the_config_asks(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path, stop={"on_faults": ["light"]}) as hil:
        hil.rig.loom.drive(SPEED)
        hil.rig.optics[0].light = 0.02
        hil.run_until(lambda: hil.rig.outputs["stop"], 3)
        hil.press("acknowledge")
        assert hil.rig.outputs["stop"]  # its cause is still there
        hil.rig.optics[0].light = 1.0
        hil.run_for(5)
        assert hil.rig.outputs["stop"] and not hil.faults
        hil.press("acknowledge")
        assert not hil.rig.outputs["stop"]


def test_a_camera_that_stays_hung_asks_for_a_restart(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path) as hil:
        hil.rig.sensors[0].failure = "dead"
        hil.run_for(40)
        assert hil.line.hung_part() is None  # it is retried, and that is progress
        hil.rig.sensors[0].failure = "hung"
        hil.run_for(40)
        assert hil.line.hung_part() == "camera camera"
        hil.rig.sensors[0].failure = None


def test_healthy_and_the_marker_drop_by_themselves_if_the_loop_hangs(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path, [plant("hole", 100, 20)]) as hil:
        hil.rig.loom.drive(200)
        hil.run_until(lambda: hil.rig.outputs["marker"])
        hil.clock.sleep(0.03)
        assert not hil.rig.outputs["marker"]
        hil.clock.sleep(2)
        assert not hil.rig.outputs["healthy"]


def test_a_full_disk_stops_neither_alarms_nor_marks(tmp_path, bundle_path):
    defects = [plant("hole", along_mm, 20) for along_mm in (100, 200)]
    with simulated_line(tmp_path, bundle_path, defects) as hil:
        database = hil.line._writer.store.connection
        database.execute("PRAGMA query_only = ON")
        hil.run_to(500)
        assert hil.faults == {"storage"}
        assert hil.rig.outputs["buzzer"] and hil.status.counters.alarms == 2
        assert (hil.score().missed, hil.score().stray_mm) == ([], [])
        assert hil.rows("defects") == []

        database.execute("PRAGMA query_only = OFF")
        hil.run_until(lambda: not hil.faults)
        assert hil.marks() == ["marked", "marked"]
        assert hil.gaps() == []


def test_a_disk_that_stalls_delays_the_alarm_but_not_the_mark(tmp_path, bundle_path, monkeypatch):
    with simulated_line(tmp_path, bundle_path, [plant("hole", 100, 20)]) as hil:
        store = hil.line._writer.store
        write = store.write
        monkeypatch.setattr(store, "write", lambda rows: (hil.clock.sleep(8), write(rows)))
        hil.run_to(400)
        assert hil.rig.marks_mm == [pytest.approx(100, abs=5)]
        assert hil.status.alarm is None
        assert hil.run_until(lambda: hil.status.alarm) < 5
        monkeypatch.undo()
        hil.run_until(lambda: not hil.faults and hil.marks())
