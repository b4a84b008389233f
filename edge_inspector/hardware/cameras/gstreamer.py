"""Jetson CSI cameras, through a GStreamer process that writes raw frames to a pipe.

OpenCV's wheels are built without GStreamer, and a process of its own can be killed when the camera hangs.
"""

import math
import os
import re
import select
import shlex
import shutil
import subprocess

import cv2
import numpy as np

from edge_inspector.errors import InputError
from edge_inspector.hardware.cameras import READ_TIMEOUT_S, CameraError, Frame
from edge_inspector.hardware.clock import Clock
from edge_inspector.settings.camera import CameraSettings

_LAUNCHER = "gst-launch-1.0"
_FIRST_FRAME_TIMEOUT_S = 10.0
_KEPT_CHARACTERS = 16_000
_ARGUS_MODE = re.compile(
    r"(\d+) x (\d+) FR = .*Gain range min ([\d.]+), max ([\d.]+); Exposure Range min (\d+), max (\d+)"
)


class GStreamerCamera:
    def __init__(self, settings: CameraSettings, clock: Clock) -> None:
        if shutil.which(_LAUNCHER) is None:
            raise InputError(f"{_LAUNCHER} is not installed: apt install gstreamer1.0-tools")
        try:
            self._elements = shlex.split(settings.source or _jetson_source(settings))
        except ValueError as error:
            raise InputError(f"source of camera {settings.name}: {error}") from None
        self._settings = settings
        self._clock = clock
        self._process: subprocess.Popen | None = None

    def open(self) -> None:
        settings = self._settings
        pixels = "BGRx" if settings.colour else "GRAY8"
        caps = f"video/x-raw,format={pixels},width={settings.width_px},height={settings.height_px}"
        # Frames get a pipe of their own, because NVIDIA's elements print to standard output.
        self._pipe, sink = os.pipe()
        try:
            # Nothing here scales, so a source of another size fails. videoconvert lets a source end in caps.
            pipeline = [*self._elements, "!", "videoconvert", "!", caps, "!", "fdsink", f"fd={sink}", "sync=false"]
            self._process = subprocess.Popen(
                ["stdbuf", "-oL", _LAUNCHER, "-q", *pipeline],
                pass_fds=[sink],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env=os.environ | {"LC_ALL": "C"},
            )
        except OSError:
            os.close(self._pipe)
            raise
        finally:
            os.close(sink)
        assert self._process.stdout is not None
        self._messages = self._process.stdout
        os.set_blocking(self._messages.fileno(), False)
        self._said, self._has_given_a_frame = "", False

    def read(self) -> Frame:
        settings = self._settings
        timeout_s = READ_TIMEOUT_S if self._has_given_a_frame else _FIRST_FRAME_TIMEOUT_S
        image = np.empty((settings.height_px, settings.width_px, *([4] if settings.colour else [])), np.uint8)
        unfilled, arrived_s = image.data.cast("B"), None
        while unfilled:
            if not select.select([self._pipe], [], [], timeout_s)[0]:
                raise CameraError(f"GStreamer gave no frame for {timeout_s:g} s{self._complaint()}")
            arrived_s = arrived_s or self._clock.now()
            count = os.readv(self._pipe, [unfilled])
            if count == 0:
                raise CameraError(f"GStreamer stopped{self._complaint()}")
            unfilled = unfilled[count:]
        self._listen()
        if not self._has_given_a_frame:
            _check_argus(self._said, settings)
            self._has_given_a_frame = True
        # The pipe carries no timestamps. The steady part of the lag ends up in the marker's calibrated delay.
        return Frame(cv2.cvtColor(image, cv2.COLOR_BGRA2BGR) if settings.colour else image, arrived_s or 0.0)

    def close(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            os.close(self._pipe)  # the pipeline's next write fails, and it hands the camera back in good order
            try:
                process.wait(1)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
            self._messages.close()

    def _listen(self) -> None:
        self._said = (self._said + (self._messages.read() or b"").decode(errors="replace"))[-_KEPT_CHARACTERS:]

    def _complaint(self) -> str:
        self._listen()
        if re.search("not-negotiated|could not link", self._said):
            return f": the source does not give {self._settings.width_px} x {self._settings.height_px} pixels"
        error = re.search(r"^(?:ERROR|Error|WARNING: erroneous).*", self._said, re.MULTILINE)
        return f": {error[0]}" if error else ""


def _check_argus(said: str, settings: CameraSettings) -> None:
    """nvarguscamerasrc stretches a sensor mode to any size, and only mentions a setting that it cannot keep."""
    if refusal := re.search(r"GST_ARGUS: (Invalid.*)", said):
        raise CameraError(f"it will not lock exposure_us and gain: {refusal[1]}")
    modes, chosen = _ARGUS_MODE.findall(said), re.search(r"Camera mode\s*= (\d+)", said)
    if not chosen or int(chosen[1]) >= len(modes):
        if settings.source is None:
            raise CameraError("nvarguscamerasrc did not say which sensor mode it chose, so it cannot be checked")
        return
    width, height, least_gain, most_gain, least_ns, most_ns = map(float, modes[int(chosen[1])])
    is_square = math.isclose(width / settings.width_px, height / settings.height_px, rel_tol=0.01)
    if settings.source is None and (width < settings.width_px or not is_square):
        raise CameraError(f"it stretches {width:.0f} x {height:.0f} pixels: set width_px and height_px to that")
    if not least_ns <= settings.exposure_us * 1000 <= most_ns:
        raise CameraError(f"it takes exposure_us from {least_ns / 1000:g} to {most_ns / 1000:g} only")
    if not least_gain <= settings.gain <= most_gain:
        raise CameraError(f"it takes gain from {least_gain:g} to {most_gain:g} only")


def _jetson_source(settings: CameraSettings) -> str:
    exposure_ns, gain = settings.exposure_us * 1000, settings.gain
    rate = f"{round(settings.frames_per_s * 1000)}/1000"
    return (
        f"nvarguscamerasrc sensor-id={settings.number} aelock=true awblock=true wbmode=0 tnr-mode=0 ee-mode=0 "
        f"exposuretimerange='{exposure_ns} {exposure_ns}' gainrange='{gain:g} {gain:g}' ispdigitalgainrange='1 1' "
        f"! video/x-raw(memory:NVMM),width={settings.width_px},height={settings.height_px},framerate={rate} "
        "! nvvidconv"
    )
