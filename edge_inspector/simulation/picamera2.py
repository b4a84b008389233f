"""A stand-in for picamera2 that keeps the habits of the real one (read at version 0.3.38).

Rows of YUV420 are padded, RGB888 is B, G, R, controls land late and are clamped silently, pictures are sharpened
unless it is told not to, only the newest frame waits, buffers that are not released starve the camera, and a capture
that timed out blocks `close` until it is cancelled.
"""

import math
from collections.abc import Callable
from concurrent import futures
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import cv2
import numpy as np

from edge_inspector.hardware.clock import Clock
from edge_inspector.imaging.video import with_channels

_LINE_US = 14.8  # exposures are whole lines
MOST_GAIN = 16.0
_LATE_FRAMES = 3
_ROW_ALIGNMENT = 128


@dataclass
class Sensor:
    """What is plugged in. `expose` takes the middle of the exposure, its length and the gain."""

    size: tuple[int, int]
    colour: bool
    expose: Callable[[float, float, float], np.ndarray]
    # Unplugged: not listed. Dead: captures time out. Hung: every call blocks. Frozen: one picture over and over.
    failure: Literal["unplugged", "dead", "hung", "frozen"] | None = None
    in_use: bool = False
    last_image: np.ndarray | None = None


class Request:
    def __init__(self, camera: "Picamera2", image: np.ndarray, metadata: dict[str, Any]) -> None:
        self._camera, self._image, self._metadata = camera, image, metadata
        self._is_released = False

    def make_array(self, name: str) -> np.ndarray:
        layout = self._camera.stream_configuration(name)["format"]
        if layout == "YUV420":
            height, width = self._image.shape[:2]
            planes = np.full((height * 3 // 2, -(-width // _ROW_ALIGNMENT) * _ROW_ALIGNMENT), 128, np.uint8)
            planes[:height, :width] = with_channels(self._image, colour=False)
            return planes
        bgr = with_channels(self._image, colour=True)
        orders = {"BGR888": cv2.COLOR_BGR2RGB, "XRGB8888": cv2.COLOR_BGR2BGRA, "XBGR8888": cv2.COLOR_BGR2RGBA}
        return bgr.copy() if layout == "RGB888" else cv2.cvtColor(bgr, orders[layout])

    def get_metadata(self) -> dict[str, Any]:
        return dict(self._metadata)

    def release(self) -> None:
        if self._is_released:
            raise RuntimeError("CompletedRequest: lock now has negative ref_count")
        self._is_released = True
        self._camera.free_buffers += 1


class Picamera2:
    """Use the subclass that `plug_in` makes."""

    sensors: ClassVar[list[Sensor]]
    clock: ClassVar[Clock]

    @classmethod
    def global_camera_info(cls) -> list[dict[str, Any]]:
        return [{"Num": number} for number, sensor in enumerate(cls.sensors) if sensor.failure != "unplugged"]

    def __init__(self, camera_num: int = 0) -> None:
        if camera_num >= len(self.global_camera_info()):
            raise RuntimeError(f"No camera number {camera_num} found")
        self._sensor = self.sensors[self.global_camera_info()[camera_num]["Num"]]
        if self._sensor.in_use:
            raise RuntimeError("Camera __init__ sequence did not complete.")
        self._sensor.in_use = True
        names = ["ExposureTime", "AnalogueGain", "FrameDurationLimits", "NoiseReductionMode", "Sharpness"]
        self.camera_controls = dict.fromkeys(names + ["AwbEnable", "ColourGains"] * self._sensor.colour)
        self._has_stale_job = False

    def create_preview_configuration(self, main: dict, controls: dict, buffer_count: int = 4) -> dict[str, Any]:
        stream = {"format": "XBGR8888", "size": (640, 480)} | main
        return {
            "main": stream,
            "controls": {"FrameDurationLimits": (100, 83333)} | controls,
            "buffer_count": buffer_count,
        }

    def configure(self, config: dict[str, Any]) -> None:
        for name in config["controls"].keys() - self.camera_controls.keys():
            raise RuntimeError(f"Control {name} is not advertised by libcamera")
        self._config = config | {"main": config["main"] | {"size": self._sensor.size}}
        self.free_buffers = config["buffer_count"]

    def stream_configuration(self, name: str = "main") -> dict[str, Any]:
        return self._config[name]

    def start(self) -> None:
        self._started_s, self._next_number = self.clock.now(), 1

    def capture_request(self, wait: float | None = None) -> Request:
        self._hang()
        sensor, controls = self._sensor, self._config["controls"]
        if sensor.failure in ("dead", "unplugged") or not self.free_buffers or self._has_stale_job:
            self._has_stale_job = True
            self.clock.sleep(wait or 1e9)
            raise futures.TimeoutError
        period_s = controls["FrameDurationLimits"][1] / 1e6
        number = max(self._next_number, math.floor((self.clock.now() - self._started_s) / period_s))
        self._next_number, read_out_s = number + 1, self._started_s + number * period_s
        self.clock.sleep(read_out_s - self.clock.now())
        exposure_us, gain = controls.get("ExposureTime", 0), controls.get("AnalogueGain", 0)
        if number <= _LATE_FRAMES or not exposure_us or not gain:  # 0 means automatic
            exposure_us, gain = 20_000, 2.0
        exposure_us, gain = int(max(exposure_us // _LINE_US, 2) * _LINE_US), min(max(gain, 1.0), MOST_GAIN)
        if sensor.failure != "frozen" or sensor.last_image is None:
            sensor.last_image = sensor.expose(read_out_s - exposure_us / 2e6, exposure_us / 1e6, gain)
            if controls.get("Sharpness", 1.0):
                soft = cv2.GaussianBlur(sensor.last_image, (3, 3), 0)
                sensor.last_image = cv2.addWeighted(sensor.last_image, 2, soft, -1, 0)
        self.free_buffers -= 1
        metadata = {"SensorTimestamp": round(read_out_s * 1e9), "ExposureTime": exposure_us, "AnalogueGain": gain}
        return Request(self, sensor.last_image, metadata)

    def cancel_all_and_flush(self) -> None:
        self._hang()
        self._has_stale_job = False

    def close(self) -> None:
        if self._has_stale_job:
            self.clock.sleep(1e9)
        self._sensor.in_use = False

    def _hang(self) -> None:
        while self._sensor.failure == "hung":
            self.clock.sleep(0.1)


def plug_in(sensors: list[Sensor], clock: Clock) -> type[Picamera2]:
    return type("Picamera2", (Picamera2,), {"sensors": sensors, "clock": clock})
