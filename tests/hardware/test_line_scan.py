"""A line scan's frames show the cloth that they say they show: all of it, once, through stops and reversals."""

from contextlib import contextmanager
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge_inspector.cli.scan_calibration import measure_pixels, measure_scale, measure_travel
from edge_inspector.errors import InputError
from edge_inspector.hardware.cameras import CameraError, ClothStands, UncountedTravel
from edge_inspector.hardware.cameras.scan_pixels import PixelCorrection
from edge_inspector.hardware.cameras.scan_rows import ScanRows
from edge_inspector.hardware.devices import open_devices
from edge_inspector.imaging.orientation import upright
from edge_inspector.settings.schema import Settings
from edge_inspector.simulation.clock import VirtualClock
from edge_inspector.simulation.defects import PlantedDefect
from edge_inspector.simulation.rig import Rig
from edge_inspector.simulation.setup import weave_cloth

MM_PER_PX, ROWS = 0.125, 256
FREE = {"line_scan": {"lines_per_s": 2000, "pixels_file": "pixels"}}
TRIGGERED = {"line_scan": {"lines_per_count": 2, "block_lines": 32, "pixels_file": "pixels"}, "trigger": "Encoder0"}
both_ways = pytest.mark.parametrize("timing", [FREE, TRIGGERED], ids=["free", "triggered"])


@settings(deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.floats(-1.5, 1.5), st.integers(1, 6)), max_size=12))
def test_every_row_is_in_its_place_and_none_is_missed(moves):
    """Each line holds its own position, so a frame must be a ramp."""
    steps_px = np.concatenate([np.full(16 * blocks, speed) for speed, blocks in [*moves, (1.0, 6)]])
    positions_px = np.cumsum(steps_px)
    rows, cuts, seen = ScanRows(32, 11), [], set()
    for block_px in positions_px.reshape(-1, 16):
        cuts += rows.add(np.rint((block_px[:, None] * 2) % 250).astype(np.uint8), block_px)
    for image, end_px in cuts + rows.flush():
        expected = (2 * (np.arange(end_px - 32, end_px) + 0.5)) % 250
        is_clear_of_the_wrap = (expected > 4) & (expected < 246)
        assert np.abs(image[:, 0] - expected)[is_clear_of_the_wrap].max() <= 1
        seen |= set(range(end_px - 32, end_px))
    last_start = np.minimum.accumulate(positions_px[::-1])[-1]
    assert seen >= set(range(int(np.ceil(last_start)), int(positions_px[-1]) - 1))


class Scan:
    def __init__(self, rig, devices):
        self.rig, self.devices, self.sensor = rig, devices, rig.line_sensors["camera"]
        self.camera, self.frames, self.stands = devices.cameras[0], [], 0
        self.start_mm = rig.loom.position_mm
        self.camera.open()

    def run(self, speed_mm_per_s, for_s):
        self.rig.loom.drive(speed_mm_per_s)
        end_s = self.rig.clock.now() + for_s
        while self.rig.clock.now() < end_s:
            try:
                frame = self.camera.read()
            except ClothStands:
                self.stands += 1
            else:
                middle_mm = self.rig.loom.motion(frame.time_s)[0] - frame.behind_mm
                self.frames.append((frame, middle_mm - ROWS / 2 * MM_PER_PX))

    def match(self, frame, top_mm):
        """How like the true cloth the frame is, and how far from where it says."""
        truth = self.rig.cloth.view(round(top_mm / MM_PER_PX) - 12, ROWS + 24, 0, 320)
        image = np.ascontiguousarray(upright(frame.image, self.rig.truth.cameras[0].cloth_moves))
        likeness = cv2.matchTemplate(cv2.GaussianBlur(truth, (0, 0), 0.7), image, cv2.TM_CCOEFF_NORMED)[:, 0]
        return likeness.max(), (likeness.argmax() - 12) * MM_PER_PX

    def gaps_mm(self):
        gaps, reached_mm = [], self.start_mm
        for top_mm in sorted(top_mm for _, top_mm in self.frames):
            gaps += [top_mm - reached_mm] if top_mm - reached_mm > 1 else []
            reached_mm = max(reached_mm, top_mm + ROWS * MM_PER_PX)
        return gaps, self.rig.loom.position_mm - reached_mm


@contextmanager
def scanning(timing, truth=None, defects=(), **changes):
    def make(timing):
        camera = {"driver": "genicam", "address": "127.0.0.1", "width_px": 320, "height_px": ROWS, "exposure_us": 200}
        return Settings.model_validate(
            {
                "cloth": {"width_mm": 40, "top_speed_m_per_min": 12},
                "cameras": [camera | {"mm_per_px": MM_PER_PX} | timing | changes],
                "travel": {"source": "kernel_encoder", "device": "wheel", "mm_per_count": 0.25},
                "gpio": {"driver": "mock"},
                "inputs": {"loom_running": {"pin": 21}},
                "simulation": {"enabled": True, "fault_every_mm": 0, "encoder_slip": 0},
            }
        )

    built = make(truth or timing)
    cloth = weave_cloth(built)
    cloth.defects += defects
    with Rig(built, cloth, VirtualClock()) as rig, open_devices(make(timing), rig) as devices:
        yield Scan(rig, devices)


