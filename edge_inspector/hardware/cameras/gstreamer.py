"""Jetson CSI cameras, through a GStreamer process that writes raw frames to a pipe.

OpenCV's wheels are built without GStreamer, and a process of its own can be killed when the camera hangs.
"""

import os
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
            pipeline = [*self._elements, "!", caps, "!", "fdsink", f"fd={sink}", "sync=false"]
            self._process = subprocess.Popen(
                [_LAUNCHER, "-q", *pipeline], pass_fds=[sink], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL
            )
        except OSError:
            os.close(self._pipe)
            raise
        finally:
            os.close(sink)
        self._timeout_s = _FIRST_FRAME_TIMEOUT_S

    def read(self) -> Frame:
        settings = self._settings
        image = np.empty((settings.height_px, settings.width_px, *([4] if settings.colour else [])), np.uint8)
        unfilled, arrived_s = image.data.cast("B"), None
        while unfilled:
            if not select.select([self._pipe], [], [], self._timeout_s)[0]:
                raise CameraError(f"GStreamer gave no frame for {self._timeout_s:g} s")
            arrived_s = arrived_s or self._clock.now()
            count = os.readv(self._pipe, [unfilled])
            if count == 0:
                raise CameraError("GStreamer stopped; its reason is in the log")
            unfilled = unfilled[count:]
        self._timeout_s = READ_TIMEOUT_S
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


def _jetson_source(settings: CameraSettings) -> str:
    exposure_ns, gain = settings.exposure_us * 1000, settings.gain
    rate = f"{round(settings.frames_per_s * 1000)}/1000"
    return (
        f"nvarguscamerasrc sensor-id={settings.number} aelock=true awblock=true wbmode=0 tnr-mode=0 ee-mode=0 "
        f"exposuretimerange='{exposure_ns} {exposure_ns}' gainrange='{gain:g} {gain:g}' ispdigitalgainrange='1 1' "
        f"! video/x-raw(memory:NVMM),width={settings.width_px},height={settings.height_px},framerate={rate} "
        "! nvvidconv"
    )
