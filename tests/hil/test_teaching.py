"""Teaching at the loom, and what the line goes on learning."""

import pytest

from edge_inspector.detection.bundle import save_bundle
from edge_inspector.detection.manifest import Unfit
from edge_inspector.line.api import Refused
from edge_inspector.line.camera import Shot
from edge_inspector.line.watch import CameraWatch
from edge_inspector.simulation.cloth import Cloth
from edge_inspector.simulation.defects import plant
from edge_inspector.simulation.weave import Weave
from tests.hil.harness import simulated_line

CAMERA = {"width_px": 384, "height_px": 384}
RIG = {"camera": CAMERA, "cloth": {"width_mm": 48}}


def wait_for_teaching(hil):
    hil.run_until(lambda: hil.status.teaching.stage != "recording")
    hil.halt()
    hil.run_until(lambda: hil.status.teaching.stage != "learning", 3000)
    return hil.status.teaching


def test_teach_records_learns_and_inspects_and_the_cloth_it_learned_from_never_passes(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path, **RIG) as hil:
        hil.rig.cloth = Cloth(Weave("plain", 384, 0.125))
        hil.line.teach(" Poplin ", tmp_path / "good", 24)
        hil.rig.loom.drive(200)
        with pytest.raises(Refused, match="being taught"):
            hil.line.teach("another", tmp_path / "other", 24)
        taught = wait_for_teaching(hil)
        assert (taught.stage, hil.status.style.name, taught.sees["hole"]) == ("ready", "Poplin", 1)
        assert taught.bundle_path.with_suffix(".name").read_text() == "Poplin"
        hil.run_for(3)
        hil.line.new_roll()
        hil.rig.cloth.add(plant("hole", hil.rig.loom.position_mm + 100, 20))
        hil.stop()
        hil.start()
        hil.run_mm(400)
        hil.stop()
        assert (hil.verdict(1), hil.gaps(1)[0].end_mm > 500) == ("incomplete", True)
        assert (hil.graded(2).styles, hil.marks(2), hil.gaps(2)) == (["Poplin"], ["marked"], [])


def test_a_broken_end_in_the_teaching_cloth_is_asked_about_and_then_found(tmp_path):
    broken_end = plant("broken_end", 1000, 18, length_mm=4000)
    with simulated_line(tmp_path, None, [broken_end], **RIG) as hil:
        hil.line.teach("twill", tmp_path / "good", 24)
        hil.rig.loom.drive(200)
        asked = wait_for_teaching(hil)
        assert (asked.stage, asked.cause, hil.status.style) == (
            "question",
            "lone_line",
            None,
        ) and asked.picture.exists()
        hil.line.answer_line(False)
        assert wait_for_teaching(hil).same_place == ("running_defect",)
        hil.run_mm(150)
        assert "end" in hil.status.alarm


def test_a_restart_while_teaching_never_brings_the_old_style_back(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path) as hil:
        hil.line.teach("poplin", tmp_path / "good", 24)
        hil.line.new_roll()
        hil.stop()
        hil.start()
        hil.run_mm(200)
        hil.line.new_roll()
        assert (hil.status.style, hil.verdict(2)) == (None, "not inspected")
        hil.line.switch_style(bundle_path)
        hil.stop()
        hil.start()
        assert hil.status.style.name == "twill"


def test_a_switch_of_style_ends_the_teaching(tmp_path, bundle_path):
    with simulated_line(tmp_path, None) as hil:
        hil.line.teach("poplin", tmp_path / "good", 24)
        hil.run_mm(100)
        hil.line.switch_style(bundle_path)
        hil.run_mm(600)
        assert (hil.status.teaching.stage, hil.status.style.name) == ("stopped", "twill")


def test_an_unfit_style_still_alarms_but_its_cloth_never_passes(tmp_path, bundle):
    unfit = Unfit(cause="too_dark", missed=("stain",), message="the picture is too dark")
    save_bundle(bundle.extended(unfit=unfit), tmp_path / "unfit.bundle")
    with simulated_line(tmp_path, tmp_path / "unfit.bundle", [plant("hole", 300, 20)]) as hil:
        hil.run_to(200)
        hil.line.new_roll()
        hil.run_to(400)
        assert (hil.verdict(1), hil.faults, hil.status.counters.alarms) == ("not inspected", {"unfit_style"}, 1)


def test_call_false_is_learned_through_a_restart_can_be_undone_and_dulls_nothing_else(tmp_path, bundle_path):
    planted = [plant("knot", 100, 20, contrast=0.3), plant("hole", 110, 8)]
    with simulated_line(tmp_path, bundle_path, planted) as hil:

        def scores():
            """Of the knot and the hole, as the line would see them now."""
            shot = Shot(hil.settings.cameras[0], hil.line.picture("camera").newest, 0.0, 0.0, 0)
            regions = hil.line._loop.styles.current.inspect(shot).regions
            return [max((one.score for one in regions if abs(one.box.x - x_px) < 30), default=0) for x_px in (150, 50)]

        hil.run_to(100, 50)
        hil.halt(3)
        (knot, _), before, level = hil.graded().counted, scores(), hil.status.style.mark_level
        hil.line.edit_defect(knot.id, {"called_false": True})
        hil.stop()
        hil.start()
        assert scores()[0] < level < before[0] and scores()[1] == pytest.approx(before[1], rel=0.1)
        hil.line.edit_defect(knot.id, {"called_false": False})
        assert scores() == pytest.approx(before, rel=0.1) and hil.status.style.mark_level == level


def test_the_mark_level_firms_up_on_clean_cloth_and_is_kept_through_a_restart(tmp_path, bundle_path, monkeypatch):
    def as_if_wide(watch, result, take=CameraWatch.take):
        """Each frame stands for 50 m of width, with nothing on it."""
        settled = take(watch, result._replace(look=result.look._replace(sightings=[])))
        return settled._replace(inspected=[area._replace(right_mm=50_000) for area in settled.inspected])

    monkeypatch.setattr(CameraWatch, "take", as_if_wide)
    with simulated_line(tmp_path, bundle_path) as hil:
        taught = hil.status.style
        hil.run_to(1000)
        hil.halt(3)
        firmed = hil.status.style
        assert 0.85 * taught.least_mark_level <= firmed.least_mark_level < taught.least_mark_level
        hil.stop()
        hil.start()
        assert hil.status.style.least_mark_level == pytest.approx(firmed.least_mark_level, rel=0.02)


def test_a_style_outlives_a_recalibration_of_a_tenth(tmp_path, bundle_path):
    rig = {"camera": {"mm_per_px": 0.1375}, "cloth": {"width_mm": 44}}
    with simulated_line(tmp_path, bundle_path, [plant("hole", 300, 20)], **rig) as hil:
        hil.run_to(600)
        hil.stop()
        assert (hil.marks(), hil.gaps(), hil.rig.marks_mm) == (["marked"], [], [pytest.approx(300, abs=4)])