@pytest.mark.parametrize(("timing", "cloth_moves"), [(FREE, "up"), (FREE, "down"), (TRIGGERED, "up")])
def test_frames_show_all_the_cloth_in_its_place_through_stops_and_reversals(timing, cloth_moves):
    with scanning(timing, cloth_moves=cloth_moves) as scan:
        for speed, for_s in [(200, 0.7), (0, 1.5), (6, 2), (-30, 0.4), (90, 1), (-200, 0.6), (150, 2), (0, 1.5)]:
            scan.run(speed, for_s)
        likenesses, errors_mm = np.transpose([scan.match(*placed) for placed in scan.frames])
        gaps_mm, unseen_mm = scan.gaps_mm()
    assert likenesses.min() > 0.9 and np.abs(errors_mm).max() <= 0.75
    assert scan.stands and not gaps_mm
    assert unseen_mm < (0.5 if timing is FREE else 32 * MM_PER_PX + 0.5)  # part of a block waits in the camera
    assert not any(frame.specks_px for frame, _ in scan.frames)


@both_ways
def test_lost_blocks_leave_a_gap_and_no_frame_spans_it(timing):
    with scanning(timing) as scan:
        scan.run(200, 0.6)
        scan.sensor.blocks_to_lose = 2
        scan.run(200, 0.6)
        assert min(scan.match(*placed)[0] for placed in scan.frames) > 0.9
        assert scan.gaps_mm()[0] == [pytest.approx(12.8 if timing is FREE else 8, abs=1)]


def test_uneven_pixels_and_old_dust_are_divided_out():
    with scanning(FREE) as scan:
        scan.sensor.held_up = np.full(320, 150)
        raw = scan.sensor.expose(np.zeros(64)).mean(axis=0)
        scan.run(200, 0.5)
    assert np.ptp(raw) > 40 and np.ptp(scan.frames[0][0].image.mean(axis=0)) < 2.5


def test_a_new_speck_is_named_until_it_is_wiped_off():
    with scanning(FREE) as scan:
        scan.run(200, 0.5)
        clean = scan.sensor.gains.copy()
        scan.sensor.add_speck(200, opacity=0.2)
        scan.run(200, 0.8)
        ((left, right),) = scan.frames[-1][0].specks_px
        assert 150 < left < 175 and 225 < right < 250
        scan.sensor.gains = clean
        scan.run(200, 0.3)
        assert scan.frames[-1][0].specks_px == ()


@pytest.mark.parametrize("width_mm", [0.3, 1, 3])
def test_a_broken_end_is_never_called_a_speck(width_mm):
    with scanning(FREE, defects=[PlantedDefect("broken_end", 600, 25, width_mm, 1000, 0.45)]) as scan:
        scan.run(200, 1.6)
    assert np.ptp(scan.frames[-1][0].image.mean(axis=0)) > 1.3 * np.ptp(scan.frames[0][0].image.mean(axis=0))
    assert not any(frame.specks_px for frame, _ in scan.frames)


def test_cloth_that_moves_under_a_silent_encoder_is_noticed():
    with scanning(FREE) as scan:
        scan.run(0, 3)
        scan.rig.wheel.is_stuck = True
        with pytest.raises(UncountedTravel):
            scan.run(20, 3)


def test_cloth_too_fast_for_the_lines_is_a_defect():
    with scanning(FREE) as scan, pytest.raises(CameraError, match="too fast"):
        scan.run(600, 2)


@pytest.mark.parametrize(("true_lines", "message"), [(1.7, "too few"), (2.3, "too many"), (0.001, "no trigger")])
def test_a_trigger_that_disagrees_with_the_encoder_is_a_defect(true_lines, message):
    with scanning(TRIGGERED) as scan, pytest.raises(CameraError, match=message):
        scan.sensor._scan = scan.sensor._scan.model_copy(update={"lines_per_count": true_lines})
        scan.run(200, 2)


def test_a_dead_pixel_takes_its_neighbours_place_and_a_saved_correction_is_checked(tmp_path):
    white = np.full(256, 200.0)
    white[7] = 3
    PixelCorrection(np.full(256, 3.0), white).save(tmp_path / "pixels")
    assert (PixelCorrection.load(tmp_path / "pixels", (256,)).apply(white[None].astype(np.uint8)) == 197).all()
    (tmp_path / "cut").write_bytes((tmp_path / "pixels").read_bytes()[:300])
    for name, width, message in [("pixels", 512, "another width"), ("cut", 256, "damaged"), ("absent", 256, "No such")]:
        with pytest.raises(InputError, match=f"{message}.*calibrate-scan"):
            PixelCorrection.load(tmp_path / name, (width,))


@pytest.mark.parametrize("cloth_moves", ["up", "down"])
def test_calibration_finds_the_pixels_the_scale_and_the_travel(cloth_moves):
    with scanning(FREE, cloth_moves=cloth_moves) as scan:
        sensor, rig = scan.sensor, scan.rig
        camera, tapes = rig.truth.cameras[0], np.full(320, 200)
        tapes[20:40] = tapes[260:300] = 20
        views, answers = [np.zeros(320), np.full(320, 200), tapes], [103.0, 134.25, 500.0]

        def wait_for(task):
            sensor.held_up = views.pop(0) if views else None
            if task.startswith("Run it forward"):
                rig.loom.drive(100)
                rig.clock.sleep(5.05)

        technician = SimpleNamespace(wait_for=wait_for, ask_mm=lambda question: answers.pop(0))
        correction = measure_pixels(camera, rig, technician)
        assert correction.gains == pytest.approx(sensor.correction.gains, rel=0.003)
        scale = measure_scale(camera, correction, rig, technician)
        assert scale == {"cloth_moves": cloth_moves, "mm_per_px": 0.125, "across_mm": pytest.approx(99.25, abs=0.06)}
        assert measure_travel(rig.truth, rig, technician) == {("travel", "mm_per_count"): pytest.approx(0.25, rel=1e-3)}
