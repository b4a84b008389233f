"""Kinds and construction, on the running line."""

import pytest

from edge_inspector.records.reader import reading
from edge_inspector.records.rows import ReadingRow
from edge_inspector.settings.construction import Figures
from edge_inspector.simulation.changes import Change
from edge_inspector.simulation.defects import plant
from tests.hil.harness import simulated_line

LENIENT = {"grading": {"points_limit": 1e9}}


def readings(hil, quantity):
    with reading(hil.settings.records.folder) as reader:
        return [row for row in reader.of_roll(ReadingRow, 1) if row.quantity == quantity]


@pytest.mark.parametrize(
    ("change", "kind"),
    [
        (Change(500, 1500, 400, picks_percent=-8), "picks"),
        (Change(500, 1500, 400, skew_percent=5), "skew"),
        (Change(470, 530, 15, shade_percent=-20), "shade"),
    ],
)
def test_cloth_out_of_tolerance_alarms_and_never_passes(tmp_path, bundle_path, change, kind):
    with simulated_line(tmp_path, bundle_path, **LENIENT) as hil:
        hil.rig.cloth.add(change)
        hil.run_to(1600)
        hil.stop()
        assert hil.verdict() == "fail" and kind in {defect.kind for defect in hil.graded().counted}
        assert any(alarm.kind == kind and "outside" in alarm.message for alarm in hil.status.alarms)
        assert any(not row.low <= row.value <= row.high for row in readings(hil, kind))


@pytest.mark.parametrize(("call", "verdict"), [("called_false", "pass"), ("confirmed", "fail")])
def test_a_drift_of_shade_holds_the_roll_until_a_person_says_which_changed(tmp_path, bundle_path, call, verdict):
    with simulated_line(tmp_path, bundle_path, **LENIENT) as hil:
        hil.rig.cloth.add(Change(300, 1e6, 600, shade_percent=-20))
        hil.run_to(1200)
        hil.halt(6)
        (doubt,) = (defect for defect in hil.graded().doubtful if defect.kind == "shade")
        assert (hil.verdict(), hil.graded().reasons) == ("incomplete", ["doubt"])
        assert [alarm.cause for alarm in hil.status.alarms] == ["shade_or_lamp"]
        hil.line.edit_defect(doubt.id, {call: True})
        hil.line.new_roll()
        hil.run_mm(400)
        hil.stop()
        assert (hil.verdict(1), hil.verdict(2)) == (verdict, verdict)


def test_typed_figures_hold_the_style_to_them_through_a_restart(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path, **LENIENT) as hil:
        hil.run_to(600)
        hil.halt(3)
        hil.line.new_roll()
        hil.line.set_figures(Figures(picks_per_cm=1.2 * readings(hil, "picks")[0].value))
        hil.stop()
        hil.start()
        hil.run_mm(400)
        hil.stop()
        assert (hil.verdict(1), hil.verdict(2), hil.graded(2).counted[0].kind) == ("pass", "fail", "picks")


def test_defects_are_named_and_a_correction_names_the_next(tmp_path, bundle_path):
    planted = [plant("hole", 100, 20), plant("stain", 170, 20), plant("missing_pick", 240, 20), plant("stain", 400, 12)]
    with simulated_line(tmp_path, bundle_path, planted) as hil:
        hil.run_to(300)
        hole, stain, pick = hil.graded().counted
        assert (hole.kind, stain.kind, pick.kind) == ("hole", "stain", "pick")
        assert "hole. Look for a sharp" in hil.status.alarms[0].message and hil.graded().points(hole) == 2
        hil.line.edit_defect(stain.id, {"kind_by_hand": "knot"})
        hil.run_to(460)
        assert hil.graded().counted[-1].kind == "knot"
