"""Unseen cloth never passes, good cloth does, and no defect is swallowed."""

import math
from itertools import cycle

import pytest

from edge_inspector.detection.bundle import save_bundle
from edge_inspector.line.style import Style
from edge_inspector.line.watch import CameraWatch
from edge_inspector.simulation.defects import plant
from tests.hil.harness import CAMERA, simulated_line

BY_IMAGE = {"travel": {"source": "image"}}
WIDE = CAMERA | {"width_px": 768}


def shake(hil, swing_mm, per_s=9.7):
    """Beat-up: the cloth swings along the warp while the loom runs."""
    steady, turn = hil.rig.loom.motion, 2 * math.pi * per_s

    def motion(time_s):
        position_mm, speed = steady(time_s)
        return position_mm + swing_mm * math.sin(turn * time_s), speed + swing_mm * turn * math.cos(turn * time_s)

    hil.rig.loom.motion = motion


def go_blind_and_end_the_roll(hil):
    hil.run_to(200)
    hil.halt(3)
    hil.rig.optics[0].light, hil.rig.wheel.is_stuck = 0.02, True
    hil.run_for(3)
    hil.run_to(600)
    hil.halt()
    hil.press("new_roll")
    assert (hil.verdict(1), hil.graded(1).grade.coverage_percent) == ("incomplete", None)


@pytest.mark.parametrize("travel", [BY_IMAGE, {}])
@pytest.mark.parametrize("runs_on_blind", [False, True])
def test_a_roll_that_ends_blind_has_an_unknown_length_and_the_next_has_only_its_own(
    tmp_path, bundle_path, travel, runs_on_blind
):
    with simulated_line(tmp_path, bundle_path, grading={"least_coverage_percent": 1}, **travel) as hil:
        go_blind_and_end_the_roll(hil)
        if runs_on_blind:
            hil.run_mm(200)
        hil.halt(2)
        hil.rig.optics[0].light, hil.rig.wheel.is_stuck = 1.0, False
        hil.run_for(3)
        hil.run_mm(300)
        hil.halt(3)
        hil.stop()
        next_roll = hil.graded(2)
        assert (hil.verdict(1), next_roll.grade.verdict) == ("incomplete", "incomplete" if runs_on_blind else "pass")
        assert runs_on_blind or (next_roll.gaps, next_roll.roll.length_mm) == ([], pytest.approx(320, abs=10))


def test_cloth_that_passes_a_failing_detector_is_on_its_roll(tmp_path, bundle_path, monkeypatch):
    with simulated_line(tmp_path, bundle_path) as hil:
        hil.run_to(300)
        monkeypatch.setattr(Style, "inspect", lambda style, shot: 1 / 0)
        hil.run_to(800)
        hil.line.new_roll()
        assert (hil.verdict(), hil.graded().roll.length_mm) == ("incomplete", pytest.approx(824, abs=10))


def test_what_passed_while_the_service_was_down_has_no_percentage(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path, grading={"least_coverage_percent": 50}) as hil:
        hil.run_to(300)
        hil.stop()
        hil.clock.sleep(5)
        hil.start()
        hil.run_mm(300)
        hil.line.new_roll()
        hil.run_mm(200)
        hil.stop()
        assert (hil.verdict(1), hil.graded(1).grade.coverage_percent, hil.verdict(2)) == ("incomplete", None, "pass")


@pytest.mark.parametrize(("speed_mm_per_s", "dried_s"), [(200, 5), (200, 0.2), (16, 5)])
def test_what_lands_on_standing_cloth_is_found(tmp_path, bundle_path, speed_mm_per_s, dried_s):
    with simulated_line(tmp_path, bundle_path) as hil:
        hil.run_to(150)
        hil.halt(3)
        for along_mm, across_mm in ((-16, 8), (0, 20), (16, 32)):
            hil.rig.cloth.add(plant("stain", hil.rig.loom.position_mm + along_mm, across_mm, width_mm=5, contrast=0.4))
        hil.run_for(dried_s)
        hil.run_mm(30, speed_mm_per_s)
        hil.run_mm(300)
        assert (hil.score().missed, hil.score().stray_mm, hil.verdict()) == ([], [], "fail")


def test_a_tear_at_the_side_of_a_view_in_mid_web_stops_the_loom(tmp_path, bundle_path):
    tear = plant("broken_end", 700, 120, width_mm=40, length_mm=1000, contrast=0.95)
    rig = {"cameras": [WIDE | {"across_mm": 100}], "cloth": {"width_mm": 1800}, "stop": {"running_length_mm": 200}}
    with simulated_line(tmp_path, bundle_path, [tear], **rig) as hil:
        hil.rig.loom.drive(200)
        hil.run_until(lambda: hil.status.stop, 4)
        assert "running defect" in hil.status.stop and hil.verdict() == "fail"


