"""`calibrate` on a rig whose config is wrong in every figure, with a technician who does as asked."""

import re

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from edge_inspector.cli.commands import calibrate
from edge_inspector.cli.main import main
from edge_inspector.hardware import devices
from edge_inspector.line.calibration.target import PX_PER_MM, draw_target
from edge_inspector.settings.loading import load_settings
from edge_inspector.simulation.clock import VirtualClock
from edge_inspector.simulation.cloth import Cloth
from edge_inspector.simulation.defects import plant
from edge_inspector.simulation.rig import Rig
from edge_inspector.simulation.setup import weave_cloth
from edge_inspector.simulation.weave import STRIP_ROWS
from tests.hil.harness import CAMERA, Hil, make_settings, merged, write_config
from tests.hil.test_scan_line import FREE, SCAN, TRIGGERED

PRINTED_AT = 0.96  # the printer shrank the page
TARGET_CENTRE_MM = 45
SQUARE = CAMERA | {"width_px": 384, "frames_per_s": 20}
WRONG = {
    "cloth": {"width_mm": 100},
    "cameras": [SQUARE | {"name": name, "number": n, "mm_per_px": 0.16} for n, name in enumerate("ab")],
    "simulation": {"enabled": False},
}
TRUE = WRONG | {
    "cameras": [
        SQUARE | {"name": "a", "cloth_moves": "left", "across_mm": 7},
        SQUARE | {"name": "b", "number": 1, "cloth_moves": "down", "across_mm": 48, "downstream_mm": 25},
    ],
    "travel": {"mm_per_count": -0.43},
    "outputs": {"marker": {"distance_mm": 290, "delay_s": 0.08}},
    "simulation": {"fault_every_mm": 0},
}


