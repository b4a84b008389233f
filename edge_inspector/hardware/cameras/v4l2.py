"""USB cameras, through OpenCV's V4L2 back end."""

from typing import Any

import cv2
import numpy as np

from edge_inspector.hardware.cameras import CameraError, Frame
from edge_inspector.hardware.clock import Clock
from edge_inspector.imaging.video import with_channels
from edge_inspector.settings.camera import CameraSettings

_MANUAL_EXPOSURE = 1  # V4L2_EXPOSURE_MANUAL
_EXPOSURE_UNIT_US = 100  # of V4L2_CID_EXPOSURE_ABSOLUTE


class V4l2Camera:
    def __init__(self, settings: CameraSettings, clock: Clock) -> None:
        self._settings = settings
        self._clock = clock
        self._capture: Any = None

    def open(self) -> None:
        settings = self._settings
        capture = self._capture = cv2.VideoCapture(str(settings.path), cv2.CAP_V4L2)
        if not capture.isOpened():
            raise CameraError(f"{settings.path} cannot be opened; see v4l2-ctl --list-devices")
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*settings.fourcc.ljust(4)))
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, settings.width_px)
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, settings.height_px)
        capture.set(cv2.CAP_PROP_FPS, settings.frames_per_s)
        capture.set(cv2.CAP_PROP_CONVERT_RGB, int(settings.bits == 8))  # OpenCV refuses a bool
        for automatic in (cv2.CAP_PROP_AUTO_WB, cv2.CAP_PROP_AUTOFOCUS):  # a camera without one has it locked already
            capture.set(automatic, 0)
        if settings.lens_position is not None:
            capture.set(cv2.CAP_PROP_FOCUS, settings.lens_position)
        capture.set(cv2.CAP_PROP_GAIN, settings.gain)
        if not settings.fixed_exposure:
            self._lock_exposure()

    def _lock_exposure(self) -> None:
        settings, capture = self._settings, self._capture
        exposure = max(1, round(settings.exposure_us / _EXPOSURE_UNIT_US))
        capture.set(cv2.CAP_PROP_AUTO_EXPOSURE, _MANUAL_EXPOSURE)
        capture.set(cv2.CAP_PROP_EXPOSURE, exposure)
        if capture.get(cv2.CAP_PROP_EXPOSURE) != exposure:
            raise CameraError(f"it will not lock exposure_us at {settings.exposure_us}; see v4l2-ctl --list-ctrls")

    def read(self) -> Frame:
        settings = self._settings
        success, image = self._capture.read()
        if not success:
            raise CameraError(f"{settings.path} gives no frames")
        if image.shape[:2] != (settings.height_px, settings.width_px):
            raise CameraError(
                f"it gives {image.shape[1]} x {image.shape[0]} pixels: set width_px and height_px to that"
            )
        if image.dtype == np.uint16:
            image = cv2.convertScaleAbs(image, alpha=255 / (2**settings.bits - 1))
        elif settings.bits > 8:
            raise CameraError(f"it gives 8-bit pixels in format {settings.fourcc}: set fourcc to Y16, or bits to 8")
        now_s = self._clock.now()
        stamp_s = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000  # the kernel's, monotonic in all current drivers
        taken_s = stamp_s if 0 <= now_s - stamp_s < 5 else now_s
        return Frame(with_channels(image, settings.colour), taken_s - settings.exposure_us / 2e6)

    def close(self) -> None:
        capture, self._capture = self._capture, None
        if capture is not None:
            capture.release()
