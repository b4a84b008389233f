"""One camera's thread: it reads frames, and opens the camera again whenever that fails."""

import zlib
from collections import deque
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from edge_inspector.hardware.cameras import READ_TIMEOUT_S, Camera, CameraError, Frame
from edge_inspector.hardware.clock import Clock
from edge_inspector.hardware.worker import Worker
from edge_inspector.settings.camera import CameraSettings

_RETRY_S = 1.0
_START_UP_S = 10.0
_WAITING_FRAMES = 8


class Capture:
    def __init__(self, settings: CameraSettings, camera: Camera, clock: Clock, on_frame: Callable[[], None]) -> None:
        self.settings = settings
        self.frames: deque[Frame] = deque(maxlen=_WAITING_FRAMES)
        self.ended = False  # a replay has played to its end
        self._camera = camera
        self._clock = clock
        self._on_frame = on_frame
        self._is_open = False
        self._error: str | None = None
        self._fresh_s = self._opened_s = clock.now()
        self._patience_s = _START_UP_S
        self._checksums: deque[int] = deque(maxlen=16)  # more than a driver has buffers to hand out again
        self.worker = Worker(clock, f"camera {settings.name}", self._take_frame, self._close)

    def start(self) -> None:
        self._fresh_s = self._clock.now()
        self.worker.start()

    def trouble(self) -> str | None:
        if self.settings.driver == "replay" or self._error:
            return self._error
        return "it gives no frames" if self._clock.now() - self._fresh_s > self._patience_s else None

    def _take_frame(self) -> float:
        is_replay = self.settings.driver == "replay"
        if self.ended or (is_replay and self.frames):  # a replay waits for the line, and so loses no frame
            return 60.0
        try:
            if not self._is_open:
                self._camera.open()
                self._is_open, self._opened_s = True, self._clock.now()
            frame = self._camera.read()
            if frame is None:
                self.ended = True
            elif is_replay or self._is_fresh(frame.image):
                self.frames.append(frame)
                self._error, self._fresh_s, self._patience_s = None, self._clock.now(), READ_TIMEOUT_S
            elif self._clock.now() - max(self._fresh_s, self._opened_s) > READ_TIMEOUT_S * 0.75:
                raise CameraError("its picture is frozen")
        except Exception as error:  # drivers raise whatever their libraries do
            self._error = str(error) or "it gives no frames"
            self._close()
            return _RETRY_S
        self._on_frame()
        return 0.0

    def _is_fresh(self, image: np.ndarray) -> bool:
        """A live sensor's noise never repeats, unless the picture is all black or all white."""
        sample = np.ascontiguousarray(image[:: max(len(image) // 32, 1)])
        checksum = zlib.crc32(sample.data)
        if checksum in self._checksums:
            return int(sample.max()) - int(sample.min()) < 8
        self._checksums.append(checksum)
        return True

    def _close(self) -> None:
        self._is_open = False
        with suppress(Exception):  # the first error is the one to report
            self._camera.close()
