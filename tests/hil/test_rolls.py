"""Rolls, restarts, and the commands that the console gives."""

import json

import cv2
import numpy as np
import pytest

from edge_inspector.errors import InputError
from edge_inspector.line.loop import Loop
from edge_inspector.roll.patches import Patch
from edge_inspector.simulation.defects import plant
from tests.hil.harness import make_settings, simulated_line

HOLES = [plant("hole", along_mm, 20) for along_mm in (100, 300)]


def test_a_new_roll_starts_at_nought_and_the_old_rolls_marks_are_still_made(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path, HOLES) as hil:
        hil.run_to(180)
        hil.press("new_roll")
        hil.run_to(600)
        assert (hil.score().missed, hil.score().stray_mm) == ([], [])
        hil.stop()
        first, second = hil.rows("rolls")
        assert first["ended_at"] and not second["ended_at"]
        (before,), (after,) = hil.graded(1).counted, hil.graded(2).counted
        assert first["length_mm"] + (after.start_mm + after.end_mm) / 2 == pytest.approx(300, abs=5)
        ids = [before.id, None, after.id]  # the roll's end is announced between them
        assert hil.gaps(1) == hil.gaps(2) == []
        assert [one["defect_id"] for one in hil.rows("events") if one["defect_id"] in ids] == ids


def test_a_fault_that_runs_into_the_next_roll_is_in_both(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path, [plant("broken_end", 250, 18, length_mm=300)]) as hil:
        hil.run_to(250)
        assert hil.line.new_roll("  Ρολό 7 ") == 2
        assert hil.status.roll_name == "Ρολό 7"
        hil.run_to(500)
        hil.stop()
        (before,), (after,) = hil.graded(1).counted, hil.graded(2).counted
        assert (before.end_mm, after.start_mm) == pytest.approx((hil.graded(1).roll.length_mm, 0), abs=1)


@pytest.mark.parametrize("name", ["x" * 201, "two\nlines", "\ud800"])
def test_a_bad_roll_name_changes_nothing(tmp_path, name):
    with simulated_line(tmp_path, None) as hil:
        with pytest.raises(InputError, match="one line"):
            hil.line.new_roll(name)
        assert hil.status.roll_id == 1


def test_after_a_restart_at_rest_the_roll_the_marks_and_the_alarm_go_on(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path, HOLES) as hil:
        hil.run_to(290, 50)
        hil.halt(3)
        hil.stop()
        hil.start()
        assert hil.status.alarm
        hil.run_to(600)
        assert (hil.score().missed, hil.score().stray_mm) == ([], [])
        assert max(hil.score().errors_mm.values()) < 5
        hil.stop()
        assert hil.marks() == ["marked", "marked"]
        assert (len(hil.rows("rolls")), hil.gaps(), hil.rows("faults")) == (1, [], [])


def test_marks_in_flight_on_a_slow_loom_survive_a_kill(tmp_path, bundle_path, monkeypatch):
    with simulated_line(tmp_path, bundle_path, HOLES[:1], camera={"frames_per_s": 6}) as hil:
        hil.run_to(130)
        hil.run_to(200, 5)
        monkeypatch.setattr(Loop, "wind_up", lambda loop: None)
        hil.stop()
        hil.clock.sleep(1)
        hil.start()
        hil.run_to(400)
        assert hil.rig.marks_mm == [pytest.approx(100, abs=5)]
        assert hil.rows("faults") == []


def test_cloth_that_passed_during_a_restart_is_never_called_inspected(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path, HOLES[:1]) as hil:
        hil.run_to(180)
        hil.stop()
        hil.clock.sleep(0.5)
        hil.start()
        hil.run_to(700)
        hil.stop()
        assert hil.rig.marks_mm == []
        assert (hil.marks(), hil.verdict()) == (["missed"], "incomplete")
        assert "restart" in {fault["kind"] for fault in hil.rows("faults")}
        (gap,) = hil.gaps()
        assert gap.start_mm == pytest.approx(190, abs=30)


def test_a_switch_of_style_leaves_no_gap_and_survives_a_restart(tmp_path, bundle_path, other_bundle_path):
    with simulated_line(tmp_path, bundle_path) as hil:
        hil.run_to(150)
        hil.line.switch_style(other_bundle_path)
        hil.line.set_sensitivity(1.5)
        hil.run_to(300)
        hil.halt(3)
        hil.stop()
        hil.start()
        assert (hil.status.style.name, hil.status.style.record_level) == ("other twill", 1.5)
        assert hil.status.style.mark_level >= 1.5
        hil.line.switch_style(bundle_path)
        assert hil.status.style.record_level == 1.0
        assert hil.gaps() == []
        assert [row["style"] for row in hil.rows("styles")][:2] == ["twill", "other twill"]


def test_refused_commands_leave_the_style_as_it_was(tmp_path, bundle_path):
    (tmp_path / "cut.bundle").write_bytes(bundle_path.read_bytes()[:5000])
    with simulated_line(tmp_path, bundle_path) as hil:
        style = hil.status.style
        for name in ("cut.bundle", "absent.bundle"):
            with pytest.raises(InputError, match=name):
                hil.line.switch_style(tmp_path / name)
        for level in (0.1, float("nan"), 1e9):
            with pytest.raises(InputError, match="between"):
                hil.line.set_sensitivity(level)
        for defect_id in (7, 2**70):
            with pytest.raises(InputError, match="no defect"):
                hil.line.edit_defect(defect_id, {"called_false": True})
        assert hil.status.style == style


