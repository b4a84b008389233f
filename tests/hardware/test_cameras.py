"""Each camera driver gives the configured pixels, stamped at the middle of the exposure, or says what is wrong."""

import json
import os
import shutil
import sys
from concurrent import futures
from contextlib import closing

import cv2
import numpy as np
import pytest
import yaml

from edge_inspector.errors import InputError
from edge_inspector.hardware.cameras import CameraError
from edge_inspector.hardware.cameras.gstreamer import GStreamerCamera
from edge_inspector.hardware.cameras.pi import PiCamera, import_picamera2, steady_tuning
from edge_inspector.hardware.cameras.replay import ReplayCamera
from edge_inspector.hardware.cameras.v4l2 import V4l2Camera
from edge_inspector.hardware.clock import Clock
from edge_inspector.imaging.images import write_image
from edge_inspector.settings.camera import CameraSettings
from edge_inspector.simulation.clock import VirtualClock
from edge_inspector.simulation.picamera2 import Sensor, plug_in

SIZE = (200, 128)  # a width that gets padded
PICTURE = np.random.default_rng(0).integers(0, 256, (128, 200, 3), np.uint8)
GREY = cv2.cvtColor(PICTURE, cv2.COLOR_BGR2GRAY)


def settings(driver, **changes):
    return CameraSettings(**{"driver": driver, "mm_per_px": 0.1, "width_px": 200, "height_px": 128} | changes)


def opened(camera):
    camera.open()
    return closing(camera)


def pi_camera(exposures=None, size=SIZE, **changes):
    exposures = [] if exposures is None else exposures
    sensor = Sensor(size, changes.get("colour", False), lambda *exposure: exposures.append(exposure) or PICTURE)
    return PiCamera(settings("picamera2", **changes), plug_in([sensor], VirtualClock())), sensor


@pytest.mark.parametrize("colour", [False, True])
def test_picamera2_frames_are_unpadded_bgr_with_locked_controls(colour):
    exposures = []
    camera, _ = pi_camera(exposures, colour=colour, gain=3)
    with opened(camera):
        for _ in range(10):  # more than it has buffers
            frame = camera.read()
            assert np.array_equal(frame.image, PICTURE if colour else GREY)
            assert exposures[-1] == (pytest.approx(frame.time_s, abs=1e-6), pytest.approx(0.001, rel=0.02), 3)


@pytest.mark.parametrize(("changes", "message"), [({"gain": 40}, "gain at 16"), ({"size": (192, 128)}, "192 x 128")])
def test_picamera2_settings_that_the_sensor_changes_are_an_error(changes, message):
    camera, _ = pi_camera(**changes)
    with pytest.raises(CameraError, match=message), opened(camera):
        camera.read()


def test_picamera2_can_be_opened_again_after_a_timeout():
    camera, sensor = pi_camera()
    sensor.failure = "dead"
    with pytest.raises(futures.TimeoutError), opened(camera):
        camera.read()
    sensor.failure = None
    with opened(camera):
        assert np.array_equal(camera.read().image, GREY)


def test_picamera2_never_takes_the_second_camera_for_a_missing_first():
    sensors = [Sensor(SIZE, False, lambda *_: PICTURE, failure) for failure in ("unplugged", None)]
    with pytest.raises(CameraError, match="no camera number 1"):
        PiCamera(settings("picamera2"), plug_in(sensors, VirtualClock()), highest_number=1).open()