def test_a_clean_roll_with_both_selvedges_wandering_in_view_passes_and_states_its_margin(tmp_path, bundle_path):
    rig = {"cameras": [WIDE | {"across_mm": -4}], "cloth": {"width_mm": 88}, "stop": {"running_length_mm": 200}}
    with simulated_line(tmp_path, bundle_path, **rig) as hil:
        optics = hil.rig.optics[0]
        expose = optics.expose
        optics.expose = lambda cloth, top, left, *rest: expose(cloth, top, left - 3 * math.sin(top / 120), *rest)
        hil.run_to(800)
        hil.line.new_roll()
        assert (hil.verdict(), hil.rig.marks_mm, hil.status.alarm) == ("pass", [], None)
        assert 12 <= hil.graded().margin_mm <= 20


@pytest.mark.parametrize("switches_first", [False, True])
def test_a_roll_names_only_the_styles_that_inspected_it(tmp_path, bundle_path, other_bundle_path, switches_first):
    with simulated_line(tmp_path, bundle_path) as hil:
        hil.run_to(150)
        hil.halt(3)
        for step in (hil.line.new_roll, lambda: hil.line.switch_style(other_bundle_path))[
            :: -1 if switches_first else 1
        ]:
            step()
            hil.run_for(3)
        hil.run_to(300)
        hil.stop()
        assert [hil.graded(roll).styles for roll in (1, 2)] == [["twill"], ["other twill"]]


def test_the_next_style_does_not_judge_the_tail_of_a_finished_roll(tmp_path, bundle_path, other_bundle_path):
    with simulated_line(tmp_path, bundle_path) as hil:
        hil.run_to(150)
        hil.halt(3)
        hil.line.new_roll()
        hil.line.switch_style(other_bundle_path)
        hil.rig.cloth.add(plant("stain", hil.rig.loom.position_mm, 20))  # as the old cloth looks to the new style
        hil.run_for(3)
        hil.run_to(300)
        hil.stop()
        assert (hil.verdict(1), hil.verdict(2), hil.status.alarm) == ("pass", "pass", None)


def test_a_defect_that_the_first_of_two_staggered_cameras_saw_goes_to_the_roll_that_holds_it(tmp_path, bundle_path):
    cameras = [CAMERA, CAMERA | {"name": "b", "number": 1, "across_mm": 36, "downstream_mm": 150}]
    rig = {"cameras": cameras, "cloth": {"width_mm": 76}, "outputs": {"marker": {"distance_mm": 400}}}
    with simulated_line(tmp_path, bundle_path, [plant("hole", 320, 20)], **rig) as hil:
        hil.run_to(360)
        hil.halt(3)
        hil.stop()
        hil.start()
        hil.press("new_roll")
        hil.run_to(750)
        hil.stop()
        assert (hil.verdict(1), hil.verdict(2), hil.marks(2), hil.gaps(2)) == ("pass", "fail", ["marked"], [])
        assert hil.graded(1).roll.length_mm + hil.graded(2).counted[0].start_mm == pytest.approx(318, abs=5)


@pytest.mark.parametrize("presses", [1, 2])
def test_a_waiting_mark_is_made_after_the_roll_has_ended_and_the_service_has_restarted(tmp_path, bundle_path, presses):
    with simulated_line(tmp_path, bundle_path, [plant("hole", 100, 20)]) as hil:
        hil.run_to(180)
        hil.halt(3)
        for _ in range(presses):
            hil.press("new_roll")
        hil.stop()
        hil.start()
        hil.run_to(400)
        hil.stop()
        assert (hil.rig.marks_mm, hil.marks()) == ([pytest.approx(100, abs=4)], ["marked"])
        assert hil.verdict(presses + 1) == "pass"


@pytest.mark.parametrize("called_false", [False, True])
def test_what_touches_a_running_streak_gets_its_own_record_and_mark(tmp_path, bundle_path, called_false):
    streak = plant("broken_end", 500, 18, width_mm=0.3, length_mm=800, contrast=0.27)
    others = [plant("missing_pick", 300, 20), plant("hole", 450, 22, width_mm=5, length_mm=5), plant("hole", 600, 18)]
    with simulated_line(tmp_path, bundle_path, [streak, *others]) as hil:
        hil.run_to(260)
        hil.line.edit_defect(hil.graded().counted[0].id, {"called_false": called_false})
        hil.run_to(900)
        hil.stop()
        assert hil.rig.marks_mm[-3:] == pytest.approx([300, 450, 600], abs=4) and hil.verdict() == "fail"
        short = [defect for defect in hil.graded().counted if defect.end_mm - defect.start_mm < 50]
        assert [defect.end_mm for defect in short] == pytest.approx([300, 450, 600], abs=6)
        assert len(hil.rig.marks_mm) == 4 - called_false


