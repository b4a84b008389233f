"""The simulated loom with everything on it. The line's real drivers run against it."""

import math
import threading
from collections import deque
from functools import partial
from typing import Any

import numpy as np

from edge_inspector.hardware.cameras.aravis import Stream
from edge_inspector.hardware.cameras.scan_pixels import PixelCorrection
from edge_inspector.hardware.clock import Clock
from edge_inspector.hardware.devices import Board
from edge_inspector.hardware.pins import Pins
from edge_inspector.hardware.worker import Worker
from edge_inspector.imaging.orientation import as_seen
from edge_inspector.settings.camera import CameraSettings
from edge_inspector.settings.schema import Settings
from edge_inspector.settings.wiring import GpioSettings
from edge_inspector.simulation.clock import VirtualClock
from edge_inspector.simulation.cloth import Cloth
from edge_inspector.simulation.line_sensor import LineSensor
from edge_inspector.simulation.loom import Loom
from edge_inspector.simulation.optics import Optics
from edge_inspector.simulation.picamera2 import Sensor, plug_in
from edge_inspector.simulation.wiring import Header, Wheel

_REAL_TIME_STEP_S = 0.001
_POLLED_STEP_S = 0.02  # where no edges need making: the wheel catches up whenever it is read


class Rig(Board):
    """`truth` says how the rig is really built, which need not be what the line is told. It is a context manager."""

    def __init__(self, truth: Settings, cloth: Cloth, clock: Clock, position_mm: float | None = None) -> None:
        super().__init__(clock)
        self.truth, self.cloth = truth, cloth
        self.loom = Loom(clock, position_mm or truth.cameras[0].view_length_mm / 2)
        self.wheel = Wheel(truth.travel.mm_per_count or 1.0, truth.simulation.encoder_slip)
        self.optics = [_optics(camera, truth, seed) for seed, camera in enumerate(truth.cameras)]
        self.sensors = [
            Sensor((camera.width_px, camera.height_px), camera.colour, partial(self._expose, camera, optics))
            for camera, optics in zip(truth.cameras, self.optics, strict=True)
        ]
        self.line_sensors = {
            camera.name: LineSensor(camera, cloth, self.loom, clock, truth.simulation.seed + seed)
            for seed, camera in enumerate(truth.cameras)
            if camera.line_scan
        }
        self.outputs: dict[str, bool] = {}  # whether each output that has ever been driven is on
        self.switchings: deque[tuple[float, str, bool]] = deque(maxlen=1000)
        self.closed_contacts: set[str] = set()  # the names of the buttons that are held down
        self.marks_mm: list[float] = []  # where on the cloth the middle of each mark landed
        self._ink_due_s: deque[float] = deque()
        self._fired_s = 0.0
        self._header: Header | None = None
        self._position_mm = self.loom.position_mm
        self._moving = threading.RLock()
        self._motor = Worker(clock, "loom", self._move)

    def __enter__(self) -> "Rig":
        if isinstance(self.clock, VirtualClock):
            self.clock.on_advance = self._move
        else:
            self._motor.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not isinstance(self.clock, VirtualClock):
            self._motor.stop()

    def picamera2(self) -> Any:
        return plug_in(self.sensors, self.clock)

    def input_device(self) -> Any:
        return partial(self.wheel.input_device, catch_up=self._move)

    def stream(self, camera: CameraSettings) -> Stream:
        return self.line_sensors[camera.name]

    def pixel_correction(self, camera: CameraSettings) -> PixelCorrection:
        """As if `calibrate-scan` had just been run."""
        return self.line_sensors[camera.name].correction

    def pins(self, gpio: GpioSettings) -> Pins:
        self._header = Header(self.truth, self.wheel, self._switch)
        return self._header

    def _move(self) -> float:
        with self._moving:
            self._move_to(self.clock.now())
        is_polled = self.truth.travel.source == "kernel_encoder" and not self.truth.cameras[0].trigger
        return _POLLED_STEP_S if is_polled else _REAL_TIME_STEP_S

    def _move_to(self, now_s: float) -> None:
        position_mm, speed = self.loom.motion(now_s)
        self.wheel.roll(position_mm - self._position_mm)
        self._position_mm = position_mm
        for sensor in self.line_sensors.values():
            sensor.turn(self.wheel.counts * math.copysign(1, self.wheel.mm_per_count), position_mm)
        if self._header:
            self._header.drive(self.closed_contacts | ({"loom_running"} if speed > 0.01 else set()))
        while self._ink_due_s and self._ink_due_s[0] <= now_s and (marker := self.truth.outputs.marker):
            self.marks_mm.append(self.loom.motion(self._ink_due_s.popleft())[0] - marker.distance_mm)

    def _switch(self, name: str, on: bool) -> None:
        was_on, now_s = self.outputs.get(name, False), self.clock.now()
        self.outputs[name] = on
        if on != was_on:
            self.switchings.append((now_s, name, on))
            if name == "stop":
                self.loom.hold(on)
            elif name == "marker" and on:
                self._fired_s = now_s
            elif name == "marker" and (marker := self.truth.outputs.marker):
                self._ink_due_s.append((self._fired_s + now_s) / 2 + marker.delay_s)

    def _expose(
        self, camera: CameraSettings, optics: Optics, time_s: float, exposure_s: float, gain: float
    ) -> np.ndarray:
        position_mm, speed = self.loom.motion(time_s)
        top_mm = position_mm - camera.downstream_mm - camera.view_length_mm / 2
        # The lamp is as bright as the true exposure and gain need.
        gathered = exposure_s * 1e6 * gain / (camera.exposure_us * camera.gain)
        image = optics.expose(self.cloth, top_mm, camera.across_mm, speed * exposure_s, gathered)
        return as_seen(image, camera.cloth_moves)


def _optics(camera: CameraSettings, truth: Settings, seed: int) -> Optics:
    width_px, length_px = (
        round(size_mm / camera.mm_per_px) for size_mm in (camera.view_width_mm, camera.view_length_mm)
    )
    return Optics(width_px, length_px, truth.simulation.seed + seed, clear=truth.simulation.photographs is not None)