class Paper:
    """The printed target, over and over along the cloth."""

    width_px, mm_per_px = 800, 0.125

    def __init__(self, under_mm):
        scale = PRINTED_AT / PX_PER_MM / self.mm_per_px
        page = cv2.resize(draw_target(), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        left = round(page.shape[1] / 2 - TARGET_CENTRE_MM / self.mm_per_px)
        self._page = page[:, left : left + self.width_px] // 4 * 3 + 30
        self._first_row = len(page) // 2 - round(under_mm / self.mm_per_px)

    def strip(self, index):
        return self._page.take(self._first_row + index * STRIP_ROWS + np.arange(STRIP_ROWS), axis=0, mode="wrap")


class Technician:
    def __init__(self, rig):
        self._rig, self._cloth = rig, rig.cloth

    def tell(self, text):
        if text.startswith("Now run"):
            self._rig.loom.drive(200 if "top speed" in text else 60)

    def wait_for(self, task):
        rig = self._rig
        rig.loom.drive(60 if task.startswith("Run") else 0)
        rig.clock.sleep(1)
        rig.cloth = Cloth(Paper(rig.loom.position_mm)) if task.startswith("Lay the target") else self._cloth
        self._camera = rig.truth.cameras[-("camera b" in task)]
        if "tape" in task:
            self._tape_mm = rig.loom.position_mm + float(re.search(r"at least (\d+) mm", task)[1])
            rig.cloth.add(plant("missing_pick", self._tape_mm, 50, width_mm=200, length_mm=10, contrast=0.8))

    def ask_mm(self, question, default=None):
        if "ink" in question:
            self._rig.clock.sleep(0.5)
            return round(self._rig.marks_mm.pop() - self._tape_mm)
        if "picture's" in question:
            return self._camera.across_mm + ("right" in question) * self._camera.view_width_mm
        return 100 * PRINTED_AT if "bar" in question else TARGET_CENTRE_MM

    def show(self, name, picture):
        assert picture.shape == (384, 384)


def run_calibrate(monkeypatch, rig, config, *options):
    with monkeypatch.context() as patch:
        patch.setattr(devices, "Board", lambda: rig)
        patch.setattr(calibrate, "Terminal", lambda: Technician(rig))
        return CliRunner().invoke(main, ["calibrate", "--config", str(config), *options], catch_exceptions=False)


@pytest.mark.parametrize("options", [(), ("--ruler",)])
def test_calibration_finds_every_figure_and_the_marks_then_land(tmp_path, bundle_path, monkeypatch, options):
    config, truth = write_config(tmp_path, bundle_path, **WRONG), make_settings(tmp_path, **TRUE)
    with Rig(truth, weave_cloth(truth), VirtualClock()) as rig:
        result = run_calibrate(monkeypatch, rig, config, *options)
        assert result.exit_code == 0, result.output
        found = load_settings(config)
        for camera, true in zip(found.cameras, truth.cameras, strict=True):
            assert camera.cloth_moves == true.cloth_moves
            assert camera.mm_per_px == pytest.approx(true.mm_per_px, rel=0.003)
            assert camera.across_mm == pytest.approx(true.across_mm, abs=0.5)
            assert camera.downstream_mm == pytest.approx(true.downstream_mm, abs=1)
        assert found.travel.mm_per_count == pytest.approx(-0.43, rel=0.01)
        assert found.outputs.marker.distance_mm == pytest.approx(290, abs=3)
        assert found.outputs.marker.delay_s == pytest.approx(0.08, abs=0.015)

        rig.loom.drive(0)
        rig.clock.sleep(1)
        holes_mm = [rig.loom.position_mm + 100, rig.loom.position_mm + 170]
        rig.cloth.add(plant("hole", holes_mm[0], 25))
        rig.cloth.add(plant("hole", holes_mm[1], 75))
        hil = Hil(found, rig)
        hil.start()
        hil.run_mm(520, 150)
        hil.stop()
        assert rig.marks_mm == pytest.approx(holes_mm, abs=3)


@pytest.mark.parametrize(("timing", "rows_px"), [(FREE, 1024), (TRIGGERED, 256)], ids=["free", "triggered"])
def test_a_line_scans_marker_is_calibrated(tmp_path, monkeypatch, timing, rows_px):
    rig_config = {
        "cameras": [SCAN | timing | {"height_px": rows_px}],
        "travel": {"source": "kernel_encoder", "device": "wheel", "mm_per_count": 0.25},
        "inputs": {"loom_running": {"pin": 21}},
        "detection": {"overlap": 0.1},
        "outputs": {"marker": {"distance_mm": 400}},
        "simulation": {"enabled": False},
    }
    config = write_config(tmp_path, **rig_config)
    truth = make_settings(
        tmp_path, **merged(rig_config, {"outputs": {"marker": {"distance_mm": 440, "delay_s": 0.08}}})
    )
    with Rig(truth, weave_cloth(truth), VirtualClock()) as rig:
        result = run_calibrate(monkeypatch, rig, config, "--marker-only")
    assert result.exit_code == 0, result.output
    marker = load_settings(config).outputs.marker
    assert (marker.distance_mm, marker.delay_s) == (pytest.approx(440, abs=3), pytest.approx(0.08, abs=0.015))


@pytest.mark.parametrize(("broken", "message"), [("wheel", "encoder did not count"), ("camera", "no camera number")])
def test_a_broken_rig_is_named_and_the_config_stays(tmp_path, monkeypatch, broken, message):
    config, truth = write_config(tmp_path, simulation={"enabled": False}), make_settings(tmp_path)
    before = config.read_text()
    with Rig(truth, weave_cloth(truth), VirtualClock()) as rig:
        rig.wheel.is_stuck = broken == "wheel"
        rig.sensors[0].failure = "unplugged" if broken == "camera" else None
        result = run_calibrate(monkeypatch, rig, config)
    assert result.exit_code == 1 and message in result.output
    assert config.read_text() == before


def test_the_target_prints_at_its_true_size(tmp_path):
    CliRunner().invoke(main, ["calibrate", "--target", str(tmp_path / "target.pdf")], catch_exceptions=False)
    assert b"/MediaBox [ 0 0 566.9" in (tmp_path / "target.pdf").read_bytes()  # 200 mm in points
