"""`check`, `record` and `run`, as a user calls them."""

import json
import re
import subprocess
import sys
from contextlib import closing

import cv2
import pytest
from click.testing import CliRunner

from edge_inspector.cli.checking import check_line, check_outputs
from edge_inspector.cli.main import main
from edge_inspector.imaging.images import read_image, write_image
from edge_inspector.imaging.travel import Strip, measure_shift
from edge_inspector.records.database import open_for_reading
from edge_inspector.simulation.clock import VirtualClock
from edge_inspector.simulation.cloth import Cloth
from edge_inspector.simulation.defects import plant
from edge_inspector.simulation.optics import Optics
from edge_inspector.simulation.rig import Rig
from edge_inspector.simulation.setup import weave_cloth
from edge_inspector.simulation.stills import still_frame
from edge_inspector.simulation.weave import Weave
from tests.hil.harness import make_settings, simulated_line, write_config

SLOW = {"cloth": {"top_speed_m_per_min": 1}, "simulation": {"speed_m_per_min": 6}}
REPLAY = {"simulation": {"enabled": False}, "console": {"enabled": False}, "cloth": {"top_speed_m_per_min": 20}}


def invoke(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def run(*arguments):
    """In a process of its own, since it takes over the signals."""
    command = [sys.executable, "-m", "edge_inspector", "run", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def select(folder, query):
    with closing(open_for_reading(folder)) as records:
        return [tuple(row) for row in records.execute(query)]


MISTAKES = {
    "none": ({}, None, set()),
    "encoder wired backwards": ({"travel": {"mm_per_count": -0.5}}, None, {"encoder"}),
    "another wheel": ({"travel": {"mm_per_count": 0.4}}, None, {"encoder"}),
    "stuck wheel": ({}, lambda rig: setattr(rig.wheel, "is_stuck", True), {"encoder"}),
    "camera upside down": ({"camera": {"cloth_moves": "down"}}, None, {"camera direction"}),
    "no camera": ({}, lambda rig: setattr(rig.sensors[0], "failure", "unplugged"), {"camera"}),
    "dim lamp": ({}, lambda rig: setattr(rig.optics[0], "light", 0.2), {"camera exposure", "camera style"}),
    "soft lens": ({}, lambda rig: setattr(rig.optics[0], "blur_px", 2.0), {"camera focus", "camera style"}),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_check_fails_what_is_wrong_and_nothing_else(tmp_path, bundle_path, mistake):
    built, harm, failures = MISTAKES[mistake]
    truth = make_settings(tmp_path, **SLOW, **built)
    with Rig(truth, weave_cloth(truth), VirtualClock()) as rig:
        if harm:
            harm(rig)
        findings = list(check_line(make_settings(tmp_path, bundle_path, **SLOW), rig))
    assert {finding.subject for finding in findings if finding.verdict == "FAIL"} == failures
    assert rig.outputs == {}


def test_check_names_what_limits_the_speed(tmp_path, bundle_path):
    result = invoke("check", "--config", write_config(tmp_path, bundle_path, camera={"exposure_us": 10_000}))
    assert "FAIL    top speed: 1.5 m/min, limited by motion blur" in result.output
    assert result.exit_code == 1


def test_check_switches_only_the_outputs_that_the_technician_allows(tmp_path):
    settings, answers = make_settings(tmp_path), iter([True, True, False, True, False, False, False])
    with Rig(settings, weave_cloth(settings), VirtualClock()) as rig:
        verdicts = [finding.verdict for finding in check_outputs(settings, rig, lambda _: next(answers))]
    assert verdicts == ["ok", "skipped", "FAIL", "skipped", "skipped"]
    assert [one[1:] for one in rig.switchings] == [("lamp", True), ("lamp", False), ("marker", True), ("marker", False)]


def test_record_spaces_frames_by_travel_and_adds_to_a_folder(tmp_path):
    config, out = write_config(tmp_path, simulation={"speed_m_per_min": 1}), tmp_path / "good cloth"
    for _ in range(2):
        assert invoke("record", "--config", config, "--out", out, "--frames", 3, "--spacing-mm", 15).exit_code == 0
    paths = sorted(out.glob("*.png"))
    assert [path.name[:5] for path in paths] == [f"{number:05}" for number in range(1, 7)]
    assert 15 <= 0.125 * measure_shift(*(Strip.of(read_image(path)) for path in paths[1:3])) < 17
    assert json.loads((out / "recording.json").read_text()) == {"mm_per_px": 0.125, "warp_axis": "y"}

    result = invoke("record", "--config", write_config(tmp_path, camera={"mm_per_px": 0.2}), "--out", out)
    assert result.exit_code == 1 and "use another folder" in result.output


def test_simulating_a_real_lines_config_keeps_out_of_its_records(tmp_path, bundle_path):
    simulation = {"enabled": False, "fault_every_mm": 400}
    config = write_config(tmp_path, camera={"driver": "v4l2", "path": "/dev/video9"}, simulation=simulation)
    result = run("--config", config, "--simulate", "--fast", "--bundle", bundle_path, "--metres", 0.6)
    assert re.search(r"hole at 0\.\d+ m: marked, [0-4]\.\d mm off", result.stdout), result.stderr
    assert [path.name for path in (tmp_path / "records").iterdir()] == ["simulated"]


def test_a_users_photographs_can_be_the_cloth(tmp_path, bundle_path):
    for number in range(3):
        defects = [plant("hole", 60, 20)] * (number == 1)
        write_image(tmp_path / f"{number}.png", still_frame(size=(320, 1024), seed=number, defects=defects)[0])
    with simulated_line(tmp_path, bundle_path, simulation={"photographs": tmp_path}) as hil:
        hil.run_to(470)
        assert pytest.approx(125 + 60, abs=3) in hil.rig.marks_mm  # each photograph gives 3 mm to the join


def test_without_a_camera_library_it_stops_and_never_simulates(tmp_path, bundle_path):
    result = run("--config", write_config(tmp_path, bundle_path, simulation={"enabled": False}))
    assert result.returncode == 1 and "picamera2" in result.stderr and "Traceback" not in result.stderr


def test_a_folder_of_stills_is_laid_end_to_end(tmp_path, bundle_path):
    for number in (0, 1, 3):
        defects = [plant("hole", 24, 20)] * (number == 1)
        write_image(tmp_path / f"{number}.png", still_frame(size=(320, 384), seed=number, defects=defects)[0])
    (tmp_path / "2.png").write_bytes(b"broken")
    camera = {"driver": "replay", "path": tmp_path}
    result = run("--config", write_config(tmp_path, bundle_path, camera, travel={"source": "frames"}, **REPLAY))
    assert "1 alarms, 1 marks" in result.stdout, result.stderr
    records = tmp_path / "records"
    assert select(records, "SELECT (start_mm + end_mm) / 2 FROM defects WHERE mark = 'marked'") == [
        (pytest.approx(72, abs=2),)
    ]
    assert select(records, "SELECT round(start_mm), round(end_mm) FROM coverage") == [(0, 96), (144, 192)]


def test_a_video_is_followed_by_its_pictures(tmp_path, bundle_path):
    cloth, optics = Cloth(Weave("twill", 320, 0.125), [plant("hole", 100, 20)]), Optics(320, 384)
    video = cv2.VideoWriter(str(tmp_path / "loom.avi"), cv2.VideoWriter.fourcc(*"FFV1"), 30, (320, 384), False)
    for top_mm in range(0, 151, 10):
        video.write(optics.expose(cloth, top_mm))
    video.release()
    camera = {"driver": "replay", "path": tmp_path / "loom.avi", "frames_per_s": 30}
    result = run("--config", write_config(tmp_path, bundle_path, camera, travel={"source": "image"}, **REPLAY))
    assert "1 alarms, 1 marks, 0 faults" in result.stdout, result.stderr
    records = tmp_path / "records"
    assert select(records, "SELECT (start_mm + end_mm) / 2 FROM defects WHERE mark = 'marked'") == [
        (pytest.approx(100, abs=2),)
    ]
    assert select(records, "SELECT start_mm, end_mm FROM coverage") == [pytest.approx((0, 198), abs=1)]