def test_picamera2_built_for_another_numpy_is_named_as_such(tmp_path, monkeypatch):
    (tmp_path / "picamera2.py").write_text("raise ValueError('numpy.dtype size changed')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match="system's numpy"):
        import_picamera2()


def test_libcameras_tuning_is_copied_with_nothing_adaptive_on_either_pi(tmp_path):
    tuning = {
        "version": 2.0,
        "algorithms": [{"rpi.dpc": {}}, {"rpi.contrast": {"ce_enable": 1, "gamma_curve": [0, 9]}}],
    }
    names = ("rpi/vc4/imx296_mono.json", "rpi/pisp/imx296.json")
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(json.dumps(tuning).replace("9]", "9],"))  # as some real ones are
    tuning["algorithms"][1]["rpi.contrast"]["ce_enable"] = 0
    assert [yaml.safe_load((steady_tuning((tmp_path,)) / name).read_text()) for name in names] == [tuning] * 2


def v4l2_camera(monkeypatch, image, longest_exposure=100, **changes):
    clock = VirtualClock()
    controls = {cv2.CAP_PROP_POS_MSEC: (clock.now() - 0.1) * 1000, cv2.CAP_PROP_EXPOSURE: 156}

    real = cv2.VideoCapture()

    class VideoCapture:
        def __init__(self, path, back_end):
            self.isOpened, self.release, self.get = lambda: True, lambda: None, controls.get

        def set(self, control, value):
            real.set(control, value)  # with no device it does nothing, but it refuses what the binding refuses
            if control != cv2.CAP_PROP_EXPOSURE:
                controls[control] = value
            elif controls.get(cv2.CAP_PROP_AUTO_EXPOSURE) == 1:  # UVC refuses it while it is automatic
                controls[control] = min(value, longest_exposure)

        def read(self):
            return image is not None, image

    monkeypatch.setattr(cv2, "VideoCapture", VideoCapture)
    return V4l2Camera(settings("v4l2", path="/dev/video0", **changes), clock)


@pytest.mark.parametrize(("image", "bits"), [(PICTURE, 8), ((GREY * (4095 / 255)).round().astype(np.uint16), 12)])
def test_v4l2_frames_are_8_bits_and_carry_the_kernels_time(monkeypatch, image, bits):
    with opened(v4l2_camera(monkeypatch, image, bits=bits)) as camera:
        frame = camera.read()
    assert np.array_equal(frame.image, GREY)
    assert frame.time_s == pytest.approx(1000 - 0.1 - 0.0005, abs=1e-6)


@pytest.mark.parametrize(
    ("image", "changes", "message"),
    [
        (None, {}, "no frames"),
        (PICTURE[:100], {}, "200 x 100"),
        (PICTURE, {"bits": 10}, "Y16"),
        (PICTURE, {"longest_exposure": 5}, "will not lock"),
    ],
)
def test_v4l2_trouble_is_named(monkeypatch, image, changes, message):
    with pytest.raises(CameraError, match=message), opened(v4l2_camera(monkeypatch, image, **changes)) as camera:
        camera.read()


ARGUS = """GST_ARGUS: Available Sensor modes :
GST_ARGUS: 3264 x 2464 FR = 21.000000 fps Duration = 47619048 ; {ranges}
GST_ARGUS: {size} FR = 29.999999 fps Duration = 33333334 ; {ranges}
GST_ARGUS: Running with following settings:
   Camera index = 1
   Camera mode  = 1
"""
RANGES = "Analog Gain range min 1.000000, max 10.625000; Exposure Range min 13000, max 683709000;"


def jetson_camera(tmp_path, monkeypatch, size="200 x 128", remark="", **changes):
    launcher = tmp_path / "gst-launch-1.0"
    launcher.write_text(
        f"#!{sys.executable}\n"
        "import os, sys\n"
        "open(sys.argv[0] + '.arguments', 'w').write('\\n'.join(sys.argv))\n"
        f"print({remark + ARGUS.format(size=size, ranges=RANGES)!r}, flush=True)\n"
        "for row in range(128 * 2 + 5):\n"
        "    os.write(int(sys.argv[-2][3:]), bytes([row % 128] * 200))\n"
    )
    launcher.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.defpath}")
    return opened(GStreamerCamera(settings("gstreamer", number=1, **changes), Clock()))


def test_gstreamer_frames_arrive_whole_and_its_end_is_an_error(tmp_path, monkeypatch):
    with jetson_camera(tmp_path, monkeypatch) as camera:
        for _ in range(2):
            assert (camera.read().image == np.arange(128)[:, None]).all()
        with pytest.raises(CameraError, match="stopped"):
            camera.read()
    arguments = (tmp_path / "gst-launch-1.0.arguments").read_text().splitlines()
    assert {"sensor-id=1", "aelock=true", "exposuretimerange=1000000 1000000"} <= set(arguments)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"size": "400 x 128"}, "stretches 400 x 128"),
        ({"size": "100 x 64"}, "stretches 100 x 64"),
        ({"exposure_us": 10}, "exposure_us from 13 to"),
        ({"gain": 12}, "gain from 1 to 10.625"),
        ({"remark": "GST_ARGUS: Invalid Exposure Time Range Input\n"}, "will not lock"),
    ],
)
def test_gstreamer_settings_that_argus_changes_are_an_error(tmp_path, monkeypatch, changes, message):
    with pytest.raises(CameraError, match=message), jetson_camera(tmp_path, monkeypatch, **changes) as camera:
        camera.read()


needs_gstreamer = pytest.mark.skipif(not shutil.which("gst-launch-1.0"), reason="needs GStreamer: make programs")


@needs_gstreamer
@pytest.mark.parametrize("ending", ["", " ! video/x-raw,format=RGB,width=200,height=128"])
def test_gstreamer_itself_gives_bgr(ending):
    red = settings("gstreamer", source=f"videotestsrc pattern=red{ending}", colour=True)
    with opened(GStreamerCamera(red, Clock())) as camera:
        assert (camera.read().image == (0, 0, 255)).all()


@needs_gstreamer
@pytest.mark.parametrize(
    ("source", "message"),
    [("videotestsrc ! video/x-raw,width=320,height=240", "not give 200 x 128"), ("absentsrc", "no element")],
)
def test_gstreamer_itself_says_why_a_source_fails(source, message):
    camera = GStreamerCamera(settings("gstreamer", source=source), Clock())
    with pytest.raises(CameraError, match=message), opened(camera):
        camera.read()


def play(path):
    with opened(ReplayCamera(settings("replay", path=path), VirtualClock())) as camera:
        return [frame.image for frame in iter(camera.read, None)]


def test_a_broken_picture_replays_as_a_dark_frame(tmp_path):
    write_image(tmp_path / "1.png", PICTURE)
    (tmp_path / "2.png").write_bytes(b"broken")
    write_image(tmp_path / "3.png", GREY)
    assert np.array_equal(play(tmp_path), [GREY, GREY * 0, GREY])


def test_what_cannot_be_replayed_is_refused_at_once(tmp_path):
    (tmp_path / "notes.avi").write_text("not a video")
    for name, message in (("", "no pictures"), ("notes.avi", "not a video"), ("absent", "no such")):
        with pytest.raises(InputError, match=message):
            ReplayCamera(settings("replay", path=tmp_path / name), VirtualClock())
