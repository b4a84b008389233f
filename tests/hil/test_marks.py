"""Each planted defect gets one defect row and one mark, in the right place."""

import pytest

from edge_inspector.simulation.defects import plant
from edge_inspector.simulation.optics import Speck
from tests.hil.harness import CAMERA, simulated_line

DEFECTS = [
    plant("hole", 100, 12),
    plant("knot", 170, 30),
    plant("stain", 240, 20),
    plant("slub", 310, 22),
    plant("broken_end", 410, 9),
    plant("missing_pick", 520, 20),
    plant("stain", 590, 25, contrast=0.15),
]
FAST = {
    "cloth": {"top_speed_m_per_min": 30},
    "camera": {"frames_per_s": 30},
    "outputs": {"marker": {"distance_mm": 250}},
}


def assert_each_marked_once(hil, within_mm=5.0):
    score = hil.score()
    assert (score.missed, score.stray_mm) == ([], [])
    assert max(score.errors_mm.values()) <= within_mm
    hil.stop()
    graded = hil.graded()
    assert hil.marks() == ["marked"] * len(hil.rig.cloth.defects)
    for defect, planted in zip(graded.counted, hil.rig.cloth.defects, strict=True):
        assert defect.start_mm - within_mm < planted.along_mm < defect.end_mm + within_mm
        assert defect.left_mm - 1 < planted.across_mm < defect.right_mm + 1
    assert (graded.grade.verdict, graded.reasons, graded.grade.coverage_percent) == ("fail", ["points"], 100)
    assert hil.rows("faults") == []


@pytest.mark.parametrize(
    ("m_per_min", "changes"),
    [
        (0.3, {"camera": {"frames_per_s": 2}, "cloth": {"top_speed_m_per_min": 1}}),
        (5, {}),
        (30, FAST),
    ],
)
def test_marks_through_stops_and_reversals(tmp_path, bundle_path, m_per_min, changes):
    speed = m_per_min * 1000 / 60
    with simulated_line(tmp_path, bundle_path, DEFECTS, **changes) as hil:
        hil.run_to(165, speed)
        hil.halt(2)
        hil.run_to(430, speed)
        hil.run_to(335, speed)  # back over a mark that has been made, and over faults that have been seen
        hil.halt()
        hil.run_to(900, speed)
        assert_each_marked_once(hil)


def test_marks_while_the_loom_inches(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path, DEFECTS[:2]) as hil:
        while hil.rig.loom.position_mm < 450:
            hil.run_mm(12, 100)
            hil.halt(0.3)
        assert_each_marked_once(hil)


@pytest.mark.parametrize("detector", ["mscdae", "ncsr", "fused", None])
def test_each_detector_marks_a_hole(tmp_path, bundle, bundle_path, detector):
    defects = [plant("hole", 120, 20, width_mm=4, length_mm=4)]
    with simulated_line(tmp_path, bundle_path, defects, detection={"detector": detector}) as hil:
        assert hil.status.style.detector == (detector or bundle.detectors[0])
        hil.run_to(420)
        assert_each_marked_once(hil)


def test_marks_without_an_encoder(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path, DEFECTS, travel={"source": "image"}) as hil:
        hil.run_to(430, 100)
        hil.run_to(335, 100)
        hil.halt()
        hil.run_to(900, 200)
        assert_each_marked_once(hil)


def test_marks_with_the_kernels_encoder_counting_down_through_its_rollover(tmp_path, bundle_path):
    travel = {"source": "kernel_encoder", "device": "/dev/input/event0", "mm_per_count": -0.05}
    with simulated_line(tmp_path, bundle_path, DEFECTS[:2], travel=travel) as hil:
        hil.run_to(470)
        assert_each_marked_once(hil)


@pytest.mark.parametrize("cloth_moves", ["down", "left", "right"])
def test_a_camera_mounted_any_way_round(tmp_path, bundle_path, cloth_moves):
    camera = {"cloth_moves": cloth_moves, "width_px": 320, "height_px": 320}
    defects = [plant("hole", 100, 8)]
    with simulated_line(tmp_path, bundle_path, defects, camera=camera) as hil:
        hil.run_to(400)
        assert_each_marked_once(hil)


def test_a_fault_that_two_cameras_see_counts_once(tmp_path, bundle_path):
    cameras = [CAMERA | {"name": "left"}, CAMERA | {"name": "right", "across_mm": 30, "downstream_mm": 20, "number": 1}]
    defects = [plant("hole", 100, 35), plant("knot", 170, 60), plant("missing_pick", 240, 35, width_mm=70)]
    with simulated_line(tmp_path, bundle_path, defects, cameras=cameras, cloth={"width_mm": 70}) as hil:
        hil.run_to(540)
        assert_each_marked_once(hil)


def test_a_running_fault_grows_as_one_defect_and_is_not_taken_for_dirt(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path, [plant("broken_end", 350, 18, length_mm=500)]) as hil:
        hil.run_to(800)
        assert_each_marked_once(hil)
        (defect,) = hil.graded().counted
        assert defect.end_mm - defect.start_mm == pytest.approx(500, abs=30)
        assert [event["kind"] for event in hil.rows("events", f"defect_id = {defect.id}")] == [
            "defect",
            "defect_changed",
        ]


@pytest.mark.parametrize("speed_mm_per_s", [10, 200])
def test_dirt_on_the_lens_is_reported_and_never_marked(tmp_path, bundle_path, speed_mm_per_s):
    with simulated_line(tmp_path, bundle_path, [plant("hole", 150, 30)]) as hil:
        hil.run_to(60, speed_mm_per_s)
        hil.rig.optics[0].specks.append(Speck(90, 200))
        hil.run_to(200, speed_mm_per_s)
        assert hil.faults == {"dirt"}
        hil.rig.optics[0].specks.clear()
        hil.run_to(600)
        assert hil.faults == set()
        assert (hil.score().missed, hil.score().stray_mm) == ([], [])
        hil.stop()
        assert hil.marks() == ["marked"]
        (hidden,) = hil.gaps()
        assert hidden.left_mm < 90 * 0.125 < hidden.right_mm < hidden.left_mm + 8


def test_good_cloth_gets_no_mark(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path) as hil:
        hil.run_to(3000)
        assert hil.rig.marks_mm == []
        assert hil.status.alarm is None
        hil.stop()
        assert (hil.verdict(), hil.graded().grade.points) == ("pass", 0)


def test_slow_cloth_is_sampled_by_distance(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path) as hil:
        hil.run_mm(100, 5)
        counters = hil.status.counters
        assert counters.frames_inspected < counters.frames_captured / 20


def test_a_defect_called_false_in_time_is_not_marked(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path, DEFECTS[:2]) as hil:
        hil.run_to(250)
        first, second = (defect.id for defect in hil.graded().counted)
        for defect_id, called_false in ((first, True), (second, True), (second, False)):
            hil.line.edit_defect(defect_id, {"called_false": called_false})
        hil.run_to(470)
        assert hil.rig.marks_mm == [pytest.approx(170, abs=5)]
