"""Raspberry Pi CSI cameras, through picamera2."""

import atexit
import importlib
import math
import os
import re
import shutil
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from edge_inspector.errors import InputError
from edge_inspector.hardware.cameras import READ_TIMEOUT_S, CameraError, Frame
from edge_inspector.settings.camera import CameraSettings

_SETTLING_FRAMES = 12  # controls take effect a few frames late
_MANUAL_FOCUS = 0
_NO_DENOISING = 0
_TUNING_FOLDERS = (Path("/usr/share/libcamera/ipa"), Path("/usr/local/share/libcamera/ipa"))  # the later one wins
_ADAPTIVE = {b"rpi.contrast": b"ce_enable", b"rpi.alsc": b"n_iter"}  # contrast and colour shading; 0 holds each still


def import_picamera2() -> Any:
    """The `Picamera2` class."""
    os.environ["LIBCAMERA_IPA_CONFIG_PATH"] = str(steady_tuning(_TUNING_FOLDERS))
    try:
        return importlib.import_module("picamera2").Picamera2
    except ImportError as error:
        raise InputError(f"picamera2 cannot be imported ({error}): run systemd/install.sh on the Pi") from None
    except ValueError as error:  # how its compiled parts refuse another numpy
        raise InputError(f"picamera2 was built for the system's numpy ({error}): run systemd/install.sh") from None


@cache
def steady_tuning(folders: tuple[Path, ...]) -> Path:
    """A copy of libcamera's tuning files in which nothing adapts to the picture. No control can switch that off.

    Every sensor's file is copied, because libcamera reads the tuning before it says which sensors there are.
    """
    copy = Path(tempfile.mkdtemp(prefix="edge-inspector-tuning-"))
    atexit.register(shutil.rmtree, copy, ignore_errors=True)
    for folder in folders:
        for path in folder.glob("rpi/*/*.json"):
            text = path.read_bytes()  # edited as text: libcamera reads it as YAML, and some are not strict JSON
            for algorithm, key in _ADAPTIVE.items():
                text = re.sub(rb'"%s"\s*:\s*\d+\s*,?' % key, b"", text)
                text = re.sub(rb'"%s"\s*:\s*{' % algorithm, rb'\g<0> "%s": 0,' % key, text)
            target = copy / path.relative_to(folder)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(text)
    return copy


class PiCamera:
    def __init__(self, settings: CameraSettings, picamera2: Any, highest_number: int = 0) -> None:
        """Cameras are numbered as they are found, so while the highest number is missing, any may be the wrong one."""
        self._highest_number = max(highest_number, settings.number)
        self._settings = settings
        self._picamera2 = picamera2
        self._camera: Any = None

    def open(self) -> None:
        settings = self._settings
        # Asked first because the constructor leaks a pipe each time it finds no camera.
        if self._highest_number >= len(self._picamera2.global_camera_info()):
            raise CameraError(f"there is no camera number {self._highest_number}; see rpicam-hello --list-cameras")
        camera = self._camera = self._picamera2(settings.number)
        atexit.unregister(camera.close)  # it never returns once a cable has come loose
        size = (settings.width_px, settings.height_px)
        # The preview configuration has full-range luma, where the video one has 16 to 235. RGB888 is B, G, R in numpy.
        stream = {"size": size, "format": "RGB888" if settings.colour else "YUV420"}
        controls = {name: value for name, value in self._controls().items() if name in camera.camera_controls}
        camera.configure(camera.create_preview_configuration(main=stream, controls=controls, buffer_count=4))
        given = tuple(camera.stream_configuration("main")["size"])
        if given != size:
            raise CameraError(f"it gives {given[0]} x {given[1]} pixels: set width_px and height_px to that")
        camera.start()

    def read(self) -> Frame:
        settings = self._settings
        for _ in range(_SETTLING_FRAMES):
            request = self._camera.capture_request(wait=READ_TIMEOUT_S)
            try:
                image, metadata = request.make_array("main"), request.get_metadata()
            finally:
                request.release()
            exposure_us, gain = metadata["ExposureTime"], metadata["AnalogueGain"]
            # The sensor rounds the exposure to whole lines, and clamps both figures without a word.
            if math.isclose(exposure_us, settings.exposure_us, rel_tol=0.05, abs_tol=30) and math.isclose(
                gain, settings.gain, rel_tol=0.15
            ):
                image = np.ascontiguousarray(image[: settings.height_px, : settings.width_px])  # YUV keeps its padding
                return Frame(image, metadata["SensorTimestamp"] / 1e9 - exposure_us / 2e6)
        raise CameraError(f"it holds exposure_us at {exposure_us} and gain at {gain:.2f}: set them to that")

    def close(self) -> None:
        camera, self._camera = self._camera, None
        if camera is not None:
            camera.cancel_all_and_flush()  # a capture that timed out is still queued, and stopping would wait for it
            camera.close()

    def _controls(self) -> dict[str, Any]:
        """Everything automatic, locked. A monochrome sensor or a fixed lens lacks some of these."""
        settings = self._settings
        frame_us = round(1e6 / settings.frames_per_s)
        return {
            "ExposureTime": settings.exposure_us,
            "AnalogueGain": settings.gain,
            "FrameDurationLimits": (frame_us, frame_us),
            "AwbEnable": False,
            "ColourGains": settings.colour_gains,
            "NoiseReductionMode": _NO_DENOISING,
            "Sharpness": 0.0,  # a Pi 4 and a Pi 5 sharpen differently
            "AfMode": _MANUAL_FOCUS,
        } | ({} if settings.lens_position is None else {"LensPosition": settings.lens_position})