def test_a_bundle_that_cannot_be_used_is_a_fault_and_the_line_runs_on(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path, camera={"mm_per_px": 0.2}) as hil:
        (fault,) = hil.status.faults
        assert fault.kind == "no_style" and "0.125" in fault.message


def test_with_no_style_it_records_good_cloth_and_calls_none_inspected(tmp_path, bundle_path):
    with simulated_line(tmp_path, None) as hil:
        assert hil.faults == {"no_style"} and not hil.rig.outputs["healthy"]
        hil.line.start_recording(tmp_path / "good", 5)
        hil.run_for(2)
        assert hil.status.recording.saved == 1  # the loom stands
        hil.run_to(300)
        assert not hil.status.recording.active
        assert len(list((tmp_path / "good").glob("*.png"))) == 5
        assert json.loads((tmp_path / "good/recording.json").read_text()) == {"mm_per_px": 0.125, "warp_axis": "y"}
        hil.line.switch_style(bundle_path)
        hil.run_to(600)
        assert hil.faults == set()
        hil.stop()
        (gap,) = hil.gaps()
        assert (gap.start_mm, gap.end_mm) == (0, pytest.approx(300, abs=40))


def test_a_defect_keeps_a_lossless_snapshot_with_its_box(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path, HOLES[:1]) as hil:
        hil.run_to(180)
        (row,) = hil.rows("snapshots", f"id = {hil.graded().counted[0].id}")
        crop = cv2.imdecode(np.frombuffer(row["png"], np.uint8), cv2.IMREAD_UNCHANGED)
        assert crop.shape == (256, 256)
        assert crop[row["y_px"] :, row["x_px"] :][: row["height_px"], : row["width_px"]].min() == crop.min() < 45


def test_what_scores_under_the_record_level_is_kept_as_a_candidate(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path, HOLES[:1], detection={"record_level": 99, "mark_level": 99}) as hil:
        hil.run_to(400)
        hil.stop()
        assert hil.rows("defects") == [] and hil.rig.marks_mm == []
        (candidate,) = hil.rows("candidates", "score > 2")
        assert candidate["start_mm"] < 100 < candidate["end_mm"]


def test_one_camera_on_a_wide_web_covers_only_its_lane(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path, cloth={"width_mm": 200}, camera={"across_mm": 100}) as hil:
        hil.run_to(300)
        hil.stop()
        (lane,) = hil.rows("coverage")
        assert (lane["left_mm"], lane["right_mm"]) == (100, 140)


def test_a_doubtful_defect_is_graded_only_once_it_is_confirmed(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path, HOLES[:1], detection={"mark_level": 99}) as hil:
        hil.run_to(200)
        hil.line.new_roll()
        hole = max(hil.graded().doubtful, key=lambda defect: defect.score)
        assert (hil.verdict(), hil.status.alarm) == ("pass", None)
        hil.line.edit_defect(hole.id, {"confirmed": True})
        hil.run_to(400)
        assert (hil.verdict(), hil.rig.marks_mm) == ("fail", [pytest.approx(100, abs=4)])
        hil.line.edit_defect(hole.id, {"called_false": True})
        assert hil.verdict() == "pass" and not hil.graded().called_false[0].confirmed


def test_what_people_change_is_graded_listed_and_kept_while_the_line_writes_on(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path, [plant("broken_end", 250, 18, length_mm=300)]) as hil:
        hil.run_to(200)
        (running,) = hil.graded().counted
        hil.line.edit_defect(running.id, {"points_by_hand": 0, "kind_by_hand": "stain"})
        hil.line.edit_roll(1, {"name": " A 7 ", "order_number": "=1+1", "customer": "Öz"})
        added = hil.line.add_defect(1, Patch(20, 50, 5, 10), "hole")
        hil.run_to(500)
        hil.stop()
        graded = hil.graded()
        assert (hil.status.roll_name, graded.roll.name, graded.roll.customer) == ("A 7", "A 7", "Öz")
        assert [(one.known_kind, graded.points(one)) for one in graded.counted] == [("hole", 4), ("stain", 0)]
        assert len(graded.edits) == 6
        hil.start()
        hil.line.edit_defect(added, {"mended": True})
        assert hil.graded().grade.points == 0
        for patch in (Patch(20, 5000, 5, 10), Patch(20, 10, 5, 10), Patch(float("nan"), 10, 5, 10)):
            with pytest.raises(InputError, match="not on the roll"):
                hil.line.add_defect(1, patch, "hole")


def test_a_finished_roll_keeps_its_styles_rules_until_it_is_regraded(tmp_path, bundle_path):
    grading = {"by_style": {"TWILL": {"points_limit": 1e6}}}
    with simulated_line(tmp_path, bundle_path, HOLES[:1], grading=grading) as hil:
        hil.run_to(200)
        hil.line.new_roll()
        hil.stop()
        hil.settings = make_settings(tmp_path, bundle_path)
        hil.start()
        assert hil.verdict() == "pass"
        hil.line.regrade(1)
        hil.run_mm(50)
        hil.stop()
        assert hil.verdict() == "fail" and "roll_changed" in {event["kind"] for event in hil.rows("events")}


def test_a_change_of_style_ends_a_recording(tmp_path, bundle_path, other_bundle_path):
    with simulated_line(tmp_path, bundle_path) as hil:
        hil.line.start_recording(tmp_path / "good", 50)
        hil.run_to(100)
        hil.line.switch_style(other_bundle_path)
        saved = hil.status.recording.saved
        hil.run_to(200)
        assert (hil.status.recording.ended, len(list((tmp_path / "good").glob("*.png")))) == ("style_changed", saved)