def test_a_retaught_style_does_not_inherit_its_sensitivity(tmp_path, bundle, bundle_path):
    save_bundle(bundle.extended(mm_per_px=0.1251), tmp_path / "retaught.bundle")
    with simulated_line(tmp_path, bundle_path, [plant("hole", 100, 20)]) as hil:
        hil.line.set_sensitivity(99)
        hil.line.switch_style(tmp_path / "retaught.bundle")
        hil.run_to(400)
        assert (hil.status.style.name, hil.marks()) == ("twill", ["marked"])
        hil.line.switch_style(bundle_path)
        assert hil.status.style.record_level == 99


def test_marks_hold_under_beat_up(tmp_path, bundle_path):
    holes = [plant("hole", along_mm, 20) for along_mm in (60, 75, 91)]
    rig = {"cloth": {"top_speed_m_per_min": 1}, "outputs": {"marker": {"distance_mm": 60}}}
    with simulated_line(tmp_path, bundle_path, holes, camera={"frames_per_s": 6}, **rig) as hil:
        shake(hil, 2)
        hil.rig.loom.drive(5)
        hil.run_for(28)
        score = hil.score()
        assert (score.missed, score.stray_mm, hil.faults) == ([], [], set()) and max(score.errors_mm.values()) <= 4


def test_marks_and_the_length_hold_when_the_wheel_slips(tmp_path, bundle_path):
    holes = [plant("hole", along_mm, 20) for along_mm in (100, 330, 600, 950)]
    with simulated_line(tmp_path, bundle_path, holes, simulation={"encoder_slip": 0.08}) as hil:
        hil.run_to(1230)
        hil.halt(3)
        hil.stop()
        score = hil.score()
        assert (score.missed, score.stray_mm, hil.gaps()) == ([], [], []) and max(score.errors_mm.values()) <= 4
        assert hil.graded().roll.length_mm == pytest.approx(hil.rig.loom.position_mm + 24, abs=5)


def test_a_slipping_wheel_is_corrected_though_frames_share_only_their_ends(tmp_path, bundle_path):
    holes = [plant("hole", along_mm, 20) for along_mm in (1500, 1830, 2200)]
    lean = {
        "camera": {"height_px": 1024, "frames_per_s": 2},
        "cloth": {"top_speed_m_per_min": 13.6},
        "detection": {"overlap": 0.1, "threads": 2},
        "outputs": {"marker": {"distance_mm": 400}},
    }
    with simulated_line(tmp_path, bundle_path, holes, simulation={"encoder_slip": 0.04}, **lean) as hil:
        hil.run_to(2700, 226)
        hil.halt(3)
        hil.stop()
        score = hil.score()
        assert (score.missed, score.stray_mm, hil.gaps()) == ([], [], [])
        assert hil.graded().roll.length_mm == pytest.approx(hil.rig.loom.position_mm + 64, abs=10)
        assert max(score.errors_mm.values()) <= 4


def test_frames_that_are_inspected_at_once_leave_no_gap_and_keep_their_order(tmp_path, bundle_path, monkeypatch):
    """One thread could not keep up, and every other frame overtakes the one before."""
    holes = [plant("hole", along_mm, 20) for along_mm in (150, 400)]
    with simulated_line(tmp_path, bundle_path, holes, detection={"threads": 2}) as hil:
        inspect, take, delays_s, times_s = Style.inspect, CameraWatch.take, cycle([0.4, 0.02]), []
        monkeypatch.setattr(Style, "inspect", lambda *given: hil.clock.sleep(next(delays_s)) or inspect(*given))
        monkeypatch.setattr(CameraWatch, "take", lambda watch, one: times_s.append(one.shot.time_s) or take(watch, one))
        hil.run_to(750, 150)
        hil.halt(3)
        hil.stop()
        assert (hil.marks(), hil.gaps(), hil.graded().faults) == (["marked"] * 2, [], [])
        assert times_s == sorted(times_s)


@pytest.mark.parametrize("stall_s", [0.25, 0.45])
def test_counts_that_come_late_after_a_stall_are_no_fault_of_the_encoder(tmp_path, bundle_path, monkeypatch, stall_s):
    """On a busy board the loop may wake before the thread that counts the edges."""
    with simulated_line(tmp_path, bundle_path, [plant("hole", 260, 20)]) as hil:
        hil.run_to(150, 67)
        with monkeypatch.context() as stalled:
            stalled.setattr(hil.clock, "on_advance", lambda: None)
            hil.clock.sleep(stall_s)
        hil.run_to(560, 67)
        hil.stop()
        assert (hil.rig.marks_mm, hil.gaps(), hil.graded().faults) == ([pytest.approx(260, abs=3)], [], [])
