"""The whole line on a line-scan camera: marks, coverage and faults."""

import pytest

from edge_inspector.hardware import kernel_encoder
from edge_inspector.simulation.defects import plant
from tests.hil.harness import simulated_line

SCAN = {"name": "scan", "driver": "genicam", "address": "127.0.0.1", "width_px": 320, "height_px": 384}
SCAN |= {"exposure_us": 250, "mm_per_px": 0.125}
FREE = {"line_scan": {"lines_per_s": 1700, "pixels_file": "pixels"}}
TRIGGERED = {"line_scan": {"lines_per_count": 2, "block_lines": 32, "pixels_file": "pixels"}, "trigger": "Encoder0"}


def scanning(folder, bundle_path, timing=FREE, defects=(), **changes):
    travel = {"source": "kernel_encoder", "device": "wheel", "mm_per_count": 0.25}
    inputs = {"loom_running": {"pin": 21}} if timing is TRIGGERED else {}
    return simulated_line(
        folder, bundle_path, defects, cameras=[SCAN | timing], travel=travel, inputs=inputs, **changes
    )


@pytest.mark.parametrize("timing", [FREE, TRIGGERED], ids=["free", "triggered"])
def test_defects_are_marked_once_through_stops_and_reversals_with_no_gap(tmp_path, bundle_path, timing):
    defects = [plant("hole", 120, 20), plant("stain", 260, 15), plant("hole", 420, 25)]
    with scanning(tmp_path, bundle_path, timing, defects) as hil:
        hil.run_for(0.2)
        assert hil.status.state == "standing" and hil.rig.outputs["healthy"]
        hil.run_to(150)
        hil.halt(4)
        hil.run_to(90, 100)
        hil.run_to(262, 100)
        hil.run_mm(6, 3)
        hil.run_to(720)
        hil.halt(2)
        hil.stop()
        score, graded = hil.score(), hil.graded()
        assert (score.missed, score.stray_mm, len(graded.counted)) == ([], [], 3)
        assert max(score.errors_mm.values()) < 4
        assert not graded.gaps and not graded.faults
        assert graded.roll.length_mm == pytest.approx(hil.rig.loom.position_mm - 24, abs=7)


def test_lost_lines_and_a_lost_camera_are_not_inspected(tmp_path, bundle_path):
    with scanning(tmp_path, bundle_path) as hil:
        sensor = hil.rig.line_sensors["scan"]
        hil.run_mm(150)
        sensor.blocks_to_lose = 1
        hil.run_mm(150)
        sensor.is_unplugged = True
        assert hil.run_until(lambda: "camera" in hil.faults) < 1
        sensor.is_unplugged = False
        hil.run_until(lambda: not hil.faults)
        hil.run_mm(100)
        hil.stop()
        short, long = (gap.end_mm - gap.start_mm for gap in hil.gaps())
        assert short == pytest.approx(64 / 1700 * 200, abs=1) and long > 190 and hil.verdict() == "incomplete"


@pytest.mark.parametrize("timing", [FREE, TRIGGERED], ids=["free", "triggered"])
def test_cloth_that_passes_a_dead_encoder_is_of_unknown_length(tmp_path, bundle_path, timing):
    with scanning(tmp_path, bundle_path, timing) as hil:
        hil.run_mm(100, 50)
        hil.rig.wheel.is_stuck = True
        assert hil.run_until(lambda: "travel" in hil.faults) < 3.5
        hil.rig.wheel.is_stuck = False
        hil.run_until(lambda: not hil.faults)
        hil.run_mm(100)
        hil.stop()
        assert len(hil.graded().unknown_lengths) == 1 and hil.verdict() != "pass"


def test_a_new_speck_is_dirt_and_its_lane_is_not_inspected(tmp_path, bundle_path):
    with scanning(tmp_path, bundle_path) as hil:
        hil.run_mm(150)
        hil.rig.line_sensors["scan"].add_speck(200)
        hil.run_until(lambda: "dirt" in hil.faults, 2)
        hil.run_mm(400)
        hil.stop()
        graded = hil.graded()
        assert all(defect.end_mm < 350 for defect in graded.defects)
        assert [gap for gap in graded.gaps if gap.left_mm < 25 < gap.right_mm and gap.end_mm - gap.start_mm > 350]


@pytest.mark.parametrize(
    ("is_rebooted", "unseen_mm", "back_mm", "is_known"),
    [(False, 0, 0, True), (True, 0, 40, True), (True, 0, 0, False), (False, 100, 0, False), (True, 100, 40, False)],
)
def test_a_restart_keeps_the_place_only_with_proof(
    tmp_path, bundle_path, monkeypatch, is_rebooted, unseen_mm, back_mm, is_known
):
    with scanning(tmp_path, bundle_path, defects=[plant("hole", 120, 20)]) as hil:
        hil.run_to(180)
        hil.halt(3)
        hil.stop()
        hil.rig.loom.drive(unseen_mm)
        hil.clock.sleep(1)
        hil.rig.loom.drive(0)
        hil.clock.sleep(1)
        if is_rebooted:
            (tmp_path / "boot").write_text("another")
            monkeypatch.setattr(kernel_encoder, "BOOT_ID", tmp_path / "boot")
        hil.start()
        hil.run_mm(-back_mm, 100)
        hil.run_to(520)
        hil.halt(2)
        hil.stop()
        if is_known:
            assert (hil.rig.marks_mm, hil.gaps()) == ([pytest.approx(120, abs=3)], [])
        else:
            assert (hil.rig.marks_mm, len(hil.graded().unknown_lengths), hil.verdict()) == ([], 1, "incomplete")
        assert is_known == (not hil.graded().unknown_lengths)


def test_with_the_least_overlap_a_small_defect_is_marked_once_wherever_it_lies_on_a_join(tmp_path, bundle_path):
    """Frames of 128 mm come every 115.1 mm, so each defect lies 2 mm further on in its frame than the last."""
    defects = [plant(("hole", "knot")[n % 2], 290 + 117.1 * n, 20, width_mm=2, length_mm=2) for n in range(12)]
    changes = {"detection": {"overlap": 0.1}, "outputs": {"marker": {"distance_mm": 400}}}
    with scanning(tmp_path, bundle_path, FREE | {"height_px": 1024}, defects, **changes) as hil:
        assert hil.rig.loom.position_mm == 64  # so the second join is from 294 to 307 mm
        hil.run_to(2040)
        hil.stop()
        score = hil.score()
        assert (score.missed, score.stray_mm, len(hil.graded().counted), hil.gaps()) == ([], [], 12, [])
        assert max(score.errors_mm.values()) < 4
